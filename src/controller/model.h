/* model.h - what the machine knows of the cluster, and what it has still to do. Private to the machine.
 *
 * An event changes the model and puts the partitions that it concerns into sets. Nothing else is ever visited.
 */
#pragma once

#include "controller/machine.h"

/* Of ModelPartition. Its order depends on what was added, never on addresses, so a history can be replayed. */
typedef GHashTable PartitionSet;

#define FOR_EACH_MEMBER(Type, item, table)                                                                 \
    for (GHashTableIter item##_at, *item##_once = (g_hash_table_iter_init(&item##_at, table), &item##_at); \
         item##_once; item##_once = NULL)                                                                  \
        for (Type * item; g_hash_table_iter_next(&item##_at, NULL, (gpointer *)&item);)

#define FOR_EACH_PARTITION(partition, set) FOR_EACH_MEMBER (ModelPartition, partition, set)

typedef struct {
    Str name;
    Uuid id;
    Uuid id_to_store; /* zero unless the znode lacks it */
    Uuid spare_id;    /* zero unless it has no id, and waits for a replica that may know it */
    int64_t czxid;
    int32_t version;
    GPtrArray *partitions; /* of ModelPartition, by index */
    bool is_unwritable;    /* until its znode changes */
    enum { DELETION_NONE, DELETION_QUEUED, DELETION_STARTED } deletion;
    size_t reassigning_count;
    size_t undeleted_count; /* replicas whose brokers have not confirmed their deletion */
    /* Read afresh for each event that needs it. */
    enum { UNCLEAN_UNKNOWN, UNCLEAN_ASKED, UNCLEAN_ALLOWED, UNCLEAN_FORBIDDEN } unclean;
} ModelTopic;

/* A leader's request to change its ISR, and the place for the answer. */
typedef struct {
    PartitionState state;
    bool names_earlier_life; /* of a member, which may have lost records since */
    AlterPartitionResult *result;
} Proposal;

/* What holds for a partition only until the machine is settled. */
typedef struct {
    bool is_doubted; /* its leader may have written the state znode: read it before concluding that all is well */
    bool needs_new_epoch;
    bool wants_preferred_leader;
    bool accepts_unclean_leader;
    bool was_created;
    bool was_reassigned;
    bool was_chosen;        /* its new leader is to lead whatever it may have lost */
    ReplicaList distrusted; /* followers that may have lost records, and are to leave the ISR */
    Proposal *proposal;
    Assignment *requested; /* by a reassignment that is not stored yet */
    Assignment *planned;   /* to be stored once the state znode is ready for it */
    KafkaError reassignment_error;
} Intent;

typedef struct Inquiry Inquiry;

typedef struct {
    ModelTopic *topic;
    int32_t index;
    uint32_t serial;
    Assignment assignment;
    enum { ZNODE_UNREAD, ZNODE_MISSING, ZNODE_STORED, ZNODE_UNUSABLE } znode;
    bool has_state;
    PartitionState state;
    int32_t ordered_leader; /* as the latest LeaderAndIsr named it */
    ReplicaList former_isr; /* as it was when this leader was named, in its broker's present life */
    Inquiry *inquiry;       /* or NULL */
    Intent intent;
} ModelPartition;

typedef enum {
    REPLICAS_HOSTED,
    REPLICAS_OFFLINE,   /* in a log directory that failed */
    REPLICAS_UNHEARD,   /* have yet to answer an order without telling of a possible loss */
    REPLICAS_UNDELETED, /* of topics that are being deleted */
    /* Orders that are still to be sent. */
    REPLICAS_TO_INSTRUCT,
    REPLICAS_TO_PAUSE,
    REPLICAS_TO_REMOVE, /* reassigned elsewhere; kept for a broker that is away */
    REPLICAS_TO_DELETE,
    REPLICA_SET_COUNT,
} ReplicaSetKind;

/* Any broker that is registered or that an assignment names. */
typedef struct {
    BrokerInfo info;
    Arena arena; /* of `info` */
    bool is_live;
    bool is_stopping;
    bool is_mute; /* it has answered LeaderAndIsr as a broker that gives no testimony */
    bool needs_all_metadata;
    bool has_failed_deletions;
    PartitionSet *replicas[REPLICA_SET_COUNT];
} ModelBroker;

struct ControllerMachine {
    MachineSettings settings;
    bool has_taken_over;
    uint32_t next_serial;

    GTree *brokers;           /* of ModelBroker, by id */
    GHashTable *topics;       /* of ModelTopic, by name */
    GHashTable *topics_by_id; /* borrows them */
    PartitionSet *leaderless;
    PartitionSet *reassigning;
    PartitionSet *patient_inquiries;
    PartitionSet *troubled;         /* whose state znode could not be read or written */
    GHashTable *undeletable_topics; /* whose znodes could not be removed */

    PartitionSet *listed_reassignments; /* those that /admin/reassign_partitions should hold */
    int32_t listed_version;
    bool is_listing_stale;

    /* Work that is left before the machine is settled. */
    ControllerActions *actions;
    const ControllerCall *call;
    const BrokerInfoArray *registrations;
    StrArray deletion_markers;
    PartitionSet *unreconciled;
    PartitionSet *visited; /* all that have an intent */
    PartitionSet *unannounced;
    GHashTable *topics_to_store;
    GHashTable *topics_to_advance; /* in their deletion */
    GPtrArray *vanished_topics;
    GArray *departed;
    bool have_brokers_changed;
    bool have_brokers_joined;
};

#define FOR_EACH_BROKER(broker, machine)                                              \
    for (GTreeNode *broker##_at = g_tree_node_first((machine)->brokers); broker##_at; \
         broker##_at = g_tree_node_next(broker##_at))                                 \
        for (ModelBroker *broker = g_tree_node_value(broker##_at); broker; broker = NULL)

PartitionSet *partition_set_new(void);

/* For printf: printf("%s-%d", PARTITION_ARGS(partition)). */
#define PARTITION_ARGS(partition) (partition)->topic->name.data, (partition)->index

static inline bool assignment_is_moving(const Assignment *assignment)
{
    return assignment->adding.count > 0 || assignment->removing.count > 0;
}

static inline ReplicaList assignment_target(const Assignment *assignment)
{
    return replica_list_minus(&assignment->replicas, &assignment->removing);
}

static inline ModelPartition *model_partition_at(const ModelTopic *topic, size_t index)
{
    return topic->partitions->pdata[index];
}

static inline bool model_is_being_deleted(const ModelTopic *topic)
{
    return topic->deletion == DELETION_STARTED;
}

/* Adds the broker if it is not known. */
ModelBroker *model_broker(ControllerMachine *machine, int32_t id);
/* These three return NULL if there is none. */
ModelBroker *model_live_broker(const ControllerMachine *machine, int32_t id);
ModelTopic *model_find_topic(const ControllerMachine *machine, Str name);
ModelPartition *model_find_partition(const ControllerMachine *machine, TopicPartition name);

bool model_replica_is_online(const ControllerMachine *machine, const ModelPartition *partition, int32_t broker_id);
/* Online, and not about to stop: fit to join an ISR or to become leader. */
bool model_replica_is_eligible(const ControllerMachine *machine, const ModelPartition *partition, int32_t broker_id);

ModelTopic *model_add_topic(ControllerMachine *machine, Str name);
void model_set_topic_id(ControllerMachine *machine, ModelTopic *topic, Uuid id);
ModelPartition *model_add_partition(ControllerMachine *machine, ModelTopic *topic, const Assignment *assignment);
void model_assign(ControllerMachine *machine, ModelPartition *partition, const Assignment *assignment);
/* Takes the topic out of the model, for the caller to free. */
void model_detach_topic(ControllerMachine *machine, ModelTopic *topic);
void model_topic_free(ModelTopic *topic);

/* Has the partition reconciled, and returns the place to say what else is wanted of it. */
Intent *model_touch(ControllerMachine *machine, ModelPartition *partition);
void model_clear_intents(ControllerMachine *machine);

/* Has LeaderAndIsr sent to its replicas, and UpdateMetadata to all. */
void model_instruct_replicas(ControllerMachine *machine, ModelPartition *partition);

/* Sorted by topic and index. */
typedef ARRAY_OF(ModelPartition *) PartitionArray;
PartitionArray model_sorted(Arena *arena, PartitionSet *set);

void model_note(ControllerMachine *machine, LogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);
