/* partition_trim.c - DeleteRecords at the leader: moves the start of the log, and tells when the followers' have. */
#include "replica/partition_private.h"

#include <inttypes.h>

#include "base/logging.h"

KafkaError partition_delete_records(Partition *partition, int64_t *offset)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    KafkaError error = partition_check_role(partition, NO_EPOCH, true);
    if (error != KAFKA_NONE)
        return error;
    if (!log_config(partition->log).deletes)
        return KAFKA_POLICY_VIOLATION;
    LogOffsets offsets = log_offsets(partition->log);
    if (*offset == UP_TO_HIGH_WATERMARK)
        *offset = offsets.high_watermark;
    if (*offset < 0 || *offset > offsets.high_watermark)
        return KAFKA_OFFSET_OUT_OF_RANGE;
    if (log_is_offline(partition->log))
        return KAFKA_STORAGE_ERROR;
    if (*offset <= offsets.start)
        return KAFKA_NONE;

    LOG_INFO("Deleting the records of %s below offset %" PRId64 ", as a client asked.", partition->label, *offset);
    log_advance_start(partition->log, *offset);
    /* Followers must pass it on at once. The last stable offset may have moved too, which consumers wait for. */
    LIST_FOR_EACH (Watch, watch, &partition->watches, in_partition)
        watch_fire(watch, WATCH_URGENT, &wakeups);
    return KAFKA_NONE;
}

KafkaError partition_low_watermark(Partition *partition, MetadataCache *metadata, Watch *watch, int64_t *offset)
{
    LOCK_SCOPE(&partition->lock);
    if (partition->role == ROLE_DELETED)
        return KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    KafkaError error = partition_check_role(partition, NO_EPOCH, true);
    if (error != KAFKA_NONE)
        return error;
    if (!list_is_linked(&watch->in_partition))
        list_append(&partition->start_watches, &watch->in_partition);

    /* Taken under the lock, so that a departure which it misses fires the watch. */
    g_autoptr(Metadata) now = metadata_cache_get(metadata);
    *offset = log_offsets(partition->log).start;
    FOR_EACH (follower, partition->isr.followers)
        if (metadata_broker(now, follower->id))
            *offset = MIN(*offset, follower->start_offset);
    return KAFKA_NONE;
}

void partition_announce_starts(Partition *partition, WakeupList *wakeups)
{
    LIST_FOR_EACH (Watch, watch, &partition->start_watches, in_partition)
        watch_fire(watch, WATCH_URGENT, wakeups);
}

void partition_note_departure(Partition *partition, int32_t broker_id)
{
    partition_tell_isr(partition, (IsrEvent){ISR_BROKER_GONE, .gone_id = broker_id});
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    partition_announce_starts(partition, &wakeups);
}
