#include "storage/log_directory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/logging.h"
#include "storage/checkpoint.h"
#include "storage/log_private.h"

#define CLEAN_MARKER ".kafka_cleanshutdown"
#define CLEAN_MARKER_TEXT "{\"version\":0,\"brokerEpoch\":-1}"

static const char *const CHECKPOINT_FILES[CHECKPOINT_KINDS] = {
    [RECOVERY_POINTS] = "recovery-point-offset-checkpoint",
    [START_OFFSETS] = "log-start-offset-checkpoint",
    [HIGH_WATERMARKS] = "replication-offset-checkpoint",
    [CLEANED_OFFSETS] = "cleaner-offset-checkpoint",
    [STANDINGS] = "odradek-standing-checkpoint",
    [TOMBSTONE_TIMES] = "odradek-tombstone-checkpoint",
};

LogDirectory *log_directory_new(LogServices *services, const char *path)
{
    LogDirectory *directory = g_new(LogDirectory, 1);
    *directory = (LogDirectory){
        .services = services,
        .path = g_canonicalize_filename(path, NULL),
        .lock_descriptor = -1,
        .identity = properties_new(),
        .deleted_paths = g_ptr_array_new_with_free_func(g_free),
        .lock = MUTEX_INIT(LOCK_LEAF),
        .logs = g_hash_table_new(text_key_hash, g_str_equal),
        .checkpoint_turn = TURN_INIT,
        .set_aside_turn = TURN_INIT,
        .room.reserve = -1,
    };
    disk_count_calls(&services->disk, directory->path, &directory->calls);
    return directory;
}

void log_directory_free(LogDirectory *directory)
{
    if (directory->lock_descriptor >= 0)
        close(directory->lock_descriptor);
    room_release_reserve(&directory->room);
    properties_free(directory->identity);
    g_ptr_array_unref(directory->deleted_paths);
    g_hash_table_unref(directory->logs);
    g_free(directory->path);
    g_free(directory);
}

DiskError log_directory_lock(LogDirectory *directory)
{
    if (g_mkdir_with_parents(directory->path, 0777) < 0)
        return errno;
    g_autofree char *path = g_build_filename(directory->path, ".lock", NULL);
    DISK_TRY(disk_open(&directory->services->disk, path, O_RDWR | O_CREAT, &directory->lock_descriptor));
    /* This kind conflicts with the JVM's record lock, as flock() does not, and with itself inside one process. */
    struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(directory->lock_descriptor, F_OFD_SETLK, &whole_file) < 0 ? errno : 0;
}

bool log_directory_check(LogDirectory *directory, DiskError error, const char *action, const char *path)
{
    if (disk_error_is_shortage(error)) {
        LOG_LIMITED(LEVEL_WARN, "Cannot %s %s for now: %s. Raise the limit (ulimit -n), or lower max.connections.",
                    action, path, disk_error_text(error));
    } else if (disk_error_is_full(error)) {
        room_run_out(directory, error, action, path);
    } else if (error && !atomic_exchange(&directory->is_offline, true)) {
        LOG_ERROR("Log directory %s is offline: cannot %s %s: %s. Repair the disk or correct the "
                  "permissions, then restart the broker.",
                  directory->path, action, path, disk_error_text(error));
        LogServices *services = directory->services;
        scheduler_after(services->upkeep, 0, services->report_failures, services->store);
    }
    return !error;
}

void log_directory_add(LogDirectory *directory, Log *log)
{
    LOCK_SCOPE(&directory->lock);
    g_hash_table_replace(directory->logs, log->label, log);
}

void log_directory_remove(LogDirectory *directory, Log *log)
{
    LOCK_SCOPE(&directory->lock);
    if (g_hash_table_lookup(directory->logs, log->label) == log)
        g_hash_table_remove(directory->logs, log->label);
}

size_t log_directory_count(LogDirectory *directory)
{
    LOCK_SCOPE(&directory->lock);
    return g_hash_table_size(directory->logs);
}

