/* health.h - what monitoring is told of a log, of the directories and of the cleaner.
 *
 * Threads  Any, after the load, with no lock held.
 */
#pragma once

#include "base/lock.h"
#include "storage/log_store.h"

typedef struct {
    LogOffsets offsets;
    int64_t bytes, segment_count;
    bool is_uncleanable; /* compaction has met damage */
} LogHealth;

/* False, with `health` untouched, if its disk has stalled before the call or does so during it. */
G_GNUC_WARN_UNUSED_RESULT
bool log_health(Log *log, LogHealth *health);

/* Takes a lock whose holder may be waiting for the log's disk. False as above. */
G_GNUC_WARN_UNUSED_RESULT
bool log_lock_unless_stalled(const Log *log, Mutex *mutex);

typedef struct {
    const char *path;
    bool is_offline, is_stalled, is_full;
    int64_t total_bytes, usable_bytes; /* of its file system, or -1 */
} DirectoryHealth;

typedef struct {
    ARRAY_OF(DirectoryHealth) directories;
    int64_t cleanings, cleaned_bytes, last_cleaning_ms;
    int64_t dirtiest_percent; /* of the logs that were due at the cleaner's latest look */
} StoreHealth;

StoreHealth log_store_health(LogStore *store, Arena *arena);

/* Touches no disk and takes no lock. */
bool log_store_has_stalled_directory(const LogStore *store);
