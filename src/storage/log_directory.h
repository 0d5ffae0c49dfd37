/* log_directory.h - one of log.dirs: its lock, its checkpoints, its clean marker, and whether it has failed.
 *
 * Ownership  The store's. It outlives every log.
 * Threads    Any. The functions that write checkpoints or the marker sync, and are called with no lock held.
 */
#pragma once

#include "base/properties.h"
#include "protocol/standing.h"
#include "storage/chores.h"
#include "storage/disk.h"
#include "storage/log_store.h"
#include "storage/room.h"
#include "storage/turn.h"

/* What the store lends to its directories and logs. */
typedef struct {
    Disk disk;
    Chores flusher, remover;
    Scheduler *upkeep;
    _Atomic int64_t producer_id_expiration_ms;
    bool keeps_topic_ids;
    atomic_bool has_started;
    Task *report_failures; /* to run on `upkeep`, with `store`, after a directory has failed */
    LogStore *store;
} LogServices;

typedef enum {
    RECOVERY_POINTS,
    START_OFFSETS,
    HIGH_WATERMARKS,
    CLEANED_OFFSETS,
    STANDINGS,
    TOMBSTONE_TIMES,
    CHECKPOINT_KINDS
} CheckpointKind;

struct LogDirectory {
    LogServices *services;
    char *path;
    int lock_descriptor;
    Properties *identity;     /* meta.properties; empty if there is none */
    GPtrArray *deleted_paths; /* found at the open, to be removed once the load begins */
    bool load_has_begun, was_clean, was_stopped_by_kafka, may_lack_logs;
    Standing standing; /* that its last stop leaves its logs with, at best */
    atomic_bool is_offline, is_stalled, close_has_failed;
    bool failure_was_reported; /* on the upkeep thread */
    Room room;

    Mutex lock;
    GHashTable *logs; /* label -> Log, or the copy of one that is moving here, which the store keeps alive */

    Turn checkpoint_turn;
    atomic_bool has_changed[CHECKPOINT_KINDS];
    _Atomic uint64_t truncations, checkpointed_truncations;
    atomic_bool owes_checkpoint; /* of truncations, for want of a descriptor: appends are refused meanwhile */
    atomic_bool is_checkpoint_due;

    Turn set_aside_turn;
    int64_t set_aside_bytes;

    DiskCalls calls; /* last, away from what every call reads, since every call writes it */
};

LogDirectory *log_directory_new(LogServices *services, const char *path);
void log_directory_free(LogDirectory *directory);

/* Creates it if need be. EAGAIN if it is locked already. */
DiskError log_directory_lock(LogDirectory *directory);

/* Logs the error, and takes the directory offline unless it is only a shortage or a full disk. Returns whether there
 * was none. */
bool log_directory_check(LogDirectory *directory, DiskError error, const char *action, const char *path);

void log_directory_add(LogDirectory *directory, Log *log);
void log_directory_remove(LogDirectory *directory, Log *log);
size_t log_directory_count(LogDirectory *directory);
/* The array holds a reference to each. */
GPtrArray *log_directory_logs(LogDirectory *directory);

/* Takes `path`, which names a file, or a directory with only files in it. */
void log_directory_remove_later(LogDirectory *directory, char *path, int64_t delay_ms);

static inline void log_directory_note_change(LogDirectory *directory, CheckpointKind kind)
{
    /* Every append comes by here, and a load leaves the cache line shared. */
    if (!atomic_load(&directory->has_changed[kind]))
        atomic_store(&directory->has_changed[kind], true);
}

void log_directory_note_changes(LogDirectory *directory); /* of every kind */

/* An offset has gone down, or a log has gone: the checkpoints now claim too much. */
void log_directory_note_truncation(LogDirectory *directory);

/* Hands the checkpointed offsets to the logs, and notes and removes the clean marker. */
bool log_directory_begin_load(LogDirectory *directory);

/* These do nothing if nothing has changed, and return whether the files are up to date. */
bool log_directory_checkpoint(LogDirectory *directory, CheckpointKind kind);
bool log_directory_checkpoint_all(LogDirectory *directory);
void log_directory_checkpoint_truncations(LogDirectory *directory);

void log_directory_mark_clean(LogDirectory *directory);

/* standing.c. The note is in the lock file. Write it only once what the old one showed is in the checkpoints. */
void log_directory_find_standing(LogDirectory *directory);
void log_directory_note_boot(LogDirectory *directory);

/* log_identity.c */
bool log_directory_read_identity(LogDirectory *directory, GError **error);
LogStoreIdentity log_directory_identity(const LogDirectory *directory);
bool log_directory_check_identity(const LogDirectory *directory, LogStoreIdentity identity, GError **error);
bool log_directory_write_identity(LogDirectory *directory, LogStoreIdentity identity, GError **error);
