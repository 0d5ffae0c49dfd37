/* producers.h - what a log remembers of each idempotent or transactional producer, and Kafka's snapshot of that.
 *
 * Locking  The log's lock.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "protocol/errors.h"
#include "protocol/messages.h"
#include "storage/newcomers.h"
#include "storage/segment.h"

enum { REMEMBERED_BATCHES = 5 }; /* as many as a producer may have in flight */

typedef struct {
    int64_t last_offset, timestamp;
    int32_t last_sequence, offset_delta;
} ProducedBatch;

/* Zeroed, it is empty. */
typedef struct {
    GHashTable *by_id;
    GPtrArray *in_transaction;
    GArray *ended; /* transactions whose marker may not be replicated yet, oldest first */
    Newcomers newcomers;
} Producers;

void producers_clear(Producers *producers);
size_t producers_count(const Producers *producers);
ActiveProducerArray producers_list(const Producers *producers, Arena *arena);

/* The batch that `header` repeats, or NULL. */
const ProducedBatch *producers_find_duplicate(const Producers *producers, const BatchHeader *header);

/* If `header` may repeat a batch that a snapshot left out, the offset below which that batch lies; otherwise -1. */
int64_t producers_forgotten_below(const Producers *producers, const BatchHeader *header);
/* Gives such batches back to every producer for which that offset is from `start` and below `end`. `replayed` is the
 * state of the log below `end`. */
void producers_recall(Producers *producers, int64_t start, int64_t end, const Producers *replayed);

/* Whether a leader may append the batch. A refusal sets `message`, in the arena. */
KafkaError producers_check(const Producers *producers, const BatchHeader *header, const char *partition_name,
                           Arena *arena, Str *message);
/* The same for what a coordinator writes in a producer's name: a marker, or offsets. */
KafkaError producers_check_coordinator(const Producers *producers, const BatchHeader *header, Bytes batch,
                                       const char *partition_name, Arena *arena, Str *message);

/* For a transactional batch that is about to be appended. False if it would open a transaction or an epoch here. */
bool producers_expect(Producers *producers, const BatchHeader *header, int64_t now_ms);
bool producers_have_marker_from(const Producers *producers, int64_t id, int64_t offset);

/* Takes account of a batch that is in the log. `batch` is looked at only if it is a control batch. True if it aborts
 * a transaction, which is then described in `aborted`. */
bool producers_apply(Producers *producers, const BatchHeader *header, Bytes batch, AbortedTransaction *aborted);

/* Forgets the transactions whose markers the high watermark has passed. */
void producers_note_high_watermark(Producers *producers, int64_t high_watermark);

/* The last stable offset: below it, all is replicated and every transaction has a replicated marker. */
int64_t producers_stable_offset(const Producers *producers, int64_t high_watermark);

/* Whether a replica that reads the log afresh needs this batch's header to learn its producer's sequence or epoch. */
bool producers_need_batch(const Producers *producers, const BatchHeader *header);

/* Forgets those that have no open transaction and last wrote at or before the time. */
void producers_expire(Producers *producers, int64_t cutoff_ms);

void producers_encode(const Producers *producers, Buffer *snapshot);
/* Into an empty set. False, and nothing is added, if the snapshot is damaged. */
bool producers_decode(Producers *producers, Bytes snapshot);
