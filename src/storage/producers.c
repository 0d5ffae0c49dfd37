#include "storage/producers.h"

#include <inttypes.h>

#include "record/marker.h"
#include "storage/snapshot_format.h"

enum {
    NO_SEQUENCE = -1,
    NO_TRANSACTION = -1,
    MANY_TRANSACTIONS = 4096,
};

typedef struct {
    int64_t id;
    int64_t last_timestamp;
    int64_t transaction_start;
    int64_t marker_end; /* the offset after its latest marker; 0 if that is older than the snapshot */
    int32_t coordinator_epoch;
    int16_t epoch;
    int16_t batch_count;
    bool is_abridged;                          /* by a snapshot, which holds only the last batch */
    ProducedBatch batches[REMEMBERED_BATCHES]; /* newest first */
} Producer;

typedef struct {
    int64_t start, marker_offset;
} EndedTransaction;

void producers_clear(Producers *producers)
{
    g_clear_pointer(&producers->ended, g_array_unref);
    g_clear_pointer(&producers->by_id, g_hash_table_unref);
    g_clear_pointer(&producers->in_transaction, g_ptr_array_unref);
    newcomers_clear(&producers->newcomers);
}

size_t producers_count(const Producers *producers)
{
    return producers->by_id ? g_hash_table_size(producers->by_id) : 0;
}

static Producer *find(const Producers *producers, int64_t id)
{
    return producers->by_id ? g_hash_table_lookup(producers->by_id, &id) : NULL;
}

static Producer *find_or_add(Producers *producers, int64_t id)
{
    Producer *producer = find(producers, id);
    if (producer)
        return producer;
    if (!producers->by_id) {
        producers->by_id = g_hash_table_new_full(int64_key_hash, g_int64_equal, g_free, NULL);
        producers->in_transaction = g_ptr_array_new();
    }
    newcomers_forget(&producers->newcomers, id);
    producer = g_new(Producer, 1);
    *producer = (Producer){.id = id, .transaction_start = NO_TRANSACTION, .coordinator_epoch = -1, .epoch = -1};
    g_hash_table_add(producers->by_id, producer);
    return producer;
}

static int32_t last_sequence_of(const Producer *producer)
{
    return producer->batch_count ? producer->batches[0].last_sequence : NO_SEQUENCE;
}

ActiveProducerArray producers_list(const Producers *producers, Arena *arena)
{
    ActiveProducerArray listed;
    ARENA_ARRAY_RESERVE(arena, &listed, producers_count(producers));
    if (!producers->by_id)
        return listed;
    GHashTableIter each;
    g_hash_table_iter_init(&each, producers->by_id);
    for (const Producer *producer; g_hash_table_iter_next(&each, (void **)&producer, NULL);)
        ARRAY_PUSH(&listed,
                   (ActiveProducer){producer->id, producer->epoch, last_sequence_of(producer), producer->last_timestamp,
                                    producer->coordinator_epoch, producer->transaction_start});
    return listed;
}

static ProducedBatch batch_of(const BatchHeader *header)
{
    int32_t delta = (int32_t)(header->last_offset - header->base_offset);
    return (ProducedBatch){
        .last_offset = header->last_offset,
        .timestamp = header->max_timestamp,
        .last_sequence = header->base_sequence < 0 ? NO_SEQUENCE : sequence_after(header->base_sequence, delta),
        .offset_delta = delta,
    };
}

const ProducedBatch *producers_find_duplicate(const Producers *producers, const BatchHeader *header)
{
    const Producer *producer = find(producers, header->producer_id);
    if (!producer || producer->epoch != header->producer_epoch)
        return NULL;
    ProducedBatch sent = batch_of(header);
    for (int i = 0; i < producer->batch_count; i++) {
        const ProducedBatch *known = &producer->batches[i];
        if (known->last_sequence == sent.last_sequence && known->offset_delta == sent.offset_delta)
            return known;
    }
    return NULL;
}

static int64_t oldest_remembered(const Producer *producer)
{
    const ProducedBatch *oldest = &producer->batches[producer->batch_count - 1];
    return oldest->last_offset - oldest->offset_delta;
}

