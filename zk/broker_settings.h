/* broker_settings.h - how a broker, or a command that stands in for one, reaches ZooKeeper. */
#pragma once

#include "config/scoped.h"
#include "zk/session.h"

/* Borrows from `config`. */
static inline ZkSettings zk_settings_of_broker(const BrokerConfig *config)
{
    ScopedSettings file = scoped_to_file(config->written);
    return (ZkSettings){
        .connect = config->zookeeper_connect,
        .session_timeout_ms = config->zookeeper_session_timeout_ms,
        .connection_timeout_ms = config->zookeeper_connection_timeout_ms,
        .tls = config->written,
        .node_access = scoped_number(&file, "zookeeper.set.acl") ? ZK_NODES_CLOSED : ZK_NODES_OPEN,
    };
}
