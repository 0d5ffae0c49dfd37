/* replica_verification.c - kafka-replica-verification: reads every replica, in rounds, and compares their batches. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"
#include "client/client.h"
#include "record/details.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/leaders.h"
#include "tools/topic_pattern.h"

enum {
    AS_A_DEBUGGER = -2, /* the replica id that followers answer too */
    LAST_FETCH_WITH_NAMES = 12,
    FETCH_MAX_BYTES = 32 * MIB, /* from each broker in a round */
    FETCH_TIMEOUT_MS = 30000,
};

static const Option verification_options[] = {
    {"bootstrap-server", "host:port,...", "Required. The brokers to ask.", .alias = "broker-list"},
    {"topics-include", "pattern", "A regular expression. Default: every topic.", .alias = "topic-white-list"},
    {"time", "time", "Where to start: -1 for the end (the default), -2 for the start, or milliseconds since 1970."},
    {"report-interval-ms", "ms", "How often to print the largest lag. Default: 30000."},
    {"fetch-size", "bytes", "How much of a partition to read at once. Default: 1048576."},
    {"max-wait-ms", "ms", "How long to wait when there is nothing new. Default: 1000."},
    COMMAND_CONFIG_OPTION,
    {0},
};

typedef struct {
    int32_t id;
    int64_t high_watermark;
    Bytes unread;       /* of this round's answer */
    BatchHeader header; /* of the first batch in that */
} Replica;

typedef ARRAY_OF(Replica) ReplicaArray;

typedef struct {
    const MetadataResponse *cluster;
    Client **clients;        /* one for each broker of the cluster */
    PositionArray positions; /* below each, all replicas have been compared */
    ReplicaArray *replicas;  /* for each position */
    size_t round;
    int64_t fetch_size, max_wait_ms, report_interval_ms;
} Verifier;

static void G_GNUC_PRINTF(1, 2) tell(const char *format, ...)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T");
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printf("%s,%03d: %s\n", time, g_date_time_get_microsecond(now) / 1000, text);
    fflush(stdout);
}

static Replica *find_replica(const Verifier *verifier, const Position *position, int32_t id)
{
    FOR_EACH (replica, verifier->replicas[position - verifier->positions.items])
        if (replica->id == id)
            return replica;
    return NULL;
}

/* Each round starts at another partition, so that those which are stuck cannot fill every answer. */
static FetchRequest plan_fetch(const Verifier *verifier, int32_t broker_id, Arena *arena)
{
    FetchRequest request = WITH_DEFAULTS(FetchRequest, .replica_id = AS_A_DEBUGGER, .max_bytes = FETCH_MAX_BYTES);
    size_t count = verifier->positions.count;
    ARENA_ARRAY_RESERVE(arena, &request.topics, count);
    for (size_t i = 0; i < count; i++) {
        const Position *position = &verifier->positions.items[(verifier->round + i) % count];
        if (!find_replica(verifier, position, broker_id))
            continue;
        FetchPartition *asked = ARENA_NEW(arena, FetchPartition);
        *asked = WITH_DEFAULTS(FetchPartition, .partition = position->name.partition, .fetch_offset = position->offset,
                               .partition_max_bytes = (int32_t)verifier->fetch_size);
        ARRAY_PUSH(&request.topics, (FetchTopic){position->name.topic, .partitions = {asked, 1}});
    }
    return request;
}

static void take_answer(Verifier *verifier, int32_t broker_id, Str topic, const FetchPartitionResult *answer)
{
    Position *position = positions_find(verifier->positions, (TopicPartition){topic, answer->partition_index});
    Replica *replica = position ? find_replica(verifier, position, broker_id) : NULL;
    if (!replica)
        return;
    if (answer->error_code)
        LOG_LIMITED(LEVEL_WARN, "Broker %d cannot give offset %" PRId64 " of %.*s-%d: %s", broker_id, position->offset,
                    TOPIC_PARTITION_ARGS(position->name), kafka_error_name(answer->error_code));
    else
        *replica = (Replica){broker_id, answer->high_watermark, bytes_of(answer->records.bytes)};
}

