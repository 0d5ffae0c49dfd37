/* log_store.h - all of the broker's log directories, and the logs in them.
 *
 * A start is open, write_identity, load, start; a stop is close, then free. Either may follow any earlier step.
 *
 * Ownership  Logs and slices must all have been released before log_store_free().
 * Threads    The steps of a start and a stop run on one thread. The other calls may come from any, after the load.
 * Locking    Only the steps of a start and a stop, and the calls that checkpoint, wait for a disk sync. All
 *            other calls may be made with a partition's lock held.
 */
#pragma once

#include <stdatomic.h>

#include "protocol/topic.h"
#include "storage/disk_call.h"
#include "storage/log.h"

typedef struct LogStore LogStore;

/* Of RLIMIT_NOFILE. The rest is for connections. */
enum { LOGS_PERCENT_OF_DESCRIPTORS = 60 };

typedef struct {
    int threads;      /* 0: no log is compacted */
    size_t map_bytes; /* for the keys of all threads together */
    double map_load_factor;
    double max_bytes_per_second; /* read and written, by all threads together; 0 or less for no limit */
    int64_t backoff_ms;
} CleanerOptions;

/* Whether every replica of the partition is known to hold all that was committed before the call. It may block. */
typedef bool ReplicasAreInSync(void *context, TopicPartition name);
/* Runs again and again while a directory is stalled, and once more when none is. It must not wait for a disk. */
typedef void DiskStallChanged(void *context, bool has_stall);

typedef struct {
    const char *const *directories;     /* NULL-terminated, and copied */
    int recovery_threads_per_directory; /* a minimum: every core is used */
    bool keeps_topic_ids;               /* false where the inter-broker version has none: stored ones are removed */
    int64_t retention_first_check_ms, retention_check_interval_ms;
    int64_t recovery_point_checkpoint_interval_ms;
    int64_t start_offset_checkpoint_interval_ms;
    int64_t high_watermark_checkpoint_interval_ms;
    int64_t producer_id_expiration_ms, producer_id_expiration_check_interval_ms;
    CleanerOptions cleaner;
    size_t max_open_files;     /* 0: a share of RLIMIT_NOFILE as it stands at the open */
    DiskFault *fault;          /* NULL outside tests */
    int64_t max_reserve_bytes; /* that each directory sets aside for when it is full */
    int64_t stall_timeout_ms;  /* 0: the disks are not watched */

    /* Called from the start to the close, on background threads with no lock held. */
    ReplicasAreInSync *replicas_are_in_sync; /* NULL: there are no others */
    DiskStallChanged *on_stall;
    void *context;
} LogStoreOptions;

/* Creates and locks the directories, and reads their meta.properties. One that cannot be used is left offline; it is
 * an error if all are, if one is locked, or if they disagree about their owner. */
LogStore *log_store_open(const LogStoreOptions *options, GError **error);

typedef struct {
    int32_t broker_id;      /* or -1 */
    const char *cluster_id; /* or NULL */
} LogStoreIdentity;

/* What meta.properties says. The store owns the text. */
LogStoreIdentity log_store_identity(const LogStore *store);

/* Fails, with cause and remedy, if a directory belongs to another broker or cluster. Unknown parts are not compared. */
bool log_store_check_identity(const LogStore *store, LogStoreIdentity identity, GError **error);

/* Checks likewise, then writes meta.properties wherever it is missing or incomplete. */
bool log_store_write_identity(LogStore *store, LogStoreIdentity identity, GError **error);

/* The topics with a log here: before the load, those found on disk. Free with g_strfreev(). */
char **log_store_topics(LogStore *store);

/* Those of the live directories, in the arena. */
TopicPartitionArray log_store_names(LogStore *store, Arena *arena);

typedef LogConfig LogConfigLookup(void *context, const char *topic);

/* Opens every log, and recovers those that were not closed cleanly. `config_of` runs on the calling thread. Fails
 * with ERROR_CANCELLED soon after `*cancelled` becomes true; log_store_close() then keeps what was achieved. */
bool log_store_load(LogStore *store, LogConfigLookup *config_of, void *context, const atomic_bool *cancelled,
                    GError **error);

/* Runs on a background thread with no lock held, once for each directory that fails, or had failed before the start. */
typedef void LogDirectoryFailed(void *context, const char *path, size_t directories_left);

/* Starts retention, compaction, moves, checkpoints, the expiry of producers and the watch on the disks. */
void log_store_start(LogStore *store, LogDirectoryFailed *on_failure, void *context);

/* Stops background work, makes everything durable and marks the directories clean. No callback runs afterwards, and
 * logs answer KAFKA_STORAGE_ERROR. */
void log_store_close(LogStore *store);

/* Unlocks the directories. Without log_store_close() before it, the files are left as a crash would leave them. */
void log_store_free(LogStore *store);

/* A new reference, or NULL. A log whose directory failed while the broker ran is still found. */
Log *log_store_find(LogStore *store, TopicPartition name);

/* Sets `*log` to a new reference: to the log of that name if there is one, or else to a new one: in the directory that
 * was chosen for it, or in the live one with the fewest, preferring any that has room. `topic_id` may be zero. While a
 * directory is offline, a log that is not found may be in it, so create only those that the controller calls new. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError log_store_create(LogStore *store, TopicPartition name, Uuid topic_id, const LogConfig *config, Log **log);

/* Renames the log's directory at once, and removes it after file.delete.delay.ms. No such log is no error. Call
 * log_store_checkpoint_truncations() after the last of a request, so that a namesake inherits no offsets. */
KafkaError log_store_delete(LogStore *store, TopicPartition name);

/* Like a deletion, but the files stay for good, under a name that no broker serves. Free `*path`. */
KafkaError log_store_shelve(LogStore *store, TopicPartition name, char **path);

enum { MAX_DIRECTORY_CHOICES = 100000 };

/* Begins to move the log to the directory with that path, in place of any other move. Naming the one that it is in
 * cancels a move. With no such log, the directory is remembered for its creation, and the answer is
 * KAFKA_REPLICA_NOT_AVAILABLE; or KAFKA_POLICY_VIOLATION if too many are remembered already. */
KafkaError log_store_move(LogStore *store, TopicPartition name, Str path);
/* For all moves together. INT64_MAX for no limit. */
void log_store_limit_moves(LogStore *store, int64_t bytes_per_second);

typedef struct {
    TopicPartition name;
    int64_t bytes;
    bool is_future;     /* the copy of a log that is moving here */
    int64_t offset_lag; /* of such a copy, or -1 if its original is missing or unavailable */
} LogReport;

typedef struct {
    const char *path;
    bool is_offline, is_stalled;       /* then nothing else is known */
    int64_t total_bytes, usable_bytes; /* of its file system, or -1 */
    ARRAY_OF(LogReport) logs;
} DirectoryReport;

typedef ARRAY_OF(DirectoryReport) DirectoryReports;

DirectoryReports log_store_report(LogStore *store, Arena *arena);

void log_store_set_topic_config(LogStore *store, Str topic, const LogConfig *config);

/* Makes earlier truncations, restarts and deletions safe from a crash. Costs nothing if none removed anything. */
void log_store_checkpoint_truncations(LogStore *store);

/* Writes down the logs' start offsets now, if any has moved. */
void log_store_checkpoint_starts(LogStore *store);

bool log_store_has_offline_directory(const LogStore *store);
