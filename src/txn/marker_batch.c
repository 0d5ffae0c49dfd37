#include "txn/marker_batch.h"

#include <stdlib.h>

#include "base/sort.h"

void marker_batch_clear(MarkerBatch *batch)
{
    arena_release(&batch->arena);
    buffer_release(&batch->markers);
}

void marker_batch_add(MarkerBatch *batch, const MarkerOrder *marker)
{
    MarkerOrder copy = *marker;
    copy.name.topic = arena_str(&batch->arena, marker->name.topic);
    copy.outcome = KAFKA_REQUEST_TIMED_OUT;
    buffer_append(&batch->markers, &copy, sizeof copy);
}

MarkerOrders marker_batch_markers(const MarkerBatch *batch)
{
    return (MarkerOrders){(MarkerOrder *)batch->markers.data, batch->markers.size / sizeof(MarkerOrder)};
}

static int compare(const void *first, const void *second)
{
    const MarkerOrder *a = first, *b = second;
    return compare_numbers(a->producer.id, b->producer.id) ?: topic_partition_compare(&a->name, &b->name);
}

/* For the transaction that starts at `*next`, which moves on to the following one. */
static TxnMarker take_transaction(MarkerOrders markers, size_t *next, Arena *arena)
{
    const MarkerOrder *first = &markers.items[*next];
    size_t end = *next;
    while (end < markers.count && markers.items[end].transaction == first->transaction)
        end++;
    PartitionSet names;
    ARENA_ARRAY_RESERVE(arena, &names, end - *next);
    for (; *next < end; ++*next)
        ARRAY_PUSH(&names, markers.items[*next].name);

    TxnMarker entry = {first->producer.id, first->producer.epoch, first->commits,
                       .coordinator_epoch = first->coordinator_epoch};
    ARENA_ARRAY_RESERVE(arena, &entry.topics, names.count);
    for (size_t i = 0; i < names.count;) {
        Str topic = names.items[i].topic;
        ARRAY_PUSH(&entry.topics, (TxnMarkerTopic){topic, partition_set_take_topic(names, &i, arena)});
    }
    return entry;
}

WriteTxnMarkersRequest marker_batch_request(MarkerBatch *batch)
{
    MarkerOrders all = marker_batch_markers(batch), wanted = {all.items};
    FOR_EACH (marker, all)
        if (marker_is_wanted(marker))
            ARRAY_PUSH(&wanted, *marker);
    batch->markers.size = wanted.count * sizeof(MarkerOrder);
    if (wanted.count > 0)
        qsort(wanted.items, wanted.count, sizeof(MarkerOrder), compare);

    WriteTxnMarkersRequest request;
    ARENA_ARRAY_RESERVE(&batch->arena, &request.markers, wanted.count);
    for (size_t next = 0; next < wanted.count;)
        ARRAY_PUSH(&request.markers, take_transaction(wanted, &next, &batch->arena));
    return request;
}

/* A Java broker answers in any order. */
void marker_batch_take_answer(MarkerBatch *batch, const WriteTxnMarkersResponse *answer)
{
    MarkerOrders markers = marker_batch_markers(batch);
    FOR_EACH (result, answer->markers) {
        FOR_EACH (topic, result->topics) {
            FOR_EACH (partition, topic->partitions) {
                MarkerOrder key = {{topic->name, partition->partition_index}, {result->producer_id}};
                MarkerOrder *marker = bsearch(&key, markers.items, markers.count, sizeof key, compare);
                if (marker)
                    marker->outcome = partition->error_code;
            }
        }
    }
}
