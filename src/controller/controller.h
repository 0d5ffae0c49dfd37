/* controller.h - stands for election, and runs the cluster while it is the winner. README.md describes how.
 *
 * Ownership  Borrows the ZooKeeper session until controller_stop(). Free it once no request handler can call it.
 * Threads    Any, with no lock held. The work is done on the controller's own thread.
 */
#pragma once

#include "protocol/errors.h"
#include "protocol/ibp.h"
#include "protocol/messages.h"
#include "zk/session.h"

typedef struct Controller Controller;

/* Strings are copied. */
typedef struct {
    int32_t broker_id;
    const Ibp *ibp;
    struct MetadataCache *metadata; /* what earlier controllers told this broker */
    bool abstains;                  /* it never stands for election */
    const char *inter_broker_listener;
    const char *control_plane_listener;      /* or NULL */
    const struct ClientSecurity *security;   /* for that one if there is one, or else for the other */
    int64_t socket_timeout_ms;               /* controller.socket.timeout.ms */
    bool allows_unclean_election;            /* unclean.leader.election.enable, where ZooKeeper does not override it */
    bool allows_topic_deletion;              /* delete.topic.enable */
    bool balances_leaders;                   /* auto.leader.rebalance.enable */
    int64_t imbalance_check_interval_ms;     /* leader.imbalance.check.interval.seconds */
    int32_t imbalance_per_broker_percentage; /* leader.imbalance.per.broker.percentage */
} ControllerOptions;

/* Does no I/O. Until it is started, it answers as a broker that is not the controller. */
Controller *controller_new(const ControllerOptions *options, ZkSession *session);

/* Call it once this broker is registered and listens. Returns at once. It follows session expiry by itself. */
void controller_start(Controller *controller);

/* Resigns, answers the calls that wait and joins its threads. Call zk_session_cancel() first, or this waits for as
 * long as ZooKeeper is away. /controller goes when the session is closed. Harmless if it was never started. */
void controller_stop(Controller *controller);
void controller_free(Controller *controller);

bool controller_is_active(Controller *controller);
/* In all of its terms. */
int64_t controller_unclean_elections(Controller *controller);

/* The values are those of ElectLeaders. */
typedef enum { ELECTION_PREFERRED, ELECTION_UNCLEAN } ElectionType;

#define NOT_CONTROLLER_TEXT STR("This is not the correct controller for this cluster.")

/* Has the active controller answer ControlledShutdown, AlterPartition, AllocateProducerIds, ElectLeaders,
 * AlterPartitionReassignments or ListPartitionReassignments. `request` and `response` are that API's generated
 * structs, and the response is filled from `arena`. An ElectLeaders request must name a known type of election.
 *
 * Blocks until ZooKeeper has every change. If it returns NOT_CONTROLLER, or REQUEST_TIMED_OUT because the controller
 * was kept busy for too long, the caller must overwrite the response. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError controller_call(Controller *controller, ApiKey api, int16_t version, const void *request, void *response,
                           Arena *arena);
