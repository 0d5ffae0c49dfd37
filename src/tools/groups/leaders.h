/* leaders.h - what kafka-consumer-groups asks of the partitions' leaders.
 *
 * Ownership  A Leaders lives as long as its arena, and borrows the admin client.
 */
#pragma once

#include "tools/admin_client.h"
#include "tools/groups/positions.h"

/* What to look up, besides a time in milliseconds since 1970. */
enum { LOG_END = -1, LOG_START = -2 };

typedef struct Leaders Leaders;

/* Learns the cluster's topics. NULL on error. */
Leaders *leaders_new(AdminClient *admin, Arena *arena, GError **error);

/* 0 if there is no such topic. */
size_t leaders_count_partitions(const Leaders *leaders, Str topic);

/* Sets each position's offset, to NO_OFFSET if every record is older than `time`. Waits out elections. */
bool leaders_look_up(Leaders *leaders, int64_t time, PositionArray positions, GError **error);

/* Waits for nothing, and gives NO_OFFSET to a partition whose leader does not answer. */
void leaders_try_looking_up(Leaders *leaders, int64_t time, PositionArray positions);
