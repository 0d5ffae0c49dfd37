/* isolation.h - how much of a log a consumer asks to see, in Fetch and ListOffsets. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { READ_UNCOMMITTED = 0, READ_COMMITTED = 1 };

static inline bool isolation_level_is_known(int8_t level)
{
    return level == READ_UNCOMMITTED || level == READ_COMMITTED;
}