static void add_reference(gpointer label G_GNUC_UNUSED, gpointer log, gpointer logs)
{
    g_ptr_array_add(logs, log_ref(log));
}

GPtrArray *log_directory_logs(LogDirectory *directory)
{
    LOCK_SCOPE(&directory->lock);
    GPtrArray *logs = g_ptr_array_new_full(g_hash_table_size(directory->logs), (GDestroyNotify)log_unref);
    g_hash_table_foreach(directory->logs, add_reference, logs);
    return logs;
}

typedef struct {
    LogDirectory *directory;
    char *path;
} Removal;

static void remove_now(void *context)
{
    Removal *removal = context;
    Disk *disk = &removal->directory->services->disk;
    if (removal->directory->is_offline)
        return;
    DiskError error = disk_remove(disk, removal->path);
    if (error == ENOTEMPTY)
        error = disk_unless_missing(disk_remove_directory(disk, removal->path));
    if (error)
        LOG_LIMITED(LEVEL_WARN, "Cannot remove %s: %s. The next start will try again.", removal->path,
                    disk_error_text(error));
}

static void free_removal(void *context)
{
    Removal *removal = context;
    g_free(removal->path);
    g_free(removal);
}

void log_directory_remove_later(LogDirectory *directory, char *path, int64_t delay_ms)
{
    Removal *removal = g_new(Removal, 1);
    *removal = (Removal){directory, path};
    chores_add(&directory->services->remover, delay_ms, remove_now, removal, free_removal);
}

void log_directory_note_changes(LogDirectory *directory)
{
    for (CheckpointKind kind = 0; kind < CHECKPOINT_KINDS; kind++)
        log_directory_note_change(directory, kind);
}

void log_directory_note_truncation(LogDirectory *directory)
{
    log_directory_note_changes(directory);
    directory->truncations++;
}

typedef struct {
    LogDirectory *directory;
    CheckpointKind kind;
} CheckpointReading;

static bool read_offset(void *context, char **fields)
{
    CheckpointReading *reading = context;
    int64_t offset;
    if (!checkpoint_parse_number(fields[2], INT64_MAX, &offset))
        return false;
    g_autofree char *label = g_strconcat(fields[0], "-", fields[1], NULL);
    Log *log = g_hash_table_lookup(reading->directory->logs, label);
    reading->directory->may_lack_logs |= !log && reading->kind == HIGH_WATERMARKS;
    if (log)
        log->checkpointed[reading->kind] = offset;
    else
        log_directory_note_change(reading->directory, reading->kind); /* or a namesake would inherit the offset */
    return true;
}

static bool read_checkpoint(LogDirectory *directory, CheckpointKind kind)
{
    g_autofree char *path = g_build_filename(directory->path, CHECKPOINT_FILES[kind], NULL);
    DiskError error =
        checkpoint_read(&directory->services->disk, path, 3, read_offset, &(CheckpointReading){directory, kind});
    if (error != DISK_DAMAGED)
        return log_directory_check(directory, error, "read", path);

    LOG_WARN("%s is damaged. Its offsets are taken as 0, and it will be written afresh.", path);
    log_directory_note_change(directory, kind);
    g_autoptr(GPtrArray) logs = log_directory_logs(directory);
    for (guint i = 0; i < logs->len; i++)
        ((Log *)logs->pdata[i])->checkpointed[kind] = 0;
    return true;
}

static DiskError take_clean_marker(LogDirectory *directory, const char *path)
{
    Disk *disk = &directory->services->disk;
    DiskError error = disk_stat(disk, path, &(struct stat){0});
    if (error)
        return disk_unless_missing(error);
    directory->was_clean = true;
    DISK_TRY(disk_remove(disk, path));
    return disk_sync(disk, directory->path);
}

