/* brokers.h - the registry of live brokers. */
#pragma once

#include "protocol/endpoint.h"
#include "zk/broker_notes.h"

/* In order of id, each with its epoch. A malformed registration is logged and left out.
 * With a watcher, the list and each registration are watched. */
ZkStatus zk_read_brokers(Zk zk, Arena *arena, BrokerInfoArray *brokers);

/* Changes the endpoints of a registration, which keeps its epoch. Does nothing unless this session holds one. */
G_GNUC_WARN_UNUSED_RESULT
bool zk_update_broker(Zk zk, const BrokerInfo *broker, const Ibp *ibp, GError **error);

/* Refuses an endpoint that another broker has. If another session holds the id, waits `patience_ms` for it to expire,
 * as that of a killed process will, and never deletes its node. Registering twice in one session changes nothing. */
G_GNUC_WARN_UNUSED_RESULT
bool zk_register_broker(Zk zk, const BrokerInfo *broker, const BrokerNote *note, int64_t patience_ms,
                        int64_t *broker_epoch, GError **error);
