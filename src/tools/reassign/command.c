/* command.c - kafka-reassign-partitions: its flags, and its five actions. */
#include "tools/command.h"

#include <unistd.h>

#include "tools/json_output.h"
#include "tools/partition_file.h"
#include "tools/reassign/reassign.h"

#define PLAN_FLAG "reassignment-json-file"
#define TOPICS_FLAG "topics-to-move-json-file"
#define MOVE_RATE_FLAG "replica-alter-log-dirs-throttle"

enum { DEFAULT_TIMEOUT_MS = 10000 };

static const Option option_table[] = {
    BOOTSTRAP_SERVER_OPTION,
    COMMAND_CONFIG_OPTION,
    ZOOKEEPER_OPTION,
    {"generate", NULL, "Propose a plan. It changes nothing."},
    {"execute", NULL, "Start a plan."},
    {"verify", NULL, "Show how far a plan is, and remove the throttles once nothing is under way."},
    {"cancel", NULL, "Stop a plan, and remove the throttles."},
    {"list", NULL, "Show the reassignments that are under way."},
    {PLAN_FLAG, "file",
     "The plan: {\"partitions\": [{\"topic\": \"orders\", \"partition\": 0, \"replicas\": [1, 2], "
     "\"log_dirs\": [\"/disk2\", \"any\"]}]}. The directories may be left out."},
    {TOPICS_FLAG, "file", "For --generate: {\"topics\": [{\"topic\": \"orders\"}]}"},
    {"broker-list", "id,...", "For --generate: the brokers to spread the topics over."},
    {"disable-rack-aware", NULL, "For --generate: pay no heed to racks."},
    {"additional", NULL, "For --execute: go ahead while others are under way, or change a throttle."},
    {"throttle", "bytes/s", "For --execute: limit each broker's traffic for the partitions that move."},
    {MOVE_RATE_FLAG, "bytes/s", "For --execute: limit each broker's moves between log directories."},
    {"timeout", "ms", "How long to wait for a move between log directories to start. The default is 10000."},
    {"preserve-throttles", NULL, "For --verify and --cancel: leave the throttles as they are."},
    {"watch", NULL, "For --execute and --verify: wait for the end, with a progress bar, and then verify.",
     .needs_full_name = true},
    JSON_OPTION,
    {0},
};

typedef struct {
    const Options *options;
    Arena *arena;
    Cluster *cluster;
    Plan plan;
    int64_t rate, move_rate, timeout_ms;
} Run;

static bool survey(Run *run, GError **error)
{
    return run->cluster->access->survey(run->cluster, error);
}

static bool read_plan(Run *run, GError **error)
{
    if (!plan_read(run->arena, options_get(run->options, PLAN_FLAG), &run->plan, error))
        return false;
    return run->plan.moves.count == 0 || run->cluster->access == &through_brokers ||
           REFUSE_WITH(error, "Error: bootstrap-server needs to be provided when replica reassignments are present.");
}

static bool generate(Run *run, GError **error)
{
    StrArray topics;
    Int32Array ids;
    return broker_list_parse(run->arena, "broker-list", options_get(run->options, "broker-list"), &ids, error) &&
           topics_to_move_read(run->arena, options_get(run->options, TOPICS_FLAG), &topics, error) &&
           survey(run, error) &&
           generate_plan(run->cluster, topics, ids, !options_has(run->options, "disable-rack-aware"), error);
}

static void print_status(const Cluster *cluster, const Target *target)
{
    const ReplicaList *replicas = partition_map_get(cluster->replicas, target->name);
    if (partition_map_contains(cluster->ongoing, target->name)) {
        printf("Reassignment of partition %.*s-%d is still in progress.\n", TOPIC_PARTITION_ARGS(target->name));
    } else if (replicas && replica_list_equal(replicas, &target->replicas)) {
        printf("Reassignment of partition %.*s-%d is %s.\n", TOPIC_PARTITION_ARGS(target->name),
               cluster->zookeeper ? "complete" : "completed");
    } else {
        ReplicaListText found = replica_list_format(replicas ?: &(ReplicaList){0});
        ReplicaListText wanted = replica_list_format(&target->replicas);
        printf("There is no active reassignment of partition %.*s-%d, but replica set is %s rather than %s.\n",
               TOPIC_PARTITION_ARGS(target->name), found.text, wanted.text);
    }
}

