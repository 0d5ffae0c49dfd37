/* census.h - every replica on this broker as it stands, for monitoring.
 *
 * Ownership  The result lives in the arena, which holds the partitions.
 * Threads    Any, with no lock held. It takes one partition's lock at a time.
 */
#pragma once

#include "metrics/traffic.h"
#include "replica/replicas.h"
#include "storage/health.h"

typedef struct {
    TopicPartition name;
    bool is_out_of_reach; /* its directory is offline or stalled, and nothing else is set */
    bool leads, follows;
    int32_t replica_count, isr_count, min_isr_count; /* of a leader */
    int64_t lag;                                     /* of a follower: behind the leader's high watermark */
    LogHealth log;
} ReplicaState;

/* Of the changes that this broker has proposed as a leader. */
typedef struct {
    int64_t expansions, shrinks, failures;
} IsrCounts;

typedef struct {
    ARRAY_OF(ReplicaState) replicas; /* by name */
    IsrCounts isr_changes;
} Census;

Census replicas_take_census(Replicas *replicas, Arena *arena);

/* Borrowed. */
Traffic *replicas_traffic(const Replicas *replicas);
