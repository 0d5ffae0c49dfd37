#include "broker/registration.h"

#include "base/logging.h"
#include "broker/absence.h"
#include "broker/identity.h"
#include "replica/strays.h"
#include "zk/brokers.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/writes.h"

enum {
    /* ZooKeeper rounds an expiry up to its next tick, and grants no session shorter than two ticks. */
    EXPIRY_ALLOWANCE_MS = 6000,
    /* The server may grant a longer session than was asked for, and the setting may have been lowered since. */
    PREDECESSOR_ALLOWANCE_MS = 120000,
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
    if (!identity_confirm_cluster(broker, zk_of(broker->services.zookeeper), &error) && error->code == ERROR_CONFIG) {
        LOG_ERROR("Stopping: %s", error->message);
        lifecycle_fail(broker->lifecycle);
        return;
    }
    if (!error && register_once(broker, 0, &error)) {
        strays_report(broker->services.replicas, true);
        return;
    }
    if (error->code == ERROR_CANCELLED)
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

static int64_t usual_patience_ms(const Broker *broker)
{
    return (int64_t)broker->config->zookeeper_session_timeout_ms + EXPIRY_ALLOWANCE_MS;
}

/* This process has bound its ports, so whoever registered its id at the same address has hardly survived. */
static bool is_registered_at_own_address(const Broker *broker)
{
    g_auto(Arena) arena = {0};
    BrokerInfoArray registered;
    if (zk_read_brokers(zk_of(broker->services.zookeeper), &arena, &registered) != ZK_OK)
        return false;
    FOR_EACH (other, registered)
        FOR_EACH (own, broker->advertised.endpoints) {
            const Endpoint *theirs = endpoints_find(other->endpoints, own->listener);
            if (other->id == broker->advertised.id && theirs && theirs->port == own->port &&
                g_strcmp0(theirs->host, own->host) == 0)
                return true;
        }
    return false;
}

static void report_strays(void *broker)
{
    strays_report(((Broker *)broker)->services.replicas, false);
}

bool registration_begin(Broker *broker, GError **error)
{
    broker->session_watcher = zk_watcher_new(broker->services.zookeeper, on_session_event, broker);
    int64_t deadline_ms = deadline_after(usual_patience_ms(broker) +
                                         (is_registered_at_own_address(broker) ? PREDECESSOR_ALLOWANCE_MS : 0));
    await_being_missed(broker, deadline_ms);
    if (!register_once(broker, deadline_ms - monotonic_ms(), error))
        return false;
    scheduler_after(broker->errands, 0, report_strays, broker);
    return true;
}

bool registration_renew(Broker *broker)
{
    g_auto(Arena) arena = {0};
    Zk zk = zk_of(broker->services.zookeeper);
    const char *path = zk_broker_path(&arena, broker->advertised.id);
    ZkNode node;
    ZkStatus status = zk_get(zk, &arena, path, &node);
    if (status == ZK_OK && zk_owns(zk, &node.stat))
        status = zk_delete(zk, path, node.stat.version);
    if (status != ZK_OK && status != ZK_NO_NODE)
        return false;
    await_being_missed(broker, deadline_after(usual_patience_ms(broker)));
    register_again(broker);
    return true;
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
