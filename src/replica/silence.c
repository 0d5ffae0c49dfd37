#include "replica/silence.h"

enum { REPORTS_PER_TIMEOUT = 8 };

struct Silence {
    ZkSession *session;
    ZkWatcher *watcher;
    Scheduler *scheduler;
    int64_t interval_ms;
    SilenceReport *report;
    void *context;

    /* On the scheduler's thread. */
    bool is_checking, was_connected;
    int64_t since_ms;
};

static void check(void *context)
{
    Silence *silence = context;
    bool is_connected = zk_session_is_connected(silence->session);
    /* One more interval gives the controller time to say who leads now. */
    silence->is_checking = !is_connected || !silence->was_connected;
    silence->was_connected = is_connected;
    if (!is_connected || !silence->is_checking)
        silence->report(silence->context, is_connected ? 0 : MAX(monotonic_ms() - silence->since_ms, 1));
    if (silence->is_checking)
        scheduler_after(silence->scheduler, silence->interval_ms, check, silence);
}

static void begin(void *context)
{
    Silence *silence = context;
    silence->since_ms = monotonic_ms();
    silence->was_connected = false;
    if (!silence->is_checking)
        scheduler_after(silence->scheduler, silence->interval_ms, check, silence);
    silence->is_checking = true;
}

static void on_session_event(void *context, ZkEventKind kind, const char *path G_GNUC_UNUSED)
{
    Silence *silence = context;
    if (kind == ZK_EVENT_LOST || kind == ZK_EVENT_EXPIRED)
        scheduler_after(silence->scheduler, 0, begin, silence);
}

Silence *silence_new(ZkSession *session, int64_t timeout_ms, Scheduler *scheduler, SilenceReport *report, void *context)
{
    Silence *silence = g_new(Silence, 1);
    *silence = (Silence){session, NULL, scheduler, MAX(timeout_ms / REPORTS_PER_TIMEOUT, 1), report, context};
    silence->watcher = zk_watcher_new(session, on_session_event, silence);
    zk_watcher_hear_losses(silence->watcher);
    return silence;
}

void silence_stop(Silence *silence)
{
    zk_watcher_stop(silence->watcher);
}

void silence_free(Silence *silence)
{
    g_free(silence);
}
