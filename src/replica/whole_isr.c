#include "replica/whole_isr.h"

#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/topic_znodes.h"
#include "zk/writes.h"

enum { ZOOKEEPER_WAIT_MS = 5000 };

static bool read_current_state(Zk zk, Arena *arena, TopicPartition name, PartitionState *state)
{
    ZkNode node;
    if (zk_get(zk, arena, zk_partition_state_path(arena, name.topic, name.partition), &node) != ZK_OK ||
        !znode_decode_partition_state(node.data, node.stat.version, state, NULL))
        return false;
    /* A server that lags may answer a read, while a check goes through the ensemble's leader. */
    return zk_multi(zk, &(ZkWrite){ZK_CHECK, node.path, .version = node.stat.version}, 1) == ZK_OK;
}

bool isr_is_whole(ZkSession *zookeeper, MetadataCache *metadata, TopicPartition name)
{
    g_auto(Arena) arena = {0};
    const PartitionMetadata *partition = metadata_partition(metadata_cache_borrow(metadata, &arena), name);
    if (partition && partition->replica_count == 1)
        return true;
    /* The metadata can be a minute behind a leader that has shrunk its ISR, so it is believed only when it says no. */
    PartitionState state;
    if (!partition || partition->isr_count < partition->replica_count || !zk_session_is_connected(zookeeper) ||
        !read_current_state(zk_within(zk_of(zookeeper), ZOOKEEPER_WAIT_MS), &arena, name, &state))
        return false;
    Int32Array replicas = partition_metadata_replicas(partition);
    FOR_EACH (id, replicas)
        if (!replica_list_contains(&state.isr, *id))
            return false;
    return true;
}