int64_t producers_forgotten_below(const Producers *producers, const BatchHeader *header)
{
    const Producer *producer = find(producers, header->producer_id);
    if (!producer || !producer->is_abridged || producer->epoch != header->producer_epoch ||
        producer->batch_count == REMEMBERED_BATCHES ||
        header->base_sequence == sequence_after(producer->batches[0].last_sequence, 1))
        return -1;
    return oldest_remembered(producer);
}

static void recall(Producer *producer, const Producer *replayed)
{
    producer->is_abridged = false;
    if (!replayed || replayed->epoch != producer->epoch)
        return;
    for (int i = 0; i < replayed->batch_count && producer->batch_count < REMEMBERED_BATCHES; i++)
        if (replayed->batches[i].last_offset < oldest_remembered(producer))
            producer->batches[producer->batch_count++] = replayed->batches[i];
}

void producers_recall(Producers *producers, int64_t start, int64_t end, const Producers *replayed)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, producers->by_id);
    for (Producer *producer; g_hash_table_iter_next(&each, (void **)&producer, NULL);)
        if (producer->is_abridged && oldest_remembered(producer) >= start && oldest_remembered(producer) < end)
            recall(producer, find(replayed, producer->id));
}

static KafkaError check_sequence(const Producer *producer, const BatchHeader *header, const char *partition_name,
                                 Arena *arena, Str *message)
{
    int32_t last_sequence = last_sequence_of(producer);
    bool is_new_epoch = header->producer_epoch != producer->epoch;
    if (header->base_sequence == (is_new_epoch ? 0 : sequence_after(last_sequence, 1)))
        return KAFKA_NONE;
    if (is_new_epoch)
        *message = arena_printf(arena,
                                "Invalid sequence number for new epoch of producer %" PRId64 " at offset %" PRId64
                                " in partition %s: %d (request epoch), %d (seq. number), %d (current producer epoch)",
                                producer->id, header->base_offset, partition_name, header->producer_epoch,
                                header->base_sequence, producer->epoch);
    else
        *message =
            arena_printf(arena,
                         "Out of order sequence number for producer %" PRId64 " at offset %" PRId64
                         " in partition %s: %d (incoming seq. number), %d (current end sequence number)",
                         producer->id, header->base_offset, partition_name, header->base_sequence, last_sequence);
    return KAFKA_OUT_OF_ORDER_SEQUENCE_NUMBER;
}

static KafkaError check_epoch(const Producer *producer, const BatchHeader *header, const char *partition_name,
                              Arena *arena, Str *message)
{
    if (header->producer_epoch >= producer->epoch)
        return KAFKA_NONE;
    *message = arena_printf(arena,
                            "Epoch of producer %" PRId64 " at offset %" PRId64
                            " in %s is %d, which is smaller than the last seen epoch %d",
                            producer->id, header->base_offset, partition_name, header->producer_epoch, producer->epoch);
    return KAFKA_INVALID_PRODUCER_EPOCH;
}

KafkaError producers_check(const Producers *producers, const BatchHeader *header, const char *partition_name,
                           Arena *arena, Str *message)
{
    const Producer *producer = find(producers, header->producer_id);
    /* It may have been forgotten, so any sequence will do. */
    if (!producer || producer->epoch == -1)
        return newcomers_is_early(&producers->newcomers, header) ? KAFKA_OUT_OF_ORDER_SEQUENCE_NUMBER : KAFKA_NONE;
    KafkaError error = check_epoch(producer, header, partition_name, arena, message)
                           ?: check_sequence(producer, header, partition_name, arena, message);
    if (error || producer->transaction_start == NO_TRANSACTION || header->is_transactional)
        return error;
    *message = arena_printf(
        arena, "Expected transactional write from producer %" PRId64 " at offset %" PRId64 " in partition %s",
        producer->id, header->base_offset, partition_name);
    return KAFKA_INVALID_TXN_STATE;
}

