/* consumer_offsets.h - the offsets that consumers of the 0.8 era keep under /consumers, as decimal text. */
#pragma once

#include "protocol/topic.h"
#include "zk/session.h"

#define ZK_CONSUMERS "/consumers"

bool zk_is_node_name(Str name);

/* The topic's name must be legal. Both give ZK_MALFORMED for a group id that cannot be the name of one node. */
ZkStatus zk_write_consumer_offset(Zk zk, Str group_id, TopicPartition name, int64_t offset);
ZkStatus zk_read_consumer_offset(Zk zk, Str group_id, TopicPartition name, int64_t *offset);
