#include "replica/strays.h"

#include <stdlib.h>

#include "base/logging.h"
#include "replica/replicas_private.h"
#include "zk/paths.h"
#include "zk/topics.h"

static void stop_hosting(Replicas *replicas, TopicPartition name)
{
    Partition *partition = g_hash_table_lookup(replicas->table, &name);
    if (!partition)
        return;
    replicas_step_down(replicas, partition, ROLE_DELETED, NO_LEADER, partition->leader_epoch);
    LOCK_SCOPE(&replicas->table_lock);
    g_hash_table_remove(replicas->table, &name);
}

typedef struct {
    ZkNode node;
    bool is_readable;
    TopicZnode content;
} Topic;

static Topic decode(Arena *arena, const ZkNode *node)
{
    Topic topic = {*node};
    topic.is_readable = node->status == ZK_OK && znode_decode_topic(arena, node->data, &topic.content, NULL);
    return topic;
}

static Topic read_topic(const Replicas *replicas, Arena *arena, Str name)
{
    ZkNode node;
    node.status = zk_get(zk_of(replicas->options.zookeeper), arena, zk_topic_path(arena, name), &node);
    return decode(arena, &node);
}

/* NULL unless it is sure to be one. */
static const char *why_stray(const Replicas *replicas, const Topic *topic, int32_t index)
{
    if (topic->node.status == ZK_NO_NODE)
        return "its topic does not exist";
    if (!topic->is_readable)
        return NULL;
    if ((size_t)index >= topic->content.partitions.count)
        return "its topic has no such partition";
    return replica_list_contains(&topic->content.partitions.items[index].replicas, replicas->host.broker_id)
               ? NULL
               : "its partition is assigned to other brokers";
}

/* Orders may have come since the survey, so ZooKeeper is asked again while none can. */
static void retire(Replicas *replicas, TopicPartition name)
{
    g_auto(Arena) arena = {0};
    LOCK_SCOPE(&replicas->control);
    if (!replicas->fetchers || !g_hash_table_contains(replicas->table, &name))
        return;
    Topic topic = read_topic(replicas, &arena, name.topic);
    if (why_stray(replicas, &topic, name.partition))
        stop_hosting(replicas, name);
    fetchers_commit(replicas->fetchers);
}

static void report(Replicas *replicas, TopicPartition name, const char *reason)
{
    g_autoptr(Log) log = log_store_find(replicas->options.logs, name);
    if (log)
        LOG_WARN("%s is a stray, and is not served: %s. To free its space, remove it while this broker is stopped.",
                 log_path(log), reason);
}

void strays_report(Replicas *replicas, bool was_cut_off)
{
    g_auto(Arena) arena = {0};
    TopicPartitionArray names = log_store_names(replicas->options.logs, &arena);
    if (names.count == 0)
        return;
    qsort(names.items, names.count, sizeof *names.items, topic_partition_compare);
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(&arena, &nodes, names.count);
    FOR_EACH (name, names)
        if (name == names.items || !str_equal(name->topic, name[-1].topic))
            ARRAY_PUSH(&nodes, (ZkNode){zk_topic_path(&arena, name->topic)});
    if (zk_get_many(zk_of(replicas->options.zookeeper), &arena, nodes) != ZK_OK)
        return; /* the next session brings another survey */

    const ZkNode *next = nodes.items;
    Topic topic = {0};
    FOR_EACH (name, names) {
        if (name == names.items || !str_equal(name->topic, name[-1].topic))
            topic = decode(&arena, next++);
        const char *reason = why_stray(replicas, &topic, name->partition);
        if (reason && was_cut_off)
            retire(replicas, *name);
        if (reason)
            report(replicas, *name, reason);
    }
}

/* Another id alone proves nothing: a Java controller invents one for a topic whose own was erased. */
static bool has_id_of_earlier_topic(Replicas *replicas, const RoleOrder *order, Log *log)
{
    Uuid id = log_topic_id(log);
    if (uuid_is_zero(id) || uuid_equal(id, order->topic_id))
        return false;
    g_auto(Arena) arena = {0};
    Topic topic = read_topic(replicas, &arena, order->name.topic);
    if (!topic.is_readable || !uuid_equal(topic.content.id, order->topic_id))
        return false;
    /* An invented id always comes by a rewrite. Clocks are trusted only where another replica has the records. */
    return order->is_new || topic.node.stat.version == 0 ||
           (!replica_list_contains(&order->state.isr, replicas->host.broker_id) &&
            log_last_write_ms(log) < topic.node.stat.created_ms);
}

/* Where there are no ids, a replica that is new cannot have records from before its topic. */
static bool predates_topic(Replicas *replicas, const RoleOrder *order, Log *log)
{
    if (!order->is_new || log_offsets(log).end == 0 || g_hash_table_contains(replicas->table, &order->name))
        return false;
    g_auto(Arena) arena = {0};
    Topic topic = read_topic(replicas, &arena, order->name.topic);
    return topic.is_readable && log_last_write_ms(log) < topic.node.stat.created_ms;
}

static bool make_way(Replicas *replicas, const RoleOrder *order)
{
    g_autoptr(Log) log = log_store_find(replicas->options.logs, order->name);
    if (!log || log_is_offline(log) ||
        !(uuid_is_zero(order->topic_id) ? predates_topic : has_id_of_earlier_topic)(replicas, order, log))
        return false;
    stop_hosting(replicas, order->name);
    g_autofree char *aside = NULL;
    if (log_store_shelve(replicas->options.logs, order->name, &aside) != KAFKA_NONE)
        return false;
    LOG_WARN("%s was a stray from an earlier topic of that name, and is now %s. Remove it unless you need it.",
             log_path(log), aside);
    return true;
}

void strays_make_way(Replicas *replicas, RoleOrders orders)
{
    bool has_made_way = false;
    FOR_EACH (order, orders)
        if (order->result == KAFKA_NONE && replica_list_contains(&order->replicas, replicas->host.broker_id))
            has_made_way |= make_way(replicas, order);
    if (has_made_way)
        log_store_checkpoint_truncations(replicas->options.logs); /* or their successors would inherit their offsets */
}
