/* reads.h - blocking reads, which are retried through a lost connection. Results live in the caller's arena. */
#pragma once

#include "base/arena.h"
#include "zk/session.h"

typedef struct {
    int32_t version;
    int64_t czxid, mzxid;
    int64_t created_ms; /* by the server's wall clock */
    int64_t owner;      /* the session of an ephemeral node, or 0 */
    int32_t child_count;
} ZkStat;

typedef struct {
    const char *path; /* the only field that the caller sets */
    ZkStatus status;
    Str data;          /* NUL-terminated, or the null string */
    ZkStat stat;       /* with data only */
    StrArray children; /* NUL-terminated names, sorted */
} ZkNode;

typedef ARRAY_OF(ZkNode) ZkNodeArray;

/* With a watcher, a missing node is watched for its creation. */
ZkStatus zk_get(Zk zk, Arena *arena, const char *path, ZkNode *node);
/* With a watcher, a missing node is watched for its creation. */
ZkStatus zk_list(Zk zk, Arena *arena, const char *path, StrArray *children);

/* Pipelined. They return ZK_OK or an interruption, and each node has a status of its own.
 *
 * With a watcher, only nodes that exist are watched. zk_get_many() is the way to watch a node for each topic: all the
 * watches of one connection must fit one packet, so it spreads them over as many connections as that takes. */
ZkStatus zk_get_many(Zk zk, Arena *arena, ZkNodeArray nodes);
ZkStatus zk_list_many(Zk zk, Arena *arena, ZkNodeArray nodes);

/* Lists and reads them. A missing parent has none, and a child that goes meanwhile is left out. */
ZkStatus zk_get_children(Zk zk, Arena *arena, const char *parent, ZkNodeArray *children);

/* Whether the node is an ephemeral one of the present session. */
bool zk_owns(Zk zk, const ZkStat *stat);
