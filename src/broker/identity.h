/* identity.h - which broker of which cluster this is. The settings, the disk and ZooKeeper must agree. */
#pragma once

#include "broker/broker.h"

/* Sets both ids in the broker's services and records them on disk. Leaves another cluster's znodes as they are. */
bool identity_settle(Broker *broker, GError **error);

/* For a new session. Fails with ERROR_CONFIG if ZooKeeper no longer holds the cluster that the logs belong to. */
bool identity_confirm_cluster(const Broker *broker, Zk zk, GError **error);
