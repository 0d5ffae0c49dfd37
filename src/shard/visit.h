/* visit.h - holding a shard's lock, appending under it, and waiting afterwards for the append to be replicated.
 *
 * Appends are made under the lock, so the log has them in the order of the steps that caused them.
 */
#pragma once

#include "record/builder.h"
#include "shard/shards.h"
#include "shard/sleeper.h"

/* The outcome of an append. */
typedef struct {
    KafkaError error;     /* as a producer would see it */
    Partition *partition; /* held by the arena, if the append has yet to be replicated; otherwise NULL */
    int64_t end_offset;
    uint32_t leadership;
} Write;

/* A shard's lock, and what must be done once that is released. */
struct Visit {
    Shard *shard;
    Arena *arena;
    Write write;                     /* the latest, or the first that failed */
    const TransactionPermit *permit; /* set it for an append in a producer's transaction */
    WakeupList wakeups;
    Partition *unflushed;
};

Visit visit_begin(Shard *shard, Arena *arena);
/* May be called again, and then does nothing. A failed flush shows in `write`. */
void visit_end(Visit *visit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_end)

/* Sets `write`. Without `needs_quorum` the append is made even while replicas are missing, and cannot be awaited. */
void visit_append(Visit *visit, const BatchBuilder *batch, bool needs_quorum, Arena *arena);

/* Sets `write` to stand for all that the log holds below the offset. */
void visit_rely_on(Visit *visit, int64_t end_offset, Arena *arena);

/* With no lock held. */
KafkaError write_await(const Write *write, const Sleeper *sleeper, int64_t timeout_ms);
/* What the client of a coordinator is told of a failed write. */
KafkaError write_error_for_client(KafkaError error, KafkaError if_too_large);
