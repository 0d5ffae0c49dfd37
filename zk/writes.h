/* writes.h - blocking writes.
 *
 * A write whose reply was lost is sent again. If that fails, its node is read back, and finding there just what was
 * to be written counts as success. A sequential node may be created twice.
 */
#pragma once

#include "base/arena.h"
#include "zk/session.h"

enum { ZK_ANY_VERSION = -1 };

typedef enum { ZK_CREATE, ZK_CREATE_EPHEMERAL, ZK_CREATE_SEQUENTIAL, ZK_SET, ZK_DELETE, ZK_CHECK } ZkWriteKind;

typedef struct {
    ZkWriteKind kind;
    const char *path;
    Str data;        /* may be the null string */
    int32_t version; /* that a set, delete or check expects */
    /* The outcome. */
    ZkStatus status;
    int32_t new_version;
} ZkWrite;

typedef ARRAY_OF(ZkWrite) ZkWriteArray;

/* All or none. Returns why not; the write that was the cause has that status too, and the others have ZK_OK. */
ZkStatus zk_multi(Zk zk, ZkWrite *writes, size_t count);

/* Writes that succeed or fail one by one, in batches that are pipelined. A parent may be created earlier in the same
 * array. Returns ZK_OK or an interruption; each write has a status of its own. */
ZkStatus zk_write_many(Zk zk, ZkWriteArray writes);

/* These three create missing parents. */
ZkStatus zk_create(Zk zk, const char *path, Str data);
ZkStatus zk_create_sequential(Zk zk, const char *prefix, Str data);
ZkStatus zk_create_or_set(Zk zk, const char *path, Str data);

/* `new_version` may be NULL. */
ZkStatus zk_set(Zk zk, const char *path, Str data, int32_t version, int32_t *new_version);
ZkStatus zk_delete(Zk zk, const char *path, int32_t version);

/* Creates those that are missing, and their parents, with null data. One round trip if all are there. */
ZkStatus zk_ensure_paths(Zk zk, const char *const *paths, size_t count);

/* Deletes the nodes and all that is under them. A missing one is no error. */
ZkStatus zk_delete_trees(Zk zk, const char *const *paths, size_t count);

/* Gives a node the ACL that this session would create it with. */
ZkStatus zk_reset_acl(Zk zk, const char *path);
/* The same for all of a tree, which may be missing. Adds to `count`. A failure names its node, and stops no other. */
bool zk_reset_tree_acls(Zk zk, const char *root, size_t *count, GError **error);
