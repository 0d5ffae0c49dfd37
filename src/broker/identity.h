/* identity.h - which broker of which cluster this is. The settings, the disk and ZooKeeper must agree. */
#pragma once

#include "broker/broker.h"

/* The part that needs no ZooKeeper. */
bool identity_check_settings(const Broker *broker, GError **error);

/* Sets both ids in the broker's services and records them on disk. Writes nothing to the ZooKeeper of another cluster.
 */
bool identity_settle(Broker *broker, GError **error);
