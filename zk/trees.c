/* trees.c - the writes of writes.h that span several levels of the tree. */
#include "zk/exchange.h"
#include "zk/paths.h"

/* Someone may add a node to a tree that is being deleted, but not forever. */
enum { MAX_DELETE_PASSES = 5 };

static ZkNodeArray nodes_of(GArray *array, size_t first)
{
    return (ZkNodeArray){first < array->len ? &g_array_index(array, ZkNode, first) : NULL, array->len - first};
}

/* `harmless` is the failure which means that someone else has done the work. */
static ZkStatus write_all(Zk zk, ZkWriteArray writes, ZkStatus harmless)
{
    ZkStatus status = writes.count > 0 ? zk_write_many(zk, writes) : ZK_OK;
    FOR_EACH (write, writes)
        if (status == ZK_OK && write->status != harmless)
            status = write->status;
    return status;
}

/* Each path and its ancestors, once, parents first. */
static GArray *with_ancestors(Arena *arena, const char *const *paths, size_t count)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(ZkNode));
    g_autoptr(GHashTable) seen = g_hash_table_new(text_key_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        for (const char *end = paths[i]; *end;) {
            end = strchrnul(end + 1, '/');
            char *path = arena_cstr(arena, (Str){paths[i], (size_t)(end - paths[i])});
            if (g_hash_table_add(seen, path))
                g_array_append_vals(nodes, &(ZkNode){.path = path}, 1);
        }
    }
    return nodes;
}

ZkStatus zk_ensure_paths(Zk zk, const char *const *paths, size_t count)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) found = with_ancestors(&arena, paths, count);
    ZkNodeArray nodes = nodes_of(found, 0);
    ZkStatus status = zk_get_many(zk_watching(zk, NULL), &arena, nodes);
    if (status != ZK_OK)
        return status;

    ZkWriteArray creates;
    ARENA_ARRAY_RESERVE(&arena, &creates, nodes.count);
    FOR_EACH (node, nodes)
        if (node->status == ZK_NO_NODE)
            ARRAY_PUSH(&creates, (ZkWrite){ZK_CREATE, node->path});
    return write_all(zk, creates, ZK_NODE_EXISTS);
}

/* Appends the descendants of `nodes` to it, level by level. */
static ZkStatus list_descendants(Zk zk, Arena *arena, GArray *nodes)
{
    for (size_t first = 0, end; first < nodes->len; first = end) {
        end = nodes->len;
        ZkStatus status = zk_list_many(zk_watching(zk, NULL), arena, nodes_of(nodes, first));
        if (status != ZK_OK)
            return status;
        for (size_t i = first; i < end; i++) {
            ZkNode parent = g_array_index(nodes, ZkNode, i);
            FOR_EACH (name, parent.children)
                g_array_append_vals(nodes, &(ZkNode){.path = zk_child_path(arena, parent.path, *name)}, 1);
        }
    }
    return ZK_OK;
}

static ZkStatus delete_once(Zk zk, const char *const *paths, size_t count)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(ZkNode));
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(nodes, &(ZkNode){.path = paths[i]}, 1);
    ZkStatus status = list_descendants(zk, &arena, nodes);
    if (status != ZK_OK)
        return status;

    ZkWriteArray deletes;
    ARENA_ARRAY_RESERVE(&arena, &deletes, nodes->len);
    for (size_t i = nodes->len; i-- > 0;) {
        const ZkNode *node = &g_array_index(nodes, ZkNode, i);
        if (node->status != ZK_NO_NODE)
            ARRAY_PUSH(&deletes, (ZkWrite){ZK_DELETE, node->path, .version = ZK_ANY_VERSION});
    }
    return write_all(zk, deletes, ZK_NO_NODE);
}

ZkStatus zk_delete_trees(Zk zk, const char *const *paths, size_t count)
{
    ZkStatus status = ZK_NOT_EMPTY;
    for (int pass = 0; pass < MAX_DELETE_PASSES && status == ZK_NOT_EMPTY; pass++)
        status = delete_once(zk, paths, count);
    return status;
}

static ZkStatus reset_acls(Zk zk, ZkNodeArray nodes)
{
    g_auto(Arena) arena = {0};
    ZkRequest *requests = ARENA_NEW_ARRAY(&arena, ZkRequest, nodes.count);
    for (size_t i = 0; i < nodes.count; i++)
        requests[i] = (ZkRequest){ZK_REQUEST_RESET_ACL, &nodes.items[i]};
    return zk_exchange(zk, &arena, requests, nodes.count);
}

ZkStatus zk_reset_acl(Zk zk, const char *path)
{
    ZkNode node = {.path = path};
    return reset_acls(zk, (ZkNodeArray){&node, 1}) ?: node.status;
}

bool zk_reset_tree_acls(Zk zk, const char *root, size_t *count, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(ZkNode));
    g_array_append_vals(nodes, &(ZkNode){.path = root}, 1);
    if (!zk_check(list_descendants(zk, &arena, nodes), "list", root, error))
        return false;
    ZkNode failed = {0};
    FOR_EACH (node, nodes_of(nodes, 0))
        if (node->status != ZK_OK && node->status != ZK_NO_NODE && !failed.path)
            failed = *node;
    if (!zk_check(reset_acls(zk, nodes_of(nodes, 0)), "set the ACLs under", root, error))
        return false;
    FOR_EACH (node, nodes_of(nodes, 0)) {
        *count += node->status == ZK_OK;
        if (node->status != ZK_OK && node->status != ZK_NO_NODE && !failed.path)
            failed = *node;
    }
    return zk_check(failed.status, "set the ACL of", failed.path, error);
}
