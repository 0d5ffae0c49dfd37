/* gauge.h - counts the calls to one directory's disk that have not returned, so that another thread can tell when one
 * of them is stuck. A call reads no clock and takes no lock for it.
 *
 * Calls are counted in one of two cohorts. The observer closes the open cohort only once the other is empty, so a
 * closed cohort that does not empty holds a call which has been under way since it was closed.
 *
 * Threads  Any may enter and leave. One observes.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_uint cohorts[2];
    atomic_uint open_cohort;
    int age; /* of the closed cohort, in observations */
} Gauge;

/* Returns what to pass to gauge_leave(). */
static inline atomic_uint *gauge_enter(Gauge *gauge)
{
    atomic_uint *cohort = &gauge->cohorts[atomic_load_explicit(&gauge->open_cohort, memory_order_relaxed)];
    atomic_fetch_add(cohort, 1);
    return cohort;
}

static inline void gauge_leave(atomic_uint **cohort)
{
    if (*cohort)
        atomic_fetch_sub_explicit(*cohort, 1, memory_order_relaxed);
}

static inline bool gauge_is_idle(const Gauge *gauge)
{
    return gauge->cohorts[0] == 0 && gauge->cohorts[1] == 0;
}

/* For how many whole intervals between observations one call has surely been under way. */
static inline int gauge_observe(Gauge *gauge)
{
    unsigned closed = !gauge->open_cohort;
    if (gauge->cohorts[closed] > 0)
        return ++gauge->age;
    gauge->open_cohort = closed;
    return gauge->age = 0;
}
