/* log_private.h - what the files that make up a log share with each other, and with the store.
 *
 * Locking  A function that takes a Log expects its lock to be held, unless it is listed under "take the lock". A log
 *          that is still loading belongs to one thread, which needs no lock.
 */
#pragma once

#include "storage/epochs.h"
#include "storage/log_directory.h"
#include "storage/producers.h"
#include "storage/unsynced.h"

/* Follows "<topic>-<partition>.<random digits>". Any release of Kafka takes that for a partition of an unknown topic,
 * whereas its own "-stray" stops the older ones from starting. */
#define STRAY_SUFFIX "-stray-0"

#define NOT_CUT INT64_MAX

enum { MAX_FILE_NAME_BYTES = 255, UNIQUE_NAME_DIGITS = 32 };

struct Log {
    RefCount refs;
    char *topic;
    int32_t partition;
    char *label;    /* "<topic>-<partition>" */
    bool is_future; /* it is the copy of a log that is moving */
    /* A move changes these two, holding the lock and the flush turn. An earlier path stays valid. */
    LogDirectory *_Atomic directory;
    char *_Atomic path;
    int64_t checkpointed[CHECKPOINT_KINDS]; /* as found at the start */
    atomic_bool is_loaded, is_closed;
    Turn flush_turn;

    /* Changed with both locks held, so a batch can be validated while another is being written. */
    Mutex config_lock;
    LogConfig config;

    Mutex lock; /* guards the rest */
    Uuid topic_id;
    enum { OWES_NOTHING, OWES_TOPIC_ID, OWES_ALL_FILES } owed; /* for want of room; no append comes before them */
    GPtrArray *segments; /* oldest first, and never empty once loaded; the last is the active one */
    LogOffsets offsets;
    int64_t recovery_point;
    Standing standing;

    int64_t activated_ms, roll_jitter_ms;
    int64_t first_timestamp; /* of the active segment */

    Epochs epochs;
    char *saved_epochs, *drafted_epochs; /* the text of the epoch file, and of its ".tmp" */

    Producers producers;
    bool producers_are_stale; /* a truncation found no descriptor with which to restore them */
    GArray *snapshots;        /* their offsets, rising */

    Unsynced unsynced;
    uint64_t truncations, synced_truncations;
    bool flush_is_scheduled;

    struct {
        int64_t cleaned_offset;    /* below it, no key occurs twice */
        int64_t tombstones_due_ms; /* by the wall clock, when all that the last cleaning kept may go */
        int64_t paused_until_ms;   /* after a failure */
        bool awaits_replicas;      /* the last cleaning kept tombstones past their horizon */
        bool is_under_way;         /* retention waits, so only a truncation can move the sealed segments */
    } cleaning;

    struct {
        bool is_under_way;
        int64_t cut_to;        /* the lowest truncation that the copy has yet to follow. In a copy, the mover's own */
        GSList *former_paths;  /* the latest first */
        LogDirectory *left_in; /* until the files at the latest of those have been deleted */
        ListLink in_queue;     /* of a copy, under the store's lock */
    } moving;
};

static inline Disk *log_disk(const Log *log)
{
    return &log->directory->services->disk;
}

static inline bool log_is_usable(const Log *log)
{
    return !log->is_closed && !log->directory->is_offline;
}

static inline Segment *log_segment(const Log *log, guint number)
{
    return log->segments->pdata[number];
}

static inline Segment *log_active_segment(const Log *log)
{
    return log_segment(log, log->segments->len - 1);
}

static inline bool log_keeps_epochs(const Log *log)
{
    return log->config.record_rules.magic >= 2;
}

/* log.c */
Log *log_new(LogDirectory *directory, TopicPartition name);
char *log_file_path(const Log *log, const char *name);
/* "<directory>/<topic>-<partition>.<random digits><suffix>", with the topic cut short if need be. */
char *log_unique_path(const Log *log, const LogDirectory *directory, const char *suffix);
void log_retire_segments(Log *log);
/* Renames a directory of the log's files at once, and removes it after file.delete.delay.ms. */
bool log_delete_files(const Log *log, LogDirectory *directory, const char *path);
/* The last segment that starts at or before the offset, or else the first. */
guint log_segment_number(const Log *log, int64_t offset);
/* Inspects the segment, and rebuilds its indexes if they are missing or wrong. */
DiskError log_inspect(Log *log, Segment *segment);
void log_move_high_watermark(Log *log, int64_t offset);
void log_move_start(Log *log, int64_t offset);
/* Logs the error, fails the directory if the disk is to blame, and gives the client's answer. Needs no lock. */
KafkaError log_check(Log *log, DiskError error, const char *action);

