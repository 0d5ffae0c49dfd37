/* missing_logs.c - tells a log that has been lost from one that was never made. */
#include "replica/replicas_private.h"

#include "storage/standing.h"
#include "zk/paths.h"
#include "zk/reads.h"

static bool lacks_log(Replicas *replicas, const RoleOrder *order)
{
    if (order->result != KAFKA_NONE || order->is_new || order->replicas.count == 1 ||
        g_hash_table_contains(replicas->table, &order->name))
        return false;
    g_autoptr(Log) log = log_store_find(replicas->options.logs, order->name);
    return !log;
}

bool replicas_judge_missing_logs(Replicas *replicas, OrderSource source, RoleOrders orders, Arena *arena,
                                 Standing *standings)
{
    /* A crash during creation looks like a loss, which is certain only if the disk shows it too. */
    Standing suspicion = log_store_may_lack_logs(replicas->options.logs) ? STANDING_MISSING : STANDING_UNSURE;
    if (suspicion == STANDING_UNSURE && !source.hears_testimony)
        return true;
    ZkNodeArray states;
    ARENA_ARRAY_RESERVE(arena, &states, orders.count);
    FOR_EACH (order, orders)
        if (lacks_log(replicas, order)) {
            standings[order - orders.items] = suspicion;
            ARRAY_PUSH(&states, (ZkNode){zk_partition_state_path(arena, order->name.topic, order->name.partition)});
        }

    ZkStatus status = states.count > 0 ? ZK_EXPIRED : ZK_OK;
    while (status == ZK_EXPIRED)
        status = zk_get_many(zk_of(replicas->options.zookeeper), arena, states);

    /* No earlier process had a partition that is younger than this one. */
    int64_t born = replicas->first_broker_epoch == NO_BROKER_EPOCH ? INT64_MAX : replicas->first_broker_epoch;
    const ZkNode *state = states.items;
    for (size_t i = 0; i < orders.count && status == ZK_OK; i++) {
        if (standings[i] == STANDING_INTACT)
            continue;
        if (state->status == ZK_OK && state->stat.czxid > born)
            standings[i] = STANDING_INTACT;
        state++;
    }
    return status == ZK_OK;
}
