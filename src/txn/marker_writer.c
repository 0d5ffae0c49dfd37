#include "txn/marker_writer.h"

#include "base/clock.h"
#include "record/marker.h"

typedef struct Unreplicated {
    struct Unreplicated *next;
    Partition *partition;
    int16_t *error_code;
    CommitWaiter waiter;
} Unreplicated;

struct MarkerWrite {
    const MarkerTarget *target;
    const Metadata *metadata;
    Arena *arena;
    Wakeup *wakeup;
    atomic_int outstanding;
    Unreplicated *unreplicated;
};

static KafkaError append_marker(const MarkerWrite *write, const TxnMarker *marker, Partition *partition,
                                AppendResult *appended)
{
    g_auto(Buffer) batch = {0};
    marker_write_batch((Marker){marker->transaction_result, marker->coordinator_epoch}, marker->producer_id,
                       marker->producer_epoch, wall_ms(), &batch);
    AppendRequest request = {
        .produce_version = api_schemas[API_PRODUCE].last_version,
        .needs_quorum = true,
        .records = {batch.data, batch.size},
        .caller_flushes = true,
        .is_from_coordinator = true,
    };
    g_auto(Arena) scratch = {0};
    KafkaError error = str_equal(partition_name(partition).topic, STR(OFFSETS_TOPIC))
                           ? coordinator_append_marker(write->target->groups, partition, &request, &scratch, appended)
                           : partition_append(partition, &request, &scratch, appended);
    return error == KAFKA_NONE && appended->wants_flush ? log_flush(partition_log(partition)) : error;
}

static void write_one(MarkerWrite *write, const TxnMarker *marker, TopicPartition name, int16_t *error_code)
{
    Partition *partition;
    AppendResult appended;
    if (replicas_find(write->target->replicas, write->metadata, name, write->arena, &partition) != KAFKA_NONE)
        *error_code = KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    else if (partition_config(partition).record_rules.magic < 2)
        *error_code = KAFKA_UNSUPPORTED_FOR_MESSAGE_FORMAT;
    else if (marker->producer_id <= NO_PRODUCER_ID || marker->producer_epoch < 0)
        *error_code = KAFKA_INVALID_REQUEST;
    else
        *error_code = append_marker(write, marker, partition, &appended);
    if (*error_code != KAFKA_NONE || appended.is_committed)
        return;

    Unreplicated *append = ARENA_NEW(write->arena, Unreplicated);
    *append = (Unreplicated){
        write->unreplicated, partition, error_code, {appended.end_offset, &write->outstanding, write->wakeup}};
    write->unreplicated = append;
    write->outstanding++;
    partition_await_commit(partition, &append->waiter, appended.leadership);
}

MarkerWrite *markers_append(const MarkerTarget *target, const WriteTxnMarkersRequest *in, Arena *arena, Wakeup *wakeup,
                            WriteTxnMarkersResponse *out)
{
    MarkerWrite *write = ARENA_NEW(arena, MarkerWrite);
    *write = (MarkerWrite){target, metadata_cache_borrow(target->metadata, arena), arena, wakeup};
    ARENA_ARRAY_RESERVE(arena, &out->markers, in->markers.count);
    FOR_EACH (marker, in->markers) {
        TxnMarkerResult *outcome = ARRAY_PUSH(&out->markers, (TxnMarkerResult){marker->producer_id});
        ARENA_ARRAY_RESERVE(arena, &outcome->topics, marker->topics.count);
        FOR_EACH (topic, marker->topics) {
            OffsetTopicResult *results = ARRAY_PUSH(&outcome->topics, (OffsetTopicResult){topic->name});
            ARENA_ARRAY_RESERVE(arena, &results->partitions, topic->partition_indexes.count);
            FOR_EACH (index, topic->partition_indexes)
                write_one(write, marker, (TopicPartition){topic->name, *index},
                          &ARRAY_PUSH(&results->partitions, (OffsetPartitionResult){*index})->error_code);
        }
    }
    return write;
}

bool markers_are_settled(const MarkerWrite *write)
{
    return write->outstanding == 0;
}

void markers_conclude(MarkerWrite *write)
{
    for (Unreplicated *append = write->unreplicated; append; append = append->next)
        *append->error_code = partition_conclude_commit(append->partition, &append->waiter);
}
