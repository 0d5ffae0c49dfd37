/* fetch.c - Fetch (key 1), v0-v17: reads the session's active partitions, and waits if they hold too little.
 *
 * Up to v2 a partition's byte limit is hard; from v3 the first batch is returned whole. v4 reads format 2, v7 adds
 * sessions, v10 zstd, v11 reading from followers, v12 divergence checks, v13 topic ids, and v16 names the leader. */
#include "api/handlers.h"

#include "acl/authorizer.h"
#include "api/fetch_answer.h"
#include "api/fetch_sessions.h"
#include "api/throttling.h"
#include "base/clock.h"
#include "protocol/isolation.h"
#include "replica/replicas.h"

/* Whatever the settings allow, the length of an answer must fit in 31 bits. */
enum { MAX_ANSWERED_RECORD_BYTES = 1 << 30 };

typedef struct {
    Request *req;
    const FetchRequest *in;
    FetchSession *session;
    size_t min_bytes, max_bytes;
    bool has_quota;
    bool is_denied_follower;
    Arena *scratch; /* holds one pass */

    /* The latest pass. */
    const Metadata *metadata;
    FetchReads reads; /* a quiet one may be from an earlier pass */
    size_t read_capacity;
    size_t bytes, throttled_bytes;
    int64_t held_until_ms; /* when the throttle will let more be read, or NO_DEADLINE */
    bool may_wait;         /* something could arrive, and nothing needs saying at once */
} Fetch;

static KafkaError locate(const Fetch *fetch, FetchRead *read, Partition **partition)
{
    if (fetch->is_denied_follower)
        return KAFKA_TOPIC_AUTHORIZATION_FAILED;
    if (fetch->session->uses_topic_ids) {
        const TopicMetadata *topic = metadata_topic_by_id(fetch->metadata, read->entry->key.topic_id);
        if (!topic)
            return KAFKA_UNKNOWN_TOPIC_ID;
        read->name.topic = topic->name;
    }
    if (!fetch->req->is_from_follower && !request_allows(fetch->req, ACL_READ, RESOURCE_TOPIC, read->name.topic))
        return KAFKA_TOPIC_AUTHORIZATION_FAILED;
    read->is_in_metadata = metadata_partition(fetch->metadata, read->name) != NULL;
    if (!read->is_in_metadata)
        return KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    return replicas_find(fetch->req->services->replicas, fetch->metadata, read->name, fetch->scratch, partition);
}

static FetchRead read_entry(const Fetch *fetch, FetchEntry *entry, ReadRequest request)
{
    FetchRead read = {.entry = entry, .name = entry->key.name, .preferred_replica = -1};
    Partition *partition = NULL;
    read.error = locate(fetch, &read, &partition);
    fetch_entry_attach(entry, partition);
    entry->has_fired = false;
    if (read.error != KAFKA_NONE)
        return read;

    if (request.replica_id < 0 && fetch->req->services->config->reads_from_nearest_replica)
        read.preferred_replica = partition_nearest_replica(partition, fetch->metadata, fetch->req->listener,
                                                           fetch->in->rack_id, entry->asked.fetch_offset);
    bool limits_are_hard = fetch->req->header.version <= 2;
    size_t left = fetch->max_bytes - MIN(fetch->bytes, fetch->max_bytes);
    request.topic_id = entry->key.topic_id;
    request.asked = &entry->asked;
    request.throttled_bytes = fetch->throttled_bytes;
    if (read.preferred_replica < 0) {
        request.max_bytes = MIN(left, (size_t)MAX(entry->asked.partition_max_bytes, 0));
        request.wants_whole_batch = !limits_are_hard && fetch->bytes == 0;
        request.avoids_cut_batch = fetch->has_quota;
    }
    read.error = partition_read(partition, &request, &entry->watch, fetch->scratch, &read.result);
    if (read.error != KAFKA_NONE || (read.result.read.first_batch_is_cut && !limits_are_hard))
        read.result.read.slice = NULL;
    return read;
}

/* DeleteRecords waits for the follower to hear of it. */
static bool start_has_moved(const FetchRead *read)
{
    const FetchEntry *entry = read->entry;
    int64_t start = read->result.read.offsets.start;
    return entry->asked.log_start_offset >= 0 && start > entry->asked.log_start_offset &&
           start != entry->told_log_start;
}

static void note_throttling(Fetch *fetch, const ReadResult *result)
{
    if (result->read.slice)
        fetch->throttled_bytes += result->read.slice->size;
    if (result->held_back_ms)
        fetch->held_until_ms = MIN(fetch->held_until_ms, deadline_after(result->held_back_ms));
}

static void charge_throttle(const Fetch *fetch)
{
    FOR_EACH (read, fetch->reads)
        if (read->result.throttling != NOT_THROTTLED && read->result.read.slice)
            partition_charge_read(read->entry->partition, &read->result);
}

/* Within a request the active list only grows at its end, so a partition's read keeps its place from pass to pass. */
static void make_room_for_reads(Fetch *fetch)
{
    size_t wanted = fetch->session->active_count;
    if (wanted <= fetch->read_capacity)
        return;
    fetch->read_capacity = MAX(wanted, 2 * fetch->read_capacity);
    FetchRead *larger = arena_alloc_raw(fetch->req->arena, fetch->read_capacity * sizeof *larger);
    for (size_t i = 0; i < fetch->reads.count; i++)
        larger[i] = fetch->reads.items[i];
    fetch->reads.items = larger;
}

