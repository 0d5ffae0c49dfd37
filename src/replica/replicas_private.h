/* replicas_private.h - the table of partitions, shared by replicas.c and orders.c. */
#pragma once

#include "base/scheduler.h"
#include "replica/fetchers.h"
#include "replica/partition_private.h"
#include "replica/replicas.h"
#include "replica/silence.h"
#include "replica/throttled.h"

struct Replicas {
    ReplicasOptions options;
    PartitionHost host;
    Throttle leader_throttle, follower_throttle;
    Scheduler *ticker;
    Silence *silence;
    atomic_bool is_leaving;
    _Atomic Withdrawal withdrawal;

    Mutex control;
    int32_t controller_epoch;      /* the highest seen */
    int64_t controller_connection; /* the newest that this controller has used */
    int64_t first_broker_epoch;    /* in which this process took an order */
    Fetchers *fetchers;

    /* Changed with both locks held, so either is enough for reading. */
    Mutex table_lock;
    GHashTable *table; /* TopicPartition -> Partition, with a reference */
};

/* New references, so that no partition is worked on under the table's lock. */
GPtrArray *replicas_list(Replicas *replicas);

typedef struct {
    LogConfig log;
    ThrottledPartitions as_leader, as_follower;
} TopicSettings;

void partition_apply_throttles(Partition *partition, const TopicSettings *settings);

/* With LOCK_CONTROL held: gives each of the topics' settings, in order. Returns ZK_OK or an interruption. */
ZkStatus replicas_read_configs(Replicas *replicas, StrArray topics, Arena *arena, TopicSettings **configs);

/* With LOCK_CONTROL held: changes the role, and notes it for the fetchers. fetchers_commit() must follow. */
void replicas_step_down(Replicas *replicas, Partition *partition, Role role, int32_t leader, int32_t leader_epoch);

/* missing_logs.c. With LOCK_CONTROL held: sets the standing of each order whose partition has no log here, but may have
 * had one. False if ZooKeeper is being given up. */
bool replicas_judge_missing_logs(Replicas *replicas, OrderSource source, RoleOrders orders, Arena *arena,
                                 Standing *standings);
