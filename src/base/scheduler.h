/* scheduler.h - one background thread that runs tasks when they are due, one at a time.
 *
 * Threads  Tasks may be added from any thread, with any lock up to LOCK_DESCRIPTORS held. They run with no lock held.
 */
#pragma once

#include <stdint.h>

typedef struct Scheduler Scheduler;
typedef void Task(void *context);

Scheduler *scheduler_new(const char *thread_name);

/* Tasks that are due at the same moment run in the order they were added. */
void scheduler_after(Scheduler *scheduler, int64_t delay_ms, Task *task, void *context);

/* `period_ms` counts from the end of one run to the start of the next. */
void scheduler_every(Scheduler *scheduler, int64_t first_delay_ms, int64_t period_ms, Task *task, void *context);

/* Waits for the task that is running. No other runs afterwards, so a task must not own its context. */
void scheduler_stop(Scheduler *scheduler);
void scheduler_free(Scheduler *scheduler);
