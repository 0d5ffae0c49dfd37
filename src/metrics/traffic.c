#include "metrics/traffic.h"

#include "base/lock.h"
#include "base/sort.h"

struct TopicTraffic {
    Str name;
    size_t holders; /* under the table's lock */
    _Atomic uint64_t counts[TRAFFIC_KINDS];
};

struct Traffic {
    Mutex lock;
    GTree *topics; /* name -> TopicTraffic */
    TrafficCounts of_former_topics;
};

Traffic *traffic_new(void)
{
    return g_memdup2(&(Traffic){MUTEX_INIT(LOCK_LEAF), g_tree_new(compare_strs)}, sizeof(Traffic));
}

void traffic_free(Traffic *traffic)
{
    g_tree_unref(traffic->topics);
    g_free(traffic);
}

TopicTraffic *traffic_hold_topic(Traffic *traffic, Str topic)
{
    LOCK_SCOPE(&traffic->lock);
    TopicTraffic *held = g_tree_lookup(traffic->topics, &topic);
    if (!held) {
        held = g_memdup2(&(TopicTraffic){str_copy(topic)}, sizeof *held);
        g_tree_insert(traffic->topics, &held->name, held);
    }
    held->holders++;
    return held;
}

static void add_to(TrafficCounts *sum, const TopicTraffic *topic)
{
    for (TrafficKind kind = 0; kind < TRAFFIC_KINDS; kind++)
        sum->counts[kind] += topic->counts[kind];
}

void traffic_release_topic(Traffic *traffic, TopicTraffic *topic)
{
    LOCK_SCOPE(&traffic->lock);
    if (--topic->holders > 0)
        return;
    add_to(&traffic->of_former_topics, topic);
    g_tree_remove(traffic->topics, &topic->name);
    str_free(&topic->name);
    g_free(topic);
}

void traffic_count(TopicTraffic *topic, TrafficKind kind, uint64_t amount)
{
    atomic_fetch_add_explicit(&topic->counts[kind], amount, memory_order_relaxed);
}

TrafficCounts traffic_total(Traffic *traffic)
{
    LOCK_SCOPE(&traffic->lock);
    TrafficCounts total = traffic->of_former_topics;
    for (GTreeNode *node = g_tree_node_first(traffic->topics); node; node = g_tree_node_next(node))
        add_to(&total, g_tree_node_value(node));
    return total;
}

TrafficReport traffic_report(Traffic *traffic, Arena *arena)
{
    TrafficReport report = {traffic_total(traffic)};
    LOCK_SCOPE(&traffic->lock);
    ARENA_ARRAY_RESERVE(arena, &report.topics, (size_t)g_tree_nnodes(traffic->topics));
    for (GTreeNode *node = g_tree_node_first(traffic->topics); node; node = g_tree_node_next(node)) {
        const TopicTraffic *topic = g_tree_node_value(node);
        add_to(ARRAY_PUSH(&report.topics, (TrafficCounts){arena_str(arena, topic->name)}), topic);
    }
    return report;
}
