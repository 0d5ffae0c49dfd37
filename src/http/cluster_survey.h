/* cluster_survey.h - what a snapshot of the metadata says of the cluster's partitions and brokers.
 *
 * Ownership  The result lives in the arena, and borrows from the snapshot.
 */
#pragma once

#include "cluster/metadata.h"

/* The worst first. */
typedef enum {
    PARTITION_OFFLINE,
    PARTITION_UNDER_REPLICATED,
    PARTITION_SOUND,
    PARTITION_CONDITIONS
} PartitionCondition;

PartitionCondition partition_condition(const Metadata *metadata, const PartitionMetadata *partition);

typedef struct {
    int32_t id;
    size_t leads, replicas;
} BrokerShare;

typedef struct {
    size_t partition_count;
    size_t by_condition[PARTITION_CONDITIONS];
    size_t misled_count;           /* partitions with a leader that is not their first replica */
    ARRAY_OF(BrokerShare) brokers; /* by id: all that are live or hold a replica */
} ClusterSurvey;

ClusterSurvey cluster_survey(const Metadata *metadata, Arena *arena);