KafkaError producers_check_coordinator(const Producers *producers, const BatchHeader *header, Bytes batch,
                                       const char *partition_name, Arena *arena, Str *message)
{
    const Producer *producer = find(producers, header->producer_id);
    if (!producer)
        return KAFKA_NONE;
    KafkaError error = check_epoch(producer, header, partition_name, arena, message);
    Marker marker;
    if (error || !header->is_control || !marker_read_batch(batch, &marker) ||
        marker.coordinator_epoch >= producer->coordinator_epoch)
        return error;
    *message =
        arena_printf(arena, "A marker for producer %" PRId64 " in %s has coordinator epoch %d, but %d has been seen",
                     producer->id, partition_name, marker.coordinator_epoch, producer->coordinator_epoch);
    return KAFKA_TRANSACTION_COORDINATOR_FENCED;
}

bool producers_expect(Producers *producers, const BatchHeader *header, int64_t now_ms)
{
    const Producer *producer = find(producers, header->producer_id);
    if (!producer)
        newcomers_note(&producers->newcomers, header, now_ms);
    /* Under an epoch that the coordinator never gave, a write would have all of its markers refused. */
    return producer && producer->transaction_start != NO_TRANSACTION && header->producer_epoch <= producer->epoch;
}

bool producers_have_marker_from(const Producers *producers, int64_t id, int64_t offset)
{
    const Producer *producer = find(producers, id);
    return producer && producer->marker_end > offset;
}

static void note_activity(Producer *producer, const BatchHeader *header)
{
    if (producer->epoch != header->producer_epoch) {
        producer->batch_count = 0;
        producer->is_abridged = false;
    }
    producer->epoch = header->producer_epoch;
    producer->last_timestamp = header->max_timestamp;
}

static void open_transaction(Producers *producers, Producer *producer, int64_t start)
{
    producer->transaction_start = start;
    g_ptr_array_add(producers->in_transaction, producer);
}

static int64_t first_unstable_offset(const Producers *producers, int64_t log_end)
{
    int64_t first = log_end;
    for (guint i = 0; producers->in_transaction && i < producers->in_transaction->len; i++)
        first = MIN(first, ((Producer *)producers->in_transaction->pdata[i])->transaction_start);
    return first;
}

void producers_note_high_watermark(Producers *producers, int64_t high_watermark)
{
    GArray *ended = producers->ended;
    guint passed = 0;
    while (ended && passed < ended->len &&
           g_array_index(ended, EndedTransaction, passed).marker_offset < high_watermark)
        passed++;
    if (passed)
        g_array_remove_range(ended, 0, passed);
    /* A replay leaves one for each transaction that it met, and an array never shrinks. */
    if (passed >= MANY_TRANSACTIONS) {
        producers->ended = g_array_new(false, false, sizeof(EndedTransaction));
        g_array_append_vals(producers->ended, ended->data, ended->len);
        g_array_unref(ended);
    }
}

int64_t producers_stable_offset(const Producers *producers, int64_t high_watermark)
{
    int64_t stable = first_unstable_offset(producers, high_watermark);
    for (guint i = 0; producers->ended && i < producers->ended->len; i++) {
        const EndedTransaction *ended = &g_array_index(producers->ended, EndedTransaction, i);
        if (ended->marker_offset >= high_watermark)
            stable = MIN(stable, ended->start);
    }
    return stable;
}

bool producers_need_batch(const Producers *producers, const BatchHeader *header)
{
    const Producer *producer = find(producers, header->producer_id);
    if (producer && producer->batch_count == 0)
        return header->is_control && header->producer_epoch == producer->epoch;
    return producer && header->last_offset == producer->batches[0].last_offset;
}

static void end_transaction(Producers *producers, Producer *producer, int64_t marker_offset)
{
    if (!producers->ended)
        producers->ended = g_array_new(false, false, sizeof(EndedTransaction));
    g_array_append_vals(producers->ended, &(EndedTransaction){producer->transaction_start, marker_offset}, 1);
    producer->transaction_start = NO_TRANSACTION;
}

