/* command.c - the command line of kafka-topics. */
#include <stdio.h>
#include <unistd.h>

#include "cluster/topic_rules.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/json_output.h"
#include "tools/topic_pattern.h"
#include "tools/topics/topics.h"

static const Option option_table[] = {
    BOOTSTRAP_SERVER_OPTION,
    ZOOKEEPER_OPTION,
    COMMAND_CONFIG_OPTION,
    {"create", NULL, "Create a topic."},
    {"list", NULL, "List topics."},
    {"describe", NULL, "Show the partitions and overridden settings of topics."},
    {"alter", NULL, "Add partitions, or with --zookeeper change settings."},
    {"delete", NULL, "Delete topics."},
    {"topic", "name", "The topic. Except with --create, a regular expression that must match a whole name."},
    {"topic-id", "id", "The topic to describe, by its id.", .needs_full_name = true},
    {"partitions", "count", "The number of partitions. With --alter, the new total."},
    {"replication-factor", "count", "The number of replicas of each partition of a new topic."},
    {"replica-assignment", "1:2,2:3,...", "The brokers of each partition. With --alter, list the old partitions too."},
    {"config", "name=value", "A setting to override for the topic. May be repeated.", .may_repeat = true},
    {"delete-config", "name", "An override to remove, with --alter and --zookeeper.", .may_repeat = true},
    {"disable-rack-aware", NULL, "Ignore racks when placing replicas, with --zookeeper."},
    {"if-exists", NULL, "A missing topic is no error."},
    {"if-not-exists", NULL, "Creating a topic that exists is no error."},
    {"exclude-internal", NULL, "Leave out the internal topics."},
    {"under-replicated-partitions", NULL, "Describe only partitions with a replica that is out of sync."},
    {"unavailable-partitions", NULL, "Describe only partitions with no live leader."},
    {"under-min-isr-partitions", NULL, "Describe only partitions with fewer in sync than min.insync.replicas.",
     .needs_full_name = true},
    {"at-min-isr-partitions", NULL, "Describe only partitions with exactly min.insync.replicas in sync."},
    {"topics-with-overrides", NULL, "Describe only topics that override a setting, without their partitions."},
    {"partition-size-limit-per-response", "count", "Has no effect in ZooKeeper mode, as in Kafka.",
     .needs_full_name = true},
    JSON_OPTION,
    {"force", NULL, "Has no effect: the command never asks for confirmation."},
    {0},
};

static const char *const action_names[] = {
    [TOPICS_CREATE] = "create", [TOPICS_LIST] = "list",     [TOPICS_DESCRIBE] = "describe",
    [TOPICS_ALTER] = "alter",   [TOPICS_DELETE] = "delete",
};

/* Each option, and those that it cannot go with. */
static const struct {
    const char *name;
    const char *others[8];
} conflicts[] = {
    {"config", {"list", "describe", "delete"}},
    {"delete-config", {"create", "list", "describe", "delete", "bootstrap-server"}},
    {"partitions", {"list", "describe", "delete"}},
    {"replication-factor", {"list", "describe", "alter", "delete", "replica-assignment"}},
    {"replica-assignment", {"list", "describe", "delete"}},
    {"topic-id", {"create", "list", "alter", "delete", "zookeeper"}},
    {"under-replicated-partitions", {"create", "list", "alter", "delete", "topics-with-overrides"}},
    {"unavailable-partitions", {"create", "list", "alter", "delete", "topics-with-overrides"}},
    {"under-min-isr-partitions", {"create", "list", "alter", "delete", "topics-with-overrides", "zookeeper"}},
    {"at-min-isr-partitions", {"create", "list", "alter", "delete", "topics-with-overrides", "zookeeper"}},
    {"topics-with-overrides", {"create", "list", "alter", "delete"}},
    {"json", {"create", "alter", "delete"}},
    {"if-exists", {"create", "list"}},
    {"if-not-exists", {"list", "describe", "alter", "delete"}},
    {"exclude-internal", {"create", "alter", "delete"}},
};

static bool read_action(const Options *options, TopicsCommand *command, GError **error)
{
    int chosen = options_find_only(options, action_names, G_N_ELEMENTS(action_names), sizeof *action_names);
    if (chosen < 0)
        return FAIL_WITH(error,
                         "Command must include exactly one action: --list, --describe, --create, --alter or --delete");
    command->action = chosen;
    return connect_check_one_way(options, error);
}

