#include "zk/topics.h"

#include "zk/configs.h"
#include "zk/json.h"
#include "zk/paths.h"
#include "zk/writes.h"

ZkStatus zk_create_topic(Zk zk, Str name, const TopicZnode *topic, const Properties *config)
{
    g_auto(Arena) arena = {0};
    ZkWrite writes[] = {
        {ZK_CREATE, zk_topic_path(&arena, name), znode_encode_topic(&arena, topic)},
        {ZK_CREATE, zk_config_path(&arena, ZK_ENTITY_TOPICS, name), znode_encode_config(&arena, config),
         ZK_ANY_VERSION},
    };
    ZkStatus status = zk_multi(zk, writes, G_N_ELEMENTS(writes));
    if (status == ZK_NO_NODE) {
        static const char *const parents[] = {ZK_TOPICS, ZK_CONFIG "/" ZK_ENTITY_TOPICS};
        status = zk_ensure_paths(zk, parents, G_N_ELEMENTS(parents));
        if (status == ZK_OK)
            status = zk_multi(zk, writes, G_N_ELEMENTS(writes));
    }
    if (status == ZK_NODE_EXISTS && writes[1].status == ZK_NODE_EXISTS) {
        /* Left by a tool that stopped halfway, or by a deletion that did. */
        writes[1].kind = ZK_SET;
        status = zk_multi(zk, writes, G_N_ELEMENTS(writes));
    }
    return status;
}

ZkStatus zk_read_topic(Zk zk, Arena *arena, Str name, TopicZnode *topic, int32_t *version)
{
    ZkNode node;
    if (zk_get(zk, arena, zk_topic_path(arena, name), &node) != ZK_OK)
        return node.status;
    g_autoptr(GError) error = NULL;
    if (!znode_decode_topic(arena, node.data, topic, &error)) {
        LOG_MALFORMED(node.path, error);
        return ZK_MALFORMED;
    }
    if (version)
        *version = node.stat.version;
    return ZK_OK;
}

ZkStatus zk_write_topic(Zk zk, Str name, const TopicZnode *topic, int32_t version)
{
    g_auto(Arena) arena = {0};
    return zk_set(zk, zk_topic_path(&arena, name), znode_encode_topic(&arena, topic), version, NULL);
}

ZkStatus zk_mark_topic_for_deletion(Zk zk, Str name)
{
    g_auto(Arena) arena = {0};
    return zk_create(zk, zk_delete_topic_path(&arena, name), (Str){0});
}

ZkStatus zk_write_partition_state(Zk zk, TopicPartition name, PartitionState *state)
{
    g_auto(Arena) arena = {0};
    const char *path = zk_partition_state_path(&arena, name.topic, name.partition);
    Str data = znode_encode_partition_state(&arena, state);
    ZkStatus status = zk_set(zk, path, data, state->partition_epoch, &state->partition_epoch);
    if (status != ZK_BAD_VERSION)
        return status;

    /* An earlier call, which was interrupted, may have written this very state. */
    ZkNode node;
    if (zk_get(zk, &arena, path, &node) != ZK_OK)
        return node.status;
    if (!str_equal(node.data, data))
        return ZK_BAD_VERSION;
    state->partition_epoch = node.stat.version;
    return ZK_OK;
}

ZkStatus zk_post_isr_change(Zk zk, TopicPartitionArray partitions)
{
    /* With the longest topic names, this many still fit a znode. */
    enum { MAX_PARTITIONS_PER_NOTICE = 3000 };
    ZkStatus status = ZK_OK;
    for (size_t done = 0; done < partitions.count && status == ZK_OK; done += MAX_PARTITIONS_PER_NOTICE) {
        g_auto(Arena) arena = {0};
        TopicPartitionArray some = {partitions.items + done, MIN(partitions.count - done, MAX_PARTITIONS_PER_NOTICE)};
        status = zk_create_sequential(zk, ZK_ISR_CHANGE_PREFIX, znode_encode_partitions(&arena, some));
    }
    return status;
}
