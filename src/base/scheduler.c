#include "base/scheduler.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/thread.h"

typedef struct {
    int64_t due_ms;
    int64_t period_ms; /* 0: only once */
    Task *task;
    void *context;
} Entry;

struct Scheduler {
    Mutex lock;
    Condition changed;
    GQueue entries; /* soonest first */
    bool stopping;
    pthread_t thread;
};

static void insert(Scheduler *scheduler, Entry *entry)
{
    GList *before = scheduler->entries.tail;
    while (before && ((Entry *)before->data)->due_ms > entry->due_ms)
        before = before->prev;
    g_queue_insert_after(&scheduler->entries, before, entry);
    if (!before)
        condition_signal(&scheduler->changed);
}

static void *run_tasks(void *argument)
{
    Scheduler *scheduler = argument;
    LOCK_SCOPE(&scheduler->lock);
    while (!scheduler->stopping) {
        Entry *entry = g_queue_peek_head(&scheduler->entries);
        if (!entry || entry->due_ms > monotonic_ms()) {
            condition_wait(&scheduler->changed, &scheduler->lock, entry ? entry->due_ms : NO_DEADLINE);
            continue;
        }
        g_queue_pop_head(&scheduler->entries);
        mutex_unlock(&scheduler->lock);
        entry->task(entry->context);
        mutex_lock(&scheduler->lock);
        if (entry->period_ms) {
            entry->due_ms = deadline_after(entry->period_ms);
            insert(scheduler, entry);
        } else {
            g_free(entry);
        }
    }
    return NULL;
}

Scheduler *scheduler_new(const char *thread_name)
{
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){.lock = MUTEX_INIT(LOCK_LEAF), .changed = CONDITION_INIT};
    scheduler->thread = thread_start(thread_name, run_tasks, scheduler);
    return scheduler;
}

static void add(Scheduler *scheduler, Entry entry)
{
    LOCK_SCOPE(&scheduler->lock);
    insert(scheduler, g_memdup2(&entry, sizeof entry));
}

void scheduler_after(Scheduler *scheduler, int64_t delay_ms, Task *task, void *context)
{
    add(scheduler, (Entry){deadline_after(delay_ms), 0, task, context});
}

void scheduler_every(Scheduler *scheduler, int64_t first_delay_ms, int64_t period_ms, Task *task, void *context)
{
    add(scheduler, (Entry){deadline_after(first_delay_ms), MAX(period_ms, 1), task, context});
}

void scheduler_stop(Scheduler *scheduler)
{
    mutex_lock(&scheduler->lock);
    bool was_running = !scheduler->stopping;
    scheduler->stopping = true;
    condition_signal(&scheduler->changed);
    mutex_unlock(&scheduler->lock);
    if (was_running)
        pthread_join(scheduler->thread, NULL);
}

void scheduler_free(Scheduler *scheduler)
{
    scheduler_stop(scheduler);
    g_queue_clear_full(&scheduler->entries, g_free);
    g_free(scheduler);
}