bool log_directory_begin_load(LogDirectory *directory)
{
    for (CheckpointKind kind = 0; kind < CHECKPOINT_KINDS; kind++)
        if (!read_checkpoint(directory, kind))
            return false;
    g_autofree char *path = g_build_filename(directory->path, CLEAN_MARKER, NULL);
    DiskError error = disk_fatal_if_full(take_clean_marker(directory, path));
    directory->load_has_begun = log_directory_check(directory, error, "remove", path);
    log_directory_find_standing(directory);
    while (directory->deleted_paths->len)
        log_directory_remove_later(directory, g_ptr_array_steal_index_fast(directory->deleted_paths, 0), 0);
    return directory->load_has_begun;
}

static GString *format_checkpoint(LogDirectory *directory, CheckpointKind kind)
{
    g_autoptr(GPtrArray) logs = log_directory_logs(directory);
    GString *text = g_string_new(NULL);
    size_t count = 0;
    for (guint i = 0; i < logs->len; i++) {
        Log *log = logs->pdata[i];
        int64_t offset = log_offset_to_checkpoint(log, kind);
        if (offset == 0 && kind != RECOVERY_POINTS && kind != HIGH_WATERMARKS)
            continue;
        g_string_append_printf(text, "%s %d %" PRId64 "\n", log->topic, log->partition, offset);
        count++;
    }
    /* Those that Kafka does not know exist only while they have a line. */
    if (count > 0 || (kind != STANDINGS && kind != TOMBSTONE_TIMES))
        checkpoint_add_heading(text, count);
    return text;
}

static bool checkpoint_in_turn(LogDirectory *directory, CheckpointKind first, CheckpointKind end)
{
    if (directory->is_offline)
        return false;
    Disk *disk = &directory->services->disk;
    DiskError error = 0;
    bool has_written = false;
    for (CheckpointKind kind = first; kind < end && !error; kind++) {
        if (!atomic_exchange(&directory->has_changed[kind], false))
            continue;
        g_autofree char *path = g_build_filename(directory->path, CHECKPOINT_FILES[kind], NULL);
        g_autoptr(GString) text = format_checkpoint(directory, kind);
        error = text->len > 0 ? disk_replace_file(disk, path, bytes_of_string(text)) : disk_remove(disk, path);
        has_written = true;
    }
    if (has_written && !error)
        error = disk_sync(disk, directory->path);
    for (CheckpointKind kind = first; kind < end && error; kind++)
        log_directory_note_change(directory, kind);
    return log_directory_check(directory, error, "write a checkpoint in", directory->path);
}

bool log_directory_checkpoint(LogDirectory *directory, CheckpointKind kind)
{
    TURN_SCOPE(&directory->checkpoint_turn);
    return checkpoint_in_turn(directory, kind, kind + 1);
}

bool log_directory_checkpoint_all(LogDirectory *directory)
{
    TURN_SCOPE(&directory->checkpoint_turn);
    return checkpoint_in_turn(directory, 0, CHECKPOINT_KINDS);
}

void log_directory_checkpoint_truncations(LogDirectory *directory)
{
    uint64_t truncations = directory->truncations;
    if (truncations <= directory->checkpointed_truncations || directory->is_offline)
        return;
    TURN_SCOPE(&directory->checkpoint_turn);
    g_autoptr(GPtrArray) logs = log_directory_logs(directory);
    bool is_safe = true;
    for (guint i = 0; i < logs->len; i++)
        is_safe &= log_sync_truncation(logs->pdata[i]);
    is_safe &= checkpoint_in_turn(directory, 0, CHECKPOINT_KINDS);
    directory->owes_checkpoint = !is_safe && !directory->room.is_full;
    if (is_safe && truncations > directory->checkpointed_truncations)
        directory->checkpointed_truncations = truncations;
}

void log_directory_mark_clean(LogDirectory *directory)
{
    Disk *disk = &directory->services->disk;
    g_autofree char *path = g_build_filename(directory->path, CLEAN_MARKER, NULL);
    Bytes text = {(const uint8_t *)CLEAN_MARKER_TEXT, strlen(CLEAN_MARKER_TEXT)};
    log_directory_check(directory, disk_replace_file(disk, path, text) ?: disk_sync(disk, directory->path), "write",
                        path);
}
