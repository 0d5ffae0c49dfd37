/* meter.h - holds something to a rate: credit grows with time, up to a burst, and use is taken from it.
 *
 * Use is charged after the fact, so the credit may be negative. The delay is how long that debt takes to pay off.
 * Threads  One at a time.
 */
#pragma once

#include <stdint.h>

#include "base/str.h"

/* Kafka's quota.window.num and quota.window.size.seconds. */
typedef struct {
    int32_t count, seconds;
} RateWindows;

typedef struct {
    double per_second;
    double burst_seconds;   /* how much unused time can be saved */
    double initial_seconds; /* what a new meter has saved */
} Rate;

/* What Kafka lets through at once: all the windows but the one that has just begun. */
static inline Rate rate_over_windows(double per_second, RateWindows windows)
{
    double seconds = (double)MAX(windows.count - 1, 1) * windows.seconds;
    return (Rate){per_second, seconds, seconds};
}

/* Zeroed, it is new. */
typedef struct {
    bool is_running, was_in_debt;
    double credit;
    int64_t updated_ms;
} Meter;

/* Returns the delay, to the next millisecond. An amount of 0 only asks. At a rate of 0, a debt's delay is INT32_MAX. */
int32_t meter_charge(Meter *meter, Rate rate, double amount, int64_t now_ms);

/* Meters by name, within a bound on memory. The one that was used longest ago makes room, and is forgotten. So is one
 * that has been idle for a minute and was never in debt, or names that are used once would fill the table. */
typedef struct MeterTable MeterTable;

MeterTable *meter_table_new(size_t max_bytes);
void meter_table_free(MeterTable *table);

/* The meter is valid until the next call. */
Meter *meter_table_get(MeterTable *table, Str name, int64_t now_ms);
void meter_table_clear(MeterTable *table);