static void fetch_from(Verifier *verifier, Client *client, int32_t broker_id, Arena *arena)
{
    FetchRequest request = plan_fetch(verifier, broker_id, arena);
    if (request.topics.count == 0)
        return;
    g_autoptr(GError) error = NULL;
    int64_t deadline_ms = deadline_after(FETCH_TIMEOUT_MS);
    int16_t version = client_negotiate(client, API_FETCH, LAST_FETCH_WITH_NAMES, deadline_ms, &error);
    const FetchResponse *response =
        version < 0 ? NULL : client_call(client, API_FETCH, version, &request, deadline_ms, arena, &error);
    if (!response) {
        LOG_LIMITED(LEVEL_WARN, "%s", error->message);
        return;
    }
    FOR_EACH (topic, response->responses)
        FOR_EACH (answer, topic->partitions)
            take_answer(verifier, broker_id, topic->topic, answer);
}

static bool all_have_a_batch(ReplicaArray replicas)
{
    FOR_EACH (replica, replicas)
        if (batch_read_header(replica->unread, &replica->header) != BATCH_OK ||
            replica->header.size > replica->unread.size || replica->header.last_offset >= replica->high_watermark)
            return false;
    return replicas.count > 0;
}

/* False if the replicas have parted so that nothing further can be compared. */
static bool compare_batch(TopicPartition name, const Replica *first, const Replica *other)
{
    int64_t offset = other->header.last_offset;
    if (offset != first->header.last_offset) {
        tell("partition %.*s-%d: replica %d's offset %" PRId64 " doesn't match replica %d's offset %" PRId64,
             TOPIC_PARTITION_ARGS(name), first->id, first->header.last_offset, other->id, offset);
        return false;
    }
    uint32_t expected = batch_stored_checksum(first->unread), found = batch_stored_checksum(other->unread);
    if (found != expected)
        tell("partition %.*s-%d has unmatched checksum at offset %" PRId64
             "; replica %d's checksum %u; replica %d's checksum %u",
             TOPIC_PARTITION_ARGS(name), offset, first->id, expected, other->id, found);
    if (!batch_checksum_matches((Bytes){other->unread.data, other->header.size}))
        tell("partition %.*s-%d has a corrupt batch at offset %" PRId64 " on replica %d", TOPIC_PARTITION_ARGS(name),
             offset, other->id);
    return true;
}

static bool compare_replicas(Position *position, ReplicaArray replicas, bool *has_moved)
{
    while (all_have_a_batch(replicas)) {
        FOR_EACH (replica, replicas)
            if (!compare_batch(position->name, replicas.items, replica))
                return false;
        FOR_EACH (replica, replicas)
            replica->unread =
                (Bytes){replica->unread.data + replica->header.size, replica->unread.size - replica->header.size};
        position->offset = replicas.items->header.last_offset + 1;
        *has_moved = true;
    }
    FOR_EACH (replica, replicas)
        replica->unread = (Bytes){0};
    return true;
}

static bool run_round(Verifier *verifier, bool *has_moved)
{
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < verifier->cluster->brokers.count; i++)
        fetch_from(verifier, verifier->clients[i], verifier->cluster->brokers.items[i].node_id, &arena);
    for (size_t i = 0; i < verifier->positions.count; i++)
        if (!compare_replicas(&verifier->positions.items[i], verifier->replicas[i], has_moved))
            return false;
    verifier->round++;
    return true;
}

static void report_lag(const Verifier *verifier)
{
    const Position *worst = verifier->positions.items;
    int64_t max_lag = 0;
    for (size_t i = 0; i < verifier->positions.count; i++) {
        const Position *position = &verifier->positions.items[i];
        FOR_EACH (replica, verifier->replicas[i]) {
            if (replica->high_watermark - position->offset > max_lag) {
                max_lag = replica->high_watermark - position->offset;
                worst = position;
            }
        }
    }
    tell("max lag is %" PRId64 " for partition %.*s-%d at offset %" PRId64 " among %zu partitions", max_lag,
         TOPIC_PARTITION_ARGS(worst->name), worst->offset, verifier->positions.count);
}

/* Returns only if replicas have parted. */
static void verify(Verifier *verifier)
{
    tell("verification process is started");
    int64_t next_report_ms = deadline_after(verifier->report_interval_ms);
    for (bool has_moved = false; run_round(verifier, &has_moved); has_moved = false) {
        if (monotonic_ms() >= next_report_ms) {
            report_lag(verifier);
            next_report_ms = deadline_after(verifier->report_interval_ms);
        }
        if (!has_moved)
            g_usleep((gulong)MIN(verifier->max_wait_ms, poll_timeout_until(next_report_ms)) * 1000);
    }
}

