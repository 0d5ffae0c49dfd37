/* history.h - the broker's throughput over the last hour, and the clock by which its histograms forget.
 *
 * Ownership  Borrows the services.
 * Threads    It has one of its own. Any may read it.
 */
#pragma once

#include "api/request.h"

typedef struct History History;

History *history_start(const Services *services);
void history_free(History *history);

typedef struct {
    double age_seconds;                   /* at the end of the interval */
    double in_per_second, out_per_second; /* bytes from producers, and to consumers */
} Throughput;

typedef ARRAY_OF(Throughput) ThroughputSeries;

/* The oldest first. The last is never missing, and ends now. */
ThroughputSeries history_read(History *history, Arena *arena);
