#include "storage/log_clean.h"

#include <inttypes.h>

#include "base/logging.h"
#include "storage/compaction.h"
#include "storage/log_store_private.h"
#include "storage/scanner.h"

/* Records with old timestamps are overdue as they arrive, and must not get a segment each. */
enum { MIN_ACTIVE_MS = 60 * 1000 };

#define NOT_DUE (-1.0)

typedef struct {
    CompactionPlan plan;
    size_t clean_bytes, dirty_bytes;
    bool is_overdue;
    bool only_awaits_replicas; /* a cleaning could do nothing but remove what the last one kept for them */
} Backlog;

static DiskError seal_if_overdue(Log *log, int64_t now_ms)
{
    int64_t lag_ms = log->config.max_compaction_lag_ms;
    bool is_overdue = log_active_segment(log)->size > 0 && now_ms - log->activated_ms > MIN(lag_ms, MIN_ACTIVE_MS) &&
                      now_ms - (log->first_timestamp >= 0 ? log->first_timestamp : log->activated_ms) > lag_ms;
    return is_overdue ? log_roll(log, log->offsets.end) : 0;
}

static DiskError oldest_time_ms(Segment *segment, int64_t *time_ms)
{
    DISK_TRY(segment_modified_ms(segment, time_ms));
    g_auto(Scanner) scanner = scanner_start(&segment->file, 0, segment->size, SCAN_HEADERS);
    if (scanner_next(&scanner) && scanner.header.max_timestamp >= 0)
        *time_ms = MIN(*time_ms, scanner.header.max_timestamp);
    return scanner.error == DISK_DAMAGED ? 0 : scanner.error;
}

static DiskError add_dirty_segment(Log *log, Segment *segment, int64_t now_ms, Backlog *backlog, bool *is_too_young)
{
    const LogConfig *config = &log->config;
    int64_t time_ms;
    if (config->min_compaction_lag_ms > 0) {
        DISK_TRY(log_newest_time_ms(log, segment, &time_ms));
        if ((*is_too_young = now_ms - time_ms < config->min_compaction_lag_ms))
            return 0;
    }
    if (config->max_compaction_lag_ms < INT64_MAX && backlog->dirty_bytes == 0 && segment->size > 0) {
        DISK_TRY(oldest_time_ms(segment, &time_ms));
        backlog->is_overdue = now_ms - time_ms > config->max_compaction_lag_ms;
    }
    backlog->dirty_bytes += segment->size;
    return 0;
}

/* Only whole sealed segments below the last stable offset count: a record that may yet be truncated or aborted must
 * not replace one that is there to stay. */
static DiskError measure(Log *log, Backlog *backlog)
{
    int64_t now_ms = wall_ms();
    int64_t stable_offset;
    DISK_TRY(log_find_stable_offset(log, &stable_offset));
    DISK_TRY(seal_if_overdue(log, now_ms));

    CompactionPlan *plan = &backlog->plan;
    guint number = log_segment_number(log, log->offsets.start);
    plan->start = plan->end = log_segment(log, number)->base_offset;
    plan->first_dirty = MAX(log->cleaning.cleaned_offset, plan->start);
    plan->truncations = log->truncations;
    for (; number + 1 < log->segments->len && log_segment(log, number + 1)->base_offset <= stable_offset; number++) {
        int64_t end = log_segment(log, number + 1)->base_offset;
        bool is_too_young = false;
        if (end <= plan->first_dirty)
            backlog->clean_bytes += log_segment(log, number)->size;
        else
            DISK_TRY(add_dirty_segment(log, log_segment(log, number), now_ms, backlog, &is_too_young));
        if (is_too_young)
            break;
        plan->end = end;
    }
    return 0;
}

static double judge(Log *log, Backlog *backlog)
{
    *backlog = (Backlog){0};
    if (!log->config.compacts || !log_is_usable(log) || log->cleaning.is_under_way || log->moving.is_under_way ||
        monotonic_ms() < log->cleaning.paused_until_ms || log_check(log, measure(log, backlog), "compact"))
        return NOT_DUE;
    size_t bytes = backlog->clean_bytes + backlog->dirty_bytes;
    if (bytes == 0)
        return NOT_DUE;
    double share = (double)backlog->dirty_bytes / (double)bytes;
    if (backlog->is_overdue || share > log->config.min_cleanable_dirty_ratio)
        return share;
    backlog->only_awaits_replicas = log->cleaning.awaits_replicas;
    return log->cleaning.tombstones_due_ms <= wall_ms() ? share : NOT_DUE;
}

double log_need_of_cleaning(Log *log)
{
    LOCK_SCOPE(&log->lock);
    return judge(log, &(Backlog){0});
}

