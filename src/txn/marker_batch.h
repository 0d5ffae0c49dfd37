/* marker_batch.h - markers that travel to one broker together, as a WriteTxnMarkers request and its answer. */
#pragma once

#include "shard/shards.h"
#include "txn/transaction.h"

typedef struct {
    TopicPartition name;
    ProducerLife producer;
    bool commits;
    int32_t coordinator_epoch;

    /* It is wanted, and the transaction is there, as long as the shard's count is the same. */
    Shard *shard;
    uint32_t unload_count;
    Transaction *transaction;

    KafkaError outcome;
} MarkerOrder;

static inline bool marker_is_wanted(const MarkerOrder *marker)
{
    return marker->shard->unload_count == marker->unload_count;
}

/* Zeroed, it is empty. */
typedef struct {
    Arena arena;
    Buffer markers;
} MarkerBatch;

typedef ARRAY_OF(MarkerOrder) MarkerOrders;

void marker_batch_clear(MarkerBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MarkerBatch, marker_batch_clear)

/* Copies the marker and its name. */
void marker_batch_add(MarkerBatch *batch, const MarkerOrder *marker);
MarkerOrders marker_batch_markers(const MarkerBatch *batch);

/* Drops the markers that are no longer wanted. The rest count as timed out until they are answered. */
WriteTxnMarkersRequest marker_batch_request(MarkerBatch *batch);
void marker_batch_take_answer(MarkerBatch *batch, const WriteTxnMarkersResponse *answer);
