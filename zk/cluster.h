/* cluster.h - what a cluster has one of: its base paths, its id, its counters and its features. */
#pragma once

#include "zk/cluster_znodes.h"
#include "zk/session.h"

ZkStatus zk_ensure_base_paths(Zk zk);

/* Fails if the nodes that a broker must write are closed to this session. Changes nothing. */
bool zk_check_write_access(Zk zk, GError **error);

/* Sets `cluster_id` to NULL if there is none yet. */
bool zk_read_cluster_id(Zk zk, Arena *arena, const char **cluster_id, GError **error);
/* Gives the id that won, which may be another broker's. */
bool zk_create_cluster_id(Zk zk, Arena *arena, const char **cluster_id, GError **error);

bool zk_generate_broker_id(Zk zk, int32_t reserved_max_id, int32_t *broker_id, GError **error);

/* Takes the next thousand producer ids. Logs why, when it returns ZK_MALFORMED. */
ZkStatus zk_take_producer_id_block(Zk zk, int32_t broker_id, ProducerIdBlock *block);

/* For a new controller: enables or disables /feature, as its version requires. */
ZkStatus zk_align_feature(Zk zk, const Ibp *ibp);

/* Tells the controller that this broker has lost a log directory. */
ZkStatus zk_report_log_dir_failure(Zk zk, int32_t broker_id);
