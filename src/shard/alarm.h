/* alarm.h - a thread that sleeps until the earliest moment anyone has asked for.
 *
 * Unlike a Scheduler it keeps no list, so asking is cheap however many do: the task finds what is due.
 *
 * Threads  Set it from any thread; its lock is a leaf. The task runs with no lock held.
 */
#pragma once

#include <stdint.h>

typedef struct Alarm Alarm;

/* Returns when it wants to run next, or NO_DEADLINE. Times are monotonic. */
typedef int64_t AlarmTask(void *context);

Alarm *alarm_new(const char *thread_name, AlarmTask *task, void *context);
void alarm_set(Alarm *alarm, int64_t due_ms);
/* Waits for the task if it is running. It does not run afterwards. */
void alarm_stop(Alarm *alarm);
void alarm_free(Alarm *alarm);
