#include "tools/cluster_state.h"

#include "zk/election.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/topic_znodes.h"

static void note_unreadable(ClusterState *state, Arena *arena, const char *path, const char *cause)
{
    g_ptr_array_add(state->unreadable,
                    (char *)arena_printf(arena, "The znode %s cannot be read: %s.", path, cause).data);
}

/* Indexed like the nodes. A topic that cannot be read has no partitions. */
static TopicZnode *decode_topics(ClusterState *state, Arena *arena, ZkNodeArray nodes, size_t *partition_count)
{
    TopicZnode *topics = ARENA_NEW_ARRAY(arena, TopicZnode, nodes.count);
    for (size_t i = 0; i < nodes.count; i++) {
        g_autoptr(GError) error = NULL;
        if (!znode_decode_topic(arena, nodes.items[i].data, &topics[i], &error)) {
            note_unreadable(state, arena, nodes.items[i].path, error->message);
            topics[i] = (TopicZnode){0};
        }
        *partition_count += topics[i].partitions.count;
    }
    return topics;
}

static bool read_assignments(Zk zk, Arena *arena, ClusterState *state, GError **error)
{
    ZkNodeArray nodes;
    if (!zk_check(zk_get_children(zk, arena, ZK_TOPICS, &nodes), "read", ZK_TOPICS, error))
        return false;
    StrArray names;
    ARENA_ARRAY_RESERVE(arena, &names, nodes.count);
    FOR_EACH (node, nodes)
        ARRAY_PUSH(&names, zk_path_below(node->path, ZK_TOPICS));
    if (!zk_check(zk_read_configs(zk, arena, ZK_ENTITY_TOPICS, names, &state->topics), "read", ZK_CONFIG, error))
        return false;

    size_t partition_count = 0;
    const TopicZnode *topics = decode_topics(state, arena, nodes, &partition_count);
    ARENA_ARRAY_RESERVE(arena, &state->partitions, partition_count);
    for (size_t i = 0; i < nodes.count; i++) {
        const ZkEntityConfig *topic = &state->topics.items[i];
        if (!topic->config)
            note_unreadable(state, arena, zk_config_path(arena, ZK_ENTITY_TOPICS, topic->name),
                            "it is malformed or closed");
        FOR_EACH (assignment, topics[i].partitions)
            ARRAY_PUSH(&state->partitions,
                       (PartitionStanding){
                           .name = {topic->name, (int32_t)(assignment - topics[i].partitions.items)},
                           .replicas = replica_list_minus(&assignment->replicas, &assignment->adding),
                           .adding = assignment->adding,
                           .leader = NO_LEADER,
                           .overrides = topic->config,
                       });
    }
    return true;
}

/* A partition has no state until the controller has seen it. */
static bool read_leaders(Zk zk, Arena *arena, ClusterState *state, GError **error)
{
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(arena, &nodes, state->partitions.count);
    FOR_EACH (partition, state->partitions)
        ARRAY_PUSH(&nodes, (ZkNode){zk_partition_state_path(arena, partition->name.topic, partition->name.partition)});
    if (!zk_check(zk_get_many(zk, arena, nodes), "read", ZK_TOPICS, error))
        return false;
    for (size_t i = 0; i < nodes.count; i++) {
        const ZkNode *node = &nodes.items[i];
        g_autoptr(GError) cause = NULL;
        PartitionState stored;
        if (node->status == ZK_OK && znode_decode_partition_state(node->data, node->stat.version, &stored, &cause)) {
            state->partitions.items[i].leader = stored.leader;
            state->partitions.items[i].isr = stored.isr;
            FOR_EACH (broker, state->brokers)
                state->may_be_outdated |=
                    broker->epoch > node->stat.mzxid && replica_list_contains(&stored.isr, broker->id);
        } else if (node->status != ZK_NO_NODE) {
            note_unreadable(state, arena, node->path, cause ? cause->message : zk_status_text(node->status));
        }
    }
    return true;
}

bool cluster_state_read(Zk zk, Arena *arena, Peers brokers, ClusterState *state, GError **error)
{
    *state = (ClusterState){.brokers = brokers, .unreadable = g_ptr_array_new()};
    arena_defer(arena, (GDestroyNotify)g_ptr_array_unref, state->unreadable);
    return zk_check(zk_read_controller(zk, &state->controller_id, NULL), "read", ZK_CONTROLLER, error) &&
           read_assignments(zk, arena, state, error) && read_leaders(zk, arena, state, error);
}

const Peer *cluster_state_broker(const ClusterState *state, int32_t id)
{
    FOR_EACH (broker, state->brokers)
        if (broker->id == id)
            return broker;
    return NULL;
}

ReplicaList cluster_state_in_sync(const ClusterState *state, const PartitionStanding *partition)
{
    ReplicaList in_sync = partition->isr;
    for (int32_t i = 0; i < partition->isr.count; i++) {
        const Peer *broker = cluster_state_broker(state, partition->isr.items[i]);
        if (!broker || broker->silence)
            replica_list_remove(&in_sync, partition->isr.items[i]);
    }
    return in_sync;
}

size_t cluster_state_count_replicas(const ClusterState *state, int32_t id)
{
    size_t count = 0;
    FOR_EACH (partition, state->partitions)
        count += replica_list_contains(&partition->replicas, id);
    return count;
}
