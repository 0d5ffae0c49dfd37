#include "storage/throttle.h"

#include "base/clock.h"

enum {
    BURST_MS = 100,           /* how much idle time may be made up for */
    EXEMPT_MEMORY_MS = 11000, /* Kafka's window */
};

Throttle throttle_new(double bytes_per_second)
{
    return (Throttle){MUTEX_INIT(LOCK_LEAF), CONDITION_INIT, .bytes_per_ms = bytes_per_second / 1000};
}

static void pay_off(Throttle *throttle)
{
    int64_t now_ms = monotonic_ms();
    double rate = throttle->bytes_per_ms;
    double left = throttle->owed_bytes - rate * (double)(now_ms - throttle->paid_ms);
    throttle->owed_bytes = rate > 0 ? MAX(left, -rate * BURST_MS) : 0;
    throttle->paid_ms = now_ms;
}

void throttle_set_rate(Throttle *throttle, int64_t bytes_per_second)
{
    LOCK_SCOPE(&throttle->lock);
    pay_off(throttle);
    throttle->bytes_per_ms = bytes_per_second == INT64_MAX ? 0 : (double)MAX(bytes_per_second, 1) / 1000;
}

void throttle_charge(Throttle *throttle, size_t bytes)
{
    LOCK_SCOPE(&throttle->lock);
    pay_off(throttle);
    throttle->owed_bytes += throttle->bytes_per_ms > 0 ? (double)bytes : 0;
}

void throttle_charge_exempt(Throttle *throttle, size_t bytes)
{
    LOCK_SCOPE(&throttle->lock);
    pay_off(throttle);
    double most = MAX(throttle->owed_bytes, throttle->bytes_per_ms * EXEMPT_MEMORY_MS);
    throttle->owed_bytes = MIN(throttle->owed_bytes + (double)bytes, most);
}

int64_t throttle_delay_ms(Throttle *throttle, size_t uncharged_bytes)
{
    LOCK_SCOPE(&throttle->lock);
    pay_off(throttle);
    double owed = throttle->owed_bytes + (double)uncharged_bytes;
    return throttle->bytes_per_ms > 0 && owed > 0 ? (int64_t)MIN(owed / throttle->bytes_per_ms + 1, INT32_MAX) : 0;
}

bool throttle_spend(Throttle *throttle, size_t bytes)
{
    throttle_charge(throttle, bytes);
    return throttle_sleep(throttle, throttle_delay_ms(throttle, 0));
}

bool throttle_sleep(Throttle *throttle, int64_t duration_ms)
{
    int64_t deadline_ms = deadline_after(duration_ms);
    LOCK_SCOPE(&throttle->lock);
    while (!throttle->is_stopped && monotonic_ms() < deadline_ms)
        condition_wait(&throttle->stopped, &throttle->lock, deadline_ms);
    return !throttle->is_stopped;
}

void throttle_stop(Throttle *throttle)
{
    LOCK_SCOPE(&throttle->lock);
    throttle->is_stopped = true;
    condition_broadcast(&throttle->stopped);
}
