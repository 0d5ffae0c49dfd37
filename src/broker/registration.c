#include "broker/registration.h"

#include "base/logging.h"

enum {
    /* ZooKeeper rounds an expiry up to its next tick, and grants no session shorter than two ticks. */
    EXPIRY_ALLOWANCE_MS = 6000,
    RETRY_PAUSE_MS = 1000,
};

struct Registration {
    ZkSession *session;
    Scheduler *scheduler;
    const BrokerInfo *broker;
    const Ibp *ibp;
    _Atomic int64_t *epoch;
    ZkWatcher *watcher;
};

static bool register_once(Registration *registration, int64_t patience_ms, GError **error)
{
    int64_t epoch;
    if (!zk_register_broker(zk_of(registration->session), registration->broker, registration->ibp, patience_ms, &epoch,
                            error))
        return false;
    if (atomic_exchange(registration->epoch, epoch) != epoch)
        LOG_INFO("Registered broker %d in ZooKeeper, with broker epoch %" G_GINT64_FORMAT, registration->broker->id,
                 epoch);
    return true;
}

static void register_again(void *context)
{
    Registration *registration = context;
    g_autoptr(GError) error = NULL;
    if (register_once(registration, 0, &error) || error->code == ERROR_CANCELLED)
        return;
    LOG_LIMITED(LEVEL_WARN, "This broker is out of the cluster until it can register again: %s", error->message);
    scheduler_after(registration->scheduler, RETRY_PAUSE_MS, register_again, registration);
}

static void on_session_event(void *context, ZkEventKind kind, const char *path G_GNUC_UNUSED)
{
    Registration *registration = context;
    if (kind == ZK_EVENT_RENEWED)
        scheduler_after(registration->scheduler, 0, register_again, registration);
}

Registration *registration_new(ZkSession *session, Scheduler *scheduler, const BrokerInfo *broker, const Ibp *ibp,
                               _Atomic int64_t *epoch)
{
    Registration *registration = g_new(Registration, 1);
    *registration = (Registration){session, scheduler, broker, ibp, epoch};
    registration->watcher = zk_watcher_new(session, on_session_event, registration);
    return registration;
}

void registration_free(Registration *registration)
{
    zk_watcher_stop(registration->watcher);
    g_free(registration);
}

bool registration_begin(Registration *registration, int32_t session_timeout_ms, GError **error)
{
    return register_once(registration, (int64_t)session_timeout_ms + EXPIRY_ALLOWANCE_MS, error);
}