static bool apply_marker(Producers *producers, const BatchHeader *header, Bytes batch, AbortedTransaction *aborted)
{
    Marker marker;
    if (!marker_read_batch(batch, &marker))
        return false;
    Producer *producer = find_or_add(producers, header->producer_id);
    note_activity(producer, header);
    producer->coordinator_epoch = marker.coordinator_epoch;
    producer->marker_end = header->base_offset + 1;
    if (!g_ptr_array_remove_fast(producers->in_transaction, producer))
        return false;
    *aborted = (AbortedTransaction){
        .producer_id = producer->id,
        .first_offset = producer->transaction_start,
        .last_offset = header->base_offset,
        .last_stable_offset = first_unstable_offset(producers, header->base_offset + 1),
    };
    end_transaction(producers, producer, header->base_offset);
    return !marker.commits;
}

bool producers_apply(Producers *producers, const BatchHeader *header, Bytes batch, AbortedTransaction *aborted)
{
    if (header->producer_id <= NO_PRODUCER_ID)
        return false;
    if (header->is_control)
        return apply_marker(producers, header, batch, aborted);

    Producer *producer = find_or_add(producers, header->producer_id);
    note_activity(producer, header);
    memmove(producer->batches + 1, producer->batches, sizeof producer->batches - sizeof *producer->batches);
    producer->batches[0] = batch_of(header);
    producer->batch_count = (int16_t)MIN(producer->batch_count + 1, REMEMBERED_BATCHES);
    if (header->is_transactional && producer->transaction_start == NO_TRANSACTION)
        open_transaction(producers, producer, header->base_offset);
    return false;
}

static gboolean has_expired(gpointer key, gpointer value G_GNUC_UNUSED, gpointer cutoff_ms)
{
    const Producer *producer = key;
    return producer->transaction_start == NO_TRANSACTION && producer->last_timestamp <= *(int64_t *)cutoff_ms;
}

void producers_expire(Producers *producers, int64_t cutoff_ms)
{
    newcomers_expire(&producers->newcomers, cutoff_ms);
    if (producers->by_id)
        g_hash_table_foreach_remove(producers->by_id, has_expired, &cutoff_ms);
    if (producers_count(producers) == 0 && !producers->newcomers.by_id)
        producers_clear(producers);
}

static void encode_entry(gpointer key, gpointer value G_GNUC_UNUSED, gpointer snapshot)
{
    const Producer *producer = key;
    ProducedBatch last =
        producer->batch_count ? producer->batches[0] : (ProducedBatch){.last_offset = -1, .last_sequence = NO_SEQUENCE};
    snapshot_add(snapshot, (SnapshotEntry){
                               .producer_id = producer->id,
                               .producer_epoch = producer->epoch,
                               .last_sequence = last.last_sequence,
                               .last_offset = last.last_offset,
                               .offset_delta = last.offset_delta,
                               .timestamp = producer->last_timestamp,
                               .coordinator_epoch = producer->coordinator_epoch,
                               .transaction_start = producer->transaction_start,
                           });
}

void producers_encode(const Producers *producers, Buffer *snapshot)
{
    snapshot_begin(snapshot);
    if (producers->by_id)
        g_hash_table_foreach(producers->by_id, encode_entry, snapshot);
    snapshot_finish(snapshot);
}

static void decode_entry(Producers *producers, SnapshotEntry entry)
{
    Producer *producer = find_or_add(producers, entry.producer_id);
    producer->epoch = entry.producer_epoch;
    producer->last_timestamp = entry.timestamp;
    producer->coordinator_epoch = entry.coordinator_epoch;
    producer->batches[0] = (ProducedBatch){
        .last_offset = entry.last_offset,
        .timestamp = entry.timestamp,
        .last_sequence = entry.last_sequence,
        .offset_delta = entry.offset_delta,
    };
    producer->batch_count = entry.last_offset >= 0;
    producer->is_abridged = producer->batch_count > 0;
    if (entry.transaction_start >= 0 && producer->transaction_start == NO_TRANSACTION)
        open_transaction(producers, producer, entry.transaction_start);
}

bool producers_decode(Producers *producers, Bytes snapshot)
{
    if (snapshot_find_damage(snapshot))
        return false;
    for (size_t i = 0; i < snapshot_count(snapshot); i++)
        decode_entry(producers, snapshot_entry(snapshot, i));
    return true;
}
