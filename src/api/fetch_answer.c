#include "api/fetch_answer.h"

#include <errno.h>

#include "api/leader_hint.h"
#include "protocol/isolation.h"
#include "record/convert.h"

/* Below this a slice is copied into the answer, which is cheaper than a sendfile() of its own. */
#define SMALL_SLICE_BYTES (8 * KIB)
#define MAX_COPIED_BYTES (1 * MIB)
/* Converted records must be held in memory. The client comes back for the rest. */
#define MAX_CONVERTED_BYTES (8 * MIB)
enum { COPIES_WHILE_CONVERTING = 3 }; /* as stored, as converted, and in the answer */

typedef struct {
    Request *req;
    const FetchRequest *in;
    size_t copy_allowance;
    size_t conversion_share; /* of each partition that has records */
    size_t unreserved_bytes; /* that converting would take. 0 once it has begun. */
} Answering;

static KafkaError load(const Answering *answering, const FileSlice *slice, size_t size, MutableBytes *bytes)
{
    *bytes = (MutableBytes){arena_alloc_raw(answering->req->arena, size), size};
    if (slice->read(slice, 0, *bytes))
        return KAFKA_NONE;
    return errno == ESTALE ? KAFKA_NOT_LEADER_OR_FOLLOWER : KAFKA_STORAGE_ERROR;
}

static bool may_convert(Answering *answering)
{
    size_t bytes = answering->unreserved_bytes;
    answering->unreserved_bytes = 0;
    Connection *connection = answering->req->connection;
    bool has_memory = bytes > 0 ? connection_reserve_answer(connection, bytes, true) : connection_is_open(connection);
    return has_memory && !request_is_out_of_time(answering->req);
}

static KafkaError convert(Answering *answering, const FetchRead *read, int8_t magic, Records *records)
{
    if (!may_convert(answering))
        return KAFKA_REQUEST_TIMED_OUT;
    const FileSlice *slice = read->result.read.slice;
    /* Too little for the first batch. The start of a batch reads alike in all formats, and tells the client so. */
    if (read->result.read.first_batch_is_cut)
        return load(answering, slice, MIN(slice->size, BATCH_PREFIX_BYTES), &records->bytes);

    MutableBytes stored;
    KafkaError error = load(answering, slice, BATCH_PREFIX_BYTES, &stored);
    if (error != KAFKA_NONE)
        return error;
    size_t first_batch_bytes = BATCH_PREFIX_BYTES + (uint32_t)load_int32(stored.data + 8);
    size_t size = MIN(slice->size, MAX(answering->conversion_share, first_batch_bytes));
    error = load(answering, slice, size, &stored);
    if (error != KAFKA_NONE)
        return error;
    size_t max_bytes = MIN(answering->conversion_share, (size_t)MAX(read->entry->asked.partition_max_bytes, 0));
    return records_convert_down(bytes_of(stored), magic, read->entry->asked.fetch_offset, max_bytes,
                                answering->req->arena, &records->bytes);
}

/* Sets `magic` to the format that the client needs, if it cannot read the log's. */
static KafkaError check_readable(const Answering *answering, const FetchRead *read, int8_t *magic)
{
    int version = answering->req->header.version;
    if (version >= 10 || !read->entry->partition)
        return KAFKA_NONE;
    LogConfig config = partition_config(read->entry->partition);
    if (!config.record_rules.keeps_producer_codec && config.record_rules.codec == CODEC_ZSTD)
        return KAFKA_UNSUPPORTED_COMPRESSION_TYPE;

    int8_t newest_readable = (int8_t)MIN(version / 2, 2);
    if (config.record_rules.magic <= newest_readable)
        return KAFKA_NONE;
    *magic = newest_readable;
    return config.message_downconversion_enable || fetch_replica_id(answering->in) >= 0 ? KAFKA_NONE
                                                                                        : KAFKA_UNSUPPORTED_VERSION;
}

static KafkaError attach_records(Answering *answering, const FetchRead *read, Records *records)
{
    int8_t magic = -1;
    const FileSlice *slice = read->result.read.slice;
    KafkaError error = check_readable(answering, read, &magic);
    if (error != KAFKA_NONE || !slice)
        return error;
    if (magic >= 0)
        return convert(answering, read, magic, records);
    if (slice->size > MIN(SMALL_SLICE_BYTES, answering->copy_allowance)) {
        records->slice = slice;
        return KAFKA_NONE;
    }
    answering->copy_allowance -= slice->size;
    return load(answering, slice, slice->size, &records->bytes);
}

