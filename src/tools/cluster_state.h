/* cluster_state.h - a cluster's brokers and partitions at one moment, from ZooKeeper, where every release has them.
 *
 * Ownership  Everything lives in the arena that it was read into.
 */
#pragma once

#include "base/properties.h"
#include "migration/peers.h"
#include "protocol/partition_state.h"
#include "protocol/topic.h"
#include "zk/configs.h"

typedef struct {
    TopicPartition name;
    ReplicaList replicas; /* without those that a reassignment is still adding */
    ReplicaList adding;
    int32_t leader;
    ReplicaList isr;
    const Properties *overrides; /* of its topic, or NULL */
} PartitionStanding;

typedef struct {
    Peers brokers; /* the registered ones, each of which was asked */
    int32_t controller_id;
    ZkEntityConfigs topics;
    ARRAY_OF(PartitionStanding) partitions;
    /* An ISR is older than the registration of one of its members. That is normal after a start of the whole cluster,
     * and otherwise means that the controller has yet to notice a restart. */
    bool may_be_outdated;
    GPtrArray *unreadable; /* a sentence for each znode whose partitions are missing above */
} ClusterState;

/* Borrows the brokers, which are found first: asking them may take seconds, and the rest should be fresh. */
G_GNUC_WARN_UNUSED_RESULT
bool cluster_state_read(Zk zk, Arena *arena, Peers brokers, ClusterState *state, GError **error);

/* NULL if it is not registered. */
const Peer *cluster_state_broker(const ClusterState *state, int32_t id);

/* The members of the ISR that answer. A broker that was killed stays in ZooKeeper's ISR until its session expires. */
ReplicaList cluster_state_in_sync(const ClusterState *state, const PartitionStanding *partition);

/* How many partitions have a replica on that broker. */
size_t cluster_state_count_replicas(const ClusterState *state, int32_t id);
