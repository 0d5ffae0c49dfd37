/* log.c - a log's life, its offsets, its settings and its epochs. */
#include "storage/log.h"

#include "base/logging.h"
#include "storage/log_identity.h"
#include "storage/log_private.h"

Log *log_new(LogDirectory *directory, TopicPartition name)
{
    Log *log = g_new(Log, 1);
    *log = (Log){
        .directory = directory,
        .topic = str_dup(name.topic),
        .partition = name.partition,
        .path = g_strdup_printf("%s/%.*s-%d", directory->path, TOPIC_PARTITION_ARGS(name)),
        .label = g_strdup_printf("%.*s-%d", TOPIC_PARTITION_ARGS(name)),
        .moving.cut_to = NOT_CUT,
        .flush_turn = TURN_INIT,
        .config_lock = MUTEX_INIT(LOCK_LEAF),
        .lock = MUTEX_INIT(LOCK_LOG),
        .segments = g_ptr_array_new_with_free_func((GDestroyNotify)segment_unref),
        .cleaning.tombstones_due_ms = INT64_MAX,
        .snapshots = g_array_new(false, false, sizeof(int64_t)),
    };
    refcount_init(&log->refs);
    return log;
}

Log *log_ref(Log *log)
{
    refcount_take(&log->refs);
    return log;
}

void log_unref(Log *log)
{
    if (!refcount_drop(&log->refs))
        return;
    g_ptr_array_unref(log->segments);
    g_array_unref(log->snapshots);
    unsynced_clear(&log->unsynced);
    producers_clear(&log->producers);
    epochs_clear(&log->epochs);
    g_free(log->saved_epochs);
    g_free(log->drafted_epochs);
    g_free(log->topic);
    g_free(log->label);
    g_free(log->path);
    g_slist_free_full(log->moving.former_paths, g_free);
    g_free(log);
}

char *log_file_path(const Log *log, const char *name)
{
    return g_strconcat(log->path, "/", name, NULL);
}

bool log_is_offline(const Log *log)
{
    return log->directory->is_offline;
}

bool log_is_stalled(const Log *log)
{
    return log->directory->is_stalled;
}

KafkaError log_check(Log *log, DiskError error, const char *action)
{
    if (G_LIKELY(!error))
        return KAFKA_NONE;
    if (!log_is_usable(log) || error == DISK_AWAITS_ROOM)
        return KAFKA_STORAGE_ERROR;
    if (error == DISK_DAMAGED) {
        LOG_LIMITED(LEVEL_ERROR,
                    "Cannot %s %s: a segment is damaged. If another broker has this partition in sync, stop this one, "
                    "move that directory away and let it be copied again.",
                    action, log->path);
        return KAFKA_CORRUPT_MESSAGE;
    }
    if (log->is_future && disk_error_is_full(error)) {
        /* Giving up the move frees the room that the directory's own logs need. */
        LOG_WARN("Cannot %s %s: %s.", action, log->path, disk_error_text(error));
        log->is_closed = true;
        return KAFKA_STORAGE_ERROR;
    }
    log_directory_check(log->directory, error, action, log->path);
    return KAFKA_STORAGE_ERROR;
}

