/* takeover.h - the first step of a start, which changes nothing on disk or in ZooKeeper. */
#pragma once

#include "broker/broker.h"

/* Refuses what Odradek must not run on. Otherwise completes the config with the protocol version and the defaults
 * that the cluster calls for, logs them with their evidence, and fills in the broker's note, all but its id. */
G_GNUC_WARN_UNUSED_RESULT
bool takeover_prepare(Broker *broker, GError **error);
