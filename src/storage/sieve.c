#include "storage/sieve.h"

#include "record/builder.h"
#include "storage/keyed_records.h"
#include "storage/log_clean.h"

void sieve_clear(Sieve *sieve)
{
    g_clear_pointer(&sieve->keys, key_map_free);
    transaction_fates_clear(&sieve->fates);
    buffer_release(&sieve->survivors);
    buffer_release(&sieve->rewritten);
}

DiskError sieve_learn(Sieve *sieve, const BatchHeader *header, Bytes batch)
{
    const AbortedTransaction *aborted;
    DISK_TRY(transaction_fates_find_abort(&sieve->fates, header, &aborted));
    if (aborted || header->is_control || header->last_offset < sieve->first_dirty)
        return 0;

    g_auto(KeyedRecords) records;
    keyed_records_open(&records, batch, sieve->keys);
    int64_t next_offset = sieve->first_dirty;
    for (const KeyedRecord *next; (next = keyed_records_next(&records)) && next->record.offset < sieve->end;) {
        int64_t offset = next->record.offset;
        if (!next->record.key.data || offset < next_offset)
            continue;
        if (!key_map_put(sieve->keys, next->hash, offset))
            sieve->end = offset;
        next_offset = offset + 1;
    }
    return records.iterator.status == RECORDS_OK ? 0 : DISK_DAMAGED;
}

/* One batch on its way through. */
typedef struct {
    const BatchHeader *header;
    bool is_aborted, is_spent_marker;

    bool has_lost_record;
    bool awaits_horizon; /* it keeps a tombstone or a spent marker, for readers that are behind */
} Sifting;

static bool is_past_horizon(const Sieve *sieve, const BatchHeader *header, const Record *record)
{
    if (header->magic < 2)
        return sieve->drops_old_tombstones && record->offset < sieve->first_dirty;
    return header->has_delete_horizon && header->delete_horizon_ms <= sieve->now_ms;
}

/* A replica that missed a tombstone would keep the key, and one that missed a marker would misjudge the transaction. */
static bool all_replicas_have_it(Sieve *sieve)
{
    if (sieve->replicas == REPLICAS_UNASKED)
        sieve->replicas = log_replicas_are_in_sync(sieve->log) ? REPLICAS_IN_SYNC : REPLICAS_BEHIND;
    return sieve->replicas == REPLICAS_IN_SYNC;
}

static bool survives(Sieve *sieve, Sifting *sifting, const KeyedRecord *keyed)
{
    const Record *record = &keyed->record;
    if (record->offset >= sieve->end)
        return true;
    bool is_marker = sifting->header->is_control;
    if (!is_marker &&
        (sifting->is_aborted || !record->key.data || key_map_get(sieve->keys, keyed->hash) > record->offset))
        return false;
    if (is_marker ? !sifting->is_spent_marker : record->value.data != NULL)
        return true;
    if (is_past_horizon(sieve, sifting->header, record) && all_replicas_have_it(sieve))
        return false;
    sifting->awaits_horizon = true;
    return true;
}

/* The horizon covers a whole batch, so it is set only once all of the batch has been learnt. */
static void settle_horizon(Sieve *sieve, BatchHeader *header)
{
    if (header->magic < 2) {
        sieve->has_kept_old_tombstone = true;
    } else if (header->last_offset < sieve->end) {
        if (!header->has_delete_horizon)
            header->delete_horizon_ms = sieve->now_ms + MIN(sieve->delete_retention_ms, INT64_MAX - sieve->now_ms);
        header->has_delete_horizon = true;
        sieve->latest_horizon_ms = MAX(sieve->latest_horizon_ms, header->delete_horizon_ms);
    }
}

static bool needs_rewriting(const Sifting *sifting, const BatchBuilder *builder)
{
    return sifting->has_lost_record || builder->header.has_delete_horizon != sifting->header->has_delete_horizon;
}

/* Leaves the survivors in `sieve->survivors`, and in the builder if the batch must be written again. */
static DiskError sift_records(Sieve *sieve, Sifting *sifting, Bytes batch, BatchBuilder *builder)
{
    sieve->survivors.size = 0;
    g_auto(KeyedRecords) records;
    keyed_records_open(&records, batch, sieve->keys);
    for (const KeyedRecord *next; (next = keyed_records_next(&records));) {
        if (survives(sieve, sifting, next))
            buffer_append(&sieve->survivors, &next->record, sizeof next->record);
        else
            sifting->has_lost_record = true;
    }
    if (records.iterator.status != RECORDS_OK)
        return DISK_DAMAGED;
    if (sifting->awaits_horizon)
        settle_horizon(sieve, &builder->header);
    if (needs_rewriting(sifting, builder))
        for (size_t at = 0; at < sieve->survivors.size; at += sizeof(Record))
            batch_builder_add(builder, (const Record *)(sieve->survivors.data + at));
    return 0;
}

/* The last batch stays, since a consumer that met a gap at the end of the log would never get past it. */
static bool is_needed_when_empty(const Sieve *sieve, const BatchHeader *header)
{
    if (header->magic == 2 && header->last_offset + 1 >= sieve->end)
        return true;
    if (header->producer_id <= NO_PRODUCER_ID)
        return false;
    LOCK_SCOPE(&sieve->log->lock);
    return producers_need_batch(&sieve->log->producers, header);
}

DiskError sieve_sift(Sieve *sieve, const BatchHeader *header, Bytes batch, Sifted *sifted)
{
    const AbortedTransaction *aborted;
    DISK_TRY(transaction_fates_find_abort(&sieve->fates, header, &aborted));
    Sifting sifting = {header, .is_aborted = aborted, .is_spent_marker = transaction_fates_pass(&sieve->fates, header)};
    g_auto(BatchBuilder) builder = batch_builder_like(header);
    DISK_TRY(sift_records(sieve, &sifting, batch, &builder));

    bool has_survivors = sieve->survivors.size > 0;
    *sifted = (Sifted){.aborted = header->is_control && has_survivors ? aborted : NULL};
    if (!has_survivors && !is_needed_when_empty(sieve, header))
        return 0;
    sifted->batch = batch;
    if (needs_rewriting(&sifting, &builder)) {
        sieve->rewritten.size = 0;
        batch_builder_finish(&builder, &sieve->rewritten);
        sifted->batch = buffer_bytes(&sieve->rewritten);
    }
    return 0;
}
