/* election.h - who is the controller. */
#pragma once

#include "zk/session.h"

enum { ZK_NO_CONTROLLER = -1 };

typedef struct {
    int32_t controller_id; /* ZK_NO_CONTROLLER if /controller is malformed */
    bool has_won;
    /* For the winner: */
    int32_t epoch;
    int32_t epoch_version; /* for zk_fenced() */
} ZkElection;

/* Stands for election unless another session holds /controller. A win always starts a new epoch, even if this session
 * held the node already. With a watcher, /controller is watched afterwards, whoever won. */
ZkStatus zk_elect(Zk zk, int32_t broker_id, ZkElection *election);

/* Gives ZK_NO_CONTROLLER if there is none. `is_ours`, which may be NULL, says whether this session holds the node.
 * With a watcher, /controller is watched afterwards. */
ZkStatus zk_read_controller(Zk zk, int32_t *controller_id, bool *is_ours);

/* Deletes /controller, unless a later election has been held. */
ZkStatus zk_abdicate(Zk zk, int32_t epoch_version);

/* Deletes /controller if this session holds it. */
ZkStatus zk_release_controller(Zk zk);
