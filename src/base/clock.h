/* clock.h - deadlines and durations use the monotonic clock; only timestamps that are stored use the wall clock. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NO_DEADLINE INT64_MAX

static inline int64_t clock_read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64_t monotonic_ms(void)
{
    return clock_read_ms(CLOCK_MONOTONIC);
}

static inline int64_t monotonic_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t wall_ms(void)
{
    return clock_read_ms(CLOCK_REALTIME);
}

/* Saturates, since settings use INT64_MAX for "never". */
static inline int64_t deadline_after(int64_t delay_ms)
{
    int64_t deadline;
    return __builtin_add_overflow(monotonic_ms(), delay_ms, &deadline) ? NO_DEADLINE : deadline;
}

/* What to pass to poll() to sleep until `deadline_ms`. A very long sleep ends early. */
static inline int poll_timeout_until(int64_t deadline_ms)
{
    if (deadline_ms == NO_DEADLINE)
        return -1;
    int64_t left = deadline_ms - monotonic_ms();
    return left < 0 ? 0 : left > INT32_MAX ? INT32_MAX : (int)left;
}