guint log_segment_number(const Log *log, int64_t offset)
{
    guint low = 0, high = log->segments->len - 1;
    if (log_segment(log, high)->base_offset <= offset)
        return high;
    while (low < high) {
        guint middle = (low + high + 1) / 2;
        if (log_segment(log, middle)->base_offset <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

DiskError log_inspect(Log *log, Segment *segment)
{
    DiskError error = segment_inspect(segment);
    if (error != DISK_DAMAGED)
        return error;
    LOG_LIMITED(LEVEL_WARN, "Rebuilding the indexes of %s, which are missing or do not match it.", segment->file.path);
    log->unsynced.own_folder = true;
    return segment_rebuild_indexes(segment, log->config.index_interval_bytes);
}

LogOffsets log_offsets(Log *log)
{
    LOCK_SCOPE(&log->lock);
    return log->offsets;
}

void log_move_high_watermark(Log *log, int64_t offset)
{
    offset = CLAMP(offset, log->offsets.start, log->offsets.end);
    if (offset == log->offsets.high_watermark)
        return;
    log->offsets.high_watermark = offset;
    producers_note_high_watermark(&log->producers, offset);
    log_directory_note_change(log->directory, HIGH_WATERMARKS);
}

void log_set_high_watermark(Log *log, int64_t offset)
{
    LOCK_SCOPE(&log->lock);
    log_move_high_watermark(log, offset);
}

void log_move_start(Log *log, int64_t offset)
{
    if (offset <= log->offsets.start)
        return;
    log->offsets.start = offset;
    epochs_drop_before(&log->epochs, offset);
    log_directory_note_change(log->directory, START_OFFSETS);
}

void log_advance_start(Log *log, int64_t offset)
{
    LOCK_SCOPE(&log->lock);
    log_move_start(log, MIN(offset, log->offsets.high_watermark));
}

int64_t log_offset_to_checkpoint(Log *log, CheckpointKind kind)
{
    if (!log->is_loaded)
        return log->checkpointed[kind];
    LOCK_SCOPE(&log->lock);
    if (kind == CLEANED_OFFSETS)
        return log->cleaning.cleaned_offset;
    /* Even where the first segment shows it, since a loss of power can bring back those before. */
    if (kind == START_OFFSETS)
        return log->offsets.start;
    if (kind == TOMBSTONE_TIMES)
        return log->cleaning.tombstones_due_ms < INT64_MAX ? log->cleaning.tombstones_due_ms : 0;
    if (kind == STANDINGS)
        return log->standing > STANDING_KILLED ? log->standing : STANDING_INTACT;
    return kind == RECOVERY_POINTS ? log->recovery_point : log_committed_offset(log);
}

LogConfig log_config(Log *log)
{
    LOCK_SCOPE(&log->config_lock);
    return log->config;
}

void log_set_config(Log *log, const LogConfig *config)
{
    LOCK_SCOPE(&log->lock);
    mutex_lock(&log->config_lock);
    log->config = *config;
    mutex_unlock(&log->config_lock);
    if (!log_keeps_epochs(log))
        epochs_clear(&log->epochs);
    log_schedule_flush(log);
}

Uuid log_topic_id(Log *log)
{
    LOCK_SCOPE(&log->lock);
    return log->topic_id;
}

void log_begin_epoch(Log *log, int32_t leader_epoch)
{
    LOCK_SCOPE(&log->lock);
    if (log_keeps_epochs(log))
        epochs_begin(&log->epochs, leader_epoch, log->offsets.end);
}

int32_t log_latest_epoch(Log *log)
{
    LOCK_SCOPE(&log->lock);
    return epochs_latest(&log->epochs);
}

int32_t log_epoch_of_start(Log *log)
{
    LOCK_SCOPE(&log->lock);
    const Epochs *epochs = &log->epochs;
    return epochs->count && epochs->starts[0].start_offset <= log->offsets.start ? epochs->starts[0].epoch : -1;
}

EpochEnd log_end_of_epoch(Log *log, int32_t leader_epoch)
{
    LOCK_SCOPE(&log->lock);
    return epochs_end_of(&log->epochs, leader_epoch, log->offsets.end);
}

void log_retire_segments(Log *log)
{
    for (guint i = 0; i < log->segments->len; i++)
        segment_retire(log_segment(log, i));
}

void log_abandon(Log *log)
{
    LOCK_SCOPE(&log->lock);
    log_retire_segments(log);
}

char *log_unique_path(const Log *log, const LogDirectory *directory, const char *suffix)
{
    Uuid unique = uuid_random();
    g_autoptr(GString) ending = g_string_new(NULL);
    g_string_printf(ending, "-%d.", log->partition);
    for (size_t i = 0; i < sizeof unique.bytes; i++)
        g_string_append_printf(ending, "%02x", unique.bytes[i]);
    g_string_append(ending, suffix);
    return g_strdup_printf("%s/%.*s%s", directory->path, MAX_FILE_NAME_BYTES - (int)ending->len, log->topic,
                           ending->str);
}

bool log_delete_files(const Log *log, LogDirectory *directory, const char *path)
{
    g_autofree char *deleted = log_unique_path(log, directory, "-delete");
    DiskError error = disk_unless_missing(disk_rename(log_disk(log), path, deleted));
    if (disk_error_is_full(error))
        error = disk_fatal_if_full(disk_remove_directory(log_disk(log), path));
    if (!log_directory_check(directory, error, "delete", path))
        return false;
    log_directory_remove_later(directory, g_steal_pointer(&deleted), log->config.file_delete_delay_ms);
    return true;
}

KafkaError log_delete(Log *log)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log))
        return KAFKA_STORAGE_ERROR;
    log->is_closed = true;
    log_retire_segments(log);
    log_delete_left_behind(log);
    return log_delete_files(log, log->directory, log->path) ? KAFKA_NONE : KAFKA_STORAGE_ERROR;
}

KafkaError log_shelve(Log *log, char **path)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log))
        return KAFKA_STORAGE_ERROR;
    g_autofree char *aside = log_unique_path(log, log->directory, STRAY_SUFFIX);
    if (log_check(log, disk_unless_missing(disk_rename(log_disk(log), log->path, aside)), "rename"))
        return KAFKA_STORAGE_ERROR;
    log->is_closed = true;
    log_retire_segments(log);
    log_delete_left_behind(log);
    *path = g_steal_pointer(&aside);
    return KAFKA_NONE;
}

int64_t log_last_write_ms(Log *log)
{
    LOCK_SCOPE(&log->lock);
    for (guint i = log->segments->len; i-- > 0;) {
        int64_t time_ms;
        if (log_segment(log, i)->size > 0)
            return segment_modified_ms(log_segment(log, i), &time_ms) ? INT64_MAX : time_ms;
    }
    return -1;
}

const char *log_path(const Log *log)
{
    return log->path;
}

bool log_discard_future(Log *future)
{
    LOCK_SCOPE(&future->lock);
    bool was_in_use = !atomic_exchange(&future->is_closed, true);
    log_retire_segments(future);
    if (!log_is_offline(future))
        log_delete_files(future, future->directory, future->path);
    log_directory_remove(future->directory, future);
    log_directory_note_truncation(future->directory);
    return was_in_use;
}
