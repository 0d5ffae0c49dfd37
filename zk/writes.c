#include "zk/writes.h"

#include "zk/exchange.h"
#include "zk/session_private.h"

enum {
    /* The server drops the connection over a larger request, so sending it again would never end. */
    MAX_REQUEST_BYTES = 1024 * 1024 - 1,
    REQUEST_OVERHEAD_BYTES = 512, /* headers, and the check of the controller's epoch without its chroot */
    WRITE_OVERHEAD_BYTES = 64,
    /* Larger batches are no faster, and cost more when one of their writes fails. */
    MAX_BATCH_WRITES = 100,
    MAX_BATCH_BYTES = 256 * 1024,
};

static size_t write_size(Zk zk, const ZkWrite *write)
{
    return WRITE_OVERHEAD_BYTES + strlen(zk.session->address.chroot) + strlen(write->path) + write->data.size;
}

static ZkRequest request_for(Zk zk, ZkWrite *writes, size_t count)
{
    ZkRequest request = {.kind = ZK_REQUEST_MULTI, .writes = {writes, count}};
    size_t size = REQUEST_OVERHEAD_BYTES + strlen(zk.session->address.chroot);
    FOR_EACH (write, request.writes)
        size += write_size(zk, write);
    if (size > MAX_REQUEST_BYTES) {
        request.is_answered = true;
        request.status = ZK_TOO_LARGE;
    }
    return request;
}

static bool shows_effect(Zk zk, const ZkWrite *write, const ZkNode *node)
{
    bool has_data = node->status == ZK_OK && str_equal(node->data, write->data);
    switch (write->kind) {
    case ZK_CREATE:
        return has_data;
    case ZK_CREATE_EPHEMERAL:
        return has_data && zk_owns(zk, &node->stat);
    case ZK_SET:
        return has_data && (write->version == ZK_ANY_VERSION || node->stat.version == write->version + 1);
    case ZK_DELETE:
        return node->status == ZK_NO_NODE;
    case ZK_CREATE_SEQUENTIAL:
    case ZK_CHECK:
        break;
    }
    /* These leave no trace, and a first copy of them cannot have made the second fail. */
    return write->status == ZK_OK;
}

/* A multi that failed after it was lost may have failed only because its first copy got through. */
static ZkStatus outcome_of(Zk zk, ZkRequest *request)
{
    if (!request->was_lost || request->status == ZK_OK || request->status == ZK_FENCED)
        return request->status;

    g_auto(Arena) arena = {0};
    ZkWriteArray writes = request->writes;
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(&arena, &nodes, writes.count);
    FOR_EACH (write, writes)
        ARRAY_PUSH(&nodes, (ZkNode){.path = write->path});
    ZkStatus status = zk_get_many(zk_watching(zk, NULL), &arena, nodes);
    if (status != ZK_OK)
        return status;

    for (size_t i = 0; i < writes.count; i++)
        if (!shows_effect(zk, &writes.items[i], &nodes.items[i]))
            return request->status;
    for (size_t i = 0; i < writes.count; i++) {
        writes.items[i].status = ZK_OK;
        writes.items[i].new_version = nodes.items[i].stat.version;
    }
    return ZK_OK;
}

ZkStatus zk_multi(Zk zk, ZkWrite *writes, size_t count)
{
    ZkRequest request = request_for(zk, writes, count);
    ZkStatus status = zk_exchange(zk, NULL, &request, 1);
    return status == ZK_OK ? outcome_of(zk, &request) : status;
}

static size_t batch_length(Zk zk, const ZkWrite *writes, size_t available)
{
    size_t count = 1, size = write_size(zk, &writes[0]);
    while (count < MIN(available, MAX_BATCH_WRITES) && (size += write_size(zk, &writes[count])) <= MAX_BATCH_BYTES)
        count++;
    return count;
}

typedef ARRAY_OF(ZkRequest) RequestArray;

static ZkStatus write_singly(Zk zk, RequestArray singles)
{
    ZkStatus status = zk_exchange(zk, NULL, singles.items, singles.count);
    for (size_t i = 0; i < singles.count && status == ZK_OK; i++) {
        ZkWrite *write = singles.items[i].writes.items;
        write->status = outcome_of(zk, &singles.items[i]);
        if (zk_is_interruption(write->status))
            status = write->status;
    }
    return status;
}

ZkStatus zk_write_many(Zk zk, ZkWriteArray writes)
{
    g_auto(Arena) arena = {0};
    RequestArray batches, singles;
    ARENA_ARRAY_RESERVE(&arena, &batches, writes.count);
    for (size_t done = 0, count; done < writes.count; done += count) {
        count = batch_length(zk, writes.items + done, writes.count - done);
        ARRAY_PUSH(&batches, request_for(zk, writes.items + done, count));
    }
    ZkStatus status = zk_exchange(zk, NULL, batches.items, batches.count);
    if (status != ZK_OK)
        return status;

    ARENA_ARRAY_RESERVE(&arena, &singles, writes.count);
    FOR_EACH (batch, batches) {
        if (batch->status == ZK_FENCED)
            return ZK_FENCED;
        if (batch->status == ZK_OK)
            continue;
        FOR_EACH (write, batch->writes)
            ARRAY_PUSH(&singles, request_for(zk, write, 1))->was_lost = batch->was_lost;
    }
    return singles.count > 0 ? write_singly(zk, singles) : ZK_OK;
}

static ZkStatus create_with_parents(Zk zk, ZkWrite write)
{
    ZkStatus status = zk_multi(zk, &write, 1);
    if (status != ZK_NO_NODE)
        return status;
    g_autofree char *parent = g_path_get_dirname(write.path);
    status = zk_ensure_paths(zk, (const char *[]){parent}, 1);
    return status == ZK_OK ? zk_multi(zk, &write, 1) : status;
}

ZkStatus zk_create(Zk zk, const char *path, Str data)
{
    return create_with_parents(zk, (ZkWrite){ZK_CREATE, path, data});
}

ZkStatus zk_create_sequential(Zk zk, const char *prefix, Str data)
{
    return create_with_parents(zk, (ZkWrite){ZK_CREATE_SEQUENTIAL, prefix, data});
}

ZkStatus zk_create_or_set(Zk zk, const char *path, Str data)
{
    ZkStatus status = zk_set(zk, path, data, ZK_ANY_VERSION, NULL);
    if (status == ZK_NO_NODE)
        status = zk_create(zk, path, data);
    return status == ZK_NODE_EXISTS ? zk_set(zk, path, data, ZK_ANY_VERSION, NULL) : status;
}

ZkStatus zk_set(Zk zk, const char *path, Str data, int32_t version, int32_t *new_version)
{
    ZkWrite write = {ZK_SET, path, data, version};
    ZkStatus status = zk_multi(zk, &write, 1);
    if (status == ZK_OK && new_version)
        *new_version = write.new_version;
    return status;
}

ZkStatus zk_delete(Zk zk, const char *path, int32_t version)
{
    return zk_multi(zk, &(ZkWrite){ZK_DELETE, path, .version = version}, 1);
}
