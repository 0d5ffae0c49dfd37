/* approach.h - the way to a whole cluster, for the commands that compare ZooKeeper with the brokers.
 *
 * Ownership  Borrows the options. A zeroed Approach may be cleared.
 */
#pragma once

#include "tools/cluster_state.h"
#include "tools/connect.h"

/* clang-format off */
#define APPROACH_OPTIONS \
    {"zookeeper", "host:port,.../chroot", "The cluster's zookeeper.connect."}, \
    ZK_TLS_CONFIG_OPTION, \
    {"command-config", "file", "Client settings, for brokers with TLS or SASL.", .needs_full_name = true}
/* clang-format on */

typedef struct {
    const Options *options;
    const char *path; /* of a broker's file, whose way is taken, or NULL for --zookeeper */
    Properties *file;
    ZkSession *session;
    const char *cluster_id;
    Arena arena;
    PeerRoute route; /* settled once some broker is seen to need it */
} Approach;

/* Takes `options` and `path` from the approach. Fails unless ZooKeeper holds a cluster. */
G_GNUC_WARN_UNUSED_RESULT
bool approach_open(Approach *approach, GError **error);
void approach_clear(Approach *approach);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Approach, approach_clear)

/* With the patience for one step. */
static inline Zk approach_zookeeper(const Approach *approach)
{
    return zk_within(zk_of(approach->session), ZOOKEEPER_PATIENCE_MS);
}

/* Asks every broker what it is, and then reads ZooKeeper. */
G_GNUC_WARN_UNUSED_RESULT
bool approach_look(Approach *approach, Arena *arena, ClusterState *state, GError **error);
