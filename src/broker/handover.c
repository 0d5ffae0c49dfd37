#include "broker/handover.h"

#include "base/logging.h"
#include "cluster/controller_link.h"
#include "replica/replicas.h"
#include "zk/brokers.h"

enum {
    ZOOKEEPER_WAIT_MS = 2000,
    /* Long enough for an election that is under way. A killed controller is not replaced for many seconds more. */
    CONTROLLER_WAIT_MS = 1000,
    RELIEF_WAIT_MS = 5000,
};

typedef struct {
    const Services *services;
    const _Atomic int64_t *broker_epoch;
    ControllerLink *link;
} Handover;

typedef enum { ATTEMPT_DONE, ATTEMPT_PARTITIONS_REMAIN, ATTEMPT_UNANSWERED, ATTEMPT_POINTLESS } AttemptResult;

/* Without ZooKeeper no controller can move anything, and it also knows best who is left to take over. */
static bool can_anyone_take_over(const Services *services, bool *zookeeper_answers)
{
    g_auto(Arena) arena = {0};
    BrokerInfoArray brokers;
    *zookeeper_answers =
        zk_session_is_connected(services->zookeeper) &&
        zk_read_brokers(zk_within(zk_of(services->zookeeper), ZOOKEEPER_WAIT_MS), &arena, &brokers) == ZK_OK;
    if (!*zookeeper_answers)
        return false;
    FOR_EACH (broker, brokers)
        if (broker->id != services->broker_id)
            return true;
    return false;
}

static int64_t call_timeout_ms(const Services *services)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(services->metadata);
    return metadata_controller_id(metadata) == NO_CONTROLLER ? CONTROLLER_WAIT_MS
                                                             : services->config->controller_socket_timeout_ms;
}

/* NULL, with the cause logged, if it failed. */
static const ControlledShutdownResponse *ask(const Handover *handover, int64_t timeout_ms, Arena *arena)
{
    const Services *services = handover->services;
    g_autoptr(GError) error = NULL;
    ControlledShutdownRequest request = {.broker_id = services->broker_id, .broker_epoch = *handover->broker_epoch};
    ControllerCall call = {
        .api_key = API_CONTROLLED_SHUTDOWN,
        .version = services->config->ibp->controlled_shutdown,
        .request = &request,
        .deadline_ms = deadline_after(timeout_ms),
    };
    const ControlledShutdownResponse *answer = controller_link_call(handover->link, &call, arena, &error);
    if (answer && answer->error_code == KAFKA_NONE)
        return answer;
    LOG_INFO("The request for a controlled shutdown failed: %s",
             answer ? kafka_error_name(answer->error_code) : error->message);
    return NULL;
}

static AttemptResult attempt(const Handover *handover)
{
    const Services *services = handover->services;
    bool zookeeper_answers;
    if (!can_anyone_take_over(services, &zookeeper_answers)) {
        if (!zookeeper_answers)
            LOG_WARN("Stopping without a controlled shutdown, because ZooKeeper does not answer");
        return ATTEMPT_POINTLESS;
    }
    replicas_begin_leaving(services->replicas);

    g_auto(Arena) arena = {0};
    const ControlledShutdownResponse *answer = ask(handover, call_timeout_ms(services), &arena);
    if (!answer)
        return ATTEMPT_UNANSWERED;
    if (answer->remaining_partitions.count == 0)
        return ATTEMPT_DONE;
    LOG_INFO("%zu partitions have no other replica in sync to take them over, such as %.*s-%d",
             answer->remaining_partitions.count, STR_ARGS(answer->remaining_partitions.items[0].topic_name),
             answer->remaining_partitions.items[0].partition_index);
    return ATTEMPT_PARTITIONS_REMAIN;
}

static void attempt_repeatedly(const Handover *handover)
{
    const BrokerConfig *config = handover->services->config;
    for (int32_t left = config->controlled_shutdown_max_retries; left > 0; left--) {
        int64_t pause_ms = config->controlled_shutdown_retry_backoff_ms;
        switch (attempt(handover)) {
        case ATTEMPT_DONE:
            LOG_INFO("Controlled shutdown succeeded");
            return;
        case ATTEMPT_POINTLESS:
            return;
        case ATTEMPT_UNANSWERED:
            pause_ms = MIN(pause_ms, CONTROLLER_WAIT_MS);
            break;
        case ATTEMPT_PARTITIONS_REMAIN:
            break;
        }
        if (left > 1)
            controller_link_pause(handover->link, deadline_after(pause_ms));
    }
    LOG_WARN("Stopping although the controlled shutdown did not finish: partitions that this broker still leads are "
             "unavailable until the controller finds them another leader");
}

static ControllerLink *open_link(const Services *services, GError **error)
{
    g_autofree char *client_id = g_strdup_printf("%d", services->broker_id);
    return controller_link_new(services->metadata, services->config->inter_broker_listener_name,
                               services->peer_security, client_id, error);
}

void hand_over_partitions(const Services *services, const _Atomic int64_t *broker_epoch)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ControllerLink) link = open_link(services, &error);
    if (link)
        attempt_repeatedly(&(Handover){services, broker_epoch, link});
    else
        LOG_WARN("Stopping without a controlled shutdown: %s", error->message);
}

bool ask_for_relief(const Services *services, const _Atomic int64_t *broker_epoch)
{
    g_auto(Arena) arena = {0};
    g_autoptr(ControllerLink) link = can_anyone_take_over(services, &(bool){0}) ? open_link(services, NULL) : NULL;
    if (!link)
        return false;
    replicas_withdraw(services->replicas, WITHDRAWN_FROM_STALLED_AND_SHARED);
    ask(&(Handover){services, broker_epoch, link}, RELIEF_WAIT_MS, &arena);
    return true;
}
