#include "tools/rescue/plan.h"

#include <stdlib.h>

#include "base/sort.h"
#include "cluster/topic_changes.h"

/* Elections after the last write leave no trace on disk, yet a client ignores a leader whose epoch is below theirs. */
enum { EPOCH_MARGIN = 1000 };
/* Nor does a producer that has not written yet. No cluster hands out ids this fast, so the clock is past them all, and
 * past those that followed an earlier rescue. */
enum { PRODUCER_IDS_PER_MS = 1000 };
#define HIGHEST_PLAUSIBLE_PRODUCER_ID (INT64_MAX / 2)

const Property HOLD[] = {
    {"cleanup.policy", "delete"},
    {"retention.ms", "-1"},
    {"retention.bytes", "-1"},
    {"unclean.leader.election.enable", "false"},
    {0},
};

static int compare_scans(const void *a, const void *b)
{
    return compare_numbers(((const Scan *)a)->broker_id, ((const Scan *)b)->broker_id);
}

/* A later leader had all that was committed before it, so the epoch counts before the length. */
static int compare_completeness(const ScannedReplica *a, const ScannedReplica *b)
{
    return compare_numbers(b->last_epoch, a->last_epoch) ?: compare_numbers(b->end_offset, a->end_offset);
}

static int compare_replicas(const void *a, const void *b)
{
    return topic_partition_compare(a, b) ?: compare_completeness(a, b)
               ?: compare_numbers(((const ScannedReplica *)a)->broker_id, ((const ScannedReplica *)b)->broker_id);
}

static bool check_scans(Plan *plan, GError **error)
{
    const Scan *witness = NULL;
    FOR_EACH (scan, plan->scans) {
        if (scan->cluster_id && witness && !g_str_equal(scan->cluster_id, witness->cluster_id))
            return fail(error, ERROR_CONFIG,
                        CAUSE("The scans are from different clusters: %s is from %s, and %s from %s", witness->path,
                              witness->cluster_id, scan->path, scan->cluster_id),
                        REMEDY("Name those of one cluster."));
        if (scan > plan->scans.items && scan[-1].broker_id == scan->broker_id)
            return fail(error, ERROR_CONFIG,
                        CAUSE("%s and %s are both scans of broker %d", scan[-1].path, scan->path, scan->broker_id),
                        REMEDY("Name the newer one."));
        witness = scan->cluster_id ? scan : witness;
    }
    plan->cluster_id = witness ? witness->cluster_id : NULL;
    return true;
}

static ScannedReplicas gather_replicas(const Plan *plan)
{
    size_t count = 0;
    FOR_EACH (scan, plan->scans)
        count += scan->replicas.count;
    ScannedReplicas all;
    ARENA_ARRAY_RESERVE(plan->arena, &all, count + 1);
    FOR_EACH (scan, plan->scans)
        FOR_EACH (replica, scan->replicas)
            ARRAY_PUSH(&all, *replica);
    qsort(all.items, all.count, sizeof *all.items, compare_replicas);
    return all;
}

/* Where the ids differ, the topic was deleted and made again, and the replica that was made last is a live one. */
static ScannedReplicas set_namesakes_apart(Arena *arena, ScannedReplicas replicas, PlannedTopic *topic)
{
    const ScannedReplica *newest = NULL;
    FOR_EACH (replica, replicas)
        if (!uuid_is_zero(replica->topic_id) && (!newest || replica->created_ms > newest->created_ms))
            newest = replica;
    topic->id = newest ? newest->topic_id : (Uuid){0};

    ScannedReplicas own;
    ARENA_ARRAY_RESERVE(arena, &own, replicas.count);
    ARENA_ARRAY_RESERVE(arena, &topic->namesakes, replicas.count);
    FOR_EACH (replica, replicas) {
        bool is_own = uuid_is_zero(replica->topic_id) || uuid_equal(replica->topic_id, topic->id);
        ScannedReplicas *kind = is_own ? &own : &topic->namesakes;
        ARRAY_PUSH(kind, *replica);
    }
    return own;
}