static bool report(Run *run, GError **error)
{
    Cluster *cluster = run->cluster;
    if (options_has(run->options, "watch") && !watch_plan(cluster, &run->plan, error))
        return false;
    if (cluster->zookeeper)
        puts("Warning: because you are using the deprecated --zookeeper option, the results may be incomplete.  Use "
             "--bootstrap-server instead for more accurate results.");
    puts("Status of partition reassignment:");
    FOR_EACH (target, run->plan.targets)
        print_status(cluster, target);
    bool moves_are_done = true;
    if (!cluster->zookeeper && !moves_verify(cluster, &run->plan, &moves_are_done, error))
        return false;
    /* The rates are shared with every other reassignment. */
    if (!moves_are_done || partition_map_count(cluster->ongoing) > 0 || options_has(run->options, "preserve-throttles"))
        return true;
    return throttles_clear(cluster, &run->plan, error);
}

static bool verify(Run *run, GError **error)
{
    return read_plan(run, error) && survey(run, error) && report(run, error);
}

static bool is_live(const Cluster *cluster, int32_t broker_id)
{
    FOR_EACH (broker, cluster->brokers)
        if (broker->id == broker_id)
            return true;
    return false;
}

static bool check_target(const Cluster *cluster, const Target *target, GError **error)
{
    bool exists = partition_map_contains(cluster->replicas, target->name);
    if (!exists && cluster->zookeeper)
        return REFUSE_WITH(error, "Error: The proposed assignment contains non-existent partitions: List(%.*s-%d)",
                           TOPIC_PARTITION_ARGS(target->name));
    FOR_EACH (id, target->replicas)
        if (!is_live(cluster, *id))
            return REFUSE_WITH(error, "Error: %s %d",
                               cluster->zookeeper ? "The proposed assignment contains non-existent brokerIDs:"
                                                  : "Unknown broker id",
                               *id);
    if (!partition_map_contains(cluster->replicas, (TopicPartition){target->name.topic, 0}))
        return refuse_missing_topic(target->name.topic, error);
    return exists || REFUSE_WITH(error, UNKNOWN_PARTITION_ERROR "Unable to find partition: %.*s-%d",
                                 TOPIC_PARTITION_ARGS(target->name));
}

/* Whether the plan asks only for what is under way, or done. */
static bool is_resubmitted(const Run *run)
{
    FOR_EACH (target, run->plan.targets) {
        const Assignment *ongoing = partition_map_get(run->cluster->ongoing, target->name);
        ReplicaList goal = ongoing ? replica_list_minus(&ongoing->replicas, &ongoing->removing)
                                   : *(const ReplicaList *)partition_map_get(run->cluster->replicas, target->name);
        if (!replica_list_equal(&goal, &target->replicas))
            return false;
    }
    return true;
}

/* The znode holds one plan, so there --additional can only change the throttle. */
static bool change_throttle(Run *run, GError **error)
{
    if (run->rate < 0 || !is_resubmitted(run))
        return REFUSE_WITH(error,
                           "Cannot execute because there is an existing partition assignment.  With --zookeeper, "
                           "--additional takes only the same plan and a new --throttle. Use --bootstrap-server.");
    return throttles_set(run->cluster, &run->plan, run->rate, -1, error);
}

static bool check_plan(Run *run, GError **error)
{
    Cluster *cluster = run->cluster;
    if (partition_map_count(cluster->ongoing) > 0 && !options_has(run->options, "additional"))
        return REFUSE_WITH(
            error,
            "Cannot execute because there is an existing partition assignment.  Use --additional to "
            "override this and create a new partition assignment in addition to the existing one. The "
            "--additional flag can also be used to change the throttle by resubmitting the current reassignment.");
    FOR_EACH (target, run->plan.targets)
        if (!check_target(cluster, target, error))
            return false;
    return moves_prepare(cluster, &run->plan, error);
}

