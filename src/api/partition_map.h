/* partition_map.h - a value for each of some partitions, and those grouped by topic, as messages list them.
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
/* Replaces an earlier value, as Kafka does with a request that names a partition twice. */
void partition_map_put(PartitionMap *map, TopicPartition name, const void *value);
/* NULL if it is not there. */
void *partition_map_get(const PartitionMap *map, TopicPartition name);
bool partition_map_contains(const PartitionMap *map, TopicPartition name);
size_t partition_map_count(const PartitionMap *map);
/* Sorted by topic, then by partition. */
PartitionGroups partition_map_by_topic(PartitionMap *map);
Int32Array partition_group_indexes(Arena *arena, const PartitionGroup *group);
