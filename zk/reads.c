#include "zk/reads.h"

#include "zk/exchange.h"
#include "zk/paths.h"

static ZkStatus read_many(Zk zk, Arena *arena, ZkRequestKind kind, ZkNodeArray nodes)
{
    g_autofree ZkRequest *requests = g_new(ZkRequest, nodes.count);
    for (size_t i = 0; i < nodes.count; i++)
        requests[i] = (ZkRequest){.kind = kind, .node = &nodes.items[i]};
    return zk_exchange(zk, arena, requests, nodes.count);
}

ZkStatus zk_get_many(Zk zk, Arena *arena, ZkNodeArray nodes)
{
    return read_many(zk, arena, ZK_REQUEST_GET, nodes);
}

ZkStatus zk_list_many(Zk zk, Arena *arena, ZkNodeArray nodes)
{
    return read_many(zk, arena, ZK_REQUEST_LIST, nodes);
}

static ZkStatus read_one(Zk zk, Arena *arena, ZkRequestKind kind, ZkNode *node)
{
    ZkStatus status = read_many(zk, arena, kind, (ZkNodeArray){node, 1});
    return status == ZK_OK ? node->status : status;
}

/* Only a test for existence leaves a watch on a missing node, and the node may appear just before it. */
static ZkStatus read_or_await(Zk zk, Arena *arena, ZkRequestKind kind, ZkNode *node)
{
    for (;;) {
        ZkStatus status = read_one(zk, arena, kind, node);
        if (status != ZK_NO_NODE || !zk.watcher)
            return status;
        status = read_one(zk, arena, ZK_REQUEST_EXISTS, node);
        if (status != ZK_OK)
            return status;
    }
}

ZkStatus zk_get(Zk zk, Arena *arena, const char *path, ZkNode *node)
{
    *node = (ZkNode){.path = path};
    return node->status = read_or_await(zk, arena, ZK_REQUEST_GET, node);
}

ZkStatus zk_list(Zk zk, Arena *arena, const char *path, StrArray *children)
{
    ZkNode node = {.path = path};
    ZkStatus status = read_or_await(zk, arena, ZK_REQUEST_LIST, &node);
    *children = node.children;
    return status;
}

ZkStatus zk_get_children(Zk zk, Arena *arena, const char *parent, ZkNodeArray *children)
{
    *children = (ZkNodeArray){0};
    StrArray names;
    ZkStatus status = zk_list(zk, arena, parent, &names);
    if (status != ZK_OK)
        return status == ZK_NO_NODE ? ZK_OK : status;

    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(arena, &nodes, names.count);
    FOR_EACH (name, names)
        ARRAY_PUSH(&nodes, (ZkNode){.path = zk_child_path(arena, parent, *name)});
    status = zk_get_many(zk, arena, nodes);
    if (status != ZK_OK)
        return status;

    ARENA_ARRAY_RESERVE(arena, children, nodes.count);
    FOR_EACH (node, nodes) {
        if (node->status == ZK_OK)
            ARRAY_PUSH(children, *node);
        else if (node->status != ZK_NO_NODE)
            return node->status;
    }
    return ZK_OK;
}
