/* watch.c - --watch. Progress is in bytes where brokers can be asked, and otherwise in partitions. */
#include <stdio.h>
#include <unistd.h>

#include "base/logging.h"
#include "tools/progress.h"
#include "tools/reassign/reassign.h"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 1000,
    /* The broker that is asked may hear of the end a moment after the controller. */
    LOOKS_FOR_LATE_METADATA = 3,
};

typedef struct {
    size_t waiting_count; /* partitions and moves */
    bool all_are_in_place;
    int64_t bytes_left;
} Progress;

static int64_t size_on(Cluster *cluster, GHashTable *by_broker, const Plan *plan, int32_t broker_id,
                       TopicPartition name)
{
    void *key = GINT_TO_POINTER(broker_id);
    if (!g_hash_table_contains(by_broker, key))
        g_hash_table_insert(by_broker, key, moves_locate(cluster, broker_id, plan->targets, NULL));
    const PartitionMap *found = g_hash_table_lookup(by_broker, key);
    const Whereabouts *place = found ? partition_map_get(found, name) : NULL;
    return place ? place->bytes : 0;
}

static void measure_reassignments(Cluster *cluster, const Plan *plan, Progress *progress)
{
    g_autoptr(GHashTable) by_broker = g_hash_table_new(NULL, NULL);
    FOR_EACH (target, plan->targets) {
        const Assignment *ongoing = partition_map_get(cluster->ongoing, target->name);
        const ReplicaList *replicas = partition_map_get(cluster->replicas, target->name);
        progress->waiting_count += ongoing != NULL;
        progress->all_are_in_place &= replicas && replica_list_equal(replicas, &target->replicas);
        if (!ongoing || !replicas || cluster->zookeeper || !isatty(STDERR_FILENO))
            continue;
        int32_t leader = leaders_find_partition(cluster->leaders, target->name)->leader_id;
        int64_t goal = size_on(cluster, by_broker, plan, leader, target->name);
        FOR_EACH (id, ongoing->adding) {
            int64_t copied = size_on(cluster, by_broker, plan, *id, target->name);
            progress->bytes_left += MAX(goal - copied, 0);
        }
    }
}

static bool measure(Cluster *cluster, const Plan *plan, Progress *progress, GError **error)
{
    *progress = (Progress){.all_are_in_place = true};
    const Whereabouts *places = cluster->access->survey(cluster, error) ? moves_locate_all(cluster, plan, error) : NULL;
    if (!places)
        return false;
    for (const Whereabouts *place = places; place < places + plan->moves.count; place++) {
        if (!place->current.data || !place->future.data)
            continue;
        progress->waiting_count++;
        progress->bytes_left += MAX(place->bytes - place->future_bytes, 0);
    }
    measure_reassignments(cluster, plan, progress);
    return true;
}

/* `most` is the greatest amount of work that has been seen to be left. */
static void show(const Progress *now, Progress *most)
{
    most->bytes_left = MAX(most->bytes_left, now->bytes_left);
    most->waiting_count = MAX(most->waiting_count, now->waiting_count);
    g_autofree char *size = g_format_size((guint64)now->bytes_left);
    g_autofree char *note = g_strdup_printf("%zu of %zu to go%s%s", now->waiting_count, most->waiting_count,
                                            most->bytes_left ? ", " : "", most->bytes_left ? size : "");
    if (most->bytes_left)
        progress_show(most->bytes_left - now->bytes_left, most->bytes_left, note);
    else
        progress_show((int64_t)(most->waiting_count - now->waiting_count), (int64_t)most->waiting_count, note);
}

bool watch_plan(Cluster *cluster, const Plan *plan, GError **error)
{
    fflush(stdout);
    logging_configure(STDERR_FILENO, LEVEL_ERROR); /* the first survey has given the warnings */
    Progress now, most = {0};
    bool is_measured;
    int looks_left = LOOKS_FOR_LATE_METADATA;
    for (gulong pause_ms = FIRST_PAUSE_MS; (is_measured = measure(cluster, plan, &now, error));
         pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        if (now.waiting_count == 0 && (now.all_are_in_place || looks_left-- == 0))
            break;
        show(&now, &most);
        g_usleep(pause_ms * 1000);
    }
    progress_clear();
    return is_measured;
}