static bool check_conflicts(const Options *options, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(conflicts); i++)
        for (const char *const *other = conflicts[i].others; *other; other++)
            if (!options_forbid_together(options, conflicts[i].name, *other, error))
                return false;
    return true;
}

static bool check_needs_of_create(const Options *options, const TopicsCommand *command, GError **error)
{
    if (options_has(options, "replica-assignment"))
        return options_forbid_together(options, "replica-assignment", "partitions", error);
    /* Only a broker knows the defaults. */
    return !command->zookeeper ||
           (options_require(options, "partitions", error) && options_require(options, "replication-factor", error));
}

static bool check_needs_of_alter(const Options *options, const TopicsCommand *command, GError **error)
{
    if (command->bootstrap_server && options_has(options, "config"))
        return fail(error, ERROR_CONFIG,
                    CAUSE("Option combination \"[bootstrap-server],[config]\" can't be used with option \"[alter]\""),
                    REMEDY("Use --zookeeper, or kafka-configs.sh, to change a topic's settings."));
    bool changes_config = options_has(options, "config") || options_has(options, "delete-config");
    return (changes_config && !options_has(options, "replica-assignment")) ||
           options_require(options, "partitions", error);
}

static bool check_needs(const Options *options, const TopicsCommand *command, GError **error)
{
    if (command->action == TOPICS_LIST ||
        (command->action == TOPICS_DESCRIBE && (!command->if_exists || options_has(options, "topic-id"))))
        return true;
    return options_require(options, "topic", error) &&
           (command->action != TOPICS_CREATE || check_needs_of_create(options, command, error)) &&
           (command->action != TOPICS_ALTER || check_needs_of_alter(options, command, error));
}

static bool read_count(const Options *options, const char *name, int64_t most, int32_t *count, GError **error)
{
    int64_t number = NOT_GIVEN;
    bool is_valid = options_get_number(options, name, 1, most, &number, error);
    *count = (int32_t)number;
    return is_valid;
}

static bool read_client_settings(const char *path, TopicsCommand *command, GError **error)
{
    Properties *settings = path ? properties_load(path, error) : properties_new();
    if (settings)
        arena_defer(command->arena, (GDestroyNotify)properties_free, settings);
    command->client_settings = settings;
    return settings != NULL;
}

static bool read_pattern(TopicsCommand *command, GError **error)
{
    if (!command->topic || command->action == TOPICS_CREATE)
        return true;
    if (!(command->pattern = topic_pattern_new(command->topic, error)))
        return false;
    arena_defer(command->arena, (GDestroyNotify)g_regex_unref, command->pattern);
    return true;
}

static bool read_topic_id(const char *text, TopicsCommand *command, GError **error)
{
    return !text || uuid_parse(text, &command->topic_id) ||
           fail(error, ERROR_CONFIG, CAUSE("\"%s\" is not a topic id", text),
                REMEDY("Give the 22 characters that --describe shows."));
}

static bool read_replicas(Arena *arena, const char *text, Int32Array *ids, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ":", -1);
    ARENA_ARRAY_RESERVE(arena, ids, g_strv_length(words));
    for (char **word = words; *word; word++) {
        gint64 id;
        if (!g_ascii_string_to_signed(g_strstrip(*word), 10, 0, INT32_MAX, &id, NULL))
            return fail(error, ERROR_CONFIG, CAUSE("\"%s\" in --replica-assignment is not a broker id", *word),
                        REMEDY("Write it like 1:2,2:3, with a comma between partitions."));
        FOR_EACH (earlier, *ids)
            if (*earlier == id)
                return FAIL_WITH(error, "Partition replica lists may not contain duplicate entries: %d", *earlier);
        ARRAY_PUSH(ids, (int32_t)id);
    }
    return true;
}