static void print_way_back(Run *run)
{
    Targets current;
    ARENA_ARRAY_RESERVE(run->arena, &current, run->plan.targets.count);
    FOR_EACH (target, run->plan.targets)
        ARRAY_PUSH(&current, (Target){target->name,
                                      *(const ReplicaList *)partition_map_get(run->cluster->replicas, target->name)});
    puts("Current partition replica assignment\n");
    targets_print_json(current);
    puts("\nSave this to use as the --" PLAN_FLAG " option during rollback");
}

static bool start(Run *run, GError **error)
{
    Cluster *cluster = run->cluster;
    const Plan *plan = &run->plan;
    print_way_back(run);
    if (!throttles_set(cluster, plan, run->rate, cluster->zookeeper ? -1 : run->move_rate, error) ||
        !cluster->access->reassign(cluster, plan->targets, error))
        return false;
    targets_print_names("Successfully started partition reassignment", "for", plan->targets);
    return plan->moves.count == 0 || moves_start(cluster, plan->moves, run->timeout_ms, error);
}

static bool execute(Run *run, GError **error)
{
    if (!read_plan(run, error))
        return false;
    if (run->plan.targets.count == 0)
        return REFUSE_WITH(error, "Error: Partition reassignment list cannot be empty");
    if (!survey(run, error) || !check_plan(run, error))
        return false;
    bool is_znode_taken = run->cluster->zookeeper && partition_map_count(run->cluster->ongoing) > 0;
    return (is_znode_taken ? change_throttle(run, error) : start(run, error)) &&
           (!options_has(run->options, "watch") || report(run, error));
}

static bool cancel(Run *run, GError **error)
{
    Cluster *cluster = run->cluster;
    if (!read_plan(run, error) || !survey(run, error))
        return false;
    Targets active;
    ARENA_ARRAY_RESERVE(run->arena, &active, run->plan.targets.count);
    FOR_EACH (target, run->plan.targets)
        if (partition_map_contains(cluster->ongoing, target->name))
            ARRAY_PUSH(&active, *target);
    if (active.count == 0)
        puts("None of the specified partition reassignments are active.");
    else if (cancel_reassignments(cluster, active, error))
        targets_print_names("Successfully cancelled partition reassignment", "for:", active);
    else
        return false;
    if (!moves_cancel(cluster, &run->plan, run->timeout_ms, error))
        return false;
    if (options_has(run->options, "preserve-throttles"))
        return true;
    if (partition_map_count(cluster->ongoing) > active.count)
        fputs("Other reassignments are under way, and lose their throttle too. To restore it, run their plan with "
              "--execute --additional --throttle.\n",
              stderr);
    return throttles_clear(cluster, &run->plan, error);
}

static void print_ids(const char *label, const ReplicaList *ids)
{
    ReplicaListText text = replica_list_format(ids);
    if (ids->count > 0)
        printf(" %s: %s.", label, text.text);
}

static void list_as_text(PartitionGroups topics)
{
    puts(topics.count ? "Current partition reassignments:" : "No partition reassignments found.");
    FOR_EACH (topic, topics) {
        FOR_EACH (member, topic->members) {
            const Assignment *ongoing = member->value;
            printf("%.*s-%d:", TOPIC_PARTITION_ARGS(member->name));
            print_ids("replicas", &ongoing->replicas);
            print_ids("adding", &ongoing->adding);
            print_ids("removing", &ongoing->removing);
            putchar('\n');
        }
    }
}

static void list_as_json(Arena *arena, PartitionGroups topics)
{
    json_t *list = json_array();
    FOR_EACH (topic, topics) {
        FOR_EACH (member, topic->members) {
            const Assignment *ongoing = member->value;
            json_array_append_new(
                list,
                json_pack("{so si so so so}", "topic", json_of_text(topic->name), "partition", member->name.partition,
                          "replicas", json_of_ids(replica_list_to_array(arena, &ongoing->replicas)), "adding_replicas",
                          json_of_ids(replica_list_to_array(arena, &ongoing->adding)), "removing_replicas",
                          json_of_ids(replica_list_to_array(arena, &ongoing->removing))));
        }
    }
    json_print(list);
}

