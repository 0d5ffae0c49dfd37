/* log.h - the records of one partition on this broker, in Kafka's files.
 *
 * Ownership  Reference counted. Once a log is deleted, or its directory has failed, calls answer KAFKA_STORAGE_ERROR.
 * Threads    Any. Callers serialise the calls that write (append, truncate, restart); the partition's lock does that.
 * Locking    Each function takes the log's lock, which ranks after the partition's. Reads do their I/O outside it, and
 *            only log_flush() and a truncation that drops a whole segment wait for a disk sync.
 */
#pragma once

#include "base/file_slice.h"
#include "base/uuid.h"
#include "config/log_config.h"

typedef struct Log Log;

Log *log_ref(Log *log);
void log_unref(Log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Log, log_unref)

/* Whether its directory has failed. KAFKA_STORAGE_ERROR from a log that is neither offline nor deleted means that the
 * process was out of descriptors or the disk is full: nothing is lost, and the call may be tried again. */
bool log_is_offline(const Log *log);
/* Whether its disk has stopped answering. Takes no lock, while any other call may then wait for as long as that lasts.
 */
bool log_is_stalled(const Log *log);

/* For messages. It lives as long as the log. */
const char *log_path(const Log *log);
/* By the time of its files: -1 if it holds no batch, and INT64_MAX if that cannot be read. */
int64_t log_last_write_ms(Log *log);

/* start <= high_watermark <= end */
typedef struct {
    int64_t start, high_watermark, end;
} LogOffsets;

LogOffsets log_offsets(Log *log);
/* Below the last stable offset, all is replicated and every transaction is decided. */
KafkaError log_stable_offset(Log *log, int64_t *offset);
/* Clamped to the log's range. A log opens with the value from its directory's checkpoint. */
void log_set_high_watermark(Log *log, int64_t offset);

LogConfig log_config(Log *log);
void log_set_config(Log *log, const LogConfig *config);

/* Zero until one is set. */
Uuid log_topic_id(Log *log);
KafkaError log_set_topic_id(Log *log, Uuid topic_id);

typedef struct {
    int64_t first_offset, last_offset;
    int64_t log_append_time_ms; /* or -1 */
    bool is_duplicate;  /* an idempotent producer's retry: nothing was written, and the above are the first try's */
    bool wants_flush;   /* flush.messages is reached: call log_flush(), with no lock held, before answering */
    LogOffsets offsets; /* afterwards */
    Str error_message;  /* in the arena; set on some failures */
} LogAppend;

/* Checks the producer's epoch and sequence, assigns offsets and writes. With `commits`, the high watermark moves to
 * the new end in the same step, as it may when the leader is the only replica that counts. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError log_append_as_leader(Log *log, ValidRecords *records, int32_t leader_epoch, bool commits, Arena *arena,
                                LogAppend *appended);

/* Announces a transactional batch. Tells whether its producer has a transaction open here, as of `end_offset`. */
KafkaError log_expect_in_transaction(Log *log, const BatchHeader *header, bool *is_open, int64_t *end_offset);
/* Whether a marker for the producer has been appended at or after the offset. */
bool log_has_marker_from(Log *log, int64_t producer_id, int64_t offset);

KafkaError log_list_producers(Log *log, Arena *arena, ActiveProducerArray *producers);

/* Stores a leader's bytes unchanged, after checking every checksum and that offsets only grow. A partial batch at the
 * end is ignored. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError log_append_as_follower(Log *log, Bytes batches, LogAppend *appended);

/* Makes all that was appended durable, and moves the recovery point. */
KafkaError log_flush(Log *log);

typedef struct {
    int64_t offset;
    size_t max_bytes;
    bool wants_whole_batch; /* return the first batch even if it is larger than max_bytes */
    bool avoids_cut_batch;  /* spend a few small reads to end between two batches */
    bool committed_only;    /* stop at the high watermark instead of the end */
    bool stable_only;       /* stop at the last stable offset, and list the aborted transactions */
} LogReadRequest;

typedef struct {
    const FileSlice *slice;  /* from the start of the batch that holds the offset; NULL if there is nothing */
    bool first_batch_is_cut; /* max_bytes ends inside the first batch */
    bool has_more;      /* the read was ended early, as by the end of a segment, so a long poll has no reason to wait */
    LogOffsets offsets; /* set on KAFKA_OFFSET_OUT_OF_RANGE too */
    int64_t stable_offset;
    FetchAbortedTransactionArray aborts; /* at least those that reach into the slice, in the order of their markers */
} LogRead;

static inline int64_t log_read_limit(const LogReadRequest *request, const LogRead *read)
{
    if (request->stable_only)
        return read->stable_offset;
    return request->committed_only ? read->offsets.high_watermark : read->offsets.end;
}

/* Reads from one segment. The slice may end inside a batch, as Kafka's do. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError log_read(Log *log, const LogReadRequest *request, Arena *arena, LogRead *read);

typedef void SalvagedBatchTaker(void *context, Bytes batch);

/* For when a read meets damage. Searches the segment that holds `*offset` byte by byte, gives `take` each sound batch
 * from that offset on, with no lock held, and moves the offset to the segment's end. */
KafkaError log_salvage(Log *log, int64_t *offset, SalvagedBatchTaker *take, void *context);

/* All -1 where there is no such record. */
typedef struct {
    int64_t offset, timestamp;
    int32_t leader_epoch;
} TimestampedOffset;

/* The first record at or after the time, and the first record with the greatest timestamp. */
KafkaError log_find_by_time(Log *log, int64_t timestamp, TimestampedOffset *found);
KafkaError log_find_max_timestamp(Log *log, TimestampedOffset *found);

/* For ListOffsets v0: the end and the segments' starts, descending, from the last one modified by `timestamp`.
 * Takes -1 for the latest and -2 for the earliest. */
KafkaError log_segment_offsets_before(Log *log, int64_t timestamp, int32_t max_count, Arena *arena,
                                      Int64Array *offsets);

/* Leader epochs. A log in format 0 or 1 keeps none. Each answer is -1 where the epoch is not known. */
typedef struct {
    int32_t epoch;
    int64_t end_offset;
} EpochEnd;

/* Records that `leader_epoch` starts at the end of the log. */
void log_begin_epoch(Log *log, int32_t leader_epoch);
int32_t log_latest_epoch(Log *log);
int32_t log_epoch_of_start(Log *log);
/* The greatest known epoch not above `leader_epoch`, and where it ends. */
EpochEnd log_end_of_epoch(Log *log, int32_t leader_epoch);

/* After either of these, call log_store_checkpoint_truncations() with no lock held, before the next append. */
KafkaError log_truncate(Log *log, int64_t offset);   /* drops the batch that holds the offset, and all after it */
KafkaError log_restart_at(Log *log, int64_t offset); /* drops everything */

/* Moves the start forward, though not past the high watermark. Retention removes the segments left behind. */
void log_advance_start(Log *log, int64_t offset);
