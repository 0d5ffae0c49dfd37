/* safe_to_stop.c - odradek migrate safe-to-stop: would any partition go offline, or below its minimum ISR? */
#include "tools/migrate/migrate.h"
#include "tools/migrate/watch.h"

typedef struct {
    int32_t broker_id;
    int32_t default_min_isr; /* from the command line, or 0 */
    int32_t file_min_isr;    /* from --config, or 0 */
} Question;

typedef struct {
    PartitionProblems at_risk;
    GPtrArray *objections; /* that concern no one partition */
    bool is_hopeless;      /* waiting cannot make it safe */
    bool assumes_min_isr;
} Judgement;

/* The highest, since any of them may lead next. 0 if none says. */
static int32_t brokers_min_isr(const ClusterState *state)
{
    int32_t highest = 0;
    FOR_EACH (broker, state->brokers)
        highest = MAX(highest, broker->min_insync_replicas);
    return highest;
}

/* 0 if they do not set it. */
static int32_t min_isr_in(const Properties *settings)
{
    g_autofree char *text = g_strdup(properties_get(settings, "min.insync.replicas") ?: "");
    gint64 minimum = 0;
    g_ascii_string_to_signed(g_strstrip(text), 10, 1, INT32_MAX, &minimum, NULL);
    return (int32_t)minimum;
}

static int32_t min_isr_of(const PartitionStanding *partition, int32_t broker_default, Judgement *judgement)
{
    int32_t minimum = min_isr_in(partition->overrides) ?: broker_default;
    if (minimum > 0)
        return MIN(minimum, partition->replicas.count);
    /* The highest at which a broker can be stopped at all. */
    judgement->assumes_min_isr = true;
    return MAX(partition->replicas.count - 1, 1);
}

static void judge_partitions(const ClusterState *state, const Question *question, Arena *arena, Judgement *judgement)
{
    int32_t broker_default = question->default_min_isr ?: brokers_min_isr(state) ?: question->file_min_isr;
    ARENA_ARRAY_RESERVE(arena, &judgement->at_risk, state->partitions.count);
    FOR_EACH (partition, state->partitions) {
        if (!replica_list_contains(&partition->isr, question->broker_id))
            continue;
        ReplicaList left = cluster_state_in_sync(state, partition), others = partition->replicas;
        replica_list_remove(&left, question->broker_id);
        replica_list_remove(&others, question->broker_id);
        int32_t minimum = min_isr_of(partition, broker_default, judgement);
        if (left.count >= minimum)
            continue;
        judgement->is_hopeless |= others.count < minimum;
        const char *problem = left.count == 0
                                  ? "would go offline"
                                  : arena_printf(arena, "would fall below its minimum ISR of %d", minimum).data;
        ARRAY_PUSH(&judgement->at_risk, (PartitionProblem){partition, problem});
    }
}

static void judge_controller(const ClusterState *state, int32_t broker_id, Judgement *judgement)
{
    bool has_others = false, has_successor = false;
    FOR_EACH (broker, state->brokers) {
        has_others |= broker->id != broker_id;
        has_successor |= broker->id != broker_id && peer_is_eligible(broker) && !broker->silence;
    }
    const Peer *controller = cluster_state_broker(state, state->controller_id);
    if (has_others && !controller)
        g_ptr_array_add(judgement->objections, "There is no controller to hand its partitions to other brokers.");
    else if (has_others && controller->silence && controller->id != broker_id)
        g_ptr_array_add(judgement->objections,
                        "The controller does not answer, so it may not hand its partitions to other brokers.");
    else if (has_others && !has_successor)
        g_ptr_array_add(judgement->objections,
                        "No other broker that is up may be the controller: see odradek.controller.eligible.");
}

static Judgement judge(const ClusterState *state, const Question *question, Arena *arena)
{
    Judgement judgement = {.objections = g_ptr_array_new()};
    arena_defer(arena, (GDestroyNotify)g_ptr_array_unref, judgement.objections);
    if (!cluster_state_broker(state, question->broker_id))
        return judgement;
    judge_partitions(state, question, arena, &judgement);
    judge_controller(state, question->broker_id, &judgement);
    g_ptr_array_extend(judgement.objections, state->unreadable, NULL, NULL);
    judgement.is_hopeless |= state->unreadable->len > 0;
    return judgement;
}

