/* with_zookeeper.c - kafka-reassign-partitions --zookeeper. It reads and writes znodes alone. */
#include "cluster/config_changes.h"
#include "tools/reassign/reassign.h"
#include "tools/stored_topics.h"
#include "zk/brokers.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/topic_znodes.h"
#include "zk/writes.h"

static Zk patiently(const Cluster *cluster)
{
    return zk_within(zk_of(cluster->zookeeper), ZOOKEEPER_PATIENCE_MS);
}

/* A reassignment that was asked of a broker shows only in the topic's znode. */
static bool read_topics(Cluster *cluster, GError **error)
{
    PartitionMap *stored = stored_topics_read(&cluster->arena, patiently(cluster), error);
    if (!stored)
        return false;
    cluster->replicas = partition_map_new(&cluster->arena);
    cluster->ongoing = partition_map_new(&cluster->arena);
    PartitionGroups topics = partition_map_by_topic(stored);
    FOR_EACH (topic, topics) {
        FOR_EACH (member, topic->members) {
            const Assignment *assignment = member->value;
            partition_map_put(cluster->replicas, member->name, &assignment->replicas);
            if (assignment->adding.count > 0 || assignment->removing.count > 0)
                partition_map_put(cluster->ongoing, member->name, assignment);
        }
    }
    return true;
}

/* What the controller will make of the request, once it gets to it. */
static void foresee(Cluster *cluster, const ZnodeReassignment *asked)
{
    const ReplicaList *present = partition_map_get(cluster->replicas, asked->name) ?: &asked->replicas;
    Assignment coming = {asked->replicas, replica_list_minus(&asked->replicas, present),
                         replica_list_minus(present, &asked->replicas)};
    FOR_EACH (id, coming.removing)
        replica_list_add(&coming.replicas, *id);
    partition_map_put(cluster->ongoing, asked->name, arena_copy(&cluster->arena, &coming, sizeof coming));
}

static bool read_requests(Cluster *cluster, ZnodeReassignments *listed, GError **error)
{
    Arena *arena = &cluster->arena;
    ZkNode node;
    ZkStatus status = zk_get(patiently(cluster), arena, ZK_REASSIGNMENT, &node);
    if (status == ZK_NO_NODE)
        return true;
    if (!zk_check(status, "read", ZK_REASSIGNMENT, error))
        return false;
    if (!znode_decode_reassignments(arena, node.data, listed, error)) {
        g_prefix_error(error, ZK_REASSIGNMENT " is malformed: ");
        return false;
    }
    return true;
}

static bool survey(Cluster *cluster, GError **error)
{
    arena_reset(&cluster->arena);
    if (!cluster->zookeeper && !(cluster->zookeeper = connect_to_zookeeper(cluster->options, error)))
        return false;
    cluster->brokers = (BrokerInfoArray){0};
    ZkStatus status = zk_read_brokers(patiently(cluster), &cluster->arena, &cluster->brokers);
    /* In this order, so that one which ends meanwhile is not taken for one that never began. */
    ZnodeReassignments requests = {0};
    if ((status != ZK_NO_NODE && !zk_check(status, "list", ZK_BROKER_IDS, error)) ||
        !read_requests(cluster, &requests, error) || !read_topics(cluster, error))
        return false;
    FOR_EACH (asked, requests)
        if (!partition_map_contains(cluster->ongoing, asked->name))
            foresee(cluster, asked);
    return true;
}

static bool reassign(Cluster *cluster, Targets targets, GError **error)
{
    ZnodeReassignments listed;
    ARENA_ARRAY_RESERVE(&cluster->arena, &listed, targets.count);
    FOR_EACH (target, targets)
        ARRAY_PUSH(&listed, (ZnodeReassignment){target->name, target->replicas});
    return zk_check(zk_create(patiently(cluster), ZK_REASSIGNMENT, znode_encode_reassignments(&cluster->arena, listed)),
                    "create", ZK_REASSIGNMENT, error);
}

/* Sets `*has_effect`. So that clearing what was never set writes no znode, such a change is refused. */
static Refusal check_effect(void *has_effect, const Properties *before, const Properties *after)
{
    bool differs = properties_count(before) != properties_count(after);
    FOR_EACH_PROPERTY (property, after)
        differs |= g_strcmp0(property->value, properties_get(before, property->name)) != 0;
    *(bool *)has_effect = differs;
    return differs ? ACCEPTED : (Refusal){KAFKA_INVALID_REQUEST};
}

static bool change_settings(Cluster *cluster, SettingsChanges changes, GError **error)
{
    FOR_EACH (change, changes) {
        bool has_effect = true;
        ZkEntity entity = {change->type == CONFIG_RESOURCE_TOPIC ? ZK_ENTITY_TOPICS : ZK_ENTITY_BROKERS,
                           arena_cstr(&cluster->arena, change->name)};
        Refusal refusal =
            config_change(patiently(cluster), &cluster->arena,
                          &(ConfigChange){entity, change->edits, .check = check_effect, .context = &has_effect});
        if (refusal.code != KAFKA_NONE && has_effect)
            return REFUSE_WITH(error, "Error: %.*s", STR_ARGS(refusal.message));
    }
    return true;
}

const Access through_zookeeper = {survey, reassign, change_settings};
