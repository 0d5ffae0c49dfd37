#include "storage/room.h"

#include <unistd.h>

#include "base/logging.h"
#include "storage/log_store_private.h"

enum { CHECK_INTERVAL_MS = 1000, RESERVE_SHARE_OF_DISK = 32 };

/* False where the file system reports no sizes. */
static bool measure(LogDirectory *directory, int64_t *usable_bytes)
{
    int64_t total_bytes;
    if (disk_space(&directory->services->disk, directory->path, &total_bytes, usable_bytes) || total_bytes == 0)
        return false;
    directory->room.reserve_bytes =
        MIN(directory->services->store->options.max_reserve_bytes, total_bytes / RESERVE_SHARE_OF_DISK);
    return true;
}

void room_release_reserve(Room *room)
{
    int descriptor = atomic_exchange(&room->reserve, -1);
    if (descriptor >= 0)
        close(descriptor);
}

/* Fails only for want of room. A file system that cannot set any aside goes without. */
static DiskError set_aside(LogDirectory *directory, int64_t bytes)
{
    int descriptor = -1;
    DiskError error = bytes > 0 ? disk_reserve(&directory->services->disk, directory->path, bytes, &descriptor) : 0;
    directory->room.reserve = descriptor;
    return disk_error_is_full(error) ? error : 0;
}

void room_take_reserve(void *context)
{
    LogDirectory *directory = context;
    Room *room = &directory->room;
    int64_t usable_bytes;
    if (directory->is_offline || room->is_full || !measure(directory, &usable_bytes))
        return;
    DiskError error = usable_bytes < room->reserve_bytes ? ENOSPC : set_aside(directory, room->reserve_bytes);
    log_directory_check(directory, error, "keep a reserve in", directory->path);
}

/* Twice the reserve must be there, or the first append would fill it again. Only an attempt shows a user's quota. */
static bool retake_reserve(LogDirectory *directory)
{
    Room *room = &directory->room;
    int64_t usable_bytes;
    if (!measure(directory, &usable_bytes))
        return true;
    room->allowance = usable_bytes - room->reserve_bytes / 2;
    if (usable_bytes <= 2 * room->reserve_bytes || set_aside(directory, 2 * room->reserve_bytes))
        return false;
    room_release_reserve(room);
    return set_aside(directory, room->reserve_bytes) == 0;
}

/* No append may follow a truncation or a deletion that the checkpoints do not show yet. */
static bool has_checkpointed(LogDirectory *directory)
{
    uint64_t truncations = directory->truncations;
    log_directory_checkpoint_truncations(directory);
    return directory->checkpointed_truncations >= truncations;
}

static void look_for_room(void *context)
{
    LogDirectory *directory = context;
    LogServices *services = directory->services;
    room_release_reserve(&directory->room); /* in case it was being taken just as the room ran out */
    if (directory->is_offline)
        return;
    g_autoptr(GPtrArray) logs = log_directory_logs(directory);
    /* Before the start, a log may be loading. */
    bool is_ready = services->has_started;
    for (guint i = 0; is_ready && i < logs->len; i++)
        log_apply_retention(logs->pdata[i]);
    chores_hurry(&services->remover);

    if (!is_ready || !has_checkpointed(directory) || !retake_reserve(directory)) {
        scheduler_after(services->upkeep, CHECK_INTERVAL_MS, look_for_room, directory);
        return;
    }
    LOG_LIMITED(LEVEL_INFO, "Log directory %s has room again, and takes writes.", directory->path);
    directory->room.allowance = 0;
    directory->room.is_full = false;
    for (guint i = 0; i < logs->len; i++)
        log_make_up_for_full_disk(logs->pdata[i]);
}

void room_run_out(LogDirectory *directory, DiskError error, const char *action, const char *path)
{
    if (atomic_exchange(&directory->room.is_full, true))
        return;
    directory->room.allowance = directory->room.reserve >= 0 ? directory->room.reserve_bytes / 2 : 0;
    room_release_reserve(&directory->room);
    LOG_LIMITED(LEVEL_ERROR,
                "Log directory %s is full: cannot %s %s: %s. It serves reads, and refuses writes until there is room. "
                "Delete a topic, lower a retention or enlarge the disk; no restart is needed.",
                directory->path, action, path, disk_error_text(error));
    scheduler_after(directory->services->upkeep, 0, look_for_room, directory);
}
