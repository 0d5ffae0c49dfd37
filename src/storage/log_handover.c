/* log_handover.c - the end of a move: the log takes over the files of its copy. README.md gives the order, and why. */
#include "storage/log_move.h"

#include "base/logging.h"
#include "storage/log_store_private.h"

/* A cancel removes the marker under the same lock, so none is written after it. */
static bool write_marker(Log *log)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log) || !log->moving.is_under_way)
        return false;
    g_autofree char *marker = log_file_path(log, SUPERSEDED_FILE);
    DiskError error = log_write_owed_files(log) ?: disk_write_file(log_disk(log), marker, (Bytes){0});
    return log_check(log, error, "mark") == KAFKA_NONE;
}

static bool mark_superseded(Log *log)
{
    return write_marker(log) && log_check(log, disk_sync(log_disk(log), log->path), "mark") == KAFKA_NONE;
}

#define EXCHANGE(a, b)         \
    do {                       \
        typeof(a) first = (a); \
        (a) = (b);             \
        (b) = first;           \
    } while (0)

/* The log keeps its offsets, epochs and producers: it knows of more than the batches show. */
static void take_files(Log *log, Log *future, char *path)
{
    log->moving.left_in = log->directory;
    log->moving.former_paths = g_slist_prepend(log->moving.former_paths, log->path);
    log->path = path;
    log->directory = future->directory;
    for (guint i = 0; i < future->segments->len; i++)
        segment_relocate(log_segment(future, i), path);
    EXCHANGE(log->segments, future->segments);
    EXCHANGE(log->snapshots, future->snapshots);
    EXCHANGE(log->saved_epochs, future->saved_epochs);
    g_clear_pointer(&log->drafted_epochs, g_free);
    EXCHANGE(log->unsynced, future->unsynced);
    log->unsynced.parent_folder = true;
    log->first_timestamp = future->first_timestamp;
    log->recovery_point = MIN(log->recovery_point, future->recovery_point); /* the rename is not durable yet */
    log->synced_truncations = log->truncations;
    log->moving.is_under_way = false;
    future->is_closed = true;

    log_directory_remove(log->moving.left_in, log);
    log_directory_add(log->directory, log); /* in the copy's place */
    log_directory_note_changes(log->directory);
    log_directory_note_changes(log->moving.left_in);
}

/* The copy's own snapshots lack the producers whose batches were gone before the move. */
static DiskError save_producers(Log *log)
{
    if (log->producers_are_stale)
        return 0;
    DISK_TRY(log_remove_snapshots(log, log->offsets.end, INT64_MAX));
    return log_save_snapshot(log, log->offsets.end);
}

static DiskError rename_copy(Log *future, const char *path)
{
    DiskError error = disk_rename(log_disk(future), future->path, path);
    if (error != ENOTDIR && error != ENOTEMPTY && error != EEXIST)
        return error;
    return log_clear_the_way(future, path) ?: disk_rename(log_disk(future), future->path, path);
}

static bool rename_and_take(Log *log, Log *future)
{
    LOCK_SCOPE(&future->lock);
    if (!log_is_usable(future) || !uuid_equal(log->topic_id, future->topic_id))
        return false;
    g_autofree char *path = g_build_filename(future->directory->path, log->label, NULL);
    if (log_check(future, rename_copy(future, path), "rename"))
        return false;
    /* Before they change hands, so that those which are being read are opened under their own names. */
    log_retire_segments(log);
    take_files(log, future, g_steal_pointer(&path));
    return true;
}

static bool switch_files(Log *log, Log *future, Throttle *throttle)
{
    /* From here the log's recovery point stands still, so the copy's flush covers all that anyone was promised. */
    TURN_SCOPE(&log->flush_turn);
    if (!log_move_catch_up(log, future, throttle) || log_flush(future) != KAFKA_NONE ||
        !log_move_catch_up(log, future, throttle))
        return false;

    TURN_SCOPE(&future->flush_turn);
    LOCK_SCOPE(&log->lock);
    if (!log_move_catch_up_locked(log, future, throttle) || !rename_and_take(log, future))
        return false;
    log_check(log, save_producers(log), "save the producers of");
    log_schedule_flush(log);
    return true;
}

bool log_hand_over(Log *log, Log *future, Throttle *throttle)
{
    if (log_flush(future) != KAFKA_NONE || !mark_superseded(log))
        return false;
    /* The old directory's checkpoints must describe the old files for as long as a crash could bring those back. */
    TURN_SCOPE(&log->directory->checkpoint_turn);
    /* DeleteRecords is answered only after this turn, so the copy gets every start that has been promised. */
    log_move_follow_offsets(future, log_offsets(log));
    if (!log_directory_checkpoint_all(future->directory) || !switch_files(log, future, throttle))
        return false;
    log_directory_checkpoint_all(log->directory);
    return true;
}

void log_delete_left_behind(Log *log)
{
    LogDirectory *directory = g_steal_pointer(&log->moving.left_in);
    if (!directory || directory->is_offline)
        return;
    log_delete_files(log, directory, log->moving.former_paths->data);
    log_directory_note_truncation(directory);
}

bool log_leave_behind(Log *log)
{
    /* Both copies stay if this one has failed, and the next start serves whichever it can. */
    if (log_flush(log) != KAFKA_NONE)
        return !log_is_usable(log);
    LOCK_SCOPE(&log->lock);
    log_delete_left_behind(log);
    return true;
}
