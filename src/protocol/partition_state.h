/* partition_state.h - who leads a partition, as its state znode and the controller's requests tell it. */
#pragma once

#include "protocol/replica_list.h"

enum {
    NO_LEADER = -1,
    LEADER_DURING_DELETE = -2, /* in UpdateMetadata: forget the partition */
    NO_EPOCH = -1,
    EPOCH_DURING_DELETE = -2, /* in StopReplica: obey whatever the current epoch is */
    NO_BROKER_EPOCH = -1,
};

typedef struct {
    int32_t leader;
    int32_t leader_epoch;
    int32_t partition_epoch; /* the version of the state znode */
    int32_t controller_epoch;
    bool is_recovering; /* from an unclean election */
    ReplicaList isr;
} PartitionState;

typedef struct {
    ReplicaList replicas; /* the first is the preferred leader */
    ReplicaList adding;   /* both are empty unless the partition is being reassigned */
    ReplicaList removing;
} Assignment;