/* log_append.c */
DiskError log_add_segment(Log *log, int64_t base_offset);
/* Starts the clock by which the last segment will roll. */
DiskError log_activate(Log *log);
DiskError log_roll(Log *log, int64_t base_offset);
/* Takes account of a batch that is in the file at the end of the segment. */
void log_add_batch(Log *log, Segment *segment, const BatchHeader *header, Bytes batch);
void log_note_epoch(Log *log, const BatchHeader *header);

/* log_seams.c */
DiskError log_add_segment_with_seam(Log *log, int64_t base_offset);
DiskError log_remove_seam(Log *log, Segment *segment);
DiskError log_remove_flushed_seams(Log *log);
/* Whether the segment, once recovered, stops short of a next one that must follow it without a gap. */
bool log_seam_is_torn(const Log *log, guint number);

/* log_snapshots.c */
DiskError log_save_snapshot(Log *log, int64_t offset);
/* Removes the snapshots from `first` to `last`, both included. */
DiskError log_remove_snapshots(Log *log, int64_t first, int64_t last);
/* Makes the producers' state that of the batches below `offset`, and drops any later snapshots. */
DiskError log_restore_producers(Log *log, int64_t offset);
/* Makes up for a restore that failed. Call it before using `producers`. */
DiskError log_refresh_producers(Log *log);
/* The same, for the start of a request: the log must also be usable. */
KafkaError log_require_producers(Log *log);
/* Several batches can be appended and yet unanswered at a stop, and a snapshot holds only the last. If `header` may
 * repeat one of the others, reads them from the log; at most once for each stretch of it. */
DiskError log_recall_producer(Log *log, const BatchHeader *header);
/* For a load, and the first `count` segments, which are sealed. No list of aborts means no aborts, unless the offset
 * index is missing too: then someone has removed the indexes, and aborted records would pass for committed ones. */
DiskError log_rebuild_lost_indexes(Log *log, guint count, const atomic_bool *cancelled);

/* log_trim.c */
/* For a segment that compaction has replaced: its space is freed without the usual delay. */
DiskError log_drop_replaced_segment(Log *log, guint number);
/* Newest first, and durably, so that no crash leaves a hole once that segment is cut. A shortage drops none. */
DiskError log_drop_segments_after(Log *log, guint number);
/* The greatest timestamp in the segment, or else the time of its file. */
DiskError log_newest_time_ms(Log *log, Segment *segment, int64_t *time_ms);
DiskError log_restart(Log *log, int64_t offset);

/* log_flush.c */
void log_sync_sealed_segments_soon(Log *log);
void log_schedule_flush(Log *log);

/* log_handover.c: deletes the files that a move has left in the former directory, if there are any. */
void log_delete_left_behind(Log *log);

/* log_files.c: settles what compaction and deletion left behind, then fills `segments` and `snapshots`. */
DiskError log_find_files(Log *log);

/* log_create.c */
/* Renames what lies at `path`, where the log is about to go. */
DiskError log_clear_the_way(const Log *log, const char *path);
DiskError log_create(Log *log, Uuid topic_id);
void log_create_without_files(Log *log, Uuid topic_id);
DiskError log_write_owed_files(Log *log);

/* log_load.c. ECANCELED leaves the files fit for another try. */
DiskError log_load(Log *log, const atomic_bool *cancelled);

/* standing.c */
void log_find_standing(Log *log); /* at the end of a load */
/* The high watermark, or the one that a log which is short once had. */
int64_t log_committed_offset(const Log *log);

/* These take the lock. */
int64_t log_offset_to_checkpoint(Log *log, CheckpointKind kind);
void log_apply_retention(Log *log);
void log_expire_producers(Log *log);
KafkaError log_flush_sealed_segments(Log *log);
bool log_sync_truncation(Log *log);
KafkaError log_delete(Log *log);
KafkaError log_shelve(Log *log, char **path);
void log_make_up_for_full_disk(Log *log); /* the files and flushes that found no room */
bool log_discard_future(Log *future);     /* false if it was no longer in use */
void log_abandon(Log *log);               /* closes its descriptors */
/* A close is these two, each followed by a sync of the file system. */
bool log_close_begin(Log *log);
bool log_close_finish(Log *log);

/* log_isolation.c. The caller holds the lock. */
DiskError log_find_stable_offset(Log *log, int64_t *offset);
/* May lower `end`, though not to `start`. */
DiskError log_list_aborts(Log *log, int64_t start, int64_t *end, Arena *arena, FetchAbortedTransactionArray *listed);
