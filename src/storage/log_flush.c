/* log_flush.c - making a log durable: a flush plans under the lock, syncs outside it, then moves the recovery point. */
#include "storage/log_private.h"

#define NO_EPOCHS "0\n0\n"

typedef enum { SEALED_SEGMENTS, ALL_SEGMENTS } FlushScope;

typedef struct {
    GPtrArray *segments;
    Unsynced unsynced;
    bool has_epoch_draft;
    int64_t recovery_point;
    uint64_t truncations;
} FlushPlan;

static void flush_plan_clear(FlushPlan *plan)
{
    g_clear_pointer(&plan->segments, g_ptr_array_unref);
    unsynced_clear(&plan->unsynced);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FlushPlan, flush_plan_clear)

static DiskError draft_epochs(Log *log)
{
    g_clear_pointer(&log->drafted_epochs, g_free);
    g_autoptr(GString) text = epochs_format(&log->epochs, log->offsets.end);
    if (g_str_equal(text->str, log->saved_epochs ?: NO_EPOCHS))
        return 0;
    g_autofree char *draft = log_file_path(log, EPOCH_FILE ".tmp");
    DISK_TRY(disk_write_file(log_disk(log), draft, bytes_of_string(text)));
    log->drafted_epochs = g_strdup(text->str);
    return 0;
}

static DiskError adopt_epoch_draft(Log *log)
{
    if (!log->drafted_epochs)
        return 0;
    g_autofree char *draft = log_file_path(log, EPOCH_FILE ".tmp");
    g_autofree char *path = log_file_path(log, EPOCH_FILE);
    DISK_TRY(disk_rename(log_disk(log), draft, path));
    g_free(log->saved_epochs);
    log->saved_epochs = g_steal_pointer(&log->drafted_epochs);
    return 0;
}

static DiskError plan_segment(Log *log, Segment *segment, FlushPlan *plan)
{
    if (segment->is_inspected) {
        if (!segment->offsets.file_exists)
            log->unsynced.own_folder = true;
        DISK_TRY(segment_save_indexes(segment));
    }
    if (segment->aborts_are_unsynced) {
        g_autofree char *path = segment_path(segment, ABORT_INDEX_SUFFIX);
        unsynced_add_file(&log->unsynced, path);
        log->unsynced.own_folder = true;
        segment->aborts_are_unsynced = false;
    }
    if (segment->file.is_unsynced || segment->offsets.file.is_unsynced || segment->times.file.is_unsynced)
        g_ptr_array_add(plan->segments, segment_ref(segment));
    return 0;
}

static DiskError plan_flush(Log *log, FlushScope scope, FlushPlan *plan)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log))
        return DISK_STALE;
    plan->segments = g_ptr_array_new_with_free_func((GDestroyNotify)segment_unref);
    if (log->owed == OWES_ALL_FILES)
        return 0;
    for (guint i = 0; i < log->segments->len - (scope == SEALED_SEGMENTS); i++)
        DISK_TRY(plan_segment(log, log_segment(log, i), plan));
    DISK_TRY(draft_epochs(log));
    plan->has_epoch_draft = log->drafted_epochs;
    if (plan->has_epoch_draft)
        log->unsynced.own_folder = true;
    plan->unsynced = log->unsynced;
    log->unsynced = (Unsynced){0};
    plan->recovery_point = scope == ALL_SEGMENTS ? log->offsets.end : log_active_segment(log)->base_offset;
    plan->truncations = log->truncations;
    return 0;
}

static DiskError sync_unless_dropped(CachedFile *file)
{
    DiskError error = cached_file_sync(file);
    return error == DISK_STALE ? 0 : error;
}

static DiskError sync_epoch_draft(Log *log)
{
    g_autofree char *draft = log_file_path(log, EPOCH_FILE ".tmp");
    DISK_TRY(disk_sync(log_disk(log), draft));
    LOCK_SCOPE(&log->lock);
    return log_is_usable(log) ? adopt_epoch_draft(log) : DISK_STALE;
}

