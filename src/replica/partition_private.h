/* partition_private.h - the inside of a partition, and the calls that only replica/ makes. */
#pragma once

#include "base/refcount.h"
#include "metrics/traffic.h"
#include "replica/doubt.h"
#include "replica/isr.h"
#include "replica/partition.h"
#include "replica/truncation.h"
#include "storage/throttle.h"

typedef enum {
    ROLE_STANDBY, /* it has no leader to follow, was told to stop following, or its broker is stopping */
    ROLE_FOLLOWER,
    ROLE_LEADER,
    ROLE_OFFLINE, /* its directory has failed */
    ROLE_DELETED,
} Role;

/* What all the partitions of a broker share. */
typedef struct {
    int32_t broker_id;
    int64_t max_lag_ms, max_set_aside_bytes;
    struct IsrSender *isr_sender;
    Throttle *leader_throttle, *follower_throttle;
    Traffic *traffic;
} PartitionHost;

struct Partition {
    RefCount refs;
    const PartitionHost *host;
    char *label; /* "topic-0" */
    TopicPartition name;
    Log *log;
    TopicTraffic *traffic;
    /* Counts the times that the role has changed, so that work done outside the lock can tell if it still stands. */
    _Atomic uint32_t role_changes;
    atomic_bool is_throttled_as_leader, is_throttled_as_follower; /* by the topic's lists */
    atomic_bool was_in_isr;                                       /* by the controller's latest order */

    Mutex lock;
    Role role;
    int32_t leader, leader_epoch;
    Uuid topic_id;
    bool has_fetched;         /* in this role and epoch, so its log agrees with the leader's */
    bool has_stale_watermark; /* it is from the checkpoint of a process that crashed */
    Doubt doubt;
    int64_t leaders_high_watermark; /* while it follows: by the latest fetch */
    int32_t adding_count;           /* while it leads: the replicas that a reassignment has yet to fill */
    Isr isr;                        /* while it leads */
    ListLink commit_waiters;        /* by offset */
    ListLink watches;
    ListLink start_watches; /* of those who wait for the followers to delete records */
    /* Running totals, for the watches. `committed_bytes` catches up whenever the high watermark does. */
    uint64_t appended_bytes, committed_bytes;
    int64_t announced_start;
};

/* partition.c. Only the thread that holds LOCK_CONTROL changes a role, so it may read role, leader, epoch and topic id
 * without the partition's lock. */

/* Takes the reference to the log. */
Partition *partition_new(const PartitionHost *host, TopicPartition name, Log *log);
void partition_lead(Partition *partition, const PartitionState *state, const ReplicaList *replicas,
                    int32_t adding_count);
/* Any role but leader. */
void partition_step_down(Partition *partition, Role role, int32_t leader, int32_t leader_epoch);
KafkaError partition_adopt_topic_id(Partition *partition, Uuid topic_id);
DoubtReply partition_weigh_order(Partition *partition, const DoubtOrder *order);

/* With the lock held. */
KafkaError partition_check_role(const Partition *partition, int32_t current_leader_epoch, bool needs_leader);
void partition_announce_append(Partition *partition, size_t bytes, WakeupList *wakeups);
void partition_announce_commit(Partition *partition, LogOffsets offsets, WakeupList *wakeups);

/* partition_leader.c */

/* With the lock held. */
void partition_step_isr(Partition *partition, const IsrEvent *event, WakeupList *wakeups);
void partition_fail_commit_waiters(Partition *partition, WakeupList *wakeups);
/* After the ISR has changed. What a former member has must not be missing here after a power cut. */
void partition_secure_if_alone(Partition *partition);

/* Does nothing unless it leads. */
void partition_tell_isr(Partition *partition, IsrEvent event);
void partition_tick(Partition *partition);
/* Returns whether that has cut it off. */
bool partition_tell_of_silence(Partition *partition, int64_t silent_ms, int64_t session_timeout_ms);

/* partition_trim.c */

/* With the lock held: the low watermark may have changed. */
void partition_announce_starts(Partition *partition, WakeupList *wakeups);
/* After the metadata has lost the broker. */
void partition_note_departure(Partition *partition, int32_t broker_id);

/* partition_follower.c. Each call that writes names the epoch that it is for, and gives KAFKA_FENCED_LEADER_EPOCH if
 * the partition no longer follows in it. So a fetcher need not be stopped before a role changes. */

typedef struct {
    int32_t leader; /* NO_LEADER unless it is following */
    int32_t leader_epoch;
    Uuid topic_id;
    bool has_fetched; /* from that leader in that epoch, perhaps through another fetcher */
} Following;

Following partition_following(Partition *partition);

/* Fills in where to fetch from. False if it no longer follows in the epoch that `ask` names: a deposed leader would
 * take its successor's records for copies of its own, and commit those. */
bool partition_describe_position(Partition *partition, FetchPartition *ask);

KafkaError partition_append_fetched(Partition *partition, int32_t leader_epoch, const FetchPartitionResult *fetched);
/* Sets `is_final` as truncation_point() does. */
KafkaError partition_truncate_to_leader(Partition *partition, int32_t leader_epoch, EpochEnd leaders, bool *is_final);
/* After OFFSET_OUT_OF_RANGE: brings the end of the log within the leader's range. */
KafkaError partition_move_into_range(Partition *partition, int32_t leader_epoch, int64_t start, int64_t end);
