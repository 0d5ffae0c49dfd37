/* process_limits.h - what the system lets a broker's process have, and what Odradek needs of each.
 *
 * Kafka serves all connections with a few threads, and Odradek gives each one of its own.
 */
#pragma once

#include "migration/survey.h"

enum { MAX_LIMITS = 8, NOT_MEASURED = -1 };

typedef struct {
    const char *name; /* as the operator knows it */
    int64_t allowed;
    int64_t base, per_connection;
} Limit;

typedef struct {
    bool are_own;        /* no broker's process is in sight, so they are this command's */
    int64_t connections; /* NOT_MEASURED unless a broker runs */
    Limit items[MAX_LIMITS];
    size_t count;
} ProcessLimits;

/* Of whatever has the lock on the surveyed directories. */
ProcessLimits process_limits_measure(const Survey *survey);

static inline int64_t limit_needed_for(const Limit *limit, int64_t connections)
{
    return limit->base + MAX(connections, 0) * limit->per_connection;
}