static void read_pass(Fetch *fetch, bool is_first)
{
    arena_reset(fetch->scratch);
    fetch_session_begin_pass(fetch->session, fetch->min_bytes);
    fetch->metadata = metadata_cache_borrow(fetch->req->services->metadata, fetch->scratch);
    fetch->bytes = fetch->throttled_bytes = 0;
    fetch->held_until_ms = NO_DEADLINE;

    int32_t replica_id = fetch_replica_id(fetch->in);
    ReadRequest request = {.replica_id = replica_id,
                           .replica_is_alive = replica_id >= 0 && metadata_broker(fetch->metadata, replica_id),
                           .stable_only = fetch->in->isolation_level == READ_COMMITTED,
                           .reports_progress = is_first,
                           .needs_leader = replica_id >= 0 || fetch->req->header.version < 11};
    size_t unknown_count = 0;
    bool is_urgent = false;
    make_room_for_reads(fetch);
    size_t earlier_count = fetch->reads.count;
    fetch->reads.count = 0;
    LIST_FOR_EACH (FetchEntry, entry, &fetch->session->active, in_active) {
        FetchRead *read = &fetch->reads.items[fetch->reads.count++];
        if (fetch->reads.count <= earlier_count && !entry->has_fired && fetch_read_is_quiet(read)) {
            read->name = entry->key.name; /* what it had may be of that pass's metadata */
            continue;
        }
        *read = read_entry(fetch, entry, request);
        const FileSlice *slice = read->result.read.slice;
        fetch->bytes += slice ? slice->size : 0;
        if (G_UNLIKELY(read->result.throttling != NOT_THROTTLED))
            note_throttling(fetch, &read->result);
        /* A consumer's unknown topic must not turn its long poll for the others into a busy loop. A follower backs off,
         * and asks again sooner than the poll would end, since the topic is most likely just being created. */
        if (!read->is_in_metadata && replica_id < 0)
            unknown_count++;
        else
            is_urgent |= read->error || read->result.has_diverged || read->preferred_replica >= 0 ||
                         (slice && read->result.read.has_more) || (replica_id >= 0 && start_has_moved(read));
    }
    fetch->may_wait = !is_urgent && unknown_count < g_hash_table_size(fetch->session->entries);
}

/* False if waiting is over. True if enough may have arrived. */
static bool wait_for_bytes(const Fetch *fetch, int64_t deadline_ms)
{
    Wakeup *wakeup = request_wakeup(fetch->req);
    WatchSet *watches = &fetch->session->watches;
    bool may_go_on = true;
    while (may_go_on && watch_set_await(watches, fetch->min_bytes - fetch->bytes, wakeup))
        may_go_on = request_sleep(fetch->req, MIN(deadline_ms, fetch->held_until_ms));
    watch_set_stop_awaiting(watches);
    int64_t now_ms = monotonic_ms();
    return (may_go_on || now_ms >= fetch->held_until_ms) && now_ms < deadline_ms;
}

/* A parked partition is not looked at, so its client would not hear that it may no longer read it. */
static void check_rights(Fetch *fetch)
{
    uint64_t generation = authorizer_generation(fetch->req->services->authorizer);
    if (fetch->session->acl_generation != generation)
        fetch_session_activate_all(fetch->session);
    fetch->session->acl_generation = generation;
    fetch->is_denied_follower = fetch->req->is_from_follower && request_check_cluster(fetch->req, ACL_CLUSTER_ACTION);
}

/* A consumer with a quota gets a little at a time, so its pauses are short, and is not charged for half a batch. */
static void fit_to_quota(Fetch *fetch)
{
    size_t limit = throttle_fetch_limit(fetch->req, fetch->in);
    fetch->has_quota = limit != NO_FETCH_LIMIT;
    fetch->max_bytes = MIN(fetch->max_bytes, limit);
    fetch->min_bytes = MIN(fetch->min_bytes, limit / 2 + 1);
}

void handle_fetch(Request *req, const FetchRequest *in, FetchResponse *out)
{
    if (!isolation_level_is_known(in->isolation_level)) {
        fetch_refuse(req, in, KAFKA_UNKNOWN_SERVER_ERROR, out);
        return;
    }
    req->is_from_follower = fetch_replica_id(in) >= 0;
    Fetch fetch = {.req = req, .in = in, .scratch = ARENA_NEW(req->arena, Arena)};
    out->error_code =
        fetch_sessions_borrow(req->services->fetch_sessions, in, req->header.version >= 13, &fetch.session);
    if (out->error_code != KAFKA_NONE)
        return;
    fetch_session_apply(fetch.session, in);
    if (req->services->authorizer)
        check_rights(&fetch);
    fetch.max_bytes = CLAMP(in->max_bytes, 0, MIN(req->services->config->fetch_max_bytes, MAX_ANSWERED_RECORD_BYTES));
    fetch.min_bytes = MIN((size_t)MAX(in->min_bytes, 0), fetch.max_bytes);
    fit_to_quota(&fetch);
    arena_defer(req->arena, (GDestroyNotify)arena_release, fetch.scratch);

    int64_t deadline_ms = deadline_after(in->max_wait_ms);
    read_pass(&fetch, true);
    for (bool has_time = in->max_wait_ms > 0; has_time && fetch.may_wait && fetch.bytes < fetch.min_bytes;) {
        has_time = wait_for_bytes(&fetch, deadline_ms);
        read_pass(&fetch, false);
    }

    if (fetch.throttled_bytes > 0)
        charge_throttle(&fetch);
    /* Clients take an empty answer to a full fetch as no session, and ask again after the pause. */
    bool is_withheld = !throttle_fetch(req, in, fetch.bytes);
    if (!is_withheld)
        fetch_answer(req, in, fetch.metadata, fetch.session, fetch.reads, out);
    out->session_id =
        fetch_sessions_give_back(req->services->fetch_sessions, fetch.session,
                                 is_withheld ? !fetch_is_full(in) : in->session_epoch != FETCH_WITHOUT_SESSION);
}
