/* throttles.c - the settings that slow a reassignment: rates on brokers, and on topics the replicas they apply to. */
#include <inttypes.h>
#include <stdio.h>

#include "base/sort.h"
#include "config/log_config.h"
#include "tools/java_order.h"
#include "tools/reassign/reassign.h"

#define LEADER_RATE "leader.replication.throttled.rate"
#define FOLLOWER_RATE "follower.replication.throttled.rate"
#define MOVE_RATE "replica.alter.log.dirs.io.max.bytes.per.second"

#define EDITS(...) \
    ((ConfigEditArray){(ConfigEdit[]){__VA_ARGS__}, sizeof((ConfigEdit[]){__VA_ARGS__}) / sizeof(ConfigEdit)})

typedef struct {
    ReplicaList sources, destinations;
} Flow;

static int compare_ids(gconstpointer a, gconstpointer b)
{
    return compare_numbers(GPOINTER_TO_INT(a), GPOINTER_TO_INT(b));
}

static void add_ids(GTree *ids, const ReplicaList *list)
{
    FOR_EACH (id, *list)
        g_tree_insert(ids, GINT_TO_POINTER(*id), NULL);
}

static SettingsChanges on_brokers(Arena *arena, GTree *ids, ConfigEditArray edits)
{
    SettingsChanges changes;
    ARENA_ARRAY_RESERVE(arena, &changes, (size_t)g_tree_nnodes(ids));
    for (GTreeNode *node = g_tree_node_first(ids); node; node = g_tree_node_next(node))
        ARRAY_PUSH(&changes,
                   (SettingsChange){CONFIG_RESOURCE_BROKER,
                                    arena_printf(arena, "%d", GPOINTER_TO_INT(g_tree_node_key(node))), edits});
    return changes;
}

/* Those that are under way stay throttled, though the topics' lists are replaced. */
static PartitionGroups find_flows(Cluster *cluster, const Plan *plan)
{
    Arena *arena = &cluster->arena;
    PartitionMap *flows = partition_map_new(arena);
    PartitionGroups topics = partition_map_by_topic(cluster->ongoing);
    FOR_EACH (topic, topics) {
        FOR_EACH (member, topic->members) {
            const Assignment *ongoing = member->value;
            Flow flow = {replica_list_minus(&ongoing->replicas, &ongoing->adding), ongoing->adding};
            partition_map_put(flows, member->name, arena_copy(arena, &flow, sizeof flow));
        }
    }
    FOR_EACH (target, plan->targets) {
        const Flow *earlier = partition_map_get(flows, target->name);
        const ReplicaList *sources = earlier ? &earlier->sources : partition_map_get(cluster->replicas, target->name);
        Flow flow = {*sources, replica_list_minus(&target->replicas, sources)};
        partition_map_put(flows, target->name, arena_copy(arena, &flow, sizeof flow));
    }
    return partition_map_by_topic(flows);
}

static Str list_replicas(Arena *arena, const PartitionGroup *topic, bool lists_sources)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (member, topic->members) {
        const Flow *flow = member->value;
        const ReplicaList *list = lists_sources ? &flow->sources : &flow->destinations;
        FOR_EACH (id, *list)
            g_ptr_array_add(pairs, g_strdup_printf("%d:%d", member->name.partition, *id));
    }
    g_ptr_array_sort(pairs, compare_texts);
    g_ptr_array_add(pairs, NULL);
    g_autofree char *text = g_strjoinv(",", (char **)pairs->pdata);
    return arena_printf(arena, "%s", text);
}

