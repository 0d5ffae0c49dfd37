/* topic_ids.h - puts back the topic ids that an old tool erased from ZooKeeper while no controller knew them. */
#pragma once

#include "broker/broker.h"

/* Call it after the logs are loaded and before the registration, which makes the controller invent what is missing. */
bool topic_ids_restore(Broker *broker, GError **error);
