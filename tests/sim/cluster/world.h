/* world.h - a simulated cluster: brokers, ZooKeeper and logs. What a history allocates lasts until it ends. */
#pragma once

#include "controller/observer.h"
#include "replica/doubt.h"
#include "replica/isr.h"
#include "storage/epochs.h"
#include "tests/sim/history.h"

enum {
    MAX_BROKERS = 5,
    MAX_TOPICS = 4,
    MAX_PARTITIONS = 3, /* of one topic */
    MAX_RECORDS = 200,
    MAX_LEADER_EPOCHS = 1000,
    MAX_LAG_MS = 1000,
    REQUEST_TIMEOUT_MS = 400,
    SESSION_TIMEOUT_MS = 1000,
};

typedef enum {
    STEPS,
    RECORDS_COMMITTED,
    CONTROLLERS_ELECTED,
    CONTROLLERS_FENCED,
    LEADERS_ELECTED,
    UNCLEAN_ELECTIONS,
    ISR_CHANGES,
    TAILS_TRUNCATED,
    STALE_ORDERS,
    REASSIGNMENTS_FINISHED,
    TOPICS_DELETED,
    LOGS_DAMAGED,
    LEADERSHIPS_REFUSED,
    OUTSIDERS_PROVEN,
    OPERATOR_DECISIONS,
    WRITES_REFUSED,
} Milestone;

typedef struct SimBroker SimBroker;
typedef struct SimPartition SimPartition;
typedef struct SimTopic SimTopic;

typedef struct {
    int32_t epoch, value;
} SimRecord;

typedef struct {
    SimRecord records[MAX_RECORDS];
    int64_t end, high_watermark;
    Epochs epochs;
    int64_t lost_watermark; /* that the checkpoint showed, if the log is short */
} SimLog;

typedef enum { IDLE, LEADING, FOLLOWING, OFFLINE } SimRole;

/* All that one broker has of one partition. */
typedef struct {
    SimBroker *broker;
    SimPartition *partition;
    bool has_log;
    SimLog log;
    Doubt doubt; /* a crash keeps only the standing */
    /* A crash loses the rest. */
    PartitionState announced; /* by UpdateMetadata */
    SimRole role;
    int32_t leader, leader_epoch;
    Isr isr;
    int64_t last_heard_ms; /* from a follower */
    bool needs_truncation;
    struct Fetch *fetch; /* in flight */
} SimReplica;

/* What only the checks know. */
typedef struct {
    SimRecord committed[MAX_RECORDS];
    int64_t committed_count;
    int8_t leaders[MAX_LEADER_EPOCHS];
    bool may_elect_uncleanly, has_elected_uncleanly;
    bool was_struck;        /* by a power cut, the loss of a disk, or a crash in its creation that looks like one */
    bool has_lost_for_good; /* no replica had some committed records any more, so they were struck off */
    int32_t loss_epoch;     /* when that last happened */
} Ledger;

struct SimPartition {
    SimTopic *topic;
    int32_t index;
    const char *name;
    /* In ZooKeeper. */
    Assignment assignment;
    bool has_state;
    int64_t state_czxid;
    PartitionState state;
    bool has_isr_notice, has_election_request;

    SimReplica replicas[MAX_BROKERS];
    Ledger ledger;
    bool has_changed; /* since it was checked */
};

struct SimTopic {
    Str name;
    enum { PRESENT, MARKED, DELETED } stage;
    Uuid id;
    int32_t version;
    bool allows_unclean;
    int32_t min_insync_replicas;
    ARRAY_OF(SimPartition) partitions;
};

struct SimBroker {
    int32_t id;
    int32_t life; /* rises with each start and each end of the process */
    bool is_running;
    int64_t frozen_until_ms, isolated_until_ms;
    /* In ZooKeeper. */
    int64_t registration; /* its czxid, or 0 */
    bool has_log_dir_notice;
    unsigned fired_watches; /* of ChangedZnode */
    /* A crash loses the rest. */
    int64_t epoch, first_epoch;
    int64_t silent_since_ms, silent_until_ms; /* while it cannot reach ZooKeeper */
    bool has_lost_directory, has_new_disk, is_leaving;
    int32_t controller_id, controller_epoch;
    ReplicaList live_peers;
    unsigned changes; /* that it has heard of, and not yet read */
    struct SimTerm *term;
};

typedef struct {
    const Ibp *ibp;
    ARRAY_OF(SimBroker) brokers; /* by id */
    ARRAY_OF(SimTopic) topics;
    ARRAY_OF(SimPartition *) partitions;
    bool is_calm; /* the faults are over */
    int32_t loss_percent, lateness_percent;
    int32_t destruction_percent; /* of the faults */
    int32_t last_value;
    /* In ZooKeeper. */
    int64_t zxid;
    SimBroker *controller;
    int32_t controller_epoch;
    ZnodeReassignments reassignments;
    int32_t reassignments_version;
} World;

