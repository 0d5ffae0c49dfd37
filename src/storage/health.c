#include "storage/health.h"

#include "storage/log_store_private.h"

bool log_lock_unless_stalled(const Log *log, Mutex *mutex)
{
    const LogDirectory *directory = log->directory;
    return mutex_lock_unless(mutex, &directory->is_stalled);
}

bool log_health(Log *log, LogHealth *health)
{
    if (!log_lock_unless_stalled(log, &log->lock))
        return false;
    *health = (LogHealth){log->offsets, .segment_count = log->segments->len,
                          .is_uncleanable = log->cleaning.paused_until_ms == NO_DEADLINE};
    for (guint i = 0; i < log->segments->len; i++)
        health->bytes += (int64_t)log_segment(log, i)->size;
    mutex_unlock(&log->lock);
    return true;
}

static DirectoryHealth directory_health(LogDirectory *directory)
{
    DirectoryHealth health = {
        directory->path, directory->is_offline, directory->is_stalled, directory->room.is_full, -1, -1};
    if (!health.is_offline && !health.is_stalled)
        disk_space(&directory->services->disk, directory->path, &health.total_bytes, &health.usable_bytes);
    return health;
}

StoreHealth log_store_health(LogStore *store, Arena *arena)
{
    const CleanerCounts *cleaner = &store->cleaner_counts;
    StoreHealth health = {.cleanings = cleaner->cleanings,
                          .cleaned_bytes = cleaner->bytes,
                          .last_cleaning_ms = cleaner->last_duration_ms,
                          .dirtiest_percent = cleaner->dirtiest_percent};
    ARENA_ARRAY_RESERVE(arena, &health.directories, store->directories->len);
    for (guint i = 0; i < store->directories->len; i++)
        ARRAY_PUSH(&health.directories, directory_health(log_store_directory(store, i)));
    return health;
}

bool log_store_has_stalled_directory(const LogStore *store)
{
    for (guint i = 0; i < store->directories->len; i++)
        if (log_store_directory(store, i)->is_stalled)
            return true;
    return false;
}
