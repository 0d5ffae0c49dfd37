/* latencies.h - a summary of any number of latencies, with percentiles that are exact to the millisecond.
 *
 * Ownership  Zeroed, it is empty; latencies_clear() makes it so again.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t count, total_us, max_us;
    GArray *counts; /* of int64_t, by whole milliseconds */
} Latencies;

void latencies_add(Latencies *latencies, int64_t latency_us);
void latencies_clear(Latencies *latencies);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Latencies, latencies_clear)

/* These give 0 while it is empty. */
double latencies_mean_ms(const Latencies *latencies);
int latencies_percentile_ms(const Latencies *latencies, double fraction);
