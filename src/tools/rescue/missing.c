/* missing.c - guesses whose scans were not named. No disk lists the other brokers, so it goes by what has gaps. */
#include "tools/rescue/plan.h"

enum { MAX_TOPICS_NAMED = 10 };

/* Ids with more gaps than members, such as 10, 20 and 30, were chosen that way. */
static bool name_skipped_ids(const Plan *plan, GString *text)
{
    const Scan *first = plan->scans.items, *last = first + plan->scans.count - 1;
    size_t skipped = (size_t)(last->broker_id - first->broker_id) + 1 - plan->scans.count;
    if (skipped == 0 || skipped > plan->scans.count)
        return false;
    g_string_append(text, skipped == 1 ? "The scan of broker" : "The scans of brokers");
    const char *separator = " ";
    for (const Scan *scan = first; scan < last; scan++)
        for (int32_t id = scan->broker_id + 1; id < scan[1].broker_id; id++, separator = ", ")
            g_string_append_printf(text, "%s%d", separator, id);
    g_string_append(text, skipped == 1 ? " seems to be missing.\n" : " seem to be missing.\n");
    return true;
}

static void name_neighbours(const Plan *plan, GString *text)
{
    int32_t first = plan->scans.items[0].broker_id, last = plan->scans.items[plan->scans.count - 1].broker_id;
    g_string_append(text, "At least one scan seems to be missing, perhaps that of broker ");
    if (first > 0)
        g_string_append_printf(text, "%d or ", first - 1);
    g_string_append_printf(text, "%" G_GINT64_FORMAT ".\n", (int64_t)last + 1);
}

/* NULL if nothing is. */
static const char *find_shortfall(const Plan *plan, const PlannedTopic *topic)
{
    int32_t wanted = topic->replication_factor;
    if (str_equal(topic->name, STR(OFFSETS_TOPIC)))
        wanted = MAX(wanted, plan->config->offsets_topic_replication_factor);
    size_t absent = 0, thin = 0;
    FOR_EACH (partition, topic->partitions) {
        absent += partition->found.count == 0;
        thin += partition->replicas.count < wanted;
    }
    if (absent > 0)
        return arena_printf(plan->arena, "%zu of its %zu partitions are in no scan, and would start empty", absent,
                            topic->partitions.count)
            .data;
    return thin == 0 ? NULL
                     : arena_printf(plan->arena, "%zu of its %zu partitions have fewer than %d replicas", thin,
                                    topic->partitions.count, wanted)
                           .data;
}

const char *plan_find_missing(const Plan *plan)
{
    g_autoptr(GString) signs = g_string_new(NULL), text = g_string_new(NULL);
    size_t count = 0;
    FOR_EACH (topic, plan->topics) {
        const char *shortfall = find_shortfall(plan, topic);
        if (shortfall && ++count <= MAX_TOPICS_NAMED)
            g_string_append_printf(signs, "  %s: %s.\n", topic->name.data, shortfall);
    }
    if (count > MAX_TOPICS_NAMED)
        g_string_append_printf(signs, "  %zu more topics likewise.\n", count - MAX_TOPICS_NAMED);

    if (!name_skipped_ids(plan, text) && count > 0)
        name_neighbours(plan, text);
    return text->len > 0 ? arena_printf(plan->arena, "%s%s", text->str, signs->str).data : NULL;
}
