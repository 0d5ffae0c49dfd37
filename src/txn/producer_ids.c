#include "txn/producer_ids.h"

#include "base/lock.h"
#include "base/logging.h"
#include "zk/cluster.h"
#include "zk/paths.h"

enum { BLOCK_WAIT_MS = 5000, RETRY_PAUSE_MS = 50 };

struct ProducerIds {
    int32_t broker_id;
    const _Atomic int64_t *broker_epoch;
    const Ibp *ibp;
    ZkSession *session;
    ControllerLink *controller;

    Mutex lock;
    Condition fetched;
    bool is_fetching;
    ProducerIdBlock unused;
};

ProducerIds *producer_ids_new(int32_t broker_id, const _Atomic int64_t *broker_epoch, const Ibp *ibp,
                              ZkSession *session, ControllerLink *controller)
{
    ProducerIds *ids = g_new(ProducerIds, 1);
    *ids = (ProducerIds){broker_id, broker_epoch, ibp, session, controller, MUTEX_INIT(LOCK_LEAF), CONDITION_INIT};
    return ids;
}

void producer_ids_free(ProducerIds *ids)
{
    g_free(ids);
}

static bool ask_controller(const ProducerIds *ids, int64_t deadline_ms, ProducerIdBlock *block, GError **error)
{
    g_auto(Arena) arena = {0};
    AllocateProducerIdsRequest request = {.broker_id = ids->broker_id, .broker_epoch = *ids->broker_epoch};
    ControllerCall call = {
        .api_key = API_ALLOCATE_PRODUCER_IDS,
        .version = ids->ibp->allocate_producer_ids,
        .request = &request,
        .deadline_ms = deadline_ms,
    };
    const AllocateProducerIdsResponse *answer = controller_link_call(ids->controller, &call, &arena, error);
    if (!answer)
        return false;
    if (answer->error_code != KAFKA_NONE)
        return fail(error, ERROR_NETWORK, CAUSE("the controller answered %s", kafka_error_name(answer->error_code)),
                    NO_REMEDY);
    if (answer->producer_id_start < 0 || answer->producer_id_len <= 0 ||
        answer->producer_id_start > INT64_MAX - answer->producer_id_len)
        return fail(error, ERROR_MALFORMED, CAUSE("the controller sent an impossible block"), NO_REMEDY);
    *block = (ProducerIdBlock){answer->producer_id_start, answer->producer_id_len};
    return true;
}

static bool fetch_block(const ProducerIds *ids, int64_t deadline_ms, ProducerIdBlock *block, GError **error)
{
    if (ids->ibp->allocate_producer_ids == IBP_NEVER) {
        Zk zk = zk_within(zk_of(ids->session), deadline_ms - monotonic_ms());
        return zk_check(zk_take_producer_id_block(zk, ids->broker_id, block), "update", ZK_PRODUCER_ID_BLOCK, error);
    }
    while (!ask_controller(ids, deadline_ms, block, error)) {
        int64_t retry_ms = deadline_after(RETRY_PAUSE_MS);
        if (retry_ms >= deadline_ms || !controller_link_pause(ids->controller, retry_ms))
            return false;
        g_clear_error(error);
    }
    return true;
}

/* Releases the lock meanwhile. */
static bool refill(ProducerIds *ids, int64_t deadline_ms)
{
    ids->is_fetching = true;
    mutex_unlock(&ids->lock);
    g_autoptr(GError) error = NULL;
    ProducerIdBlock block;
    bool has_block = fetch_block(ids, deadline_ms, &block, &error);
    if (!has_block && error->code != ERROR_CANCELLED)
        LOG_LIMITED(LEVEL_WARN, "Cannot get a block of producer ids, so a new producer must wait: %s", error->message);
    mutex_lock(&ids->lock);

    if (has_block)
        ids->unused = block;
    ids->is_fetching = false;
    condition_broadcast(&ids->fetched);
    return has_block;
}

KafkaError producer_ids_next(ProducerIds *ids, int64_t *producer_id)
{
    int64_t deadline_ms = deadline_after(BLOCK_WAIT_MS);
    LOCK_SCOPE(&ids->lock);
    while (ids->unused.count == 0)
        if (!(ids->is_fetching ? condition_wait(&ids->fetched, &ids->lock, deadline_ms) : refill(ids, deadline_ms)))
            return KAFKA_COORDINATOR_LOAD_IN_PROGRESS;
    ids->unused.count--;
    *producer_id = ids->unused.first++;
    return KAFKA_NONE;
}
