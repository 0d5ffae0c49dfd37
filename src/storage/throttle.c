#include "storage/throttle.h"

#include "base/clock.h"

/* How much idle time may be made up for. */
enum { BURST_MS = 100 };

Throttle throttle_new(double bytes_per_second)
{
    return (Throttle){bytes_per_second / 1000, MUTEX_INIT(LOCK_LEAF), CONDITION_INIT};
}

void throttle_stop(Throttle *throttle)
{
    LOCK_SCOPE(&throttle->lock);
    throttle->is_stopped = true;
    condition_broadcast(&throttle->stopped);
}

static bool sleep_until(Throttle *throttle, int64_t deadline_ms)
{
    while (!throttle->is_stopped && monotonic_ms() < deadline_ms)
        condition_wait(&throttle->stopped, &throttle->lock, deadline_ms);
    return !throttle->is_stopped;
}

bool throttle_spend(Throttle *throttle, size_t bytes)
{
    LOCK_SCOPE(&throttle->lock);
    double cost_ms = throttle->bytes_per_ms > 0 ? MIN((double)bytes / throttle->bytes_per_ms, INT32_MAX) : 0;
    throttle->paid_until_ms = MAX(throttle->paid_until_ms, (double)(monotonic_ms() - BURST_MS)) + cost_ms;
    return sleep_until(throttle, (int64_t)throttle->paid_until_ms);
}

bool throttle_sleep(Throttle *throttle, int64_t duration_ms)
{
    LOCK_SCOPE(&throttle->lock);
    return sleep_until(throttle, deadline_after(duration_ms));
}
