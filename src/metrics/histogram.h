/* histogram.h - durations, in buckets an eighth of an octave wide, so a quantile is right to about 6%.
 *
 * Ownership  Zeroed, it is empty, and its pages are touched only once it is used.
 * Threads    Any may record and read, and takes no lock. One ages it.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { HISTOGRAM_BUCKETS = 240 }; /* the last holds all from an hour on */

typedef struct {
    _Atomic uint64_t sum_us;
    _Atomic uint64_t counts[HISTOGRAM_BUCKETS];
    /* The low bits of the counts at the last two calls of histogram_age(). */
    _Atomic uint32_t at_last_aging[HISTOGRAM_BUCKETS], at_aging_before[HISTOGRAM_BUCKETS];
} Histogram;

void histogram_record(Histogram *histogram, int64_t duration_us);

/* Of all time. */
uint64_t histogram_count(const Histogram *histogram);

/* Of what was recorded since the last call but one of histogram_age(), or 0 if nothing was. */
double histogram_quantile_us(const Histogram *histogram, double share);
void histogram_age(Histogram *histogram);
