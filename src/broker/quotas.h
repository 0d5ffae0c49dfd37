/* quotas.h - gives the quotas and credentials in ZooKeeper, and the limits on connections, to the parts that use them.
 *
 * Threads  The main thread during the start, and then the errands'.
 */
#pragma once

#include "broker/broker.h"

/* Reads them all. The config follower, which must have been loaded, keeps them up to date. */
G_GNUC_WARN_UNUSED_RESULT
bool quotas_load(Broker *broker, GError **error);

/* Applies the settings that limit connections by broker, listener and address. */
void quotas_limit_connections(Broker *broker, const BrokerConfig *current);
