#include "replica/census.h"

#include "replica/isr_sender.h"
#include "replica/replicas_private.h"

static ReplicaState state_of(Partition *partition)
{
    ReplicaState state = {partition->name};
    if (log_is_offline(partition->log) || !log_health(partition->log, &state.log) ||
        !log_lock_unless_stalled(partition->log, &partition->lock))
        return (ReplicaState){partition->name, .is_out_of_reach = true};
    state.leads = partition->role == ROLE_LEADER;
    state.follows = partition->role == ROLE_FOLLOWER;
    if (state.leads) {
        state.replica_count = (int32_t)partition->isr.followers.count + 1 - partition->adding_count;
        state.isr_count = partition->isr.committed.isr.count;
        state.min_isr_count = partition->isr.min_size;
    } else if (state.follows) {
        state.lag = MAX(partition->leaders_high_watermark - state.log.offsets.end, 0);
    }
    mutex_unlock(&partition->lock);
    return state;
}

Census replicas_take_census(Replicas *replicas, Arena *arena)
{
    GPtrArray *partitions = replicas_list(replicas);
    arena_defer(arena, (GDestroyNotify)g_ptr_array_unref, partitions);
    Census census = {.isr_changes = isr_sender_counts(replicas->host.isr_sender)};
    ARENA_ARRAY_RESERVE(arena, &census.replicas, partitions->len);
    for (guint i = 0; i < partitions->len; i++)
        ARRAY_PUSH(&census.replicas, state_of(partitions->pdata[i]));
    qsort(census.replicas.items, census.replicas.count, sizeof(ReplicaState), topic_partition_compare);
    return census;
}

Traffic *replicas_traffic(const Replicas *replicas)
{
    return replicas->host.traffic;
}
