#include "broker/outage.h"

#include "base/logging.h"
#include "broker/identity.h"

enum { SCOUT_WAIT_MS = 3000, MAX_DOUBLINGS = 10 };

static void look_again(void *context);

static void look_later(Broker *broker)
{
    /* Each scout counts as a change there, and once an empty ZooKeeper has seen enough, it expires our session. */
    int doublings = MIN(broker->outage.times_found_empty, MAX_DOUBLINGS);
    scheduler_after(broker->timers, (int64_t)broker->config->zookeeper_session_timeout_ms << doublings, look_again,
                    broker);
}

/* False without an error if ZooKeeper cannot be reached at all. */
static bool scout_finds_cluster(Broker *broker, GError **error)
{
    g_autoptr(ZkSession) scout = zk_session_new_beside(broker->services.zookeeper, SCOUT_WAIT_MS);
    lifecycle_interrupt_on_stop(broker->lifecycle, scout);
    bool is_found = zk_session_connect(scout, NULL) &&
                    identity_confirm_cluster(broker, zk_within(zk_of(scout), SCOUT_WAIT_MS), error);
    lifecycle_interrupt_on_stop(broker->lifecycle, NULL);
    return is_found;
}

static void look_again(void *context)
{
    Broker *broker = context;
    ZkSession *session = broker->services.zookeeper;
    broker->outage.is_timed = false; /* first, so that a loss from here on sets the timer again */
    bool was_reached = atomic_exchange(&broker->outage.scout_got_through, false);
    if (zk_session_is_connected(session) || *lifecycle_stop_flag(broker->lifecycle))
        return;

    g_autoptr(GError) error = NULL;
    bool is_found = scout_finds_cluster(broker, &error);
    bool is_empty = g_error_matches(error, ODRADEK_ERROR, ERROR_CONFIG);
    broker->outage.times_found_empty = is_empty ? broker->outage.times_found_empty + 1 : 0;
    if (is_empty)
        LOG_ERROR("Serving on, but no leader can change, and this broker could not start again: %s", error->message);
    /* Twice, since the first may just have been quicker to notice a ZooKeeper that still knows our session. */
    if (is_found && was_reached) {
        LOG_ERROR("ZooKeeper takes new sessions, but not this broker's: it has lost its latest changes, as after a "
                  "restore from a backup. Check the topics and their assignments, and restart the brokers one by one.");
        zk_session_give_up(session);
    }
    broker->outage.scout_got_through = is_found && !was_reached;
    if (!atomic_exchange(&broker->outage.is_timed, true))
        look_later(broker);
}

static void on_session_event(void *context, ZkEventKind kind, const char *path G_GNUC_UNUSED)
{
    Broker *broker = context;
    if (kind != ZK_EVENT_LOST)
        return;
    broker->outage.scout_got_through = false;
    broker->outage.times_found_empty = 0;
    if (!atomic_exchange(&broker->outage.is_timed, true))
        look_later(broker);
}

void outage_watch(Broker *broker)
{
    broker->outage.watcher = zk_watcher_new(broker->services.zookeeper, on_session_event, broker);
    zk_watcher_hear_losses(broker->outage.watcher);
}
