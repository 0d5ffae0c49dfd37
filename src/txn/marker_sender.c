#include "txn/marker_sender.h"

#include "base/clock.h"
#include "base/logging.h"
#include "base/thread.h"
#include "client/client.h"

typedef struct {
    MarkerSender *sender;
    int32_t broker_id;
    pthread_t thread;
    Client *client; /* NULL for this broker */
    Wakeup *wakeup;
    const Endpoint *called; /* where the request under way went */
    MarkerBatch waiting;    /* guarded by the sender's lock */
} Courier;

struct MarkerSender {
    MarkerSenderOptions options;
    int16_t version;
    atomic_bool is_stopping;

    Mutex lock;
    GHashTable *couriers; /* by broker id */
};

static MarkerBatch take_waiting(Courier *courier)
{
    LOCK_SCOPE(&courier->sender->lock);
    MarkerBatch batch = courier->waiting;
    courier->waiting = (MarkerBatch){0};
    return batch;
}

/* A broker that has just started may lead the state topic before it has been told of any topic. */
static bool is_deleted(const Metadata *metadata, TopicPartition name)
{
    return !metadata_partition(metadata, name) && metadata_topic(metadata, STR(TRANSACTION_STATE_TOPIC));
}

static void report(const MarkerSender *sender, MarkerBatch *batch)
{
    MarkerOrders markers = marker_batch_markers(batch);
    FOR_EACH (marker, markers) {
        if (sender->is_stopping)
            return;
        if (marker->outcome != KAFKA_NONE) {
            g_autoptr(Metadata) metadata = metadata_cache_get(sender->options.local.metadata);
            marker->outcome = is_deleted(metadata, marker->name) ? KAFKA_NONE : marker->outcome;
        }
        sender->options.on_answered(marker);
    }
}

/* This broker's partitions. Several batches may await replication, so that a slow partition holds up only its own. */

typedef struct {
    ListLink link;
    MarkerBatch batch;
    WriteTxnMarkersRequest request;
    WriteTxnMarkersResponse answer;
    MarkerWrite *write;
    int64_t deadline_ms;
} LocalWrite;

static void begin_local_write(Courier *courier, ListLink *writes)
{
    const MarkerSenderOptions *options = &courier->sender->options;
    MarkerBatch batch = take_waiting(courier);
    if (batch.markers.size == 0)
        return;
    LocalWrite *local = g_new(LocalWrite, 1);
    *local = (LocalWrite){.batch = batch, .deadline_ms = deadline_after(options->config->request_timeout_ms)};
    local->request = marker_batch_request(&local->batch);
    local->write =
        markers_append(&options->local, &local->request, &local->batch.arena, courier->wakeup, &local->answer);
    list_append(writes, &local->link);
}

static void end_local_write(Courier *courier, LocalWrite *local)
{
    list_unlink(&local->link);
    markers_conclude(local->write);
    marker_batch_take_answer(&local->batch, &local->answer);
    report(courier->sender, &local->batch);
    marker_batch_clear(&local->batch);
    g_free(local);
}

static void *write_locally(void *argument)
{
    Courier *courier = argument;
    ListLink writes;
    list_init(&writes);
    while (!courier->sender->is_stopping) {
        begin_local_write(courier, &writes);
        int64_t wake_ms = NO_DEADLINE;
        LIST_FOR_EACH (LocalWrite, local, &writes, link) {
            if (markers_are_settled(local->write) || local->deadline_ms <= monotonic_ms())
                end_local_write(courier, local);
            else
                wake_ms = MIN(wake_ms, local->deadline_ms);
        }
        wakeup_sleep(courier->wakeup, -1, 0, wake_ms);
    }
    LIST_FOR_EACH (LocalWrite, local, &writes, link)
        end_local_write(courier, local);
    return NULL;
}

/* Other brokers' partitions. */

static const Endpoint *endpoint_of(const Courier *courier, const Metadata *metadata)
{
    return metadata_endpoint(metadata, courier->broker_id, courier->sender->options.config->inter_broker_listener_name);
}

/* A broker that hangs says nothing until the request times out, but the controller tells us when it has gone. */
static bool should_give_up(void *context)
{
    const Courier *courier = context;
    g_autoptr(Metadata) metadata = metadata_cache_get(courier->sender->options.local.metadata);
    const Endpoint *now = endpoint_of(courier, metadata);
    return courier->sender->is_stopping || !now || now->port != courier->called->port ||
           !g_str_equal(now->host, courier->called->host);
}

