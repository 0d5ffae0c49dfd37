/* throttled.h - which of a topic's partitions this broker must throttle, by one of its *.throttled.replicas lists.
 *
 * Ownership  The arena's.
 */
#pragma once

#include "base/arena.h"

typedef struct {
    bool is_all;
    GHashTable *indexes; /* NULL for none */
} ThrottledPartitions;

/* `list` is NULL, "*", or "<partition>:<broker>,...". Any other entry is passed over. */
ThrottledPartitions throttled_partitions_parse(Arena *arena, const char *list, int32_t broker_id);
bool throttled_partitions_contain(ThrottledPartitions throttled, int32_t index);
