#include "replica/throttled.h"

static bool parse_id(char *text, gint64 *id)
{
    return g_ascii_string_to_signed(g_strstrip(text), 10, 0, INT32_MAX, id, NULL);
}

ThrottledPartitions throttled_partitions_parse(Arena *arena, const char *list, int32_t broker_id)
{
    if (!list)
        return (ThrottledPartitions){0};
    ThrottledPartitions throttled = {.indexes = g_hash_table_new(NULL, NULL)};
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, throttled.indexes);
    char *rest = arena_cstr(arena, str_of(list));
    for (char *entry; (entry = strsep(&rest, ","));) {
        char *partition = g_strstrip(strsep(&entry, ":"));
        gint64 index, broker;
        if (!entry)
            throttled.is_all |= g_str_equal(partition, "*");
        else if (parse_id(partition, &index) && parse_id(entry, &broker) && broker == broker_id)
            g_hash_table_add(throttled.indexes, GINT_TO_POINTER(index));
    }
    return throttled;
}

bool throttled_partitions_contain(ThrottledPartitions throttled, int32_t index)
{
    return throttled.is_all || (throttled.indexes && g_hash_table_contains(throttled.indexes, GINT_TO_POINTER(index)));
}