static void call_peer(Courier *courier, MarkerBatch *batch)
{
    const MarkerSender *sender = courier->sender;
    WriteTxnMarkersRequest request = marker_batch_request(batch);
    courier->called = endpoint_of(courier, metadata_cache_borrow(sender->options.local.metadata, &batch->arena));
    if (request.markers.count == 0 || !courier->called)
        return;
    client_set_address(courier->client, courier->called->host, courier->called->port);
    g_autoptr(GError) error = NULL;
    const WriteTxnMarkersResponse *answer =
        client_call(courier->client, API_WRITE_TXN_MARKERS, sender->version, &request,
                    deadline_after(sender->options.config->request_timeout_ms), &batch->arena, &error);
    if (answer)
        marker_batch_take_answer(batch, answer);
    else if (error->code != ERROR_CANCELLED)
        LOG_LIMITED(LEVEL_INFO, "Cannot send transaction markers to broker %d, and will try again: %s",
                    courier->broker_id, error->message);
}

static void *send_to_peer(void *argument)
{
    Courier *courier = argument;
    MarkerSender *sender = courier->sender;
    MetadataWatch watch;
    metadata_cache_watch(sender->options.local.metadata, &watch, courier->wakeup);
    while (!sender->is_stopping) {
        g_auto(MarkerBatch) batch = take_waiting(courier);
        if (batch.markers.size == 0) {
            wakeup_sleep(courier->wakeup, -1, 0, NO_DEADLINE);
            continue;
        }
        call_peer(courier, &batch);
        report(sender, &batch);
    }
    metadata_cache_unwatch(sender->options.local.metadata, &watch);
    return NULL;
}

static void courier_free(void *pointer)
{
    Courier *courier = pointer;
    g_clear_pointer(&courier->wakeup, wakeup_unref);
    g_clear_pointer(&courier->client, client_free);
    marker_batch_clear(&courier->waiting);
    g_free(courier);
}

/* NULL when the process is out of descriptors or threads. */
static Courier *add_courier(MarkerSender *sender, int32_t broker_id)
{
    Courier *courier = g_new(Courier, 1);
    *courier = (Courier){sender, broker_id};
    g_autofree char *client_id = g_strdup_printf("broker-%d-txn-marker-sender", sender->options.broker_id);
    ClientOptions options = {.client_id = client_id,
                             .security = sender->options.peer_security,
                             .should_give_up = should_give_up,
                             .context = courier};
    if (broker_id == sender->options.broker_id)
        courier->wakeup = wakeup_new();
    else if ((courier->client = client_new(&options, NULL)))
        courier->wakeup = wakeup_ref(client_wakeup(courier->client));

    g_autofree char *name = g_strdup_printf("markers-%d", broker_id);
    if (!courier->wakeup ||
        thread_try_start(&courier->thread, name, courier->client ? send_to_peer : write_locally, courier) != 0) {
        LOG_LIMITED(LEVEL_ERROR,
                    "Cannot send transaction markers to broker %d yet. Raise the limits on open files and threads "
                    "(ulimit -n, ulimit -u).",
                    broker_id);
        courier_free(courier);
        return NULL;
    }
    g_hash_table_insert(sender->couriers, GINT_TO_POINTER(broker_id), courier);
    return courier;
}

/* With no leader, this broker is as good as any to refuse it. */
static int32_t destination_of(const MarkerSender *sender, TopicPartition name)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(sender->options.local.metadata);
    const PartitionMetadata *partition = metadata_partition(metadata, name);
    return partition && partition->leader >= 0 ? partition->leader : sender->options.broker_id;
}

bool marker_sender_submit(MarkerSender *sender, const MarkerOrder *marker, WakeupList *wakeups)
{
    int32_t broker_id = destination_of(sender, marker->name);
    LOCK_SCOPE(&sender->lock);
    if (sender->is_stopping)
        return false;
    Courier *courier =
        g_hash_table_lookup(sender->couriers, GINT_TO_POINTER(broker_id)) ?: add_courier(sender, broker_id);
    if (!courier)
        return false;
    if (courier->waiting.markers.size == 0)
        wakeup_list_add(wakeups, courier->wakeup);
    marker_batch_add(&courier->waiting, marker);
    return true;
}

MarkerSender *marker_sender_new(const MarkerSenderOptions *options)
{
    MarkerSender *sender = g_new(MarkerSender, 1);
    /* Below any version that has transactions, a log may still hold one from before the version was lowered. */
    *sender = (MarkerSender){*options, MAX(ibp_write_txn_markers_version(options->config->ibp), 0),
                             .lock = MUTEX_INIT(LOCK_LEAF),
                             .couriers = g_hash_table_new_full(NULL, NULL, NULL, courier_free)};
    return sender;
}

void marker_sender_stop(MarkerSender *sender)
{
    mutex_lock(&sender->lock);
    bool was_stopping = atomic_exchange(&sender->is_stopping, true);
    mutex_unlock(&sender->lock);
    if (was_stopping)
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, sender->couriers);
    for (Courier *courier; g_hash_table_iter_next(&each, NULL, (void **)&courier);) {
        wakeup_signal(courier->wakeup);
        pthread_join(courier->thread, NULL);
    }
}

void marker_sender_free(MarkerSender *sender)
{
    marker_sender_stop(sender);
    g_hash_table_unref(sender->couriers);
    g_free(sender);
}
