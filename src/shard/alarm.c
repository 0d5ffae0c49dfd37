#include "shard/alarm.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/thread.h"

struct Alarm {
    AlarmTask *task;
    void *context;
    pthread_t thread;

    Mutex lock;
    Condition changed;
    int64_t due_ms;
    bool is_stopped;
};

static void *ring(void *argument)
{
    Alarm *alarm = argument;
    LOCK_SCOPE(&alarm->lock);
    while (!alarm->is_stopped) {
        if (alarm->due_ms > monotonic_ms()) {
            condition_wait(&alarm->changed, &alarm->lock, alarm->due_ms);
            continue;
        }
        alarm->due_ms = NO_DEADLINE;
        mutex_unlock(&alarm->lock);
        int64_t next_ms = alarm->task(alarm->context);
        mutex_lock(&alarm->lock);
        alarm->due_ms = MIN(alarm->due_ms, next_ms);
    }
    return NULL;
}

Alarm *alarm_new(const char *thread_name, AlarmTask *task, void *context)
{
    Alarm *alarm = g_new(Alarm, 1);
    *alarm = (Alarm){task, context, .lock = MUTEX_INIT(LOCK_LEAF), .changed = CONDITION_INIT, .due_ms = NO_DEADLINE};
    alarm->thread = thread_start(thread_name, ring, alarm);
    return alarm;
}

void alarm_set(Alarm *alarm, int64_t due_ms)
{
    LOCK_SCOPE(&alarm->lock);
    if (due_ms >= alarm->due_ms)
        return;
    alarm->due_ms = due_ms;
    condition_signal(&alarm->changed);
}

void alarm_stop(Alarm *alarm)
{
    mutex_lock(&alarm->lock);
    bool was_running = !alarm->is_stopped;
    alarm->is_stopped = true;
    condition_signal(&alarm->changed);
    mutex_unlock(&alarm->lock);
    if (was_running)
        pthread_join(alarm->thread, NULL);
}

void alarm_free(Alarm *alarm)
{
    alarm_stop(alarm);
    g_free(alarm);
}
