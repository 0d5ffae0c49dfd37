/* machine.h - the decisions of one controller, from its election to its resignation, as a step function.
 *
 * A step that asks for operations on ZooKeeper must be followed by CONTROLLER_OPERATIONS_DONE, before any other event.
 * The first step that asks for none is settled: only then is a call's response complete, and only then are there
 * orders. So no broker hears what ZooKeeper does not hold. A driver that is fenced or interrupted frees the machine.
 *
 * Ownership  An event is borrowed until the machine is settled. Operations borrow topic names from the machine until
 *            its next step; orders borrow nothing.
 * Threads    One at a time. There is no I/O, clock, lock or randomness inside.
 */
#pragma once

#include "base/logging.h"
#include "controller/controller.h"
#include "protocol/endpoint.h"
#include "zk/topic_znodes.h"

typedef struct ControllerMachine ControllerMachine;

typedef struct {
    int32_t broker_id;
    int32_t epoch;
    const Ibp *ibp;
    const char *inter_broker_listener; /* must outlive the machine */
    bool allows_topic_deletion;
    int32_t imbalance_per_broker_percentage;
} MachineSettings;

/* What was read from a topic's znode. */
typedef struct {
    Str name; /* legal */
    enum { TOPIC_PRESENT, TOPIC_MALFORMED, TOPIC_GONE } condition;
    int64_t czxid;
    int32_t version;
    TopicZnode content;
    /* For a znode that has no id: */
    bool was_served; /* it has partitions under it, so its replicas may have an id on disk */
    Uuid erased_id;  /* what an earlier controller announced, or zero */
    Uuid spare_id;   /* random */
} TopicFact;

/* What was read from the znodes that changed. The first observation holds all brokers and topics. */
typedef struct {
    const BrokerInfoArray *brokers; /* all that are registered; NULL if that was not read */
    ARRAY_OF(TopicFact) topics;
    StrArray deletions;                      /* read before `topics` */
    const ZnodeReassignments *reassignments; /* NULL if that was not read */
    int32_t reassignments_version;           /* NO_ZNODE if it is missing or malformed */
    TopicPartitionArray preferred_elections;
    TopicPartitionArray isr_changes;
    Int32Array log_dir_failures; /* broker ids */
    bool has_config_changed;
} Observation;

enum { NO_ZNODE = -1 };

typedef enum {
    OPERATION_READ_STATE,
    OPERATION_CREATE_STATE,
    OPERATION_SET_STATE, /* if the znode is still at state.partition_epoch */
    OPERATION_READ_UNCLEAN_SETTING,
    OPERATION_SET_TOPIC,         /* if the znode is still at topic->version */
    OPERATION_DELETE_TOPIC,      /* its tree, its config and its marker */
    OPERATION_DISCARD_MARKER,    /* under /admin/delete_topics */
    OPERATION_SET_REASSIGNMENTS, /* if the znode is still at `version`; deletes it if there are none */
} OperationKind;

typedef enum {
    OUTCOME_DONE,    /* written, or allowed; a written `state` or `topic` has its new version */
    OUTCOME_FOUND,   /* nothing was written: `state` or `topic` is what the znode holds */
    OUTCOME_MISSING, /* there is no state znode */
    OUTCOME_FAILED,  /* or not allowed */
} OperationOutcome;

typedef struct {
    OperationKind kind;
    TopicPartition name;
    PartitionState state;
    TopicFact *topic;
    ZnodeReassignments reassignments;
    int32_t version;
    /* The driver sets these. */
    OperationOutcome outcome;
    const char *failure; /* "<path>: <cause>" */
} Operation;

typedef ARRAY_OF(Operation) OperationArray;

/* A request for a broker. It has its partitions both grouped and ungrouped, so it can be encoded at any version. */
typedef struct {
    const BrokerInfo *broker;
    ApiKey api;
    int16_t version;
    const void *request;
    bool is_topic_deletion;
} Order;

/* A request from a broker or a client, as controller_call() describes it. */
typedef struct {
    ApiKey api;
    int16_t version;
    const void *request;
    void *response;
    Arena *arena;
} ControllerCall;

typedef struct {
    enum {
        CONTROLLER_OBSERVED,
        CONTROLLER_OPERATIONS_DONE,
        CONTROLLER_CALLED, /* for AllocateProducerIds, the machine only checks the caller */
        CONTROLLER_ORDER_ANSWERED,
        CONTROLLER_BALANCE_DUE,
        CONTROLLER_RETRY_DUE,
    } kind;
    union {
        const Observation *observation;
        OperationArray operations;
        const ControllerCall *call;
        struct {
            const Order *order;
            const void *response;
        };
    };
} ControllerEvent;

typedef struct {
    LogLevel level;
    const char *text;
} ControllerNote;

/* Starts zeroed. Each step needs its own. */
typedef struct {
    Arena arena;   /* holds all of the below */
    GSList *notes; /* of ControllerNote, for the log */
    OperationArray operations;
    Int32Array departed;    /* first, drop what is queued for these brokers */
    ARRAY_OF(Order) orders; /* then deliver these, in order for each broker */
    int unclean_elections;
    bool wants_retry; /* send CONTROLLER_RETRY_DUE in a while */
} ControllerActions;

ControllerMachine *controller_machine_new(const MachineSettings *settings);
void controller_machine_free(ControllerMachine *machine);

void controller_machine_step(ControllerMachine *machine, const ControllerEvent *event, ControllerActions *actions);
