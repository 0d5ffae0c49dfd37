#include "zk/notices.h"

#include <inttypes.h>

#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/writes.h"

/* The number that ZooKeeper appended, or -1 for a node that is no notice. */
static int64_t sequence_of(Str name)
{
    const char *underscore = strrchr(name.data, '_');
    guint64 sequence;
    if (!underscore || !g_ascii_string_to_unsigned(underscore + 1, 10, 0, INT32_MAX, &sequence, NULL))
        return -1;
    return (int64_t)sequence;
}

/* The notices from `*next_sequence` on, which is then moved past them. */
static ZkStatus list_from(Zk zk, Arena *arena, ZkNoticeQueue *queue, int64_t *next_sequence, ZkNodeArray *nodes)
{
    StrArray names;
    ZkStatus status = zk_list(zk, arena, queue->path, &names);
    queue->length = names.count;
    int64_t first = *next_sequence;
    ARENA_ARRAY_RESERVE(arena, nodes, names.count);
    FOR_EACH (name, names) {
        int64_t sequence = sequence_of(*name);
        if (sequence >= first) {
            ARRAY_PUSH(nodes, (ZkNode){.path = zk_child_path(arena, queue->path, *name)});
            g_snprintf(queue->stem, sizeof queue->stem, "%.*s", (int)(strrchr(name->data, '_') - name->data),
                       name->data);
            *next_sequence = MAX(*next_sequence, sequence + 1);
        }
    }
    return status == ZK_NO_NODE ? ZK_OK : status;
}

static ZkStatus read_from(Zk zk, Arena *arena, ZkNoticeQueue *queue, int64_t *next_sequence, ZkNodeArray *nodes)
{
    ZkStatus status = list_from(zk, arena, queue, next_sequence, nodes);
    return status == ZK_OK ? zk_get_many(zk_watching(zk, NULL), arena, *nodes) : status;
}

ZkStatus zk_notices_skip(Zk zk, ZkNoticeQueue *queue)
{
    g_auto(Arena) arena = {0};
    queue->next_sequence = 0;
    return list_from(zk, &arena, queue, &queue->next_sequence, &(ZkNodeArray){0});
}

ZkStatus zk_notices_take(Zk zk, Arena *arena, ZkNoticeQueue *queue, StrArray *notices)
{
    int64_t next_sequence = queue->next_sequence;
    ZkNodeArray nodes;
    ZkStatus status = read_from(zk, arena, queue, &next_sequence, &nodes);
    ARENA_ARRAY_RESERVE(arena, notices, nodes.count);
    if (status != ZK_OK)
        return status;
    FOR_EACH (node, nodes)
        if (node->status == ZK_OK)
            ARRAY_PUSH(notices, node->data);
    queue->next_sequence = next_sequence;
    return ZK_OK;
}

ZkStatus zk_notices_take_by_name(Zk zk, Arena *arena, ZkNoticeQueue *queue, StrArray *notices)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Str));
    ZkStatus status;
    for (ZkNode node;; g_array_append_val(found, node.data)) {
        Str path =
            arena_printf(arena, "%s/%s_%010" PRId64, queue->path, queue->stem, queue->next_sequence + found->len);
        if ((status = zk_get(zk, arena, path.data, &node)) != ZK_OK)
            break;
    }
    if (status != ZK_NO_NODE)
        return status;
    *notices = (StrArray){arena_copy(arena, found->data, found->len * sizeof(Str)), found->len};
    queue->next_sequence += found->len;
    return ZK_OK;
}

ZkStatus zk_notices_purge(Zk zk, const ZkNoticeQueue *queue, int64_t cutoff_ms)
{
    g_auto(Arena) arena = {0};
    ZkNodeArray nodes;
    ZkStatus status = read_from(zk_watching(zk, NULL), &arena, &(ZkNoticeQueue){queue->path}, &(int64_t){0}, &nodes);
    if (status != ZK_OK)
        return status;

    ZkWriteArray deletes;
    ARENA_ARRAY_RESERVE(&arena, &deletes, nodes.count);
    FOR_EACH (node, nodes)
        if (node->status == ZK_OK && node->stat.created_ms < cutoff_ms)
            ARRAY_PUSH(&deletes, (ZkWrite){ZK_DELETE, node->path, .version = ZK_ANY_VERSION});
    return zk_write_many(zk, deletes);
}
