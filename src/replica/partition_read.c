/* partition_read.c - what Fetch, ListOffsets and OffsetForLeaderEpoch ask of a partition. */
#include "replica/partition_private.h"

#include "base/clock.h"

static bool is_from_follower(const ReadRequest *request)
{
    return request->replica_id >= 0;
}

static KafkaError check_reader(const Partition *partition, const ReadRequest *request)
{
    if (!uuid_is_zero(request->topic_id) && !uuid_is_zero(partition->topic_id) &&
        !uuid_equal(request->topic_id, partition->topic_id))
        return KAFKA_INCONSISTENT_TOPIC_ID;
    KafkaError error = partition_check_role(partition, request->asked->current_leader_epoch, request->needs_leader);
    /* It may have lost records, and "out of range" would send the consumer to the start or the end. */
    if (error == KAFKA_NONE && partition->role != ROLE_LEADER &&
        request->asked->fetch_offset > log_offsets(partition->log).end)
        return KAFKA_NOT_LEADER_OR_FOLLOWER;
    if (error != KAFKA_NONE || !is_from_follower(request) || isr_follower(&partition->isr, request->replica_id))
        return error;
    /* It may know of a reassignment that we have yet to hear of. */
    return request->asked->current_leader_epoch == NO_EPOCH ? KAFKA_NOT_LEADER_OR_FOLLOWER : KAFKA_UNKNOWN_LEADER_EPOCH;
}

static KafkaError check_for_divergence(const Partition *partition, const FetchPartition *asked, ReadResult *result)
{
    EpochEnd end = log_end_of_epoch(partition->log, asked->last_fetched_epoch);
    result->read.offsets = log_offsets(partition->log);
    if (end.epoch < 0 || end.end_offset < 0 || asked->fetch_offset < result->read.offsets.start)
        return KAFKA_OFFSET_OUT_OF_RANGE;
    result->has_diverged = log_has_diverged(end, asked->last_fetched_epoch, asked->fetch_offset);
    result->diverging_epoch = end;
    return result->has_diverged ? log_stable_offset(partition->log, &result->read.stable_offset) : KAFKA_NONE;
}

static void count_progress(Partition *partition, const ReadRequest *request, WakeupList *wakeups)
{
    LogOffsets offsets = log_offsets(partition->log);
    int64_t offset = request->asked->fetch_offset;
    if (offset < offsets.start || offset > offsets.end)
        return;
    if (request->asked->log_start_offset != isr_follower(&partition->isr, request->replica_id)->start_offset)
        partition_announce_starts(partition, wakeups);
    IsrEvent event = {
        ISR_FOLLOWER_FETCHED, monotonic_ms(),
        .fetched = {request->replica_id, request->replica_is_alive, request->asked->log_start_offset, offset}};
    partition_step_isr(partition, &event, wakeups);
}

static bool is_held_back(const Partition *partition, const ReadRequest *request)
{
    int64_t stable_offset;
    return request->stable_only && log_stable_offset(partition->log, &stable_offset) == KAFKA_NONE &&
           stable_offset < log_offsets(partition->log).high_watermark;
}

static void arm(Partition *partition, Watch *watch, const ReadRequest *request)
{
    watch->sees_uncommitted = is_from_follower(request);
    watch->bytes_seen = watch->sees_uncommitted ? partition->appended_bytes : partition->committed_bytes;
    /* One small marker may release any amount, so the next commit gains as much as a fetch can wait for. */
    if (is_held_back(partition, request))
        watch->bytes_seen -= INT32_MAX;
    if (!list_is_linked(&watch->in_partition))
        list_append(&partition->watches, &watch->in_partition);
}

static void apply_throttle(const Partition *partition, const ReadRequest *request, ReadResult *result)
{
    const Isr *isr = &partition->isr;
    bool is_in_sync = isr_awaits(isr, isr_follower(isr, request->replica_id), monotonic_ms());
    result->throttling = is_in_sync ? THROTTLED_BUT_IN_SYNC : THROTTLED;
    if (!is_in_sync)
        result->held_back_ms = throttle_delay_ms(partition->host->leader_throttle, request->throttled_bytes);
}