extern World world;

/* For printf: printf(STATE_FORMAT, STATE_ARGS(&state)). */
#define STATE_FORMAT "leader %d in epoch %d, ISR [%s], version %d"
#define STATE_ARGS(state) \
    (state)->leader, (state)->leader_epoch, replica_list_format(&(state)->isr).text, (state)->partition_epoch

/* network.c */
typedef void Handler(SimBroker *at, void *subject);
/* Waits while the broker is frozen, and is dropped if its process has ended. */
void broker_after(SimBroker *broker, int64_t delay_ms, Handler *handler, void *subject);
/* The same, but may be lost. `from` is NULL for a client. */
void network_send(const SimBroker *from, SimBroker *to, Handler *handler, void *subject);
int64_t network_delay_ms(void);

/* zookeeper.c */
#define CHANGED_TOPIC(topic) ((CHANGED_EVERYTHING + 1u) << ((topic)-world.topics.items))
void zookeeper_fire_watches(unsigned changes);
void zookeeper_register(SimBroker *broker);
void zookeeper_end_session(SimBroker *broker);
bool zookeeper_has_session(const SimBroker *broker);
void zookeeper_delete_controller(void);
SimTopic *zookeeper_topic(Str name);
SimPartition *zookeeper_partition(Str topic, int32_t index);
/* If the znode is at state->partition_epoch, which then becomes its new version. */
bool zookeeper_set_state(SimPartition *partition, PartitionState *state);
const Observation *zookeeper_observe(unsigned changes, bool deletes_notices);
void zookeeper_perform(Operation *operation);

/* term.c */
typedef struct SimCall {
    ControllerCall call;
    SimBroker *caller; /* NULL if nobody waits for the answer */
    int32_t life;      /* of the caller */
    Handler *on_answer;
    void *subject;
} SimCall;

void term_hear_watches(SimBroker *broker, void *unused);
void term_resign(SimBroker *broker);
void term_post(SimBroker *broker, ControllerEvent event);
/* Sends it to the broker that the caller takes for the controller. `on_answer` is given the SimCall. */
SimCall *term_call(SimBroker *caller, ApiKey api, int16_t version, const void *request, Handler *on_answer,
                   void *subject);

/* channels.c */
typedef struct SimChannel SimChannel;
SimChannel *channel_open(SimBroker *controller, SimBroker *broker);
void channel_send(SimChannel *channel, const Order *order);
void channel_close(SimChannel *channel);

/* orders.c: returns the response. */
const void *orders_obey(SimBroker *broker, const Order *order);

/* broker.c */
void broker_start(SimBroker *broker);
/* `standing` is what that kind of end leaves its logs with. */
void broker_end_process(SimBroker *broker, Standing standing);
void broker_shut_down(SimBroker *broker);
void broker_expire_session(SimBroker *broker);
void broker_lose_zookeeper(SimBroker *broker, int64_t length_ms);
void broker_lose_directory(SimBroker *broker);
void replica_change_role(SimReplica *replica, SimRole role);

/* disk.c */
void disk_delete_log(SimReplica *replica);
/* These two strike just before the process ends. */
void disk_lose_tails(SimBroker *broker);
void disk_lose_everything(SimBroker *broker);
void disk_recover(SimReplica *replica, Standing standing);
Testimony disk_testify(const SimReplica *replica);

/* leader.c */
void leader_begin(SimReplica *replica, const PartitionState *state, const ReplicaList *replicas);
void leader_step(SimReplica *replica, IsrEvent event);
void leader_append(SimReplica *replica);

/* follower.c */
void follower_begin(SimReplica *replica);
void follower_poll(SimReplica *replica);

/* operator.c and faults.c: each goes on by itself until the world is calm. */
void operator_begin(void);
/* Once it is calm, asks for an unclean election wherever a partition that may have lost records still has no leader. */
void operator_decide(void);
void faults_begin(void);
/* Now and then, hits a controller that is between two writes. */
void faults_tempt(SimBroker *controller);
/* Now and then, holds up a leader that is about to ask for a follower, and empties that follower. */
void faults_tempt_admission(SimBroker *leader, SimBroker *follower);
void faults_end(void);

/* checks.c */
void check_new_state(SimPartition *partition, const PartitionState *state);
void check_write(const SimReplica *leader);
/* After a replica has lost records through no broker's doing. */
void check_forgive(SimPartition *partition);
void check_safety(void);
/* NULL once the cluster has healed. */
const char *check_ailment(void);
