/* throttle.h - holds threads to a shared rate of bytes, with sleeps that a stop cuts short.
 *
 * Threads  Any, with no lock held.
 */
#pragma once

#include "base/lock.h"

typedef struct {
    double bytes_per_ms; /* 0 or less: no limit */
    Mutex lock;
    Condition stopped;
    bool is_stopped;
    double paid_until_ms;
} Throttle;

Throttle throttle_new(double bytes_per_second);
void throttle_stop(Throttle *throttle);

/* Each returns false once the throttle is stopped. */
bool throttle_spend(Throttle *throttle, size_t bytes);
bool throttle_sleep(Throttle *throttle, int64_t duration_ms);