static KafkaError begin_read(Partition *partition, const ReadRequest *request, Watch *watch, ReadResult *result,
                             uint32_t *role_changes)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    *role_changes = partition->role_changes;
    KafkaError error = check_reader(partition, request);
    if (error == KAFKA_NONE && request->asked->last_fetched_epoch != NO_EPOCH)
        error = check_for_divergence(partition, request->asked, result);
    if (error != KAFKA_NONE || result->has_diverged)
        return error;

    if (is_from_follower(request) && request->reports_progress)
        count_progress(partition, request, &wakeups);
    if (is_from_follower(request) && G_UNLIKELY(partition->is_throttled_as_leader))
        apply_throttle(partition, request, result);
    arm(partition, watch, request);
    result->is_settled = !is_from_follower(request) ||
                         isr_is_settled(&partition->isr, request->replica_id, request->asked->fetch_offset);
    return KAFKA_NONE;
}

KafkaError partition_read(Partition *partition, const ReadRequest *request, Watch *watch, Arena *arena,
                          ReadResult *result)
{
    *result = (ReadResult){0};
    uint32_t role_changes;
    KafkaError error = begin_read(partition, request, watch, result, &role_changes);
    if (error != KAFKA_NONE || result->has_diverged)
        return error;

    LogReadRequest wanted = {.offset = request->asked->fetch_offset,
                             .max_bytes = result->held_back_ms ? 0 : request->max_bytes,
                             .wants_whole_batch = request->wants_whole_batch && !result->held_back_ms,
                             .avoids_cut_batch = request->avoids_cut_batch,
                             .committed_only = !is_from_follower(request),
                             .stable_only = !is_from_follower(request) && request->stable_only};
    error = log_read(partition->log, &wanted, arena, &result->read);
    /* Otherwise the bytes could be another leader's, written after a truncation. */
    if (partition->role_changes != role_changes)
        return KAFKA_NOT_LEADER_OR_FOLLOWER;

    result->is_settled &= wanted.offset >= log_read_limit(&wanted, &result->read);
    return error;
}

void partition_charge_read(Partition *partition, const ReadResult *result)
{
    if (result->throttling == THROTTLED)
        throttle_charge(partition->host->leader_throttle, result->read.slice->size);
    else
        throttle_charge_exempt(partition->host->leader_throttle, result->read.slice->size);
}

void partition_unwatch(Partition *partition, Watch *watch)
{
    LOCK_SCOPE(&partition->lock);
    watch_cancel(watch);
}

static bool is_in_rack(const Metadata *metadata, int32_t broker_id, const char *listener, Str rack)
{
    const BrokerInfo *broker = metadata_broker(metadata, broker_id);
    return broker && endpoints_find(broker->endpoints, listener) && str_equal(str_of(broker->rack), rack);
}

int32_t partition_nearest_replica(Partition *partition, const Metadata *metadata, const char *listener, Str rack,
                                  int64_t offset)
{
    if (rack.size == 0 || is_in_rack(metadata, partition->host->broker_id, listener, rack))
        return -1;
    LOCK_SCOPE(&partition->lock);
    const IsrFollower *best = NULL;
    FOR_EACH (follower, partition->isr.followers) {
        bool has_offset = follower->start_offset <= offset && offset <= follower->end_offset;
        if (has_offset && replica_list_contains(&partition->isr.committed.isr, follower->id) &&
            is_in_rack(metadata, follower->id, listener, rack) && (!best || follower->end_offset > best->end_offset))
            best = follower;
    }
    return best ? best->id : -1;
}

/* How far an asker of offsets may see. */
typedef struct {
    int64_t end;
    int32_t leader_epoch;
    bool is_behind_predecessor; /* the previous leader may have told this client of a later end */
} Horizon;

static KafkaError find_horizon(Partition *partition, int32_t replica_id, int32_t current_leader_epoch, Horizon *horizon)
{
    LOCK_SCOPE(&partition->lock);
    LogOffsets offsets = log_offsets(partition->log);
    bool is_consumer = replica_id == CONSUMER_REPLICA_ID;
    *horizon = (Horizon){.end = is_consumer ? offsets.high_watermark : offsets.end,
                         .leader_epoch = partition->leader_epoch,
                         .is_behind_predecessor = is_consumer && offsets.high_watermark < partition->isr.epoch_start};
    return partition_check_role(partition, current_leader_epoch, replica_id != DEBUGGING_REPLICA_ID);
}