static bool begin(Log *log, Backlog *backlog)
{
    LOCK_SCOPE(&log->lock);
    if (judge(log, backlog) < 0)
        return false;
    log->cleaning.is_under_way = true;
    return true;
}

bool log_replicas_are_in_sync(const Log *log)
{
    const LogStoreOptions *options = &log->directory->services->store->options;
    return !options->replicas_are_in_sync ||
           options->replicas_are_in_sync(options->context, (TopicPartition){str_of(log->topic), log->partition});
}

static void put_off(Log *log, int64_t delay_ms)
{
    LOCK_SCOPE(&log->lock);
    int64_t now_ms = wall_ms();
    log->cleaning.is_under_way = false;
    log->cleaning.tombstones_due_ms = now_ms + MIN(delay_ms, INT64_MAX - now_ms);
}

static DiskError compact_durably(Log *log, const CompactionPlan *plan, CompactionResult *result)
{
    /* Recovery reads epochs and transactions off the batches, so it must not have to read any that were compacted. */
    if (log_flush_sealed_segments(log) || !log_directory_checkpoint(log->directory, RECOVERY_POINTS))
        return DISK_STALE;
    DISK_TRY(compact(log, plan, result));
    return log_flush_sealed_segments(log) ? DISK_STALE : 0;
}

static void report_failure(Log *log, DiskError error)
{
    if (error == DISK_DAMAGED)
        LOG_ERROR(
            "Cannot compact %s, and will not try again until the next start: a segment is damaged. If another "
            "broker has this partition in sync, stop this one, move that directory away and let it be copied again.",
            log->path);
    else if (disk_error_is_full(error) || error == EFBIG)
        LOG_LIMITED(LEVEL_WARN, "Cannot compact %s for now: %s. It needs room for one more segment.", log->path,
                    disk_error_text(error));
    else if (error != DISK_STALE)
        log_check(log, error, "compact");
}

static bool finish(Log *log, const CompactionPlan *plan, const CompactionResult *result, DiskError error,
                   int64_t backoff_ms)
{
    LOCK_SCOPE(&log->lock);
    log->cleaning.is_under_way = false;
    if (log->truncations != plan->truncations || error == ECANCELED)
        return false;
    if (error) {
        report_failure(log, error);
        log->cleaning.paused_until_ms = error == DISK_DAMAGED ? NO_DEADLINE : deadline_after(backoff_ms);
        return false;
    }
    log->cleaning.cleaned_offset = MAX(log->cleaning.cleaned_offset, result->cleaned_offset);
    log->cleaning.tombstones_due_ms = result->latest_horizon_ms >= 0 ? result->latest_horizon_ms : INT64_MAX;
    if (result->awaits_replicas && !log->cleaning.awaits_replicas)
        LOG_LIMITED(LEVEL_WARN,
                    "Keeping the tombstones and transaction markers of %s past delete.retention.ms, until all of its "
                    "replicas are in sync. If a broker is gone for good, reassign its partitions.",
                    log->label);
    log->cleaning.awaits_replicas = result->awaits_replicas;
    log_directory_note_change(log->directory, CLEANED_OFFSETS);
    log_directory_note_change(log->directory, TOMBSTONE_TIMES);
    return true;
}

bool log_clean(Log *log, const CleanerOptions *options, Throttle *throttle)
{
    int64_t started_ms = monotonic_ms();
    Backlog backlog;
    if (!begin(log, &backlog))
        return false;
    if (backlog.only_awaits_replicas && !log_replicas_are_in_sync(log)) {
        put_off(log, options->backoff_ms);
        return false;
    }
    CompactionPlan *plan = &backlog.plan;
    plan->map_bytes = options->map_bytes / (size_t)MAX(options->threads, 1);
    plan->map_load_factor = options->map_load_factor;
    plan->throttle = throttle;

    CompactionResult result = {0};
    bool is_done = finish(log, plan, &result, compact_durably(log, plan, &result), options->backoff_ms);
    if (is_done) {
        CleanerCounts *counts = &log->directory->services->store->cleaner_counts;
        counts->cleanings++;
        counts->bytes += (int64_t)result.bytes_before;
        counts->last_duration_ms = monotonic_ms() - started_ms;
        log_directory_checkpoint(log->directory, CLEANED_OFFSETS);
        log_directory_checkpoint(log->directory, TOMBSTONE_TIMES);
        LOG_INFO("Compacted %s up to offset %" PRId64 " in %" PRId64 " ms: %zu bytes became %zu, by %zu keys%s",
                 log->label, result.cleaned_offset, monotonic_ms() - started_ms, result.bytes_before,
                 result.bytes_after, result.key_count,
                 result.cleaned_offset < plan->end ? " (all that log.cleaner.dedupe.buffer.size has room for)" : "");
    }
    log_apply_retention(log); /* which had to wait */
    return is_done;
}
