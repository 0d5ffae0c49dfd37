/* write_txn_markers.c - WriteTxnMarkers (key 27), v0-v1. It comes from a coordinator, or from an operator who aborts a
 * hanging transaction. */
#include <stdlib.h>

#include "api/handlers.h"
#include "base/clock.h"
#include "base/sort.h"
#include "txn/marker_writer.h"

static int compare_producers(const void *left, const void *right)
{
    const TxnMarkerResult *a = left, *b = right;
    return compare_numbers(a->producer_id, b->producer_id);
}

/* A Java coordinator reads one result for each producer, and would wait for ever for the partitions of any other. */
static void merge_by_producer(TxnMarkerResultArray *results, Arena *arena)
{
    qsort(results->items, results->count, sizeof *results->items, compare_producers);
    size_t topic_count = 0;
    FOR_EACH (result, *results)
        topic_count += result->topics.count;
    OffsetTopicResult *topics = ARENA_NEW_ARRAY(arena, OffsetTopicResult, topic_count);

    TxnMarkerResultArray merged;
    ARENA_ARRAY_RESERVE(arena, &merged, results->count);
    FOR_EACH (result, *results) {
        if (result == results->items || result[-1].producer_id != result->producer_id)
            ARRAY_PUSH(&merged, (TxnMarkerResult){result->producer_id, {topics}});
        FOR_EACH (topic, result->topics)
            ARRAY_PUSH(&merged.items[merged.count - 1].topics, *topic);
        topics += result->topics.count;
    }
    *results = merged;
}

void handle_write_txn_markers(Request *req, const WriteTxnMarkersRequest *in, WriteTxnMarkersResponse *out)
{
    const Services *services = req->services;
    MarkerTarget target = {services->replicas, services->metadata, services->groups};
    MarkerWrite *write = markers_append(&target, in, req->arena, request_wakeup(req), out);
    int64_t deadline_ms = deadline_after(services->config->request_timeout_ms);
    while (!markers_are_settled(write) && request_sleep(req, deadline_ms))
        continue;
    markers_conclude(write);
    if (out->markers.count > 1)
        merge_by_producer(&out->markers, req->arena);
}

void refuse_write_txn_markers(Request *req, const WriteTxnMarkersRequest *in, KafkaError error,
                              WriteTxnMarkersResponse *out)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->markers, in->markers.count);
    FOR_EACH (marker, in->markers) {
        TxnMarkerResult *of_marker = ARRAY_PUSH(&out->markers, (TxnMarkerResult){marker->producer_id});
        ARENA_ARRAY_RESERVE(req->arena, &of_marker->topics, marker->topics.count);
        FOR_EACH (topic, marker->topics) {
            OffsetTopicResult *of_topic = ARRAY_PUSH(&of_marker->topics, (OffsetTopicResult){topic->name});
            ARENA_ARRAY_RESERVE(req->arena, &of_topic->partitions, topic->partition_indexes.count);
            FOR_EACH (index, topic->partition_indexes)
                ARRAY_PUSH(&of_topic->partitions, (OffsetPartitionResult){*index, error});
        }
    }
    if (out->markers.count > 1)
        merge_by_producer(&out->markers, req->arena);
}
