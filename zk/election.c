#include "zk/election.h"

#include "zk/cluster_znodes.h"
#include "zk/json.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/writes.h"

static int32_t controller_in(const ZkNode *node)
{
    g_autoptr(GError) error = NULL;
    int32_t id;
    if (znode_decode_controller(node->data, &id, &error))
        return id;
    LOG_MALFORMED(node->path, error);
    return ZK_NO_CONTROLLER;
}

ZkStatus zk_read_controller(Zk zk, int32_t *controller_id, bool *is_ours)
{
    g_auto(Arena) arena = {0};
    ZkNode node;
    ZkStatus status = zk_get(zk, &arena, ZK_CONTROLLER, &node);
    *controller_id = status == ZK_OK ? controller_in(&node) : ZK_NO_CONTROLLER;
    if (is_ours)
        *is_ours = status == ZK_OK && zk_owns(zk, &node.stat);
    return status == ZK_NO_NODE ? ZK_OK : status;
}

static ZkStatus read_epoch(Zk zk, Arena *arena, int32_t *epoch, int32_t *version)
{
    ZkNode node;
    ZkStatus status = zk_get(zk, arena, ZK_CONTROLLER_EPOCH, &node);
    if (status == ZK_NO_NODE) {
        status = zk_create(zk, ZK_CONTROLLER_EPOCH, STR("0"));
        if (status == ZK_OK || status == ZK_NODE_EXISTS)
            status = zk_get(zk, arena, ZK_CONTROLLER_EPOCH, &node);
    }
    if (status != ZK_OK)
        return status;

    g_autoptr(GError) error = NULL;
    if (znode_decode_number(node.data, epoch, &error) && *epoch == INT32_MAX)
        MALFORMED(&error, "the epoch cannot be raised any further");
    if (error) {
        LOG_MALFORMED(node.path, error);
        return ZK_MALFORMED;
    }
    *version = node.stat.version;
    return ZK_OK;
}

/* The epoch is read before /controller, so a rival who wins in between makes the multi fail. */
static ZkStatus stand(Zk zk, int32_t broker_id, ZkElection *election)
{
    g_auto(Arena) arena = {0};
    int32_t epoch, version;
    ZkStatus status = read_epoch(zk_watching(zk, NULL), &arena, &epoch, &version);
    if (status != ZK_OK)
        return status;

    ZkNode holder;
    status = zk_get(zk, &arena, ZK_CONTROLLER, &holder);
    bool is_ours = status == ZK_OK && zk_owns(zk, &holder.stat);
    if (status == ZK_OK && !is_ours)
        election->controller_id = controller_in(&holder);
    if (status != ZK_NO_NODE && !is_ours)
        return status;

    ZkWrite writes[] = {
        {is_ours ? ZK_CHECK : ZK_CREATE_EPHEMERAL, ZK_CONTROLLER, znode_encode_controller(&arena, broker_id, wall_ms()),
         ZK_ANY_VERSION},
        {ZK_SET, ZK_CONTROLLER_EPOCH, arena_printf(&arena, "%d", epoch + 1), version},
    };
    status = zk_multi(zk, writes, G_N_ELEMENTS(writes));
    if (status != ZK_OK)
        return status;
    *election = (ZkElection){broker_id, .has_won = true, .epoch = epoch + 1, .epoch_version = writes[1].new_version};
    /* Creating the node has used up the watch. */
    status = zk.watcher ? zk_get(zk, &arena, ZK_CONTROLLER, &holder) : ZK_OK;
    return zk_is_interruption(status) ? status : ZK_OK;
}

ZkStatus zk_elect(Zk zk, int32_t broker_id, ZkElection *election)
{
    zk.is_fenced = false;
    ZkStatus status;
    do {
        *election = (ZkElection){.controller_id = ZK_NO_CONTROLLER};
        status = stand(zk, broker_id, election);
    } while (status == ZK_NODE_EXISTS || status == ZK_BAD_VERSION);
    return status;
}

ZkStatus zk_abdicate(Zk zk, int32_t epoch_version)
{
    ZkStatus status = zk_delete(zk_fenced(zk, epoch_version), ZK_CONTROLLER, ZK_ANY_VERSION);
    return status == ZK_NO_NODE || status == ZK_FENCED ? ZK_OK : status;
}

ZkStatus zk_release_controller(Zk zk)
{
    int32_t controller_id;
    bool is_ours;
    ZkStatus status = zk_read_controller(zk, &controller_id, &is_ours);
    return is_ours ? zk_delete(zk, ZK_CONTROLLER, ZK_ANY_VERSION) : status;
}