static FetchPartitionResult describe(Answering *answering, const FetchRead *read)
{
    FetchPartitionResult result = WITH_DEFAULTS(FetchPartitionResult, .partition_index = read->name.partition,
                                                .error_code = read->error, .high_watermark = -1);
    Records records = {0};
    KafkaError unreadable = attach_records(answering, read, &records);
    result.error_code = unreadable ?: read->error;
    if (result.error_code == KAFKA_STORAGE_ERROR && answering->req->header.version <= 5)
        result.error_code = KAFKA_NOT_LEADER_OR_FOLLOWER;
    if (unreadable || !read->is_in_metadata)
        return result;

    result.aborted_transactions.is_null = read->error || answering->in->isolation_level != READ_COMMITTED ||
                                          read->result.has_diverged || read->preferred_replica >= 0;
    if (read->error)
        return result;
    LogOffsets offsets = read->result.read.offsets;
    result.high_watermark = offsets.high_watermark;
    result.last_stable_offset = read->result.read.stable_offset;
    if (!result.aborted_transactions.is_null)
        result.aborted_transactions = read->result.read.aborts;
    result.log_start_offset = offsets.start;
    result.preferred_read_replica = read->preferred_replica;
    result.records = records;
    if (read->result.has_diverged)
        result.diverging_epoch =
            (FetchDivergingEpoch){read->result.diverging_epoch.epoch, read->result.diverging_epoch.end_offset};
    return result;
}

/* Returns whether the client has anything to learn from the result. */
static bool remember(FetchSession *session, bool is_full, const FetchRead *read, const FetchPartitionResult *result)
{
    FetchEntry *entry = read->entry;
    bool is_news = read->result.read.slice || result->error_code || read->preferred_replica >= 0 ||
                   read->result.has_diverged || result->high_watermark != entry->told_high_watermark ||
                   result->log_start_offset != entry->told_log_start;
    entry->told_high_watermark = result->high_watermark;
    entry->told_log_start = result->log_start_offset;

    bool has_records = read->result.read.slice != NULL;
    if (has_records && !is_full)
        fetch_session_move_last(session, entry);
    else if (!result->error_code && fetch_read_is_quiet(read))
        fetch_session_park(session, entry);
    return is_news || is_full;
}

/* Partitions keep their order, so a topic is listed again where they are not next to each other. */
static FetchTopicResult *topic_for(Arena *arena, const FetchKey *key, FetchPartitionResult *next_slot,
                                   FetchTopicResultArray *topics)
{
    FetchTopicResult *last = topics->count ? &topics->items[topics->count - 1] : NULL;
    if (last && uuid_equal(last->topic_id, key->topic_id) && str_equal(last->topic, key->name.topic))
        return last;
    Str name = {arena_cstr(arena, key->name.topic), key->name.topic.size};
    return ARRAY_PUSH(topics, (FetchTopicResult){name, key->topic_id, {next_slot}});
}

/* `slot` follows that of the partition listed before. */
static void list_partition(Request *req, const Metadata *metadata, const FetchRead *read, FetchPartitionResult result,
                           FetchPartitionResult *slot, FetchResponse *out)
{
    if (req->header.version >= 16 &&
        (result.error_code == KAFKA_NOT_LEADER_OR_FOLLOWER || result.error_code == KAFKA_FENCED_LEADER_EPOCH))
        result.current_leader = hint_at_leader(req, metadata, read->name, &out->node_endpoints);
    FetchTopicResult *topic = topic_for(req->arena, &read->entry->key, slot, &out->responses);
    ARRAY_PUSH(&topic->partitions, result);
}

void fetch_answer(Request *req, const FetchRequest *in, const Metadata *metadata, FetchSession *session,
                  FetchReads reads, FetchResponse *out)
{
    size_t with_records = 0, record_bytes = 0;
    FOR_EACH (read, reads) {
        const FileSlice *slice = read->result.read.slice;
        with_records += slice != NULL;
        record_bytes += slice ? slice->size : 0;
    }
    Answering answering = {req, in, connection_should_be_frugal(req->connection) ? 0 : MAX_COPIED_BYTES,
                           MAX_CONVERTED_BYTES / MAX(with_records, 1),
                           COPIES_WHILE_CONVERTING * MIN(record_bytes, MAX_CONVERTED_BYTES)};

    ARENA_ARRAY_RESERVE(req->arena, &out->responses, reads.count);
    FetchPartitionResult *slots = arena_alloc_raw(req->arena, reads.count * sizeof *slots);
    /* As from Kafka, the partitions that do not exist come last. */
    for (int existing = true; existing >= 0; existing--) {
        FOR_EACH (read, reads) {
            if (read->is_in_metadata != existing)
                continue;
            FetchPartitionResult result = describe(&answering, read);
            if (read->entry->partition)
                partition_count_fetch(read->entry->partition, req->is_from_follower, &result);
            if (remember(session, fetch_is_full(in), read, &result))
                list_partition(req, metadata, read, result, slots++, out);
        }
    }
}

void fetch_refuse(Request *req, const FetchRequest *in, KafkaError error, FetchResponse *out)
{
    out->error_code = error;
    out->session_id = in->session_id;
    if (req->header.version >= 13)
        return;
    ARENA_ARRAY_RESERVE(req->arena, &out->responses, in->topics.count);
    FOR_EACH (topic, in->topics) {
        FetchTopicResult *results = ARRAY_PUSH(&out->responses, (FetchTopicResult){topic->topic});
        ARENA_ARRAY_RESERVE(req->arena, &results->partitions, topic->partitions.count);
        FOR_EACH (asked, topic->partitions)
            ARRAY_PUSH(&results->partitions, WITH_DEFAULTS(FetchPartitionResult, .partition_index = asked->partition,
                                                           .error_code = error, .high_watermark = -1));
    }
}
