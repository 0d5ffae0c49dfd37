/* reassign.h - what the parts of kafka-reassign-partitions share. */
#pragma once

#include "api/partition_map.h"
#include "base/error.h"
#include "protocol/config_resource.h"
#include "protocol/endpoint.h"
#include "protocol/partition_state.h"
#include "tools/connect.h"
#include "tools/leaders.h"

/* The errors that Kafka's command prints on standard output, where scripts look for them. */
#define REASSIGN_REFUSAL g_quark_from_static_string("reassign-refusal")
#define REFUSE_WITH(error, ...) (g_set_error(error, REASSIGN_REFUSAL, 0, __VA_ARGS__), false)

#define UNKNOWN_PARTITION_ERROR "Error: org.apache.kafka.common.errors.UnknownTopicOrPartitionException: "

static inline bool refuse_missing_topic(Str topic, GError **error)
{
    return REFUSE_WITH(error, UNKNOWN_PARTITION_ERROR "Topic %.*s not found.", STR_ARGS(topic));
}

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* plan.c - the user's files. All of it lives in the arena. */

typedef struct {
    TopicPartition name;
    ReplicaList replicas;
} Target;

/* One replica's way to a log directory. */
typedef struct {
    TopicPartition name;
    int32_t broker_id;
    Str directory;
} Move;

typedef ARRAY_OF(Target) Targets; /* by topic and partition */
typedef ARRAY_OF(Move) Moves;     /* by broker, topic and partition */

typedef struct {
    Targets targets;
    Moves moves;
    StrArray topics; /* each once, in the file's order */
} Plan;

bool plan_read(Arena *arena, const char *path, Plan *plan, GError **error);
bool topics_to_move_read(Arena *arena, const char *path, StrArray *topics, GError **error);
/* On one line, in the form that plan_read() takes. */
void targets_print_json(Targets targets);
/* Prints "<start>[s] <middle> a-0,a-1". */
void targets_print_names(const char *start, const char *middle, Targets targets);

/* The cluster, through its brokers or through ZooKeeper alone. */

typedef struct {
    ConfigResourceType type;
    Str name;
    ConfigEditArray edits;
} SettingsChange;

typedef ARRAY_OF(SettingsChange) SettingsChanges;

typedef struct Cluster Cluster;

typedef struct {
    bool (*survey)(Cluster *cluster, GError **error);
    bool (*reassign)(Cluster *cluster, Targets targets, GError **error);
    bool (*change_settings)(Cluster *cluster, SettingsChanges changes, GError **error);
} Access;

struct Cluster {
    const Access *access;
    const Options *options;
    ZkSession *zookeeper; /* NULL with brokers */

    /* As of the latest survey, which resets the arena. */
    Arena arena;
    AdminClient *admin;
    Leaders *leaders;
    BrokerInfoArray brokers; /* the live ones, by id */
    PartitionMap *replicas;  /* of every partition: ReplicaList */
    PartitionMap *ongoing;   /* Assignment */
};

extern const Access through_brokers, through_zookeeper;

/* with_broker.c */
bool cancel_reassignments(Cluster *cluster, Targets targets, GError **error);
const MetadataBroker *require_broker(const Cluster *cluster, int32_t id, GError **error);

/* throttles.c. A negative rate sets none. */
bool throttles_set(Cluster *cluster, const Plan *plan, int64_t rate, int64_t move_rate, GError **error);
bool throttles_clear(Cluster *cluster, const Plan *plan, GError **error);

/* moves.c - log directories, which only brokers can tell of. */

/* Where a replica is. A path is the null string if there is none. */
typedef struct {
    Str current, future;
    int64_t bytes, future_bytes;
} Whereabouts;

/* Of the targets that the broker has: Whereabouts, in the cluster's arena. NULL on error. */
PartitionMap *moves_locate(Cluster *cluster, int32_t broker_id, Targets targets, GError **error);
/* One for each move of the plan. NULL on error. */
const Whereabouts *moves_locate_all(Cluster *cluster, const Plan *plan, GError **error);
/* Checks that the directories exist, and tells brokers where to put the replicas that they are about to get. */
bool moves_prepare(Cluster *cluster, const Plan *plan, GError **error);
/* Waits for replicas that have yet to arrive. */
bool moves_start(Cluster *cluster, Moves moves, int64_t timeout_ms, GError **error);
/* Prints the state of each. */
bool moves_verify(Cluster *cluster, const Plan *plan, bool *are_done, GError **error);
bool moves_cancel(Cluster *cluster, const Plan *plan, int64_t timeout_ms, GError **error);

/* generate.c */
bool generate_plan(Cluster *cluster, StrArray topics, Int32Array broker_ids, bool minds_racks, GError **error);

/* watch.c. Shows a progress bar until no part of the plan is under way. */
bool watch_plan(Cluster *cluster, const Plan *plan, GError **error);
