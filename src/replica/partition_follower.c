/* partition_follower.c - what a fetcher does to the partitions that it follows. */
#include "replica/partition_private.h"

#include <inttypes.h>

#include "base/logging.h"
#include "storage/set_aside.h"
#include "storage/standing.h"

Following partition_following(Partition *partition)
{
    LOCK_SCOPE(&partition->lock);
    return (Following){partition->role == ROLE_FOLLOWER ? partition->leader : NO_LEADER, partition->leader_epoch,
                       partition->topic_id, partition->has_fetched};
}

static bool follows_in(const Partition *partition, int32_t leader_epoch)
{
    return partition->role == ROLE_FOLLOWER && partition->leader_epoch == leader_epoch;
}

bool partition_describe_position(Partition *partition, FetchPartition *ask)
{
    LOCK_SCOPE(&partition->lock);
    LogOffsets offsets = log_offsets(partition->log);
    ask->fetch_offset = offsets.end;
    ask->log_start_offset = offsets.start;
    ask->last_fetched_epoch = log_latest_epoch(partition->log);
    return follows_in(partition, ask->current_leader_epoch);
}

/* The leader's log may start inside a batch, which it sends whole. An empty log steps back to take it. */
static KafkaError make_room_for_first_batch(Partition *partition, Bytes batches, LogOffsets offsets)
{
    BatchHeader first;
    if (offsets.start == offsets.end && batch_read_header(batches, &first) == BATCH_OK &&
        first.base_offset < offsets.end && first.last_offset >= offsets.end)
        return log_restart_at(partition->log, first.base_offset);
    return KAFKA_NONE;
}

static KafkaError append_and_commit(Partition *partition, int32_t leader_epoch, const FetchPartitionResult *fetched,
                                    LogAppend *appended)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    if (!follows_in(partition, leader_epoch))
        return KAFKA_FENCED_LEADER_EPOCH;

    LogOffsets offsets = log_offsets(partition->log);
    Bytes batches = bytes_of(fetched->records.bytes);
    if (batches.size > 0) {
        KafkaError error = make_room_for_first_batch(partition, batches, offsets);
        if (error == KAFKA_NONE)
            error = log_append_as_follower(partition->log, batches, appended);
        if (error == KAFKA_STORAGE_ERROR) /* deleting records must make room on a full disk too */
            log_advance_start(partition->log, fetched->log_start_offset);
        if (error != KAFKA_NONE)
            return error;
        offsets = appended->offsets;
        partition_announce_append(partition, batches.size, &wakeups);
        traffic_count(partition->traffic, TRAFFIC_REPLICATION_BYTES_IN, batches.size);
    }

    partition->has_fetched = true;
    partition->leaders_high_watermark = fetched->high_watermark;
    partition->has_stale_watermark = false;
    if (G_UNLIKELY(partition->doubt.standing != STANDING_INTACT)) {
        doubt_note_fetch(&partition->doubt, offsets.end, fetched->high_watermark);
        log_set_standing(partition->log, partition->doubt.standing);
    }
    int64_t high_watermark = MIN(fetched->high_watermark, offsets.end);
    if (high_watermark > offsets.high_watermark) {
        offsets.high_watermark = high_watermark;
        log_set_high_watermark(partition->log, high_watermark);
        partition_announce_commit(partition, offsets, &wakeups);
    }
    if (fetched->log_start_offset > offsets.start)
        log_advance_start(partition->log, fetched->log_start_offset);
    return KAFKA_NONE;
}

KafkaError partition_append_fetched(Partition *partition, int32_t leader_epoch, const FetchPartitionResult *fetched)
{
    LogAppend appended = {0};
    KafkaError error = append_and_commit(partition, leader_epoch, fetched, &appended);
    return error == KAFKA_NONE && appended.wants_flush ? log_flush(partition->log) : error;
}

/* A follower's high watermark trails the leader's, so a cut that leaves nothing is suspect even above it. */
static bool may_cut_committed(Partition *partition, int32_t leader_epoch, int64_t offset)
{
    LOCK_SCOPE(&partition->lock);
    LogOffsets offsets = log_offsets(partition->log);
    return follows_in(partition, leader_epoch) && offset < offsets.end &&
           (offset < offsets.high_watermark || offset <= offsets.start || partition->has_stale_watermark);
}

/* Without the lock, since it waits for the disk. */
static void prepare_cut(Partition *partition, int32_t leader_epoch, int64_t offset)
{
    if (may_cut_committed(partition, leader_epoch, offset))
        log_set_aside(partition->log, offset, partition->host->max_set_aside_bytes);
}

static KafkaError cut_at(Partition *partition, int64_t offset, LogOffsets offsets)
{
    if (offset < offsets.high_watermark)
        LOG_WARN("Truncating %s from offset %" PRId64 " to %" PRId64 ", below its high watermark of %" PRId64
                 ": the leader, broker %d, lacks committed records.",
                 partition->label, offsets.end, offset, offsets.high_watermark, partition->leader);
    else if (offset < offsets.end)
        LOG_INFO("Truncating %s from offset %" PRId64 " to %" PRId64 ", to agree with the leader, broker %d.",
                 partition->label, offsets.end, offset, partition->leader);
    /* Even at the end: that drops the epochs in which nothing was written. */
    return log_truncate(partition->log, offset);
}

static Truncation find_truncation(const Partition *partition, EpochEnd leaders)
{
    return truncation_point(leaders, log_end_of_epoch(partition->log, leaders.epoch), log_offsets(partition->log));
}

KafkaError partition_truncate_to_leader(Partition *partition, int32_t leader_epoch, EpochEnd leaders, bool *is_final)
{
    prepare_cut(partition, leader_epoch, find_truncation(partition, leaders).offset);
    LOCK_SCOPE(&partition->lock);
    if (!follows_in(partition, leader_epoch))
        return KAFKA_FENCED_LEADER_EPOCH;
    Truncation truncation = find_truncation(partition, leaders);
    *is_final = truncation.is_final;
    return cut_at(partition, truncation.offset, log_offsets(partition->log));
}

KafkaError partition_move_into_range(Partition *partition, int32_t leader_epoch, int64_t start, int64_t end)
{
    prepare_cut(partition, leader_epoch, end);
    LOCK_SCOPE(&partition->lock);
    if (!follows_in(partition, leader_epoch))
        return KAFKA_FENCED_LEADER_EPOCH;
    LogOffsets offsets = log_offsets(partition->log);
    if (end < offsets.end)
        return cut_at(partition, end, offsets);
    if (start <= offsets.end)
        return KAFKA_OFFSET_OUT_OF_RANGE;
    LOG_INFO("Starting %s afresh at offset %" PRId64 ": the leader, broker %d, no longer has offset %" PRId64 ".",
             partition->label, start, partition->leader, offsets.end);
    return log_restart_at(partition->log, start);
}
