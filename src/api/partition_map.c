#include "api/partition_map.h"

struct PartitionMap {
    Arena *arena;
    GTree *members; /* TopicPartition -> value */
};

PartitionMap *partition_map_new(Arena *arena)
{
    PartitionMap *map = ARENA_NEW(arena, PartitionMap);
    *map = (PartitionMap){arena, g_tree_new(topic_partition_compare)};
    arena_defer(arena, (GDestroyNotify)g_tree_unref, map->members);
    return map;
}

void partition_map_put(PartitionMap *map, TopicPartition name, const void *value)
{
    g_tree_insert(map->members, arena_copy(map->arena, &name, sizeof name), (void *)value);
}

void *partition_map_get(const PartitionMap *map, TopicPartition name)
{
    return g_tree_lookup(map->members, &name);
}

bool partition_map_contains(const PartitionMap *map, TopicPartition name)
{
    return g_tree_lookup_node(map->members, &name) != NULL;
}

size_t partition_map_count(const PartitionMap *map)
{
    return (size_t)g_tree_nnodes(map->members);
}

PartitionGroups partition_map_by_topic(PartitionMap *map)
{
    PartitionGroups groups;
    ARENA_ARRAY_RESERVE(map->arena, &groups, partition_map_count(map));
    PartitionMember *slot = ARENA_NEW_ARRAY(map->arena, PartitionMember, partition_map_count(map));
    PartitionGroup *group = NULL;
    for (GTreeNode *node = g_tree_node_first(map->members); node; node = g_tree_node_next(node), slot++) {
        const TopicPartition *name = g_tree_node_key(node);
        if (!group || !str_equal(group->name, name->topic))
            group = ARRAY_PUSH(&groups, (PartitionGroup){name->topic, {slot}});
        ARRAY_PUSH(&group->members, (PartitionMember){*name, g_tree_node_value(node)});
    }
    return groups;
}

Int32Array partition_group_indexes(Arena *arena, const PartitionGroup *group)
{
    Int32Array indexes;
    ARENA_ARRAY_RESERVE(arena, &indexes, group->members.count);
    FOR_EACH (member, group->members)
        ARRAY_PUSH(&indexes, member->name.partition);
    return indexes;
}
