#include "txn/partition_set.h"

#include <stdlib.h>

const TopicPartition *partition_set_find(PartitionSet set, TopicPartition name)
{
    return set.count ? bsearch(&name, set.items, set.count, sizeof name, topic_partition_compare) : NULL;
}

PartitionSet partition_set_union(PartitionSet set, PartitionSet more, Arena *arena)
{
    PartitionSet all;
    ARENA_ARRAY_RESERVE(arena, &all, set.count + more.count);
    FOR_EACH (name, set)
        ARRAY_PUSH(&all, *name);
    FOR_EACH (name, more)
        ARRAY_PUSH(&all, *name);
    topic_partitions_normalize(&all);
    return all;
}

static bool starts_topic(PartitionSet set, size_t index)
{
    return index == 0 || !str_equal(set.items[index].topic, set.items[index - 1].topic);
}

PartitionSet partition_set_copy(PartitionSet set)
{
    if (set.count == 0)
        return (PartitionSet){0};
    size_t size = set.count * sizeof *set.items;
    for (size_t i = 0; i < set.count; i++)
        size += starts_topic(set, i) ? set.items[i].topic.size : 0;

    PartitionSet copy = {g_malloc(size), set.count};
    char *text = (char *)(copy.items + set.count);
    for (size_t i = 0; i < set.count; i++) {
        Str topic = set.items[i].topic;
        if (starts_topic(set, i))
            text = mempcpy(text, topic.data, topic.size);
        copy.items[i] = (TopicPartition){{text - topic.size, topic.size}, set.items[i].partition};
    }
    return copy;
}

Int32Array partition_set_take_topic(PartitionSet set, size_t *next, Arena *arena)
{
    size_t end = *next + 1;
    while (end < set.count && !starts_topic(set, end))
        end++;
    Int32Array numbers;
    ARENA_ARRAY_RESERVE(arena, &numbers, end - *next);
    for (; *next < end; ++*next)
        ARRAY_PUSH(&numbers, set.items[*next].partition);
    return numbers;
}