static bool read_assignment(const char *text, TopicsCommand *command, GError **error)
{
    g_auto(GStrv) partitions = g_strsplit(text ?: "", ",", -1);
    ARENA_ARRAY_INIT(command->arena, &command->assignment, g_strv_length(partitions));
    for (int32_t index = 0; partitions[index]; index++) {
        CreatableAssignment *partition = &command->assignment.items[index];
        partition->partition_index = index;
        if (!read_replicas(command->arena, partitions[index], &partition->broker_ids, error))
            return false;
        if (partition->broker_ids.count != command->assignment.items[0].broker_ids.count) {
            g_autoptr(GString) ids = g_string_new(partitions[index]);
            g_string_replace(ids, ":", ", ", 0);
            return FAIL_WITH(error, "Partition %d has different replication factor: [%s]", index, ids->str);
        }
    }
    return true;
}

/* Whoever stores the settings checks them: a newer broker may know more names than this command does. */
static bool read_configs(const char *const *pairs, TopicsCommand *command, GError **error)
{
    Properties *configs = properties_new();
    arena_defer(command->arena, (GDestroyNotify)properties_free, configs);
    command->added_configs = configs;
    for (; *pairs; pairs++) {
        g_autofree char *text = g_utf8_make_valid(*pairs, -1);
        g_auto(GStrv) halves = g_strsplit(text, "=", 2);
        if (g_strv_length(halves) != 2)
            return FAIL_WITH(error, "requirement failed: Invalid topic config: all configs to be added must be in the "
                                    "format \"key=val\".");
        properties_set(configs, g_strstrip(halves[0]), g_strstrip(halves[1]));
    }
    return true;
}

static bool carry_out(const Options *options, TopicsCommand *command, GError **error)
{
    if (!read_client_settings(options_get(options, "command-config"), command, error) ||
        !read_pattern(command, error) || !read_topic_id(options_get(options, "topic-id"), command, error) ||
        !read_count(options, "partitions", INT32_MAX, &command->partitions, error) ||
        !read_count(options, "replication-factor", INT16_MAX, &command->replication_factor, error) ||
        !read_assignment(options_get(options, "replica-assignment"), command, error) ||
        !read_configs(options_all(options, "config"), command, error))
        return false;
    if (command->action == TOPICS_CREATE && topic_name_can_collide(str_of(command->topic)))
        puts("WARNING: Due to limitations in metric names, topics with a period ('.') or underscore ('_') could "
             "collide. To avoid issues it is best to use either, but not both.");
    return command->zookeeper ? topics_run_with_zookeeper(command, error) : topics_run_with_broker(command, error);
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    TopicsCommand command = {
        .arena = &arena,
        .options = options,
        .bootstrap_server = options_get(options, "bootstrap-server"),
        .zookeeper = options_get(options, "zookeeper"),
        .topic = options_get(options, "topic"),
        .if_exists = options_has(options, "if-exists"),
        .if_not_exists = options_has(options, "if-not-exists"),
        .exclude_internal = options_has(options, "exclude-internal"),
        .disable_rack_aware = options_has(options, "disable-rack-aware"),
        .deleted_configs = options_all(options, "delete-config"),
        .under_replicated = options_has(options, "under-replicated-partitions"),
        .unavailable = options_has(options, "unavailable-partitions"),
        .under_min_isr = options_has(options, "under-min-isr-partitions"),
        .at_min_isr = options_has(options, "at-min-isr-partitions"),
        .with_overrides = options_has(options, "topics-with-overrides"),
    };
    if (!read_action(options, &command, error) || !check_conflicts(options, error) ||
        !check_needs(options, &command, error))
        return false;
    g_autoptr(json_t) document = options_has(options, "json") ? json_array() : NULL;
    command.document = document;
    bool succeeded = carry_out(options, &command, error);
    if (succeeded && document)
        json_print(json_incref(document));
    if (succeeded || document)
        return succeeded;

    /* Scripts look for this line on standard output. If they capture that, the user needs a copy. */
    printf("Error while executing topic command : %s\n", (*error)->message);
    if (isatty(STDOUT_FILENO))
        g_clear_error(error);
    return false;
}

const Command topics_command = {
    "topics",
    "Create, delete, describe, or change a topic.",
    option_table,
    run,
    .examples = "--bootstrap-server localhost:9092 --create --topic orders --partitions 6\n"
                "--bootstrap-server localhost:9092 --describe --under-replicated-partitions\n"
                "--zookeeper localhost:2181 --alter --topic orders --config retention.ms=86400000",
};
