/* silence.h - tells the leaders for how long ZooKeeper has been out of reach. It does nothing while it is not.
 *
 * Ownership  Borrows its arguments. Stop it before the scheduler is freed, and free it after that has stopped.
 * Threads    The report runs on the scheduler's.
 */
#pragma once

#include "base/scheduler.h"
#include "zk/session.h"

typedef struct Silence Silence;

/* Called several times in each `timeout_ms` of an outage, and with 0 once it is over. */
typedef void SilenceReport(void *context, int64_t silent_ms);

Silence *silence_new(ZkSession *session, int64_t timeout_ms, Scheduler *scheduler, SilenceReport *report,
                     void *context);
void silence_stop(Silence *silence);
void silence_free(Silence *silence);
