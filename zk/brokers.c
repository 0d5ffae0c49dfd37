#include "zk/brokers.h"

#include <stdlib.h>

#include "base/sort.h"
#include "zk/cluster_znodes.h"
#include "zk/json.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/writes.h"

enum { PREDECESSOR_POLL_MS = 50 };

static int compare_ids(const void *a, const void *b)
{
    return compare_numbers(((const BrokerInfo *)a)->id, ((const BrokerInfo *)b)->id);
}

ZkStatus zk_read_brokers(Zk zk, Arena *arena, BrokerInfoArray *brokers)
{
    ZkNodeArray nodes;
    ZkStatus status = zk_get_children(zk, arena, ZK_BROKER_IDS, &nodes);
    ARENA_ARRAY_RESERVE(arena, brokers, nodes.count);
    FOR_EACH (node, nodes) {
        g_autoptr(GError) error = NULL;
        BrokerInfo broker = {.epoch = node->stat.czxid};
        if (znode_decode_number(zk_path_below(node->path, ZK_BROKER_IDS), &broker.id, &error) &&
            znode_decode_broker(arena, node->data, &broker, &error))
            ARRAY_PUSH(brokers, broker);
        else
            LOG_MALFORMED(node->path, error);
    }
    if (brokers->count > 1)
        qsort(brokers->items, brokers->count, sizeof(BrokerInfo), compare_ids);
    return status;
}

static bool check_endpoints_are_free(Zk zk, Arena *arena, const BrokerInfo *broker, GError **error)
{
    BrokerInfoArray others;
    return zk_check(zk_read_brokers(zk, arena, &others), "read", ZK_BROKER_IDS, error) &&
           broker_endpoints_are_free(broker, others, error);
}

/* ZK_NODE_EXISTS if another session holds the node. */
static ZkStatus try_to_register(Zk zk, const BrokerInfo *broker, const BrokerNote *note, int64_t *broker_epoch)
{
    g_auto(Arena) arena = {0};
    const char *path = zk_broker_path(&arena, broker->id);
    ZkNode node;
    ZkStatus status = zk_get(zk, &arena, path, &node);
    if (status == ZK_NO_NODE) {
        ZkWrite writes[] = {
            {ZK_CREATE_EPHEMERAL, path, znode_encode_broker(&arena, broker, note->lineage.protocol, wall_ms())},
            {ZK_SET, zk_broker_note_path(&arena, broker->id), znode_encode_broker_note(&arena, note), ZK_ANY_VERSION},
        };
        status = zk_multi(zk, writes, G_N_ELEMENTS(writes));
        if (writes[1].status == ZK_NO_NODE && (status = zk_create_broker_note(zk, note)) == ZK_OK)
            status = zk_multi(zk, writes, G_N_ELEMENTS(writes));
        if (status == ZK_OK)
            status = zk_get(zk, &arena, path, &node);
    }
    if (status != ZK_OK)
        return status;
    if (!zk_owns(zk, &node.stat))
        return ZK_NODE_EXISTS;
    *broker_epoch = node.stat.czxid;
    return ZK_OK;
}

bool zk_register_broker(Zk zk, const BrokerInfo *broker, const BrokerNote *note, int64_t patience_ms,
                        int64_t *broker_epoch, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *path = zk_broker_path(&arena, broker->id);
    if (!check_endpoints_are_free(zk, &arena, broker, error))
        return false;

    int64_t give_up_ms = deadline_after(patience_ms);
    ZkStatus status = try_to_register(zk, broker, note, broker_epoch);
    if (status == ZK_NODE_EXISTS && patience_ms > 0)
        LOG_INFO("Broker %d is still registered by another session. If that is a process that was killed, the session "
                 "will expire: waiting up to %" G_GINT64_FORMAT " ms",
                 broker->id, patience_ms);
    while (status == ZK_NODE_EXISTS && monotonic_ms() < give_up_ms) {
        g_usleep(PREDECESSOR_POLL_MS * G_TIME_SPAN_MILLISECOND);
        status = try_to_register(zk, broker, note, broker_epoch);
    }
    if (status == ZK_NODE_EXISTS)
        return fail(
            error, ERROR_CONFIG,
            CAUSE("NodeExistsException: another running broker is registered at %s with id %d", path, broker->id),
            REMEDY("Stop that broker, or give this one a different broker.id."));
    return zk_check(status, "register at", path, error);
}

bool zk_update_broker(Zk zk, const BrokerInfo *broker, const Ibp *ibp, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *path = zk_broker_path(&arena, broker->id);
    if (!check_endpoints_are_free(zk, &arena, broker, error))
        return false;
    ZkNode node;
    ZkStatus status = zk_get(zk, &arena, path, &node);
    if (status == ZK_OK && zk_owns(zk, &node.stat))
        status = zk_set(zk, path, znode_encode_broker(&arena, broker, ibp, wall_ms()), node.stat.version, NULL);
    return status == ZK_NO_NODE || zk_check(status, "update", path, error);
}
