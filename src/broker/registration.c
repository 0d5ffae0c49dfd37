#include "broker/registration.h"

#include "base/logging.h"
#include "broker/absence.h"
#include "broker/identity.h"
#include "zk/brokers.h"

enum {
    /* ZooKeeper rounds an expiry up to its next tick, and grants no session shorter than two ticks. */
    EXPIRY_ALLOWANCE_MS = 6000,
    RETRY_PAUSE_MS = 1000,
};

static bool register_once(Broker *broker, int64_t patience_ms, GError **error)
{
    int64_t epoch;
    if (!zk_register_broker(zk_of(broker->services.zookeeper), &broker->advertised, &broker->note, patience_ms, &epoch,
                            error))
        return false;
    if (atomic_exchange(&broker->epoch, epoch) != epoch)
        LOG_INFO("Registered broker %d in ZooKeeper, with broker epoch %" G_GINT64_FORMAT, broker->advertised.id,
                 epoch);
    return true;
}

static void register_again(void *context)
{
    Broker *broker = context;
    g_autoptr(GError) error = NULL;
    if (!identity_confirm_cluster(broker, &error) && error->code == ERROR_CONFIG) {
        LOG_ERROR("Stopping: %s", error->message);
        lifecycle_fail(broker->lifecycle);
        return;
    }
    if ((!error && register_once(broker, 0, &error)) || error->code == ERROR_CANCELLED)
        return;
    LOG_LIMITED(LEVEL_WARN, "This broker is out of the cluster until it can register again: %s", error->message);
    scheduler_after(broker->errands, RETRY_PAUSE_MS, register_again, broker);
}

static void on_session_event(void *context, ZkEventKind kind, const char *path G_GNUC_UNUSED)
{
    Broker *broker = context;
    if (kind == ZK_EVENT_RENEWED)
        scheduler_after(broker->errands, 0, register_again, broker);
}

bool registration_begin(Broker *broker, GError **error)
{
    broker->session_watcher = zk_watcher_new(broker->services.zookeeper, on_session_event, broker);
    int64_t deadline_ms = deadline_after((int64_t)broker->config->zookeeper_session_timeout_ms + EXPIRY_ALLOWANCE_MS);
    await_being_missed(broker, deadline_ms);
    return register_once(broker, deadline_ms - monotonic_ms(), error);
}

void registration_update(void *context)
{
    Broker *broker = context;
    g_autoptr(GError) error = NULL;
    if (broker->epoch == NO_BROKER_EPOCH ||
        zk_update_broker(zk_of(broker->services.zookeeper), &broker->advertised, broker->config->ibp, &error) ||
        error->code == ERROR_CANCELLED)
        return;
    LOG_LIMITED(LEVEL_WARN, "Cannot register the new advertised listeners yet: %s", error->message);
    scheduler_after(broker->errands, RETRY_PAUSE_MS, registration_update, broker);
}