static bool find_starts(Verifier *verifier, Leaders *leaders, const GRegex *pattern, int64_t time, Arena *arena,
                        GError **error)
{
    FOR_EACH (topic, leaders_cluster(leaders)->topics)
        if (g_regex_match(pattern, arena_cstr(arena, topic->name) ?: "", 0, NULL))
            FOR_EACH (partition, topic->partitions)
                positions_add(arena, &verifier->positions, (TopicPartition){topic->name, partition->partition_index},
                              NO_OFFSET);
    if (verifier->positions.count == 0)
        return fail(error, ERROR_CONFIG, CAUSE("No topics found"), REMEDY("Check --topics-include."));
    positions_sort(&verifier->positions);
    PositionArray ends = positions_blank_copy(arena, verifier->positions);
    if (!leaders_look_up(leaders, LOG_END, ends, error) || !leaders_look_up(leaders, time, verifier->positions, error))
        return false;
    FOR_EACH (position, verifier->positions)
        if (position->offset == NO_OFFSET)
            position->offset = positions_offset_of(ends, position->name);
    return true;
}

static bool find_replicas(Verifier *verifier, const Leaders *leaders, Arena *arena, GError **error)
{
    verifier->replicas = ARENA_NEW_ARRAY(arena, ReplicaArray, verifier->positions.count);
    for (size_t i = 0; i < verifier->positions.count; i++) {
        TopicPartition name = verifier->positions.items[i].name;
        const MetadataPartitionResult *partition = leaders_find_partition(leaders, name);
        Int32Array ids = partition ? partition->replica_nodes : (Int32Array){0};
        ARENA_ARRAY_RESERVE(arena, &verifier->replicas[i], ids.count);
        FOR_EACH (id, ids) {
            if (!leaders_find_broker(leaders, *id))
                return fail(
                    error, ERROR_NETWORK,
                    CAUSE("Broker %d, which holds a replica of %.*s-%d, is down", *id, TOPIC_PARTITION_ARGS(name)),
                    REMEDY("Start it, or leave the topic out with --topics-include."));
            ARRAY_PUSH(&verifier->replicas[i], (Replica){*id});
        }
    }
    return true;
}

static bool make_clients(Verifier *verifier, const AdminClient *admin, const MetadataResponse *cluster, Arena *arena,
                         GError **error)
{
    verifier->cluster = cluster;
    verifier->clients = ARENA_NEW_ARRAY(arena, Client *, cluster->brokers.count);
    for (size_t i = 0; i < cluster->brokers.count; i++) {
        const MetadataBroker *broker = &cluster->brokers.items[i];
        ClientOptions terms = {"replica-verification", arena_cstr(arena, broker->host), broker->port,
                               .security = admin_client_security(admin)};
        if (!(verifier->clients[i] = client_new(&terms, error)))
            return false;
        arena_defer(arena, (GDestroyNotify)client_free, verifier->clients[i]);
    }
    return true;
}

static bool run_replica_verification(const Options *options, GError **error)
{
    Verifier verifier = {.fetch_size = MIB, .max_wait_ms = 1000, .report_interval_ms = 30000};
    int64_t time = LOG_END;
    g_autoptr(GRegex) pattern = topic_pattern_new(options_get(options, "topics-include") ?: ".*", error);
    if (!pattern || !options_get_number(options, "time", LOG_START, INT64_MAX, &time, error) ||
        !options_get_number(options, "fetch-size", 1, INT32_MAX, &verifier.fetch_size, error) ||
        !options_get_number(options, "max-wait-ms", 0, INT32_MAX, &verifier.max_wait_ms, error) ||
        !options_get_number(options, "report-interval-ms", 0, INT64_MAX, &verifier.report_interval_ms, error))
        return false;
    g_auto(Arena) arena = {0};
    g_autoptr(AdminClient) admin = connect_to_brokers(options, error);
    Leaders *leaders = admin ? leaders_new(admin, &arena, error) : NULL;
    if (leaders && find_starts(&verifier, leaders, pattern, time, &arena, error) &&
        find_replicas(&verifier, leaders, &arena, error) &&
        make_clients(&verifier, admin, leaders_cluster(leaders), &arena, error))
        verify(&verifier);
    return false;
}

const Command replica_verification_command = {
    "replica-verification",
    "Checks, until Ctrl-C, that the replicas of each partition hold the same records.",
    verification_options,
    run_replica_verification,
    .examples = "--broker-list localhost:9092 --topics-include orders --time -2 --report-interval-ms 5000",
};
