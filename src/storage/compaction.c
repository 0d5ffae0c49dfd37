#include "storage/compaction.h"

#include "storage/draft.h"
#include "storage/scanner.h"
#include "storage/sieve.h"

/* A swap renames the files of the segments that it replaces under the log's lock. */
enum { MAX_MERGED_SEGMENTS = 64 };

#define BYTES_BETWEEN_CHECKS (64 * KIB)

/* A sealed segment, as it was seen under the log's lock. */
typedef struct {
    Segment *segment;
    size_t size;
    int64_t end; /* the base of the next */
    int64_t modified_ms;
} Source;

static void source_clear(Source *source)
{
    g_clear_pointer(&source->segment, segment_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, source_clear)

typedef struct {
    Log *log;
    const CompactionPlan *plan;
    CompactionResult *result;
    LogConfig config;
    Sieve sieve;
    int64_t old_tombstones_until_ms;
    size_t unpaid_bytes;

    /* A group is a run of segments that becomes one. The draft is opened only once it would differ from the first. */
    Source first;
    size_t group_bytes;
    GArray *group_aborts;
    Draft draft;
} Compaction;

static DiskError check_log(Compaction *compaction)
{
    LOCK_SCOPE(&compaction->log->lock);
    return draft_check_log(&compaction->draft);
}

static DiskError pay(Compaction *compaction, size_t bytes)
{
    compaction->unpaid_bytes += bytes;
    if (compaction->unpaid_bytes < BYTES_BETWEEN_CHECKS)
        return 0;
    bool goes_on = throttle_spend(compaction->plan->throttle, compaction->unpaid_bytes);
    compaction->unpaid_bytes = 0;
    return goes_on ? check_log(compaction) : ECANCELED;
}

/* The segment that holds the offset, which is below the plan's end. */
static DiskError open_source(Compaction *compaction, int64_t offset, Source *source)
{
    Log *log = compaction->log;
    source_clear(source);
    LOCK_SCOPE(&log->lock);
    DISK_TRY(draft_check_log(&compaction->draft));
    guint number = log_segment_number(log, offset);
    Segment *segment = log_segment(log, number);
    *source = (Source){segment_ref(segment), segment->size, log_segment(log, number + 1)->base_offset};
    return segment_modified_ms(segment, &source->modified_ms);
}

/* Returns an error, or ENOUGH_BATCHES to end the walk early. */
typedef DiskError BatchVisitor(Compaction *compaction, const BatchHeader *header, Bytes batch);
enum { ENOUGH_BATCHES = -1 };

/* Checks each batch, since damage could otherwise replace a sound record, or come out with a good checksum. */
static DiskError walk(Compaction *compaction, const Source *source, size_t size, BatchVisitor *visit)
{
    int64_t next_offset = source->segment->base_offset;
    g_auto(Scanner) scanner = scanner_start(&source->segment->file, 0, size, SCAN_EVERYTHING);
    while (scanner_next(&scanner)) {
        const BatchHeader *header = &scanner.header;
        Bytes batch;
        DISK_TRY(scanner_read_batch(&scanner, &batch));
        if (header->base_offset < next_offset || header->last_offset >= source->end || !batch_checksum_matches(batch))
            return DISK_DAMAGED;
        next_offset = header->last_offset + 1;
        DiskError error = pay(compaction, batch.size) ?: visit(compaction, header, batch);
        if (error)
            return error == ENOUGH_BATCHES ? 0 : error;
    }
    return scanner.error;
}

static DiskError learn_batch(Compaction *compaction, const BatchHeader *header, Bytes batch)
{
    DISK_TRY(sieve_learn(&compaction->sieve, header, batch));
    return header->last_offset >= compaction->sieve.end ? ENOUGH_BATCHES : 0;
}

static DiskError learn_keys(Compaction *compaction)
{
    g_auto(Source) source = {0};
    for (int64_t offset = compaction->plan->first_dirty; offset < compaction->sieve.end; offset = source.end) {
        DISK_TRY(open_source(compaction, offset, &source));
        DISK_TRY(walk(compaction, &source, source.size, learn_batch));
    }
    return 0;
}

/* Formats 0 and 1 have no place for a horizon. Their tombstones stay until a clean segment is that much newer. */
static DiskError date_old_tombstones(Compaction *compaction)
{
    const CompactionPlan *plan = compaction->plan;
    compaction->old_tombstones_until_ms = INT64_MIN;
    if (plan->first_dirty <= plan->start)
        return 0;
    g_auto(Source) last_clean = {0};
    DISK_TRY(open_source(compaction, MIN(plan->first_dirty, plan->end) - 1, &last_clean));
    compaction->old_tombstones_until_ms = MAX(last_clean.modified_ms, 0) - compaction->config.delete_retention_ms;
    return 0;
}

static DiskError write_batch(Compaction *compaction, const BatchHeader *header G_GNUC_UNUSED, Bytes batch)
{
    return draft_add(&compaction->draft, batch) ?: pay(compaction, batch.size);
}

static DiskError open_draft(Compaction *compaction)
{
    if (compaction->draft.segment)
        return 0;
    DISK_TRY(draft_open(&compaction->draft, compaction->first.segment->base_offset));
    return walk(compaction, &compaction->first, compaction->group_bytes, write_batch);
}

static DiskError sift_batch(Compaction *compaction, const BatchHeader *header, Bytes batch)
{
    Sifted sifted;
    DISK_TRY(sieve_sift(&compaction->sieve, header, batch, &sifted));
    if (sifted.batch.data != batch.data)
        DISK_TRY(open_draft(compaction));
    if (sifted.aborted)
        g_array_append_vals(compaction->group_aborts, sifted.aborted, 1);
    compaction->group_bytes += sifted.batch.size;
    return compaction->draft.segment && sifted.batch.size ? write_batch(compaction, header, sifted.batch) : 0;
}

static DiskError sift_source(Compaction *compaction, const Source *source)
{
    compaction->sieve.drops_old_tombstones = source->modified_ms <= compaction->old_tombstones_until_ms;
    compaction->result->bytes_before += source->size;
    return walk(compaction, source, source->size, sift_batch);
}

static bool can_join_group(const Compaction *compaction, const Source *next)
{
    /* A merged segment takes the time of its newest part, which would put off old tombstones for ever. */
    if (compaction->sieve.has_kept_old_tombstone)
        return false;
    return next->size == 0 || (compaction->group_bytes + next->size <= (size_t)compaction->config.segment_bytes &&
                               segment_can_hold(compaction->first.segment, next->end - 1));
}

/* Moves `offset` from the base of the group's first segment to that of the next group. */
static DiskError compact_group(Compaction *compaction, int64_t *offset)
{
    compaction->group_bytes = 0;
    compaction->sieve.has_kept_old_tombstone = false;
    g_array_set_size(compaction->group_aborts, 0);
    DISK_TRY(open_source(compaction, *offset, &compaction->first));
    DISK_TRY(sift_source(compaction, &compaction->first));
    int64_t modified_ms = compaction->first.modified_ms;
    *offset = compaction->first.end;

    for (int count = 1; count < MAX_MERGED_SEGMENTS && *offset < compaction->sieve.end; count++) {
        g_auto(Source) next = {0};
        DISK_TRY(open_source(compaction, *offset, &next));
        if (!can_join_group(compaction, &next))
            break;
        DISK_TRY(open_draft(compaction));
        DISK_TRY(sift_source(compaction, &next));
        modified_ms = next.modified_ms;
        *offset = next.end;
    }
    source_clear(&compaction->first);
    compaction->result->bytes_after += compaction->group_bytes;
    if (compaction->draft.segment)
        DISK_TRY(draft_swap(&compaction->draft, *offset, compaction->group_aborts, modified_ms));
    draft_close(&compaction->draft);
    return 0;
}

static DiskError run(Compaction *compaction)
{
    DISK_TRY(date_old_tombstones(compaction));
    DISK_TRY(learn_keys(compaction));
    for (int64_t offset = compaction->plan->start; offset < compaction->sieve.end;)
        DISK_TRY(compact_group(compaction, &offset));
    return 0;
}

DiskError compact(Log *log, const CompactionPlan *plan, CompactionResult *result)
{
    *result = (CompactionResult){0};
    KeyMap *keys = key_map_new(plan->map_bytes, plan->map_load_factor);
    if (!keys)
        return ENOMEM;
    LogConfig config = log_config(log);
    g_autoptr(GArray) aborts = g_array_new(false, false, sizeof(AbortedTransaction));
    Compaction compaction = {
        .log = log,
        .plan = plan,
        .result = result,
        .config = config,
        .sieve = {.log = log,
                  .keys = keys,
                  .fates = {log},
                  .first_dirty = plan->first_dirty,
                  .end = plan->end,
                  .now_ms = wall_ms(),
                  .delete_retention_ms = config.delete_retention_ms,
                  .latest_horizon_ms = -1},
        .group_aborts = aborts,
        .draft = {log, plan->truncations},
    };
    DiskError error = run(&compaction);
    result->cleaned_offset = compaction.sieve.end;
    result->latest_horizon_ms = compaction.sieve.latest_horizon_ms;
    result->awaits_replicas = compaction.sieve.replicas == REPLICAS_BEHIND;
    result->key_count = key_map_count(compaction.sieve.keys);
    source_clear(&compaction.first);
    draft_close(&compaction.draft);
    sieve_clear(&compaction.sieve);
    /* What a truncation did to the files under the walk is no fault. */
    return error ? check_log(&compaction) ?: error : 0;
}
