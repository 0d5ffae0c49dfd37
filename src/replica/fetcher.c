#include "replica/fetcher.h"

#include "base/logging.h"
#include "base/thread.h"
#include "replica/reconcile.h"

#define MAX_ANSWER_BYTES (1024 * MIB)

/* Breaking off a long poll for an order costs the connection and the session, whose renewal names every partition.
 * Orders come in runs, so for a while after each the polls are short enough to be waited for. */
enum { SHORT_POLL_MS = 25, SHORT_POLLS_FOR_MS = 1000 };

struct Fetcher {
    const ReplicasOptions *options;
    int32_t leader_id;
    pthread_t thread;
    GPtrArray *noted; /* the caller's */

    Mutex lock;
    Condition stop_requested;
    GPtrArray *to_review;
    Client *client; /* set once by the thread */
    bool stopping;

    /* The thread's. */
    FetchPlan plan;
    Arena arena;
    int64_t short_polls_until_ms;
    int failures;   /* calls in a row */
    bool is_idling; /* in a pause or a long poll */
};

static GPtrArray *new_partition_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)partition_unref);
}

/* Any other call is left to finish, or a stream of orders would keep the fetcher from copying anything. */
static bool has_better_to_do(void *context)
{
    Fetcher *fetcher = context;
    LOCK_SCOPE(&fetcher->lock);
    return fetcher->is_idling && fetcher->to_review;
}

static void pause_until(Fetcher *fetcher, int64_t deadline_ms)
{
    fetcher->is_idling = true;
    client_pause(fetcher->client, deadline_ms);
    fetcher->is_idling = false;
}

/* False if the fetcher is stopping. */
static bool open_client(Fetcher *fetcher)
{
    const ReplicasOptions *options = fetcher->options;
    g_autofree char *client_id = g_strdup_printf("broker-%d-fetcher", options->broker_id);
    ClientOptions client_options = {.client_id = client_id,
                                    .max_answer_size = MAX_ANSWER_BYTES,
                                    .security = options->peer_security,
                                    .should_give_up = has_better_to_do,
                                    .context = fetcher};

    LOCK_SCOPE(&fetcher->lock);
    while (!fetcher->stopping) {
        g_autoptr(GError) error = NULL;
        if ((fetcher->client = client_new(&client_options, &error)))
            return true;
        LOG_LIMITED(LEVEL_ERROR, "Cannot follow broker %d: %s", fetcher->leader_id, error->message);
        condition_wait(&fetcher->stop_requested, &fetcher->lock,
                       deadline_after(options->config->replica_fetch_backoff_ms));
    }
    return false;
}

/* False if the fetcher is stopping. */
static bool review_notes(Fetcher *fetcher)
{
    g_autoptr(GPtrArray) partitions = NULL;
    mutex_lock(&fetcher->lock);
    bool stopping = fetcher->stopping;
    partitions = g_steal_pointer(&fetcher->to_review);
    mutex_unlock(&fetcher->lock);

    if (partitions)
        fetcher->short_polls_until_ms = deadline_after(SHORT_POLLS_FOR_MS);
    for (guint i = 0; partitions && i < partitions->len; i++)
        fetch_plan_review(&fetcher->plan, partitions->pdata[i], fetcher->leader_id);
    return !stopping;
}

static bool locate_leader(Fetcher *fetcher, GError **error)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(fetcher->options->metadata);
    const char *listener = fetcher->options->config->inter_broker_listener_name;
    const Endpoint *endpoint = metadata_endpoint(metadata, fetcher->leader_id, listener);
    if (!endpoint)
        return fail(error, ERROR_NETWORK, CAUSE("it is not alive, or has no listener named %s", listener), NO_REMEDY);
    client_set_address(fetcher->client, endpoint->host, endpoint->port);
    return true;
}

static void take_result(FetchPlan *plan, Followed *followed, const FetchPartitionResult *result)
{
    KafkaError error = result->error_code;
    if (error == KAFKA_OFFSET_OUT_OF_RANGE) {
        reconcile_range(plan, followed);
        return;
    }
    /* The high watermark of such an answer is about the leader's records, not ours, and is not taken. */
    if (error == KAFKA_NONE && result->diverging_epoch.epoch != NO_EPOCH) {
        reconcile_epoch(plan, followed, (EpochEnd){result->diverging_epoch.epoch, result->diverging_epoch.end_offset});
        return;
    }
    if (error == KAFKA_NONE)
        error = partition_append_fetched(followed->partition, followed->leader_epoch, result);
    if (error != KAFKA_NONE) {
        fetch_plan_fail(plan, followed, error);
        return;
    }
    followed->failures = 0;
    fetch_plan_note_progress(plan, followed, result);
    if (result->records.bytes.size > 0 || result->log_start_offset > followed->told_start)
        fetch_plan_advance(plan, followed, NEEDS_RECORDS);
}

/* While the protocol version is being raised, a controller that sends no ids may follow one that did. */
static bool is_announced_without_id(const Fetcher *fetcher, const Partition *partition)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(fetcher->options->metadata);
    const TopicMetadata *topic = metadata_topic(metadata, partition->name.topic);
    return topic && uuid_is_zero(topic->id);
}

static void take_results(Fetcher *fetcher, const FetchResponse *response)
{
    FetchPlan *plan = &fetcher->plan;
    FOR_EACH (topic, response->responses) {
        FOR_EACH (result, topic->partitions) {
            Followed *followed = fetch_plan_find(plan, topic->topic, topic->topic_id, result->partition_index);
            if (!followed || list_is_linked(&followed->in_set_aside))
                continue;
            if (result->error_code == KAFKA_UNKNOWN_TOPIC_ID && is_announced_without_id(fetcher, followed->partition))
                fetch_plan_forget_id(plan, followed);
            take_result(plan, followed, result);
        }
    }
}

