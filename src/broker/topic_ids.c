#include "broker/topic_ids.h"

#include "base/logging.h"
#include "zk/paths.h"
#include "zk/topics.h"

/* Only a replica that is assigned to this broker counts. Any other directory may be from a namesake. */
static Uuid id_on_disk(Broker *broker, Str name, const TopicZnode *topic)
{
    for (size_t index = 0; index < topic->partitions.count; index++) {
        if (!replica_list_contains(&topic->partitions.items[index].replicas, broker->services.broker_id))
            continue;
        g_autoptr(Log) log = log_store_find(broker->logs, (TopicPartition){name, (int32_t)index});
        if (log && !uuid_is_zero(log_topic_id(log)))
            return log_topic_id(log);
    }
    return (Uuid){0};
}

static ZkStatus restore(Broker *broker, Arena *arena, Str name, const ZkNode *node)
{
    TopicZnode topic;
    /* With no partitions under it, no controller has served this node: it is a new topic under an old name. */
    if (node->status != ZK_OK || node->stat.child_count == 0 || !znode_decode_topic(arena, node->data, &topic, NULL) ||
        !uuid_is_zero(topic.id))
        return ZK_OK;
    topic.id = id_on_disk(broker, name, &topic);
    if (uuid_is_zero(topic.id))
        return ZK_OK;

    ZkStatus status = zk_write_topic(zk_of(broker->services.zookeeper), name, &topic, node->stat.version);
    if (status == ZK_OK)
        LOG_WARN("The znode of topic %s was rewritten without its id, which was put back from this broker's files",
                 name.data);
    return zk_is_interruption(status) ? status : ZK_OK;
}

bool topic_ids_restore(Broker *broker, GError **error)
{
    if (broker->config->ibp->topic_ids != TOPIC_IDS_ON_DISK)
        return true;
    g_auto(Arena) arena = {0};
    g_auto(GStrv) names = log_store_topics(broker->logs);
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(&arena, &nodes, g_strv_length(names));
    for (char **name = names; *name; name++)
        ARRAY_PUSH(&nodes, (ZkNode){zk_topic_path(&arena, str_of(*name))});

    ZkStatus status = zk_get_many(zk_of(broker->services.zookeeper), &arena, nodes);
    for (size_t i = 0; status == ZK_OK && i < nodes.count; i++)
        status = restore(broker, &arena, str_of(names[i]), &nodes.items[i]);
    return zk_check(status, "read", ZK_TOPICS, error);
}
