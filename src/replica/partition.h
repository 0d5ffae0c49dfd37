/* partition.h - this broker's replica of one partition, as requests use it.
 *
 * Ownership  Reference counted, so deleting a topic cannot free it under a running request.
 * Threads    Any. Each function takes the partition's lock itself.
 * Locking    Replica table, then partition, then log; never two partitions at once. Leadership is checked under the
 *            same lock as the append. Validation, reads, flushes and wake-ups happen outside it.
 */
#pragma once

#include <stdatomic.h>

#include "cluster/metadata.h"
#include "replica/watch.h"
#include "storage/log.h"

typedef struct Partition Partition;

Partition *partition_ref(Partition *partition);
void partition_unref(Partition *partition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Partition, partition_unref)

/* The name lives as long as the partition. */
TopicPartition partition_name(const Partition *partition);
/* Borrowed. For reading and flushing only: appends must go through the partition. */
Log *partition_log(const Partition *partition);
LogConfig partition_config(const Partition *partition);
CurrentLeader partition_current_leader(Partition *partition);
/* What an append would report now, for a leader that waits for records which it has not appended itself. */
uint32_t partition_leadership(const Partition *partition);

/* Producing. */

/* What is learned of a producer's transaction holds until its next marker, which may arrive at any time. A permit is
 * taken before asking, and the append is refused if a marker has come since. */
typedef struct {
    int64_t producer_id, end_offset;
    uint32_t leadership;
    bool is_open; /* the partition already has records of the transaction, so there is no need to ask */
} TransactionPermit;

G_GNUC_WARN_UNUSED_RESULT
KafkaError partition_take_permit(Partition *partition, const BatchHeader *header, TransactionPermit *permit);

typedef struct {
    int16_t produce_version;
    bool needs_quorum; /* acks=all */
    MutableBytes records;
    bool caller_flushes; /* because it holds a lock: see `wants_flush` */
    bool is_from_coordinator;
    const TransactionPermit *permit; /* or NULL */
} AppendRequest;

typedef struct {
    int64_t first_offset, log_append_time_ms, log_start_offset; /* each -1 where it does not apply */
    int64_t end_offset;
    bool is_committed;
    bool wants_flush;
    uint32_t leadership; /* for partition_await_commit() */
    RecordRefusal refusal;
} AppendResult;

/* Stamps offsets into the records. Never waits for followers: an acks=all caller goes on to partition_await_commit().
 */
G_GNUC_WARN_UNUSED_RESULT
KafkaError partition_append(Partition *partition, const AppendRequest *request, Arena *arena, AppendResult *result);

/* Lives with the request until partition_conclude_commit(). */
typedef struct {
    int64_t end_offset;
    atomic_int *outstanding; /* decremented when the wait is over */
    Wakeup *wakeup;          /* signalled if that takes it to zero */

    ListLink link;
    KafkaError outcome;
} CommitWaiter;

/* Waits, in the background, for the high watermark to reach the end of an append that was made in this leadership. */
void partition_await_commit(Partition *partition, CommitWaiter *waiter, uint32_t leadership);
/* Ends the wait if it is not over, and then gives KAFKA_REQUEST_TIMED_OUT. */
KafkaError partition_conclude_commit(Partition *partition, CommitWaiter *waiter);

/* Deleting records. */

enum { UP_TO_HIGH_WATERMARK = -1 };

/* Moves the start of the leader's log up to `*offset`. UP_TO_HIGH_WATERMARK is replaced with what it stands for. */
KafkaError partition_delete_records(Partition *partition, int64_t *offset);
/* The lowest start among the live replicas, or -1 if one has yet to fetch. The watch fires when that may have changed;
 * end it with partition_unwatch(). */
KafkaError partition_low_watermark(Partition *partition, MetadataCache *metadata, Watch *watch, int64_t *offset);

/* Reading. Wherever a `current_leader_epoch` is given, -1 skips the check. */

enum {
    CONSUMER_REPLICA_ID = -1,
    DEBUGGING_REPLICA_ID = -2, /* ListOffsets may then ask a follower */
};

typedef struct {
    int32_t replica_id;    /* negative for a consumer */
    bool replica_is_alive; /* so that it may join the ISR */
    bool reports_progress; /* false when a fetch reads again after waiting */
    bool needs_leader;
    bool stable_only; /* read_committed */
    Uuid topic_id;    /* or zero */
    const FetchPartition *asked;
    size_t max_bytes;
    bool wants_whole_batch, avoids_cut_batch;
    size_t throttled_bytes; /* that the same answer holds already */
} ReadRequest;

typedef enum {
    NOT_THROTTLED,
    THROTTLED_BUT_IN_SYNC, /* its bytes count towards the rate, but are never held back */
    THROTTLED,
} Throttling;

typedef struct {
    LogRead read;
    bool has_diverged;
    EpochEnd diverging_epoch;
    Throttling throttling;
    int64_t held_back_ms; /* if not 0, the throttle lets nothing be read for that long */
    bool is_settled;      /* until the watch fires, reading again would give and change nothing */
} ReadResult;

/* Arms the watch first, so that nothing which the read misses goes unnoticed. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError partition_read(Partition *partition, const ReadRequest *request, Watch *watch, Arena *arena,
                          ReadResult *result);
/* For a read that is throttled in either way, once it is sure to be sent. */
void partition_charge_read(Partition *partition, const ReadResult *result);
/* For the metrics, once the answer is settled. */
void partition_count_fetch(Partition *partition, bool is_for_follower, const FetchPartitionResult *result);
void partition_unwatch(Partition *partition, Watch *watch);

/* The in-sync follower in the client's rack that has the offset, if this broker leads from another rack; else -1. */
int32_t partition_nearest_replica(Partition *partition, const Metadata *metadata, const char *listener, Str rack,
                                  int64_t offset);

/* What a ListOffsets request may ask for instead of a time. */
enum {
    TIMESTAMP_LATEST = -1,
    TIMESTAMP_EARLIEST = -2,
    TIMESTAMP_GREATEST = -3,
    TIMESTAMP_EARLIEST_LOCAL = -4,
    TIMESTAMP_LATEST_TIERED = -5,
};

KafkaError partition_find_offset(Partition *partition, int32_t replica_id, int32_t current_leader_epoch,
                                 bool stable_only, int64_t timestamp, TimestampedOffset *found);
/* For ListOffsets v0. */
KafkaError partition_segment_offsets(Partition *partition, int32_t replica_id, int64_t timestamp, int32_t max_count,
                                     Arena *arena, Int64Array *offsets);
KafkaError partition_end_of_epoch(Partition *partition, int32_t current_leader_epoch, int32_t leader_epoch,
                                  EpochEnd *end);