static DiskError carry_out(Log *log, const FlushPlan *plan)
{
    for (guint i = 0; i < plan->segments->len; i++) {
        Segment *segment = plan->segments->pdata[i];
        DISK_TRY(sync_unless_dropped(&segment->file));
        DISK_TRY(sync_unless_dropped(&segment->times.file));
        DISK_TRY(sync_unless_dropped(&segment->offsets.file));
    }
    if (plan->has_epoch_draft)
        DISK_TRY(sync_epoch_draft(log));
    return unsynced_sync(&plan->unsynced, log_disk(log), log->path, log->directory->path);
}

static DiskError settle(Log *log, FlushScope scope, const FlushPlan *plan, DiskError error)
{
    LOCK_SCOPE(&log->lock);
    if (error) {
        unsynced_add_all(&log->unsynced, &plan->unsynced);
        return error;
    }
    if (scope == ALL_SEGMENTS) /* a truncation cuts the active one */
        log->synced_truncations = plan->truncations;
    if (plan->truncations == log->truncations && plan->recovery_point > log->recovery_point) {
        log->recovery_point = plan->recovery_point;
        log_directory_note_change(log->directory, RECOVERY_POINTS);
    }
    return log_is_usable(log) ? log_remove_flushed_seams(log) : 0;
}

static KafkaError flush(Log *log, FlushScope scope)
{
    /* Those who wait here mostly find that the flush before theirs has done their work. */
    TURN_SCOPE(&log->flush_turn);
    g_auto(FlushPlan) plan = {0};
    DiskError error = plan_flush(log, scope, &plan) ?: carry_out(log, &plan);
    return log_check(log, settle(log, scope, &plan, error), "flush");
}

KafkaError log_flush(Log *log)
{
    return flush(log, ALL_SEGMENTS);
}

KafkaError log_flush_sealed_segments(Log *log)
{
    return flush(log, SEALED_SEGMENTS);
}

bool log_sync_truncation(Log *log)
{
    mutex_lock(&log->lock);
    bool is_synced = log->synced_truncations == log->truncations;
    mutex_unlock(&log->lock);
    /* The active segment too: if what was cut from it came back, it could pass for what has been appended since. */
    return is_synced || flush(log, ALL_SEGMENTS) == KAFKA_NONE || log->is_closed;
}

static void flush_sealed_segments(void *log)
{
    flush(log, SEALED_SEGMENTS);
}

void log_sync_sealed_segments_soon(Log *log)
{
    chores_add(&log->directory->services->flusher, 0, flush_sealed_segments, log_ref(log), (GDestroyNotify)log_unref);
}

static void flush_on_time(void *context)
{
    Log *log = context;
    mutex_lock(&log->lock);
    log->flush_is_scheduled = false;
    mutex_unlock(&log->lock);
    log_flush(log);
}

void log_schedule_flush(Log *log)
{
    if (G_LIKELY(log->config.flush_ms == INT64_MAX) || log->flush_is_scheduled ||
        log->recovery_point == log->offsets.end)
        return;
    log->flush_is_scheduled = true;
    chores_add(&log->directory->services->flusher, log->config.flush_ms, flush_on_time, log_ref(log),
               (GDestroyNotify)log_unref);
}

static DiskError write_out(Log *log)
{
    DISK_TRY(log_write_owed_files(log));
    DISK_TRY(log_refresh_producers(log));
    for (guint i = 0; i < log->segments->len; i++)
        if (log_segment(log, i)->is_inspected)
            DISK_TRY(segment_seal(log_segment(log, i)));
    /* After a clean stop, no snapshot at all means no producers. */
    if (producers_count(&log->producers) > 0 || log->snapshots->len > 0)
        DISK_TRY(log_save_snapshot(log, log->offsets.end));
    return draft_epochs(log);
}

bool log_close_begin(Log *log)
{
    TURN_SCOPE(&log->flush_turn);
    LOCK_SCOPE(&log->lock);
    log->is_closed = true;
    return !log_is_offline(log) && log_directory_check(log->directory, write_out(log), "close", log->path);
}

bool log_close_finish(Log *log)
{
    LOCK_SCOPE(&log->lock);
    if (log->recovery_point != log->offsets.end)
        log_directory_note_change(log->directory, RECOVERY_POINTS);
    log->recovery_point = log->offsets.end;
    return log_directory_check(log->directory, adopt_epoch_draft(log) ?: log_remove_flushed_seams(log), "close",
                               log->path);
}
