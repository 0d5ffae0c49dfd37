#include "tools/positions.h"

#include <stdlib.h>

static int compare_for_glib(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return topic_partition_compare(a, b);
}

void positions_add(Arena *arena, PositionArray *positions, TopicPartition name, int64_t offset)
{
    /* The capacity is always a power of two, so it need not be stored. */
    size_t count = positions->count;
    if ((count & (count - 1)) == 0) {
        Position *larger = ARENA_NEW_ARRAY(arena, Position, MAX(2 * count, 1));
        positions->items = count ? memcpy(larger, positions->items, count * sizeof *larger) : larger;
    }
    ARRAY_PUSH(positions, (Position){name, offset});
}

void positions_sort(PositionArray *positions)
{
    /* Unlike qsort(), this sort is stable. */
    g_qsort_with_data(positions->items, (int)positions->count, sizeof(Position), compare_for_glib, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < positions->count; i++)
        if (i + 1 == positions->count || topic_partition_compare(&positions->items[i], &positions->items[i + 1]) != 0)
            positions->items[kept++] = positions->items[i];
    positions->count = kept;
}

Position *positions_find(PositionArray positions, TopicPartition name)
{
    if (!positions.count)
        return NULL;
    return bsearch(&(Position){name}, positions.items, positions.count, sizeof(Position), topic_partition_compare);
}

int64_t positions_offset_of(PositionArray positions, TopicPartition name)
{
    const Position *found = positions_find(positions, name);
    return found ? found->offset : NO_OFFSET;
}

PositionArray positions_blank_copy(Arena *arena, PositionArray positions)
{
    PositionArray copy;
    ARENA_ARRAY_RESERVE(arena, &copy, positions.count);
    FOR_EACH (position, positions)
        ARRAY_PUSH(&copy, (Position){position->name, NO_OFFSET});
    return copy;
}

PositionsByTopic positions_by_topic(Arena *arena, PositionArray positions)
{
    PositionsByTopic topics;
    ARENA_ARRAY_RESERVE(arena, &topics, positions.count);
    FOR_EACH (position, positions) {
        if (position == positions.items || !str_equal(position[-1].name.topic, position->name.topic))
            ARRAY_PUSH(&topics, (PositionArray){position});
        topics.items[topics.count - 1].count++;
    }
    return topics;
}
