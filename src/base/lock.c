#include "base/lock.h"

#include "base/clock.h"
#include "base/invariant.h"

enum { FLAG_CHECK_INTERVAL_MS = 200 };

static _Thread_local unsigned held_ranks;

void mutex_lock(Mutex *mutex)
{
    INVARIANT(held_ranks >> mutex->rank == 0);
    pthread_mutex_lock(&mutex->handle);
    held_ranks |= 1U << mutex->rank;
}

bool mutex_lock_unless(Mutex *mutex, const atomic_bool *gives_up)
{
    INVARIANT(held_ranks >> mutex->rank == 0);
    while (!*gives_up) {
        int64_t until_ms = wall_ms() + FLAG_CHECK_INTERVAL_MS;
        if (pthread_mutex_timedlock(&mutex->handle, &(struct timespec){until_ms / 1000, until_ms % 1000 * 1000000}) ==
            0) {
            held_ranks |= 1U << mutex->rank;
            return true;
        }
    }
    return false;
}

void mutex_unlock(Mutex *mutex)
{
    held_ranks &= ~(1U << mutex->rank);
    pthread_mutex_unlock(&mutex->handle);
}

void mutex_assert_held(const Mutex *mutex)
{
    INVARIANT(held_ranks & 1U << mutex->rank);
}

bool condition_wait(Condition *condition, Mutex *mutex, int64_t deadline_ms)
{
    if (deadline_ms == NO_DEADLINE)
        return pthread_cond_wait(&condition->handle, &mutex->handle) == 0;
    struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    return pthread_cond_clockwait(&condition->handle, &mutex->handle, CLOCK_MONOTONIC, &deadline) == 0;
}

void condition_signal(Condition *condition)
{
    pthread_cond_signal(&condition->handle);
}

void condition_broadcast(Condition *condition)
{
    pthread_cond_broadcast(&condition->handle);
}
