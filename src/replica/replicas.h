/* replicas.h - the partitions that this broker hosts, and the controller's orders that give them their roles.
 *
 * Ownership  Borrows everything in its options. Stop it before the log store is closed, and free it before that is
 *            freed.
 * Threads    Any, with no lock held. Orders, reloads and failures take turns under LOCK_CONTROL, and may wait for
 *            ZooKeeper: if it is down, cancel the session before waiting for a thread that may be in one of them.
 */
#pragma once

#include "cluster/metadata.h"
#include "config/dynamic_config.h"
#include "storage/log_store.h"
#include "zk/session.h"

typedef struct Replicas Replicas;
typedef struct Partition Partition;

typedef struct {
    int32_t broker_id;
    const _Atomic int64_t *broker_epoch; /* of the current registration */
    const BrokerConfig *config;
    DynamicConfig *dynamic_config;
    LogStore *logs;
    MetadataCache *metadata;
    ZkSession *zookeeper;
    const struct ClientSecurity *peer_security;

    /* Called under LOCK_CONTROL after each change of a partition's role or epoch, before the partition fetches. */
    void (*on_role_change)(void *context, Partition *partition, bool leads);
    void *context;
} ReplicasOptions;

/* NULL when the process is out of descriptors. */
Replicas *replicas_new(const ReplicasOptions *options, GError **error);
/* From now on, orders to follow a leader start no fetching: that would bring a stopping broker back into the ISR, to
 * hold up writes until it has gone. It never waits. */
void replicas_begin_leaving(Replicas *replicas);
/* Ends fetching and ISR changes. Call it after the last request. */
void replicas_stop(Replicas *replicas);
void replicas_free(Replicas *replicas);

/* Bytes a second, for all the partitions that their topics list as throttled. INT64_MAX for no limit. */
void replicas_set_throttles(Replicas *replicas, int64_t leader_rate, int64_t follower_rate);

LogStore *replicas_log_store(const Replicas *replicas);

/* Reads the topics' settings from ZooKeeper again, and applies them to their logs and partitions. Those that have no
 * log here are passed over. Returns ZK_OK or an interruption. */
ZkStatus replicas_reload_configs(Replicas *replicas, StrArray topics);
/* The same for every topic, after a change to the defaults or a new ZooKeeper session. */
ZkStatus replicas_reload_all_configs(Replicas *replicas);

/* Shares the followers of each leader out among this many fetchers. */
void replicas_set_fetcher_count(Replicas *replicas, int32_t per_leader);

/* After a log directory has failed: its partitions stop leading and following. */
void replicas_retire_offline(Replicas *replicas);

typedef enum { WITHDRAWN_FROM_NONE, WITHDRAWN_FROM_STALLED, WITHDRAWN_FROM_STALLED_AND_SHARED } Withdrawal;

/* While a disk is stalled. From now on requests are turned away from its partitions, and perhaps from all that another
 * replica can take, since the orders that say so may be stuck behind the disk. It never waits. */
void replicas_withdraw(Replicas *replicas, Withdrawal withdrawal);
/* Ends that, and follows again wherever the handover stopped a follower. */
void replicas_resume(Replicas *replicas);

/* Sets `partition` to a reference that the arena holds, or says why there is none, in the terms a client expects. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError replicas_find(Replicas *replicas, const Metadata *metadata, TopicPartition name, Arena *arena,
                         Partition **partition);

/* Who gives an order, and for which life of this broker. One that has been overtaken gets KAFKA_NETWORK_EXCEPTION. */
typedef struct {
    int32_t controller_id;
    int32_t controller_epoch;
    int64_t broker_epoch;
    int64_t connection_number;
    bool hears_testimony;
} OrderSource;

typedef struct {
    TopicPartition name;
    Uuid topic_id; /* or zero */
    PartitionState state;
    ReplicaList replicas;
    int32_t adding_count; /* of those, by a reassignment */
    bool is_new, is_chosen;
    KafkaError result;   /* an order that already has an error is skipped */
    Testimony testimony; /* for the answer, or zeroed */
} RoleOrder;

typedef struct {
    TopicPartition name;
    int32_t leader_epoch;
    bool deletes;
    KafkaError result;
} StopOrder;

typedef ARRAY_OF(RoleOrder) RoleOrders;
typedef ARRAY_OF(StopOrder) StopOrders;

/* Each returns an error if the whole request is refused, and otherwise sets each order's result. */
KafkaError replicas_take_roles(Replicas *replicas, OrderSource source, RoleOrders orders, Arena *arena);
KafkaError replicas_stop_some(Replicas *replicas, OrderSource source, StopOrders orders);
KafkaError replicas_update_metadata(Replicas *replicas, OrderSource source, const UpdateMetadataRequest *update);
