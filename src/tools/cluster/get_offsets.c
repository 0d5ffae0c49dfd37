/* get_offsets.c - kafka-get-offsets. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "tools/cluster/versions.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/json_output.h"
#include "tools/leaders.h"
#include "tools/topic_pattern.h"

static const Option offsets_options[] = {
    {"bootstrap-server", "host:port,...", "Required. The brokers to ask.", .alias = "broker-list"},
    {"topic", "pattern", "A name or a regular expression. Default: every topic."},
    {"partitions", "number,...", "Default: every partition."},
    {"topic-partitions", "pattern[:partitions],...",
     "Instead of those two. The partitions are a number, or a range that leaves out its end:\n"
     "orders:1,payments:0-3,logs.*:5-,:-3"},
    {"time", "time",
     "latest or -1 (the default), earliest or -2, max-timestamp or -3, earliest-local or -4,\n"
     "latest-tiered or -5, or milliseconds since 1970 for the first record from then on."},
    {"exclude-internal-topics", NULL, "Leave out __consumer_offsets and __transaction_state."},
    {"offsets", "count", "Ignored, as it has been since Kafka 2.1."},
    {"max-wait-ms", "ms", "Ignored, as it has been since Kafka 2.1."},
    COMMAND_CONFIG_OPTION,
    JSON_OPTION,
    {0},
};

typedef struct {
    const char *name;
    int64_t time;
    int16_t first_version; /* of ListOffsets. An older broker would take the number for a real time. */
} Moment;

static const Moment named_moments[] = {
    {"latest", LOG_END},       {"earliest", LOG_START},  {"max-timestamp", LOG_MAX_TIMESTAMP, 7},
    {"earliest-local", -4, 8}, {"latest-tiered", -5, 9},
};

/* Chooses the partitions from `first` up to `end` of the topics that match. */
typedef struct {
    GRegex *topics;
    int64_t first, end;
} Rule;

typedef ARRAY_OF(Rule) RuleArray;

static bool read_moment(const char *text, Moment *moment, GError **error)
{
    *moment = (Moment){text, .first_version = 1};
    bool is_number = g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &moment->time, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(named_moments); i++) {
        if (is_number ? moment->time == named_moments[i].time : g_str_equal(text, named_moments[i].name)) {
            *moment = named_moments[i];
            return true;
        }
    }
    return (is_number && moment->time >= 0) ||
           fail(
               error, ERROR_CONFIG, CAUSE("Malformed time argument %s", text),
               REMEDY(
                   "Give latest, earliest, max-timestamp, earliest-local, latest-tiered, or milliseconds since 1970."));
}

static bool check_support(AdminClient *admin, Moment moment, GError **error)
{
    const ApiVersionsResponse *versions = versions_ask(admin, NULL, error);
    if (!versions)
        return false;
    const ApiVersionRange *range = versions_find(versions, API_LIST_OFFSETS);
    return (range && range->max_version >= moment.first_version) ||
           fail(error, ERROR_CONFIG, CAUSE("The broker is too old for --time %s", moment.name), NO_REMEDY);
}

static bool add_rule(Arena *arena, RuleArray *rules, const char *pattern, Rule rule, GError **error)
{
    if (!(rule.topics = topic_pattern_new(pattern && *pattern ? pattern : ".*", error)))
        return false;
    arena_defer(arena, (GDestroyNotify)g_regex_unref, rule.topics);
    ARRAY_PUSH(rules, rule);
    return true;
}

static bool read_number(const char *text, int64_t *number)
{
    return g_ascii_string_to_signed(text, 10, 0, INT32_MAX, number, NULL);
}

/* "3", "3-", "-7", "3-7", or "" for all. */
static bool read_range(const char *text, Rule *rule)
{
    *rule = (Rule){.end = INT32_MAX};
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    if (!ends[0])
        return true;
    if (*ends[0] && !read_number(ends[0], &rule->first))
        return false;
    if (!ends[1])
        rule->end = rule->first + 1;
    return !ends[1] || !*ends[1] || read_number(ends[1], &rule->end);
}

