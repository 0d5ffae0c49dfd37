/* auto_create.h - creates a topic because a client asked about it.
 *
 * Whichever broker was asked writes the znodes itself, as Kafka's do in ZooKeeper mode.
 */
#pragma once

#include "cluster/topic_changes.h"
#include "config/broker_config.h"

/* Short, because the rest of the client's answer waits too, and the client will ask again. */
enum { AUTO_CREATE_TIMEOUT_MS = 2000 };

/* Does not wait for the controller, so success is KAFKA_LEADER_NOT_AVAILABLE. */
KafkaError auto_create_topic(TopicEditor *editor, const BrokerConfig *config, Str name);