static size_t count_hindrances(const ClusterState *state, const void *question)
{
    g_auto(Arena) arena = {0};
    Judgement judgement = judge(state, question, &arena);
    return judgement.is_hopeless ? 0 : judgement.at_risk.count + judgement.objections->len;
}

static void print_judgement(const ClusterState *state, int32_t broker_id, const Judgement *judgement, bool is_safe)
{
    if (!cluster_state_broker(state, broker_id)) {
        printf("Broker %d is not running.\n", broker_id);
        return;
    }
    printf("It is %ssafe to stop broker %d.\n", is_safe ? "" : "NOT ", broker_id);
    if (judgement->assumes_min_isr)
        puts("No broker tells its min.insync.replicas, so all replicas but one are required. Give it with --min-isr.");
    if (is_safe)
        return;
    sentences_print("", judgement->objections);
    FOR_EACH (broker, state->brokers)
        if (broker->silence)
            printf("Broker %d does not count as in sync, because it does not answer: %s\n", broker->id,
                   broker->silence);
    partition_problems_print(state, judgement->at_risk);
    if (judgement->is_hopeless && judgement->at_risk.count > 0)
        puts("Waiting will not help where there are too few replicas. Add some with kafka-reassign-partitions.sh, or "
             "accept that those partitions pause.");
}

static bool read_question(const Options *options, Question *question, GError **error)
{
    const char *const *words = options_words(options);
    gint64 id;
    int64_t min_isr = 0;
    if (!words[0] || words[1] || !g_ascii_string_to_signed(words[0], 10, 0, INT32_MAX, &id, NULL))
        return fail(error, ERROR_CONFIG, CAUSE("Name one broker by its id"),
                    REMEDY("`odradek migrate status` lists them."));
    if (!options_get_number(options, "min-isr", 1, MAX_REPLICAS, &min_isr, error))
        return false;
    /* A file that cannot be read is reported on the way to the cluster. */
    const char *path = options_get(options, "config");
    g_autoptr(Properties) file = path ? properties_load(path, NULL) : NULL;
    *question = (Question){(int32_t)id, (int32_t)min_isr, min_isr_in(file)};
    return true;
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    Question question = {0};
    ClusterState state;
    if (!read_question(options, &question, error) ||
        !watch_cluster(options, count_hindrances, &question, &arena, &state, error))
        return false;
    bool is_running = cluster_state_broker(&state, question.broker_id) != NULL;
    if (!is_running && cluster_state_count_replicas(&state, question.broker_id) == 0)
        return fail(error, ERROR_CONFIG, CAUSE("This cluster has no broker %d", question.broker_id),
                    REMEDY("`odradek migrate status` lists its brokers."));

    Judgement judgement = judge(&state, &question, &arena);
    bool is_safe = judgement.at_risk.count == 0 && judgement.objections->len == 0;
    if (options_has(options, "json"))
        json_print(json_pack("{s:i, s:b, s:b, s:o, s:o}", "broker", question.broker_id, "running", is_running, "safe",
                             is_safe, "partitions", partition_problems_to_json(&state, judgement.at_risk), "objections",
                             sentences_to_json(judgement.objections)));
    else
        print_judgement(&state, question.broker_id, &judgement, is_safe);
    return is_safe;
}

const Command migrate_safe_to_stop_command = {
    .name = "safe-to-stop",
    .summary = "Exits with 0 unless stopping that broker would take a partition offline or below its minimum ISR.",
    .options =
        (const Option[]){
            {"wait", NULL, "Wait until it is safe, unless it cannot become so."},
            {"min-isr", "count", "The brokers' min.insync.replicas, which Kafka 0.10.2 does not tell."},
            WATCH_OPTIONS,
            {0},
        },
    .words = "ID",
    .run = run,
    .examples = "safe-to-stop 2 --zookeeper localhost:2181\n"
                "safe-to-stop 2 --config /etc/kafka/server.properties --wait",
};
