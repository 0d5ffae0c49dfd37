/* watch.h - what status and safe-to-stop share: the way to the cluster, waiting for it, and showing its partitions. */
#pragma once

#include "tools/approach.h"
#include "tools/sentences.h"

/* clang-format off */
#define WATCH_OPTIONS \
    APPROACH_OPTIONS, \
    {"config", "server.properties", "Reach ZooKeeper and the brokers as the broker with this file does."}, \
    {"timeout", "seconds", "Give up a --wait after this long."}
/* clang-format on */

/* How many things stand in the way, of those that time may remove. */
typedef size_t CountHindrances(const ClusterState *state, const void *context);

/* Reads the cluster once, or with --wait until nothing hinders or the time is up. The caller judges the last state. */
G_GNUC_WARN_UNUSED_RESULT
bool watch_cluster(const Options *options, CountHindrances *count, const void *context, Arena *arena,
                   ClusterState *state, GError **error);

typedef struct {
    const PartitionStanding *partition;
    const char *problem;
} PartitionProblem;

typedef ARRAY_OF(PartitionProblem) PartitionProblems;

void partition_problems_print(const ClusterState *state, PartitionProblems problems);
json_t *partition_problems_to_json(const ClusterState *state, PartitionProblems problems);