static bool read_rules(const Options *options, Arena *arena, RuleArray *rules, GError **error)
{
    const char *combined = options_get(options, "topic-partitions"), *topic = options_get(options, "topic");
    g_auto(GStrv) items = g_strsplit(combined ?: options_get(options, "partitions") ?: "", ",", -1);
    ARENA_ARRAY_RESERVE(arena, rules, g_strv_length(items) + 1);
    if (!items[0])
        return add_rule(arena, rules, topic, (Rule){.end = INT32_MAX}, error);
    for (char **item = items; *item; item++) {
        if (!*g_strstrip(*item))
            continue;
        Rule rule;
        const char *colon = strchrnul(*item, ':');
        if (combined && !read_range(*colon ? colon + 1 : "", &rule))
            return fail(error, ERROR_CONFIG, CAUSE("Invalid rule specification: %s", *item),
                        REMEDY("Write topic, topic:1, topic:0-3, topic:5- or topic:-3."));
        if (!combined && (strchr(*item, '-') || !read_range(*item, &rule)))
            return fail(error, ERROR_CONFIG,
                        CAUSE("--partitions expects a comma separated list of numeric partition ids, but received: %s",
                              options_get(options, "partitions")),
                        NO_REMEDY);
        if (!add_rule(arena, rules, combined ? arena_cstr(arena, (Str){*item, (size_t)(colon - *item)}) : topic, rule,
                      error))
            return false;
    }
    return true;
}

static PositionArray choose_partitions(const Leaders *leaders, RuleArray rules, bool excludes_internal, Arena *arena)
{
    PositionArray chosen = {0};
    FOR_EACH (topic, leaders_cluster(leaders)->topics) {
        const char *name = arena_cstr(arena, topic->name) ?: "";
        FOR_EACH (rule, rules) {
            if ((excludes_internal && topic->is_internal) || !g_regex_match(rule->topics, name, 0, NULL))
                continue;
            for (int64_t i = rule->first; i < MIN(rule->end, (int64_t)topic->partitions.count); i++)
                positions_add(arena, &chosen, (TopicPartition){topic->name, (int32_t)i}, NO_OFFSET);
        }
    }
    positions_sort(&chosen);
    return chosen;
}

/* Kafka sorts by the text "topic-partition", so 10 comes before 2. */
static int compare_as_text(const void *a, const void *b)
{
    g_autofree char *one = g_strdup_printf("%.*s-%d", TOPIC_PARTITION_ARGS(((const Position *)a)->name));
    g_autofree char *other = g_strdup_printf("%.*s-%d", TOPIC_PARTITION_ARGS(((const Position *)b)->name));
    return strcmp(one, other);
}

static void print_offsets(PositionArray positions, bool is_json)
{
    json_t *document = is_json ? json_array() : NULL;
    if (!is_json)
        qsort(positions.items, positions.count, sizeof *positions.items, compare_as_text);
    FOR_EACH (position, positions) {
        if (position->offset == UNANSWERED)
            fprintf(stderr,
                    "Skip getting offsets for topic-partition %.*s-%d due to error: no leader gives its offset.\n",
                    TOPIC_PARTITION_ARGS(position->name));
        if (is_json)
            json_array_append_new(document,
                                  json_pack("{so si so}", "topic", json_of_text(position->name.topic), "partition",
                                            position->name.partition, "offset", json_of_count(position->offset)));
        else if (position->offset >= 0)
            printf("%.*s:%d:%" PRId64 "\n", TOPIC_PARTITION_ARGS(position->name), position->offset);
    }
    if (is_json)
        json_print(document);
}

static bool run_get_offsets(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    Moment moment;
    RuleArray rules;
    if (!options_forbid_together(options, "topic-partitions", "topic", error) ||
        !options_forbid_together(options, "topic-partitions", "partitions", error) ||
        !read_moment(options_get(options, "time") ?: "latest", &moment, error) ||
        !read_rules(options, &arena, &rules, error))
        return false;
    g_autoptr(AdminClient) admin = connect_to_brokers(options, error);
    Leaders *leaders = admin && check_support(admin, moment, error) ? leaders_new(admin, &arena, error) : NULL;
    if (!leaders)
        return false;
    PositionArray positions =
        choose_partitions(leaders, rules, options_has(options, "exclude-internal-topics"), &arena);
    if (positions.count == 0)
        return fail(error, ERROR_CONFIG, CAUSE("Could not match any topic-partitions with the specified filters"),
                    REMEDY("kafka-topics.sh --describe shows those that exist."));
    if (!leaders_look_up_within(leaders, moment.time, positions,
                                MIN(LEADER_PATIENCE_MS, admin_client_timeout_ms(admin)), error))
        return false;
    print_offsets(positions, options_has(options, "json"));
    return true;
}

const Command get_offsets_command = {
    "get-offsets",
    "Prints where partitions start or end, or their offsets at a time.",
    offsets_options,
    run_get_offsets,
    .examples = "--bootstrap-server localhost:9092 --topic orders\n"
                "--bootstrap-server localhost:9092 --topic-partitions orders:0-3 --time earliest",
};
