/* generate.c - --generate: spreads topics over brokers as if they were new. */
#include <stdio.h>

#include "cluster/placement.h"
#include "tools/reassign/reassign.h"

static bool choose_brokers(Cluster *cluster, Int32Array ids, bool minds_racks, BrokerInfoArray *chosen, GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    FOR_EACH (id, ids)
        if (!g_hash_table_add(wanted, GINT_TO_POINTER(*id)))
            return REFUSE_WITH(error, "Error: Broker list contains duplicate entries: [%d]", *id);
    ARENA_ARRAY_RESERVE(&cluster->arena, chosen, cluster->brokers.count);
    FOR_EACH (broker, cluster->brokers)
        if (g_hash_table_remove(wanted, GINT_TO_POINTER(broker->id)))
            ARRAY_PUSH(chosen, (BrokerInfo){broker->id, .rack = minds_racks ? broker->rack : NULL});
    FOR_EACH (id, ids)
        if (g_hash_table_contains(wanted, GINT_TO_POINTER(*id)))
            fprintf(stderr, "Broker %d is not live, so it is given no replica.\n", *id);
    FOR_EACH (broker, *chosen)
        if (!broker->rack != !chosen->items[0].rack)
            return REFUSE_WITH(error,
                               "Error: Not all brokers have rack information. Add --disable-rack-aware in command "
                               "line to make replica assignment without rack information.");
    return true;
}

static bool place(Arena *arena, const PartitionGroup *topic, BrokerInfoArray brokers, Targets *current,
                  Targets *proposed, GError **error)
{
    Placement placement;
    const ReplicaList *first = topic->members.items[0].value;
    Refusal refusal = placement_init(&placement, arena, brokers, first->count);
    if (refusal.code != KAFKA_NONE)
        return REFUSE_WITH(error, "Error: %.*s", STR_ARGS(refusal.message));
    FOR_EACH (member, topic->members) {
        ARRAY_PUSH(current, (Target){member->name, *(const ReplicaList *)member->value});
        ARRAY_PUSH(proposed, (Target){member->name, placement_replicas(&placement, member->name.partition)});
    }
    return true;
}

bool generate_plan(Cluster *cluster, StrArray topics, Int32Array broker_ids, bool minds_racks, GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(str_key_hash, str_key_equal);
    FOR_EACH (topic, topics) {
        g_hash_table_add(wanted, topic);
        if (partition_map_contains(cluster->replicas, (TopicPartition){*topic, 0}))
            continue;
        if (!cluster->zookeeper)
            return refuse_missing_topic(*topic, error);
        fprintf(stderr, "Topic %.*s does not exist, so it is left out.\n", STR_ARGS(*topic));
    }
    BrokerInfoArray brokers;
    if (!choose_brokers(cluster, broker_ids, minds_racks, &brokers, error))
        return false;

    Targets current, proposed;
    ARENA_ARRAY_RESERVE(&cluster->arena, &current, partition_map_count(cluster->replicas));
    ARENA_ARRAY_RESERVE(&cluster->arena, &proposed, partition_map_count(cluster->replicas));
    PartitionGroups all = partition_map_by_topic(cluster->replicas);
    FOR_EACH (topic, all)
        if (g_hash_table_contains(wanted, &topic->name) &&
            !place(&cluster->arena, topic, brokers, &current, &proposed, error))
            return false;
    puts("Current partition replica assignment");
    targets_print_json(current);
    puts("\nProposed partition reassignment configuration");
    targets_print_json(proposed);
    return true;
}
