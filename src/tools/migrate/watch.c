#include "tools/migrate/watch.h"

#include "tools/progress.h"
#include "tools/table.h"

enum { POLL_MS = 500, CONTROLLER_REACTION_MS = 5000 };

static bool check_one_cluster_is_named(const Options *options, GError **error)
{
    return options_forbid_together(options, "zookeeper", "config", error) &&
           (options_has(options, "zookeeper") || options_has(options, "config") ||
            fail(error, ERROR_CONFIG, CAUSE("No cluster is named"),
                 REMEDY("Add --zookeeper host:port/chroot, or --config server.properties.")));
}

bool watch_cluster(const Options *options, CountHindrances *count, const void *context, Arena *arena,
                   ClusterState *state, GError **error)
{
    int64_t timeout_s = -1;
    g_auto(Approach) approach = {options, options_get(options, "config")};
    if (!options_get_number(options, "timeout", 0, INT32_MAX, &timeout_s, error) ||
        (timeout_s >= 0 && !options_require(options, "wait", error)) || !check_one_cluster_is_named(options, error) ||
        !approach_open(&approach, error))
        return false;

    int64_t deadline_ms = timeout_s < 0 ? NO_DEADLINE : deadline_after(timeout_s * 1000);
    int64_t trusted_from_ms = NO_DEADLINE;
    for (size_t most = 0;; arena_reset(arena)) {
        bool was_read = approach_look(&approach, arena, state, error);
        bool waits = was_read && options_has(options, "wait");
        size_t left = waits ? count(state, context) : 0;
        trusted_from_ms = left > 0 ? NO_DEADLINE : MIN(trusted_from_ms, deadline_after(CONTROLLER_REACTION_MS));
        if (waits && left == 0 && state->may_be_outdated && monotonic_ms() < trusted_from_ms)
            left = 1;
        if (left == 0 || monotonic_ms() >= deadline_ms) {
            progress_clear();
            return was_read;
        }
        most = MAX(most, left);
        progress_show((int64_t)(most - left), (int64_t)most, arena_printf(arena, "waiting for %zu more", left).data);
        /* A large cluster is asked less often: each round reads a znode for every partition. */
        g_usleep((POLL_MS + state->partitions.count / 4) * G_TIME_SPAN_MILLISECOND);
    }
}

static Str list_text(Arena *arena, const ReplicaList *list)
{
    return list->count ? arena_text(arena, replica_list_format(list).text) : STR("-");
}

void partition_problems_print(const ClusterState *state, PartitionProblems problems)
{
    if (problems.count == 0)
        return;
    g_auto(Arena) arena = {0};
    Column columns[] = {{"PARTITION", 10, true}, {"LEADER", 7, true}, {"REPLICAS", 9, true},
                        {"IN-SYNC", 8, true},    {"PROBLEM"},         {0}};
    Table table = table_new(&arena, columns);
    FOR_EACH (each, problems) {
        const PartitionStanding *partition = each->partition;
        ReplicaList in_sync = cluster_state_in_sync(state, partition);
        TABLE_ADD(&table, arena_printf(&arena, "%.*s-%d", TOPIC_PARTITION_ARGS(partition->name)),
                  table_number(&table, partition->leader), list_text(&arena, &partition->replicas),
                  list_text(&arena, &in_sync), str_of(each->problem));
    }
    table_print(&table);
}

json_t *partition_problems_to_json(const ClusterState *state, PartitionProblems problems)
{
    g_auto(Arena) arena = {0};
    json_t *list = json_array();
    FOR_EACH (each, problems) {
        const PartitionStanding *partition = each->partition;
        ReplicaList in_sync = cluster_state_in_sync(state, partition);
        json_array_append_new(
            list, json_pack("{s:o, s:i, s:o, s:o, s:o, s:s}", "topic", json_of_text(partition->name.topic), "partition",
                            partition->name.partition, "leader", json_of_count(partition->leader), "replicas",
                            json_of_ids(replica_list_to_array(&arena, &partition->replicas)), "in_sync",
                            json_of_ids(replica_list_to_array(&arena, &in_sync)), "problem", each->problem));
    }
    return list;
}
