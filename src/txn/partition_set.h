/* partition_set.h - the partitions of a transaction: sorted by topic and number, and each only once. */
#pragma once

#include "protocol/topic.h"

typedef TopicPartitionArray PartitionSet;

/* NULL if it is not there. */
const TopicPartition *partition_set_find(PartitionSet set, TopicPartition name);
/* Borrows the names. `more` may be any list. */
PartitionSet partition_set_union(PartitionSet set, PartitionSet more, Arena *arena);

/* With the names, in one block at `items` for g_free(). */
PartitionSet partition_set_copy(PartitionSet set);

/* The numbers of the topic that starts at `*next`, which moves on to the following one. */
Int32Array partition_set_take_topic(PartitionSet set, size_t *next, Arena *arena);
