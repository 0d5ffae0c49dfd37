/* lifecycle.h - turns signals and fatal failures into a request to stop, which even a start in progress obeys.
 *
 * Threads  Create it before any other thread, since they inherit its signal mask. Only the main thread waits.
 */
#pragma once

#include <stdatomic.h>

#include "base/wakeup.h"
#include "zk/session.h"

typedef struct Lifecycle Lifecycle;

/* SIGTERM and SIGINT ask for a stop. So does SIGHUP, unless the process was started with it ignored, as by nohup.
 * SIGUSR1 has the log files reopened. */
Lifecycle *lifecycle_new(void);
void lifecycle_free(Lifecycle *lifecycle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lifecycle, lifecycle_free)

/* Until this is called again with NULL, a request to stop cancels the session's calls. */
void lifecycle_interrupt_on_stop(Lifecycle *lifecycle, ZkSession *session);

/* Asks for a stop that ends with exit status 1. The caller logs why. */
void lifecycle_fail(Lifecycle *lifecycle);
bool lifecycle_has_failed(const Lifecycle *lifecycle);

/* Becomes true at the request to stop, and then the wakeup is signalled. Both are borrowed. */
const atomic_bool *lifecycle_stop_flag(const Lifecycle *lifecycle);
Wakeup *lifecycle_wakeup(const Lifecycle *lifecycle);

void lifecycle_await_stop(Lifecycle *lifecycle);
