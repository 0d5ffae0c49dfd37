/* chores.h - a scheduler whose tasks own their context, which is released even if they never get to run.
 *
 * Threads  As for a scheduler.
 */
#pragma once

#include "base/list.h"
#include "base/lock.h"
#include "base/scheduler.h"

typedef struct {
    Scheduler *scheduler;
    Mutex lock;
    ListLink waiting;
} Chores;

void chores_init(Chores *chores, const char *thread_name);
void chores_add(Chores *chores, int64_t delay_ms, Task *task, void *context, GDestroyNotify release);
/* Runs all that are waiting as soon as the thread is free, whenever they were due. */
void chores_hurry(Chores *chores);
/* The same, at once: on that thread, or on any once it has been stopped. */
Task chores_run_all;
void chores_clear(Chores *chores);
