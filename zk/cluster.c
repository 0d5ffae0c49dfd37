#include "zk/cluster.h"

#include "base/uuid.h"
#include "zk/json.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/writes.h"

enum { PRODUCER_ID_BLOCK_SIZE = 1000 };

ZkStatus zk_ensure_base_paths(Zk zk)
{
    static const char *const paths[] = {
        "/consumers",        ZK_BROKER_IDS,        ZK_TOPICS,          ZK_BROKER_SEQUENCE,   ZK_CONFIG_CHANGES,
        ZK_CONFIG "/topics", ZK_CONFIG "/clients", ZK_CONFIG "/users", ZK_CONFIG "/ips",     ZK_CONFIG "/brokers",
        ZK_DELETE_TOPICS,    ZK_ISR_CHANGES,       ZK_LOG_DIR_EVENTS,  ZK_PRODUCER_ID_BLOCK,
    };
    return zk_ensure_paths(zk, paths, G_N_ELEMENTS(paths));
}

bool zk_check_write_access(Zk zk, GError **error)
{
    static const char *const paths[] = {ZK_BROKER_IDS, ZK_TOPICS, ZK_CONTROLLER_EPOCH, ZK_CONFIG_CHANGES};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        /* ZooKeeper looks at the ACL before the version, and no node has this one. */
        ZkStatus status = zk_set(zk, paths[i], (Str){0}, INT32_MIN, NULL);
        if (status != ZK_BAD_VERSION && status != ZK_NO_NODE && !zk_check(status, "write", paths[i], error))
            return false;
    }
    return true;
}

bool zk_read_cluster_id(Zk zk, Arena *arena, const char **cluster_id, GError **error)
{
    *cluster_id = NULL;
    ZkNode node;
    if (zk_get(zk, arena, ZK_CLUSTER_ID, &node) != ZK_OK)
        return node.status == ZK_NO_NODE || zk_check(node.status, "read", ZK_CLUSTER_ID, error);
    g_autoptr(GError) cause = NULL;
    return znode_decode_cluster_id(arena, node.data, cluster_id, &cause) ||
           fail(error, ERROR_ZOOKEEPER, CAUSE("The znode " ZK_CLUSTER_ID " is malformed: %s", cause->message),
                REMEDY("Set it to {\"version\":\"1\",\"id\":\"<cluster.id in meta.properties>\"}."));
}

bool zk_create_cluster_id(Zk zk, Arena *arena, const char **cluster_id, GError **error)
{
    UuidText proposed = uuid_format(uuid_random());
    ZkStatus status = zk_create(zk, ZK_CLUSTER_ID, znode_encode_cluster_id(arena, proposed.text));
    if (status == ZK_NODE_EXISTS)
        return zk_read_cluster_id(zk, arena, cluster_id, error) &&
               (*cluster_id || zk_check(ZK_BAD_VERSION, "create", ZK_CLUSTER_ID, error));
    *cluster_id = arena_cstr(arena, str_of(proposed.text));
    return zk_check(status, "create", ZK_CLUSTER_ID, error);
}

bool zk_generate_broker_id(Zk zk, int32_t reserved_max_id, int32_t *broker_id, GError **error)
{
    int32_t version = 0;
    if (!zk_check(zk_ensure_paths(zk, &(const char *){ZK_BROKER_SEQUENCE}, 1), "create", ZK_BROKER_SEQUENCE, error) ||
        !zk_check(zk_set(zk, ZK_BROKER_SEQUENCE, STR(""), ZK_ANY_VERSION, &version), "write", ZK_BROKER_SEQUENCE,
                  error))
        return false;
    if (__builtin_add_overflow(reserved_max_id, version, broker_id))
        return fail(error, ERROR_CONFIG, CAUSE("No broker id is left above reserved.broker.max.id=%d", reserved_max_id),
                    REMEDY("Lower that setting, or set broker.id."));
    return true;
}

static ZkStatus try_to_take_block(Zk zk, int32_t broker_id, ProducerIdBlock *block)
{
    g_auto(Arena) arena = {0};
    ZkNode node;
    if (zk_get(zk, &arena, ZK_PRODUCER_ID_BLOCK, &node) != ZK_OK && node.status != ZK_NO_NODE)
        return node.status;

    g_autoptr(GError) error = NULL;
    *block = (ProducerIdBlock){.count = PRODUCER_ID_BLOCK_SIZE};
    if (znode_decode_producer_id_block(node.data, &block->first, &error) && block->first > INT64_MAX - block->count)
        MALFORMED(&error, "no producer ids are left after it");
    if (error) {
        LOG_MALFORMED(node.path, error);
        return ZK_MALFORMED;
    }
    Str data = znode_encode_producer_id_block(&arena, broker_id, *block);
    return node.status == ZK_NO_NODE ? zk_create(zk, node.path, data)
                                     : zk_set(zk, node.path, data, node.stat.version, NULL);
}

ZkStatus zk_take_producer_id_block(Zk zk, int32_t broker_id, ProducerIdBlock *block)
{
    ZkStatus status;
    do
        status = try_to_take_block(zk_watching(zk, NULL), broker_id, block);
    while (status == ZK_BAD_VERSION || status == ZK_NODE_EXISTS);
    return status;
}

ZkStatus zk_align_feature(Zk zk, const Ibp *ibp)
{
    g_auto(Arena) arena = {0};
    ZkNode node;
    if (zk_get(zk_watching(zk, NULL), &arena, ZK_FEATURE, &node) != ZK_OK && node.status != ZK_NO_NODE)
        return node.status;
    FeatureZnode feature;
    if (znode_decode_feature(node.data, &feature, NULL) &&
        (feature.is_enabled ? feature.version : IBP_NEVER) == ibp->feature_znode)
        return ZK_OK;
    Str data = znode_encode_feature(&arena, ibp);
    return node.status == ZK_NO_NODE ? zk_create(zk, ZK_FEATURE, data)
                                     : zk_set(zk, ZK_FEATURE, data, ZK_ANY_VERSION, NULL);
}

ZkStatus zk_report_log_dir_failure(Zk zk, int32_t broker_id)
{
    g_auto(Arena) arena = {0};
    return zk_create_sequential(zk, ZK_LOG_DIR_EVENT_PREFIX, znode_encode_log_dir_event(&arena, broker_id));
}
