#include "broker/lifecycle.h"

#include <signal.h>
#include <string.h>

#include "base/invariant.h"
#include "base/lock.h"
#include "base/logging.h"
#include "base/thread.h"
#include "broker/logbook.h"

struct Lifecycle {
    sigset_t signals;
    pthread_t listener;
    Wakeup *wakeup;
    atomic_bool is_stopping, has_failed, is_over;
    Mutex lock;
    ZkSession *session; /* guarded by the lock */
};

static void request_stop(Lifecycle *lifecycle)
{
    LOCK_SCOPE(&lifecycle->lock);
    lifecycle->is_stopping = true;
    if (lifecycle->session)
        zk_session_cancel(lifecycle->session);
    wakeup_signal(lifecycle->wakeup);
}

static void *listen_for_signals(void *argument)
{
    Lifecycle *lifecycle = argument;
    int number;
    while (sigwait(&lifecycle->signals, &number) == 0 && !lifecycle->is_over) {
        if (number == SIGUSR1) {
            logbook_reopen();
            continue;
        }
        LOG_INFO("Received SIG%s: %s", sigabbrev_np(number), lifecycle->is_stopping ? "already stopping" : "stopping");
        request_stop(lifecycle);
    }
    return NULL;
}

Lifecycle *lifecycle_new(void)
{
    Lifecycle *lifecycle = g_new(Lifecycle, 1);
    *lifecycle = (Lifecycle){.wakeup = wakeup_new(), .lock = MUTEX_INIT(LOCK_CONTROL)};
    INVARIANT(lifecycle->wakeup);

    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    sigemptyset(&lifecycle->signals);
    sigaddset(&lifecycle->signals, SIGTERM);
    sigaddset(&lifecycle->signals, SIGINT);
    sigaddset(&lifecycle->signals, SIGUSR1);
    if (hangup.sa_handler != SIG_IGN)
        sigaddset(&lifecycle->signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &lifecycle->signals, NULL);
    lifecycle->listener = thread_start("signals", listen_for_signals, lifecycle);
    return lifecycle;
}

void lifecycle_free(Lifecycle *lifecycle)
{
    lifecycle->is_over = true;
    pthread_kill(lifecycle->listener, SIGTERM);
    pthread_join(lifecycle->listener, NULL);
    wakeup_unref(lifecycle->wakeup);
    g_free(lifecycle);
}

void lifecycle_interrupt_on_stop(Lifecycle *lifecycle, ZkSession *session)
{
    LOCK_SCOPE(&lifecycle->lock);
    lifecycle->session = session;
    if (session && lifecycle->is_stopping)
        zk_session_cancel(session);
}

void lifecycle_fail(Lifecycle *lifecycle)
{
    lifecycle->has_failed = true;
    request_stop(lifecycle);
}

bool lifecycle_has_failed(const Lifecycle *lifecycle)
{
    return lifecycle->has_failed;
}

const atomic_bool *lifecycle_stop_flag(const Lifecycle *lifecycle)
{
    return &lifecycle->is_stopping;
}

Wakeup *lifecycle_wakeup(const Lifecycle *lifecycle)
{
    return lifecycle->wakeup;
}

void lifecycle_await_stop(Lifecycle *lifecycle)
{
    while (!lifecycle->is_stopping)
        wakeup_sleep(lifecycle->wakeup, -1, 0, NO_DEADLINE);
}
