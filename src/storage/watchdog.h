/* watchdog.h - a thread that notices when the disk of a log directory stops answering, and when it answers again.
 *
 * It counts its own rounds and not the time, so a paused process or a clock that jumps looks like no stall. It sleeps
 * while no call to a disk is under way.
 *
 * Threads  Start and stop it from one. The callback runs on its own, which never touches a disk.
 */
#pragma once

#include "storage/log_store.h"

typedef struct Watchdog Watchdog;

Watchdog *watchdog_start(LogStore *store);
/* No callback runs afterwards. A call to a disk may still wake it until it is freed, to no effect. */
void watchdog_stop(Watchdog *watchdog);
void watchdog_free(Watchdog *watchdog);
