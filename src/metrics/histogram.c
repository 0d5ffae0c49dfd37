#include "metrics/histogram.h"

#include <glib.h>

enum { STEP_BITS = 3, STEPS = 1 << STEP_BITS };

/* The first two octaves' worth of buckets each hold one value. */
static unsigned bucket_of(uint64_t value)
{
    unsigned shift = g_bit_storage(value | STEPS) - STEP_BITS - 1;
    return MIN(shift * STEPS + (unsigned)(value >> shift), HISTOGRAM_BUCKETS - 1);
}

static double middle_of(unsigned bucket)
{
    unsigned shift = MAX(bucket / STEPS, 1) - 1;
    uint64_t least = (uint64_t)(bucket - shift * STEPS) << shift, width = (uint64_t)1 << shift;
    return (double)least + (double)(width - 1) / 2;
}

void histogram_record(Histogram *histogram, int64_t duration_us)
{
    uint64_t value = (uint64_t)MAX(duration_us, 0);
    atomic_fetch_add_explicit(&histogram->counts[bucket_of(value)], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&histogram->sum_us, value, memory_order_relaxed);
}

uint64_t histogram_count(const Histogram *histogram)
{
    uint64_t count = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        count += histogram->counts[bucket];
    return count;
}

double histogram_quantile_us(const Histogram *histogram, double share)
{
    uint32_t recent[HISTOGRAM_BUCKETS];
    double total = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        uint32_t before = histogram->at_aging_before[bucket]; /* first, so that it cannot be the newer */
        recent[bucket] = (uint32_t)histogram->counts[bucket] - before;
        total += recent[bucket];
    }
    double passed = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        passed += recent[bucket];
        if (passed > 0 && passed >= share * total)
            return middle_of(bucket);
    }
    return 0;
}

void histogram_age(Histogram *histogram)
{
    if (histogram_count(histogram) == 0)
        return;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        histogram->at_aging_before[bucket] =
            atomic_exchange(&histogram->at_last_aging[bucket], (uint32_t)histogram->counts[bucket]);
}
