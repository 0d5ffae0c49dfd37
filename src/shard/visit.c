#include "shard/visit.h"

#include "base/clock.h"
#include "protocol/codec.h"

enum { PRODUCE_VERSION_FOR_OLD_FORMATS = 2 };

Visit visit_begin(Shard *shard, Arena *arena)
{
    mutex_lock(&shard->lock);
    return (Visit){shard, arena};
}

void visit_end(Visit *visit)
{
    if (!visit->shard)
        return;
    mutex_unlock(&visit->shard->lock);
    visit->shard = NULL;
    if (visit->unflushed) {
        KafkaError error = log_flush(partition_log(visit->unflushed));
        visit->write.error = visit->write.error ?: error;
        partition_unref(visit->unflushed);
    }
    wakeup_list_signal(&visit->wakeups);
}

static void hold_for_waiting(Visit *visit, Arena *arena)
{
    visit->write.partition = partition_ref(visit->shard->partition);
    arena_defer(arena, (GDestroyNotify)partition_unref, visit->write.partition);
}

void visit_append(Visit *visit, const BatchBuilder *batch, bool needs_quorum, Arena *arena)
{
    Partition *partition = visit->shard->partition;
    g_auto(Buffer) bytes = {0};
    batch_builder_finish(batch, &bytes);
    AppendRequest request = {
        .produce_version =
            batch->header.magic < 2 ? PRODUCE_VERSION_FOR_OLD_FORMATS : api_schemas[API_PRODUCE].last_version,
        .needs_quorum = needs_quorum,
        .records = {bytes.data, bytes.size},
        .caller_flushes = true,
        .is_from_coordinator = true,
        .permit = visit->permit,
    };
    AppendResult result;
    KafkaError error = partition_append(partition, &request, arena, &result);
    if (result.wants_flush && !visit->unflushed)
        visit->unflushed = partition_ref(partition);

    visit->write = (Write){error, NULL, result.end_offset, result.leadership};
    if (error == KAFKA_NONE && needs_quorum && !result.is_committed)
        hold_for_waiting(visit, arena);
}

void visit_rely_on(Visit *visit, int64_t end_offset, Arena *arena)
{
    visit->write = (Write){KAFKA_NONE, NULL, end_offset, visit->shard->leadership};
    if (log_offsets(partition_log(visit->shard->partition)).high_watermark < end_offset)
        hold_for_waiting(visit, arena);
}

KafkaError write_await(const Write *write, const Sleeper *sleeper, int64_t timeout_ms)
{
    if (write->error != KAFKA_NONE || !write->partition)
        return write->error;
    atomic_int outstanding = 1;
    CommitWaiter waiter = {write->end_offset, &outstanding, sleeper->wakeup(sleeper->context)};
    int64_t deadline_ms = deadline_after(timeout_ms);
    partition_await_commit(write->partition, &waiter, write->leadership);
    while (outstanding > 0 && sleeper->sleep(sleeper->context, deadline_ms))
        continue;
    return partition_conclude_commit(write->partition, &waiter);
}

KafkaError write_error_for_client(KafkaError error, KafkaError if_too_large)
{
    switch (error) {
    case KAFKA_NOT_ENOUGH_REPLICAS:
    case KAFKA_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
        return KAFKA_COORDINATOR_NOT_AVAILABLE;
    case KAFKA_NOT_LEADER_OR_FOLLOWER:
    case KAFKA_STORAGE_ERROR:
        return KAFKA_NOT_COORDINATOR;
    case KAFKA_MESSAGE_TOO_LARGE:
    case KAFKA_RECORD_LIST_TOO_LARGE:
        return if_too_large;
    default:
        return error;
    }
}
