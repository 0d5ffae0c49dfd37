/* topics.h - the writes that ask the controller to create, grow or delete a topic. Names must be legal. */
#pragma once

#include "base/properties.h"
#include "zk/reads.h"
#include "zk/topic_znodes.h"

/* Writes the assignment and the config (or NULL) at once. ZK_NODE_EXISTS if the topic exists, and then its config
 * is untouched. ZK_TOO_LARGE if they do not fit one request. */
ZkStatus zk_create_topic(Zk zk, Str name, const TopicZnode *topic, const Properties *config);

/* `version` may be NULL. Logs why, when it returns ZK_MALFORMED. */
ZkStatus zk_read_topic(Zk zk, Arena *arena, Str name, TopicZnode *topic, int32_t *version);
ZkStatus zk_write_topic(Zk zk, Str name, const TopicZnode *topic, int32_t version);

/* ZK_NODE_EXISTS if it is marked already. Does not check that the topic exists. */
ZkStatus zk_mark_topic_for_deletion(Zk zk, Str name);

/* For a leader that has changed an ISR in the state znode itself. `state->partition_epoch` is the version expected,
 * and on success becomes the new one. */
ZkStatus zk_write_partition_state(Zk zk, TopicPartition name, PartitionState *state);
ZkStatus zk_post_isr_change(Zk zk, TopicPartitionArray partitions);