/* `turn` spreads the leaders among replicas that are equally complete. */
static void assign_found(PlannedPartition *partition, size_t turn)
{
    const ScannedReplica *found = partition->found.items;
    size_t equals = 1;
    while (equals < partition->found.count && compare_completeness(&found[0], &found[equals]) == 0)
        equals++;
    for (size_t i = 0; i < equals; i++)
        replica_list_add(&partition->isr, found[(turn + i) % equals].broker_id);
    partition->replicas = partition->isr;
    FOR_EACH (replica, partition->found)
        replica_list_add(&partition->replicas, replica->broker_id);
}

static size_t count_partitions(ScannedReplicas replicas, const NewTopic *usual)
{
    size_t seen = 0, count = (size_t)replicas.items[replicas.count - 1].name.partition + 1;
    FOR_EACH (replica, replicas)
        seen += replica == replicas.items || replica[-1].name.partition != replica->name.partition;
    /* With gaps, the last may be missing too, and groups and transactions are found by that count. */
    return topic_is_internal(usual->name) && seen < count ? MAX(count, (size_t)usual->partition_count) : count;
}

static void plan_topic(Plan *plan, ScannedReplicas replicas)
{
    PlannedTopic *topic =
        ARRAY_PUSH(&plan->topics, (PlannedTopic){replicas.items[0].name.topic, .config = properties_new()});
    arena_defer(plan->arena, (GDestroyNotify)properties_free, topic->config);
    NewTopic usual = topic_by_default(plan->config, topic->name, topic->config);
    for (const Property *line = HOLD; line->name && !topic_is_internal(topic->name); line++)
        properties_set(topic->config, line->name, line->value);

    replicas = set_namesakes_apart(plan->arena, replicas, topic);
    ARENA_ARRAY_INIT(plan->arena, &topic->partitions, count_partitions(replicas, &usual));
    FOR_EACH (replica, replicas) {
        ScannedReplicas *found = &topic->partitions.items[replica->name.partition].found;
        *found = (ScannedReplicas){found->items ?: replica, found->count + 1};
    }
    size_t turn = plan->topics.count;
    FOR_EACH (partition, topic->partitions) {
        if (partition->found.count > 0)
            assign_found(partition, turn++);
        topic->replication_factor = MAX(topic->replication_factor, partition->replicas.count);
    }
    FOR_EACH (partition, topic->partitions)
        while (partition->found.count == 0 && partition->replicas.count < topic->replication_factor)
            replica_list_add(&partition->replicas, plan->scans.items[turn++ % plan->scans.count].broker_id);
}

bool plan_make(Plan *plan, int64_t now_ms, GError **error)
{
    qsort(plan->scans.items, plan->scans.count, sizeof *plan->scans.items, compare_scans);
    if (!check_scans(plan, error))
        return false;

    plan->first_producer_id = now_ms * PRODUCER_IDS_PER_MS;
    FOR_EACH (scan, plan->scans) {
        if (scan->highest_epoch > INT32_MAX - 2 * EPOCH_MARGIN)
            return fail(error, ERROR_CONFIG,
                        CAUSE("%s has the leader epoch %d, and none is left above it", scan->path, scan->highest_epoch),
                        REMEDY("Look for a damaged leader-epoch-checkpoint on that broker, delete it and scan again."));
        plan->leader_epoch = MAX(plan->leader_epoch, MAX(scan->highest_epoch, 0) + EPOCH_MARGIN);
        /* A client may make up any id. */
        plan->first_producer_id =
            MAX(plan->first_producer_id, MIN(scan->highest_producer_id, HIGHEST_PLAUSIBLE_PRODUCER_ID) + 1);
    }

    ScannedReplicas all = gather_replicas(plan);
    ARENA_ARRAY_RESERVE(plan->arena, &plan->topics, all.count);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && str_equal(all.items[end].name.topic, all.items[first].name.topic))
            end++;
        plan_topic(plan, (ScannedReplicas){&all.items[first], end - first});
    }
    return true;
}
