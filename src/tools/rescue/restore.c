/* restore.c - writes a plan into ZooKeeper. The cluster id goes last, since no broker that knows it starts without. */
#include "tools/connect.h"
#include "tools/rescue/plan.h"
#include "zk/cluster.h"
#include "zk/configs.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/topic_znodes.h"
#include "zk/writes.h"

/* More than these were not generated, but chosen with broker.id.generation.enable=false. */
enum { MAX_GENERATED_IDS = 100000 };

#define TOPIC_CONFIGS (ZK_CONFIG "/" ZK_ENTITY_TOPICS)

bool plan_check_target(const Plan *plan, Zk zk, GError **error)
{
    ZkNode brokers = {ZK_BROKER_IDS}, topics = {ZK_TOPICS}, epoch = {ZK_CONTROLLER_EPOCH},
           unfinished = {ZK_UNFINISHED_RESCUE}, configs = {TOPIC_CONFIGS};
    ZkNode *const nodes[] = {&brokers, &topics, &configs, &epoch, &unfinished};
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        const char *path = nodes[i]->path;
        ZkStatus status = zk_get(zk, plan->arena, path, nodes[i]);
        if (status != ZK_NO_NODE && !zk_check(status, "read", path, error))
            return false;
    }
    bool has_topics = topics.stat.child_count + configs.stat.child_count > 0 && unfinished.status != ZK_OK;
    const char *sign = brokers.stat.child_count > 0 ? "brokers are registered"
                       : has_topics                 ? "it has topics"
                       : epoch.status == ZK_OK      ? "a controller has been elected"
                                                    : NULL;
    return !sign || fail(error, ERROR_CONFIG,
                         CAUSE("ZooKeeper at %s still holds a cluster: %s", plan->config->zookeeper_connect, sign),
                         REMEDY("If that cluster is of no use, stop its brokers, and delete its znodes or name a new "
                                "chroot in zookeeper.connect."));
}

static void add(GArray *writes, ZkWriteKind kind, const char *path, Str data)
{
    g_array_append_vals(writes, &(ZkWrite){kind, path, data, ZK_ANY_VERSION}, 1);
}

static void add_topic(const Plan *plan, const PlannedTopic *topic, GArray *writes)
{
    Arena *arena = plan->arena;
    TopicZnode znode = {topic->id};
    ARENA_ARRAY_RESERVE(arena, &znode.partitions, topic->partitions.count);
    FOR_EACH (partition, topic->partitions)
        ARRAY_PUSH(&znode.partitions, (Assignment){partition->replicas});
    add(writes, ZK_CREATE, zk_config_path(arena, ZK_ENTITY_TOPICS, topic->name),
        znode_encode_config(arena, topic->config));
    add(writes, ZK_CREATE, zk_topic_path(arena, topic->name), znode_encode_topic(arena, &znode));
    add(writes, ZK_CREATE, zk_partitions_path(arena, topic->name), (Str){0});

    FOR_EACH (partition, topic->partitions) {
        if (partition->found.count == 0)
            continue; /* With no state, the controller creates it as new. */
        int32_t number = (int32_t)(partition - topic->partitions.items);
        PartitionState state = {partition->replicas.items[0], plan->leader_epoch, .isr = partition->isr};
        add(writes, ZK_CREATE, zk_partition_path(arena, topic->name, number), (Str){0});
        add(writes, ZK_CREATE, zk_partition_state_path(arena, topic->name, number),
            znode_encode_partition_state(arena, &state));
    }
}

/* A generated id is the version of that node above reserved.broker.max.id. */
static void add_used_broker_ids(const Plan *plan, GArray *writes)
{
    int64_t used = (int64_t)plan->scans.items[plan->scans.count - 1].broker_id - plan->config->reserved_broker_max_id;
    for (int64_t i = 0; used <= MAX_GENERATED_IDS && i < used; i++)
        add(writes, ZK_SET, ZK_BROKER_SEQUENCE, STR(""));
}

static bool write_topics(const Plan *plan, Zk zk, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(ZkWrite));
    FOR_EACH (topic, plan->topics)
        add_topic(plan, topic, all);
    add_used_broker_ids(plan, all);
    ZkWriteArray writes = {(ZkWrite *)(void *)all->data, all->len};
    /* A second for each thousand is several times what a slow ensemble takes. */
    if (!zk_check(zk_write_many(zk_within(zk, ZOOKEEPER_PATIENCE_MS + all->len), writes), "write under", ZK_TOPICS,
                  error))
        return false;
    FOR_EACH (write, writes)
        if (!zk_check(write->status, "write", write->path, error))
            return false;
    return true;
}

static bool put(Zk zk, const char *path, Str data, GError **error)
{
    return zk_check(zk_create_or_set(zk_within(zk, ZOOKEEPER_PATIENCE_MS), path, data), "write", path, error);
}

static bool clear_the_ground(Zk zk, GError **error)
{
    static const char *const leftovers[] = {ZK_CLUSTER_ID, ZK_TOPICS, TOPIC_CONFIGS, ZK_DELETE_TOPICS, ZK_REASSIGNMENT};
    static const char *const parents[] = {TOPIC_CONFIGS, ZK_BROKER_SEQUENCE};
    zk = zk_within(zk, ZOOKEEPER_PATIENCE_MS);
    return zk_check(zk_delete_trees(zk, leftovers, G_N_ELEMENTS(leftovers)), "clear", ZK_TOPICS, error) &&
           zk_check(zk_ensure_base_paths(zk) ?: zk_ensure_paths(zk, parents, G_N_ELEMENTS(parents)), "create",
                    "the base paths", error);
}

bool plan_write(const Plan *plan, Zk zk, GError **error)
{
    Arena *arena = plan->arena;
    ProducerIdBlock used = {plan->first_producer_id - 1, 1};
    return put(zk, ZK_UNFINISHED_RESCUE, STR(""), error) && clear_the_ground(zk, error) &&
           write_topics(plan, zk, error) &&
           put(zk, ZK_PRODUCER_ID_BLOCK, znode_encode_producer_id_block(arena, plan->scans.items[0].broker_id, used),
               error) &&
           (!plan->cluster_id || put(zk, ZK_CLUSTER_ID, znode_encode_cluster_id(arena, plan->cluster_id), error)) &&
           zk_check(zk_delete(zk_within(zk, ZOOKEEPER_PATIENCE_MS), ZK_UNFINISHED_RESCUE, ZK_ANY_VERSION), "delete",
                    ZK_UNFINISHED_RESCUE, error);
}
