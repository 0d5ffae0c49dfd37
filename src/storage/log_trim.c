/* log_trim.c - removing records: from the end by truncation, and from the start by retention. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/logging.h"
#include "storage/log_private.h"

static DiskError drop_segment(Log *log, guint number, int64_t delay_ms)
{
    Segment *segment = log_segment(log, number);
    segment_retire(segment);
    for (size_t i = 0; i < G_N_ELEMENTS(SEGMENT_SUFFIXES); i++) {
        g_autofree char *path = segment_path(segment, SEGMENT_SUFFIXES[i]);
        g_autofree char *deleted = g_strconcat(path, DELETED_SUFFIX, NULL);
        DiskError error = disk_rename(log_disk(log), path, deleted);
        /* A longer name can need room. */
        DISK_TRY(disk_error_is_full(error) ? disk_fatal_if_full(disk_remove(log_disk(log), path))
                                           : disk_unless_missing(error));
        if (!error)
            log_directory_remove_later(log->directory, g_steal_pointer(&deleted), delay_ms);
    }
    DISK_TRY(log_remove_seam(log, segment));
    g_ptr_array_remove_index(log->segments, number);
    log->unsynced.own_folder = true;
    return 0;
}

static DiskError log_drop_segment(Log *log, guint number)
{
    return drop_segment(log, number, log->config.file_delete_delay_ms);
}

DiskError log_drop_replaced_segment(Log *log, guint number)
{
    return drop_segment(log, number, 0);
}

DiskError log_drop_segments_after(Log *log, guint number)
{
    if (log->segments->len == number + 1)
        return 0;
    int directory;
    DISK_TRY(disk_open(log_disk(log), log->path, O_RDONLY, &directory));
    DiskError error = 0;
    while (!error && log->segments->len > number + 1)
        error = log_drop_segment(log, log->segments->len - 1);
    error = error ?: disk_sync_descriptor(log_disk(log), log->path, directory, fsync);
    close(directory);
    return error;
}

static void move_end_back(Log *log, int64_t end)
{
    log->offsets.end = end;
    for (guint i = 0; i < log->segments->len; i++)
        log_segment(log, i)->no_aborts_below = 0;
    log->offsets.start = MIN(log->offsets.start, end);
    log_move_high_watermark(log, log->offsets.high_watermark);
    log->recovery_point = MIN(log->recovery_point, end);
    log->cleaning.cleaned_offset = MIN(log->cleaning.cleaned_offset, log_active_segment(log)->base_offset);
    log->cleaning.paused_until_ms = 0; /* the damage may be gone */
    epochs_drop_from(&log->epochs, end);
    log->moving.cut_to = MIN(log->moving.cut_to, log->is_future ? NOT_CUT : end);
    log->truncations++;
    log_directory_note_truncation(log->directory);
}

static DiskError cut_held(Log *log, guint number, int64_t offset, const GString *aborts)
{
    DISK_TRY(log_drop_segments_after(log, number));
    Segment *segment = log_active_segment(log);
    DISK_TRY(segment_cut(segment, offset, log->config.index_interval_bytes, aborts));
    move_end_back(log, segment->end_offset);
    DISK_TRY(log_remove_snapshots(log, segment->end_offset + 1, INT64_MAX));
    return segment->is_damaged ? DISK_DAMAGED : log_activate(log);
}

static DiskError cut(Log *log, guint number, int64_t offset)
{
    Segment *segment = log_segment(log, number);
    g_autoptr(GString) aborts = NULL;
    DISK_TRY(log_inspect(log, segment));
    DISK_TRY(segment_hold_files(segment, &aborts));
    log->producers_are_stale = true;
    DiskError error = disk_fatal_if_full(cut_held(log, number, offset, aborts));
    segment_release_files(segment);
    log_directory_check(log->directory, error, "truncate", log->path); /* even for damage: only recovery mends it */
    return error;
}