static KafkaError search_log(Log *log, int64_t timestamp, TimestampedOffset *found)
{
    if (timestamp != TIMESTAMP_EARLIEST && log_config(log).record_rules.magic == 0)
        return KAFKA_UNSUPPORTED_FOR_MESSAGE_FORMAT;
    switch (timestamp) {
    case TIMESTAMP_EARLIEST:
    case TIMESTAMP_EARLIEST_LOCAL:
        *found = (TimestampedOffset){log_offsets(log).start, NO_TIMESTAMP, log_epoch_of_start(log)};
        return KAFKA_NONE;
    case TIMESTAMP_LATEST_TIERED:
        *found = (TimestampedOffset){-1, NO_TIMESTAMP, NO_EPOCH};
        return KAFKA_NONE;
    case TIMESTAMP_GREATEST:
        return log_find_max_timestamp(log, found);
    default:
        return log_find_by_time(log, timestamp, found);
    }
}

KafkaError partition_find_offset(Partition *partition, int32_t replica_id, int32_t current_leader_epoch,
                                 bool stable_only, int64_t timestamp, TimestampedOffset *found)
{
    Horizon horizon;
    KafkaError error = find_horizon(partition, replica_id, current_leader_epoch, &horizon);
    if (error == KAFKA_NONE && stable_only && replica_id == CONSUMER_REPLICA_ID)
        error = log_stable_offset(partition->log, &horizon.end);
    if (error != KAFKA_NONE)
        return error;

    if (timestamp == TIMESTAMP_LATEST) {
        *found = (TimestampedOffset){horizon.end, NO_TIMESTAMP, horizon.leader_epoch};
    } else {
        error = search_log(partition->log, timestamp, found);
        if (error != KAFKA_NONE || timestamp == TIMESTAMP_EARLIEST || timestamp == TIMESTAMP_EARLIEST_LOCAL ||
            (found->offset >= 0 && found->offset < horizon.end))
            return error;
        *found = (TimestampedOffset){-1, NO_TIMESTAMP, NO_EPOCH};
    }
    return horizon.is_behind_predecessor ? KAFKA_OFFSET_NOT_AVAILABLE : KAFKA_NONE;
}

KafkaError partition_segment_offsets(Partition *partition, int32_t replica_id, int64_t timestamp, int32_t max_count,
                                     Arena *arena, Int64Array *offsets)
{
    Horizon horizon;
    KafkaError error = find_horizon(partition, replica_id, NO_EPOCH, &horizon);
    if (error == KAFKA_NONE)
        error = log_segment_offsets_before(partition->log, timestamp, max_count, arena, offsets);
    if (error != KAFKA_NONE || replica_id != CONSUMER_REPLICA_ID)
        return error;

    /* The high watermark stands in for all the offsets above it. */
    while (offsets->count > 1 && offsets->items[1] > horizon.end) {
        offsets->items++;
        offsets->count--;
    }
    if (offsets->count > 0)
        offsets->items[0] = MIN(offsets->items[0], horizon.end);
    return KAFKA_NONE;
}

KafkaError partition_end_of_epoch(Partition *partition, int32_t current_leader_epoch, int32_t leader_epoch,
                                  EpochEnd *end)
{
    LOCK_SCOPE(&partition->lock);
    KafkaError error = partition_check_role(partition, current_leader_epoch, true);
    if (error == KAFKA_NONE)
        *end = log_end_of_epoch(partition->log, leader_epoch);
    return error;
}

void partition_count_fetch(Partition *partition, bool is_for_follower, const FetchPartitionResult *result)
{
    const Records *records = &result->records;
    size_t bytes = records->slice ? records->slice->size : records->bytes.size;
    traffic_count(partition->traffic, TRAFFIC_FETCHES, 1);
    if (bytes > 0)
        traffic_count(partition->traffic, is_for_follower ? TRAFFIC_REPLICATION_BYTES_OUT : TRAFFIC_BYTES_OUT, bytes);
    /* As in Kafka, a wrong leader, epoch or offset is no failure of the broker's. */
    if (result->error_code == KAFKA_CORRUPT_MESSAGE || result->error_code == KAFKA_UNKNOWN_SERVER_ERROR)
        traffic_count(partition->traffic, TRAFFIC_FAILED_FETCHES, 1);
}