static bool list(Run *run, GError **error)
{
    if (!survey(run, error))
        return false;
    PartitionGroups topics = partition_map_by_topic(run->cluster->ongoing);
    if (options_has(run->options, "json"))
        list_as_json(run->arena, topics);
    else
        list_as_text(topics);
    return true;
}

typedef struct {
    const char *flag;
    bool (*perform)(Run *run, GError **error);
    const char *needs[3], *allows[6]; /* each ends with NULL */
} Action;

static const Action actions[] = {
    {"generate", generate, {TOPICS_FLAG, "broker-list"}, {"disable-rack-aware"}},
    {"execute", execute, {PLAN_FLAG}, {"additional", "throttle", MOVE_RATE_FLAG, "timeout", "watch"}},
    {"verify", verify, {PLAN_FLAG}, {"preserve-throttles", "watch"}},
    {"cancel", cancel, {PLAN_FLAG, "bootstrap-server"}, {"preserve-throttles", "timeout"}},
    {"list", list, {"bootstrap-server"}, {"json"}},
};

static bool check_flags(const Options *options, const Action *action, GError **error)
{
    const char *const always[] = {action->flag, "bootstrap-server", "command-config", "zookeeper", NULL};
    for (const char *const *needed = action->needs; *needed; needed++)
        if (!options_require(options, *needed, error))
            return false;
    for (const Option *option = option_table; option->name; option++)
        if (options_has(options, option->name) && !g_strv_contains(always, option->name) &&
            !g_strv_contains(action->needs, option->name) && !g_strv_contains(action->allows, option->name))
            return options_forbid_together(options, option->name, action->flag, error);
    return options_has(options, "zookeeper") || options_require(options, "bootstrap-server", error);
}

static const Action *choose_action(const Options *options, GError **error)
{
    int chosen = options_find_only(options, actions, G_N_ELEMENTS(actions), sizeof *actions);
    if (chosen >= 0)
        return check_flags(options, &actions[chosen], error) ? &actions[chosen] : NULL;
    fail(error, ERROR_CONFIG,
         CAUSE("Command must include exactly one action: --generate, --execute, --verify, --cancel, --list"),
         NO_REMEDY);
    return NULL;
}

static const Access *choose_access(const Options *options)
{
    if (!options_has(options, "bootstrap-server")) {
        puts("Warning: --zookeeper is deprecated, and will be removed in a future version of Kafka.");
        return &through_zookeeper;
    }
    if (options_has(options, "zookeeper") && !options_has(options, "json"))
        puts("Warning: ignoring deprecated --zookeeper option because --bootstrap-server was specified.  The "
             "--zookeeper "
             "option will be removed in a future version of Kafka.");
    return &through_brokers;
}

static bool run_command(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    Cluster cluster = {.options = options};
    Run run = {options, &arena, &cluster, .rate = -1, .move_rate = -1, .timeout_ms = DEFAULT_TIMEOUT_MS};
    const Action *action = choose_action(options, error);
    if (!action || !options_get_number(options, "throttle", -1, INT64_MAX, &run.rate, error) ||
        !options_get_number(options, MOVE_RATE_FLAG, -1, INT64_MAX, &run.move_rate, error) ||
        !options_get_number(options, "timeout", 0, INT64_MAX, &run.timeout_ms, error))
        return false;

    cluster.access = choose_access(options);
    bool has_succeeded = action->perform(&run, error);
    arena_release(&cluster.arena);
    g_clear_pointer(&cluster.zookeeper, zk_session_close);
    if (!has_succeeded && (*error)->domain == REASSIGN_REFUSAL) {
        /* If a script captures standard output, the user needs a copy. */
        puts((*error)->message);
        if (isatty(STDOUT_FILENO))
            g_clear_error(error);
    }
    return has_succeeded;
}

const Command reassign_partitions_command = {
    "reassign-partitions",
    "Move replicas between brokers, and between log directories.",
    option_table,
    run_command,
    .examples =
        "--bootstrap-server localhost:9092 --generate --topics-to-move-json-file topics.json --broker-list 0,1,2\n"
        "--bootstrap-server localhost:9092 --execute --reassignment-json-file plan.json --throttle 50000000 --watch\n"
        "--zookeeper localhost:2181 --verify --reassignment-json-file plan.json",
};