DiskError log_restart(Log *log, int64_t offset)
{
    DISK_TRY(log_write_owed_files(log));
    guint number = log_segment_number(log, offset);
    if (log_segment(log, number)->base_offset == offset)
        DISK_TRY(cut(log, number, offset));
    else
        DISK_TRY(log_add_segment_with_seam(log, offset)); /* so that it counts only once the others are gone */
    DISK_TRY(log_remove_snapshots(log, 0, INT64_MAX));
    while (log->segments->len > 1)
        DISK_TRY(log_drop_segment(log, 0));

    epochs_clear(&log->epochs);
    producers_clear(&log->producers);
    log->producers_are_stale = false;
    log->offsets.start = log->recovery_point = offset;
    move_end_back(log, offset);
    return 0;
}

KafkaError log_restart_at(Log *log, int64_t offset)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log))
        return KAFKA_STORAGE_ERROR;
    return offset < 0 ? KAFKA_OFFSET_OUT_OF_RANGE : log_check(log, log_restart(log, offset), "restart");
}

KafkaError log_truncate(Log *log, int64_t offset)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log))
        return KAFKA_STORAGE_ERROR;
    if (offset < 0)
        return KAFKA_OFFSET_OUT_OF_RANGE;
    if (offset >= log->offsets.end) {
        epochs_drop_from(&log->epochs, log->offsets.end); /* one in which nothing was written */
        return KAFKA_NONE;
    }
    if (offset < log_segment(log, 0)->base_offset)
        return log_check(log, log_restart(log, offset), "truncate");
    /* The next append restores the producers, so a follower that truncates in several steps replays only once. */
    return log_check(log, cut(log, log_segment_number(log, offset), offset), "truncate");
}

DiskError log_newest_time_ms(Log *log, Segment *segment, int64_t *time_ms)
{
    DISK_TRY(log_inspect(log, segment));
    *time_ms = segment->max_timestamp;
    return *time_ms >= 0 && !segment->is_damaged ? 0 : segment_modified_ms(segment, time_ms);
}

/* Sets `reason` if the oldest segment, which ends at `end`, is due to go. */
static DiskError judge_oldest(Log *log, int64_t end, int64_t log_bytes, const char **reason)
{
    const LogConfig *config = &log->config;
    Segment *oldest = log_segment(log, 0);
    bool is_active = log->segments->len == 1;
    if (end > log->offsets.high_watermark || (is_active && oldest->size == 0))
        return 0;
    if (!is_active && end <= log->offsets.start) {
        *reason = "the log's start offset";
    } else if (config->deletes && config->retention_bytes >= 0 &&
               log_bytes - (int64_t)oldest->size >= config->retention_bytes) {
        *reason = "retention.bytes";
    } else if (config->deletes && config->retention_ms >= 0) {
        int64_t time_ms;
        DISK_TRY(log_newest_time_ms(log, oldest, &time_ms));
        if (wall_ms() - time_ms > config->retention_ms)
            *reason = "retention.ms";
    }
    return 0;
}

/* The segment is about to go, so on a full disk it needs no indexes, and the snapshot can wait for the next roll. */
static DiskError replace_only_segment(Log *log)
{
    DiskError error = log_roll(log, log->offsets.end);
    return disk_error_is_full(error) ? log_add_segment(log, log->offsets.end) : error;
}

static DiskError drop_oldest_if_due(Log *log, const char **reason)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log) || log->cleaning.is_under_way)
        return 0;
    int64_t log_bytes = 0;
    for (guint i = 0; i < log->segments->len; i++)
        log_bytes += (int64_t)log_segment(log, i)->size;
    int64_t end = log->segments->len > 1 ? log_segment(log, 1)->base_offset : log->offsets.end;
    DISK_TRY(judge_oldest(log, end, log_bytes, reason));
    if (!*reason)
        return 0;

    if (log->segments->len == 1)
        DISK_TRY(replace_only_segment(log));
    LOG_INFO("Deleting offsets %" PRId64 " to %" PRId64 " of %s because of %s", log_segment(log, 0)->base_offset,
             end - 1, log->label, *reason);
    DISK_TRY(log_drop_segment(log, 0));
    log_move_start(log, end);
    return log_remove_snapshots(log, 0, end - 1);
}

void log_apply_retention(Log *log)
{
    const char *reason;
    do
        reason = NULL;
    while (log_check(log, drop_oldest_if_due(log, &reason), "apply retention to") == KAFKA_NONE && reason);
}