static bool fetch_once(Fetcher *fetcher, int64_t next_retry_ms, GError **error)
{
    const ReplicasOptions *options = fetcher->options;
    const BrokerConfig *config = options->config;
    FetchRequest request = WITH_DEFAULTS(
        FetchRequest, .replica_id = options->broker_id, .replica_state = {options->broker_id, *options->broker_epoch},
        .max_wait_ms = config->replica_fetch_wait_max_ms, .min_bytes = config->replica_fetch_min_bytes,
        .max_bytes = config->replica_fetch_response_max_bytes);
    if (next_retry_ms != NO_DEADLINE)
        request.max_wait_ms = MIN(request.max_wait_ms, poll_timeout_until(next_retry_ms));
    if (monotonic_ms() < fetcher->short_polls_until_ms)
        request.max_wait_ms = MIN(request.max_wait_ms, SHORT_POLL_MS);
    int16_t version = fetch_plan_request(&fetcher->plan, &fetcher->arena, &request);
    if (version < 0) {
        pause_until(fetcher, next_retry_ms);
        return true;
    }

    fetcher->is_idling = request.max_wait_ms > SHORT_POLL_MS;
    const FetchResponse *response =
        client_call(fetcher->client, API_FETCH, version, &request, deadline_after(config->replica_socket_timeout_ms),
                    &fetcher->arena, error);
    fetcher->is_idling = false;
    if (!response)
        return false;
    if (response->error_code != KAFKA_NONE)
        return fail(error, ERROR_NETWORK, CAUSE("it answered %s", kafka_error_name(response->error_code)), NO_REMEDY);
    fetch_plan_answered(&fetcher->plan, response->session_id);
    take_results(fetcher, response);
    return true;
}

static bool replicate_once(Fetcher *fetcher, GError **error)
{
    FetchPlan *plan = &fetcher->plan;
    if (list_is_empty(&plan->rotation)) {
        client_disconnect(fetcher->client);
        pause_until(fetcher, NO_DEADLINE);
        return true;
    }
    if (plan->session_epoch == 0 && !locate_leader(fetcher, error))
        return false;
    if (!reconcile(plan, fetcher->client, fetcher->options->broker_id, error))
        return false;
    /* Truncations must be on disk before the records that replace what they removed. */
    log_store_checkpoint_truncations(fetcher->options->logs);
    return fetch_once(fetcher, fetch_plan_resume(plan), error);
}

static void recover(Fetcher *fetcher, const GError *error)
{
    fetch_plan_lost_session(&fetcher->plan);
    if (error->code == ERROR_CANCELLED)
        return;
    if (is_time_to_warn(++fetcher->failures))
        LOG_LIMITED(LEVEL_WARN, "Cannot fetch from broker %d, and will keep trying: %s", fetcher->leader_id,
                    error->message);
    pause_until(fetcher, deadline_after(fetch_plan_backoff_ms(&fetcher->plan, fetcher->failures)));
}

static void *run_fetcher(void *argument)
{
    Fetcher *fetcher = argument;
    if (!open_client(fetcher))
        return NULL;
    while (review_notes(fetcher)) {
        g_autoptr(GError) error = NULL;
        if (replicate_once(fetcher, &error))
            fetcher->failures = 0;
        else
            recover(fetcher, error);
        arena_reset(&fetcher->arena);
    }
    return NULL;
}

Fetcher *fetcher_new(const ReplicasOptions *options, int32_t leader_id)
{
    Fetcher *fetcher = g_new(Fetcher, 1);
    *fetcher = (Fetcher){.options = options,
                         .leader_id = leader_id,
                         .noted = new_partition_list(),
                         .lock = MUTEX_INIT(LOCK_LEAF),
                         .stop_requested = CONDITION_INIT};
    fetch_plan_init(&fetcher->plan, options->config);
    g_autofree char *name = g_strdup_printf("fetcher-%d", leader_id);
    fetcher->thread = thread_start(name, run_fetcher, fetcher);
    return fetcher;
}

void fetcher_note(Fetcher *fetcher, Partition *partition)
{
    g_ptr_array_add(fetcher->noted, partition_ref(partition));
}

void fetcher_commit(Fetcher *fetcher)
{
    if (fetcher->noted->len == 0)
        return;
    LOCK_SCOPE(&fetcher->lock);
    if (fetcher->to_review)
        g_ptr_array_extend_and_steal(fetcher->to_review, fetcher->noted);
    else
        fetcher->to_review = fetcher->noted;
    fetcher->noted = new_partition_list();
    if (fetcher->client)
        wakeup_signal(client_wakeup(fetcher->client));
}

void fetcher_free(Fetcher *fetcher)
{
    mutex_lock(&fetcher->lock);
    fetcher->stopping = true;
    condition_signal(&fetcher->stop_requested);
    if (fetcher->client)
        client_shut_down(fetcher->client);
    mutex_unlock(&fetcher->lock);
    pthread_join(fetcher->thread, NULL);

    g_clear_pointer(&fetcher->client, client_free);
    g_clear_pointer(&fetcher->to_review, g_ptr_array_unref);
    g_ptr_array_unref(fetcher->noted);
    fetch_plan_clear(&fetcher->plan);
    arena_release(&fetcher->arena);
    g_free(fetcher);
}
