/* plan.h - the cluster that a set of scans describes.
 *
 * Ownership  A Plan lives in its arena, and borrows from the scans.
 */
#pragma once

#include "protocol/partition_state.h"
#include "tools/rescue/scan.h"
#include "zk/session.h"

typedef struct {
    ScannedReplicas found; /* the most complete first; none if no scan has it */
    ReplicaList replicas;  /* the leader first */
    ReplicaList isr;       /* those as complete as the leader */
} PlannedPartition;

typedef struct {
    Str name;
    Uuid id; /* or zero */
    ARRAY_OF(PlannedPartition) partitions;
    int32_t replication_factor; /* the most that a partition has */
    ScannedReplicas namesakes;  /* left out, since they belong to an earlier topic */
    Properties *config;
} PlannedTopic;

typedef struct {
    Arena *arena;
    const BrokerConfig *config;
    Scans scans; /* by broker id */

    const char *cluster_id; /* NULL if no scan knows it */
    int32_t leader_epoch;   /* of every partition */
    int64_t first_producer_id;
    ARRAY_OF(PlannedTopic) topics;
} Plan;

/* What keeps a topic whole until the operator has given it its own settings again. The list ends with {0}. */
extern const Property HOLD[];

/* Fills in the rest, from the first three members. Refuses scans that do not belong together. */
bool plan_make(Plan *plan, int64_t now_ms, GError **error);

/* Why scans seem to be missing, and whose, as lines of text. NULL if nothing suggests it. */
const char *plan_find_missing(const Plan *plan);

void plan_print(const Plan *plan);

/* Refuses a ZooKeeper that holds a cluster. What a broker's failed start or an unfinished restore left is none. */
bool plan_check_target(const Plan *plan, Zk zk, GError **error);
/* After that check. If it fails half way, it can be repeated. */
bool plan_write(const Plan *plan, Zk zk, GError **error);
