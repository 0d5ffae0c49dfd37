/* partition_map.h - the partitions that a request names, each once, and grouped by topic for the answer.
 *
 * Ownership  The arena's. It borrows names and values.
 */
#pragma once

#include "protocol/topic.h"

typedef struct PartitionMap PartitionMap;

typedef struct {
    TopicPartition name;
    const void *value;
} PartitionMember;

typedef struct {
    Str name;
    ARRAY_OF(PartitionMember) members;
} PartitionGroup;

typedef ARRAY_OF(PartitionGroup) PartitionGroups;

PartitionMap *partition_map_new(Arena *arena);
/* As in Kafka, the last value given for a partition counts. */
void partition_map_put(PartitionMap *map, TopicPartition name, const void *value);
bool partition_map_contains(const PartitionMap *map, TopicPartition name);
size_t partition_map_count(const PartitionMap *map);
/* Sorted by topic, then by partition. */
PartitionGroups partition_map_by_topic(PartitionMap *map);