static bool throttle_replication(Cluster *cluster, const Plan *plan, int64_t rate, GError **error)
{
    Arena *arena = &cluster->arena;
    g_autoptr(GTree) brokers = g_tree_new(compare_ids);
    PartitionGroups topics = find_flows(cluster, plan);
    SettingsChanges lists;
    ARENA_ARRAY_RESERVE(arena, &lists, topics.count);
    FOR_EACH (topic, topics) {
        ConfigEdit edits[] = {{STR(LEADER_THROTTLED_REPLICAS), CONFIG_SET, list_replicas(arena, topic, true)},
                              {STR(FOLLOWER_THROTTLED_REPLICAS), CONFIG_SET, list_replicas(arena, topic, false)}};
        ARRAY_PUSH(&lists, (SettingsChange){CONFIG_RESOURCE_TOPIC,
                                            topic->name,
                                            {arena_copy(arena, edits, sizeof edits), G_N_ELEMENTS(edits)}});
        FOR_EACH (member, topic->members) {
            add_ids(brokers, &((const Flow *)member->value)->sources);
            add_ids(brokers, &((const Flow *)member->value)->destinations);
        }
    }
    /* A dead broker is often the very reason for a reassignment, and only ZooKeeper can take its settings. */
    for (GTreeNode *node = g_tree_node_first(brokers); node && !cluster->zookeeper;) {
        void *id = g_tree_node_key(node);
        if (!leaders_find_broker(cluster->leaders, GPOINTER_TO_INT(id)))
            g_tree_remove(brokers, id);
        node = g_tree_upper_bound(brokers, id);
    }

    Str value = arena_printf(arena, "%" PRId64, rate);
    ConfigEditArray rates = EDITS({STR(LEADER_RATE), CONFIG_SET, value}, {STR(FOLLOWER_RATE), CONFIG_SET, value});
    if (!cluster->access->change_settings(cluster, lists, error) ||
        !cluster->access->change_settings(cluster, on_brokers(arena, brokers, rates), error))
        return false;
    printf("The inter-broker throttle limit was set to %" PRId64 " B/s\n", rate);
    return true;
}

static bool throttle_moves(Cluster *cluster, const Plan *plan, int64_t rate, GError **error)
{
    g_autoptr(GTree) brokers = g_tree_new(compare_ids);
    FOR_EACH (move, plan->moves)
        g_tree_insert(brokers, GINT_TO_POINTER(move->broker_id), NULL);
    Str value = arena_printf(&cluster->arena, "%" PRId64, rate);
    ConfigEditArray edits = EDITS({STR(MOVE_RATE), CONFIG_SET, value});
    if (!cluster->access->change_settings(cluster, on_brokers(&cluster->arena, brokers, edits), error))
        return false;
    printf("The replica-alter-dir throttle limit was set to %" PRId64 " B/s\n", rate);
    return true;
}

bool throttles_set(Cluster *cluster, const Plan *plan, int64_t rate, int64_t move_rate, GError **error)
{
    if (rate >= 0 || move_rate >= 0)
        puts("Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is "
             "removed.");
    return (rate < 0 || throttle_replication(cluster, plan, rate, error)) &&
           (move_rate < 0 || throttle_moves(cluster, plan, move_rate, error));
}

static bool clear(Cluster *cluster, const char *kind, SettingsChanges changes, GError **error)
{
    printf("Clearing %s-level throttles on %s%s ", kind, kind, plural(changes.count));
    FOR_EACH (change, changes)
        printf("%s%.*s", change == changes.items ? "" : ",", STR_ARGS(change->name));
    putchar('\n');
    return cluster->access->change_settings(cluster, changes, error);
}

static uint32_t hash_name(const void *change)
{
    return java_hash_of_text(&((const SettingsChange *)change)->name);
}

bool throttles_clear(Cluster *cluster, const Plan *plan, GError **error)
{
    Arena *arena = &cluster->arena;
    g_autoptr(GTree) brokers = g_tree_new(compare_ids);
    FOR_EACH (broker, cluster->brokers)
        g_tree_insert(brokers, GINT_TO_POINTER(broker->id), NULL);
    FOR_EACH (target, plan->targets)
        add_ids(brokers, &target->replicas);
    ConfigEditArray no_rates =
        EDITS({STR(LEADER_RATE), CONFIG_DELETE}, {STR(FOLLOWER_RATE), CONFIG_DELETE}, {STR(MOVE_RATE), CONFIG_DELETE});
    ConfigEditArray no_lists =
        EDITS({STR(LEADER_THROTTLED_REPLICAS), CONFIG_DELETE}, {STR(FOLLOWER_THROTTLED_REPLICAS), CONFIG_DELETE});

    SettingsChanges on_topics;
    ARENA_ARRAY_RESERVE(arena, &on_topics, plan->topics.count);
    FOR_EACH (topic, plan->topics)
        ARRAY_PUSH(&on_topics, (SettingsChange){CONFIG_RESOURCE_TOPIC, *topic, no_lists});
    if (!cluster->zookeeper)
        JAVA_SORT(on_topics, hash_name);

    bool has_cleared = clear(cluster, "broker", on_brokers(arena, brokers, no_rates), error);
    return clear(cluster, "topic", on_topics, has_cleared ? error : NULL) && has_cleared;
}
