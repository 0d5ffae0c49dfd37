#include "tools/stored_topics.h"

#include "base/logging.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/topic_znodes.h"

static void add_topic(Arena *arena, PartitionMap *map, Str name, const ZkNode *node)
{
    TopicZnode topic;
    g_autoptr(GError) error = NULL;
    if (node->status == ZK_NO_NODE || !topic_name_is_legal(name))
        return;
    if (node->status != ZK_OK || !znode_decode_topic(arena, node->data, &topic, &error)) {
        LOG_WARN("Passing over %s: %s", node->path, error ? error->message : zk_status_text(node->status));
        return;
    }
    for (size_t i = 0; i < topic.partitions.count; i++)
        partition_map_put(map, (TopicPartition){name, (int32_t)i}, &topic.partitions.items[i]);
}

PartitionMap *stored_topics_read(Arena *arena, Zk zk, GError **error)
{
    StrArray names = {0};
    ZkStatus status = zk_list(zk, arena, ZK_TOPICS, &names);
    if (status != ZK_NO_NODE && !zk_check(status, "list", ZK_TOPICS, error))
        return NULL;
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(arena, &nodes, names.count);
    FOR_EACH (name, names)
        ARRAY_PUSH(&nodes, (ZkNode){zk_topic_path(arena, *name)});
    if (!zk_check(zk_get_many(zk, arena, nodes), "read", ZK_TOPICS, error))
        return NULL;

    PartitionMap *map = partition_map_new(arena);
    for (size_t i = 0; i < names.count; i++)
        add_topic(arena, map, names.items[i], &nodes.items[i]);
    return map;
}
