#include "tools/perf/latencies.h"

#include <stdbool.h>

enum { LONGEST_MS = 3600 * 1000 }; /* bounds the memory */

void latencies_add(Latencies *latencies, int64_t latency_us)
{
    guint ms = (guint)CLAMP(latency_us / 1000, 0, LONGEST_MS);
    latencies->counts = latencies->counts ?: g_array_new(false, true, sizeof(int64_t));
    if (ms >= latencies->counts->len)
        g_array_set_size(latencies->counts, ms + 1);
    g_array_index(latencies->counts, int64_t, ms)++;
    latencies->count++;
    latencies->total_us += latency_us;
    latencies->max_us = MAX(latencies->max_us, latency_us);
}

void latencies_clear(Latencies *latencies)
{
    g_clear_pointer(&latencies->counts, g_array_unref);
    *latencies = (Latencies){0};
}

double latencies_mean_ms(const Latencies *latencies)
{
    return (double)latencies->total_us / 1000 / (double)MAX(latencies->count, 1);
}

int latencies_percentile_ms(const Latencies *latencies, double fraction)
{
    int64_t to_skip = (int64_t)(fraction * (double)latencies->count);
    for (guint ms = 0; latencies->counts && ms < latencies->counts->len; ms++)
        if ((to_skip -= g_array_index(latencies->counts, int64_t, ms)) < 0)
            return (int)ms;
    return 0;
}
