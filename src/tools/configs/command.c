/* command.c - kafka-configs: its flags, and the entity that they name. */
#include "tools/command.h"

#include "base/nearest_name.h"
#include "cluster/topic_rules.h"
#include "tools/configs/configs.h"
#include "tools/connect.h"

#define NOT_YET "Not available: Odradek has no quotas or SCRAM credentials yet."

static const Option flags[] = {
    BOOTSTRAP_SERVER_OPTION,
    COMMAND_CONFIG_OPTION,
    ZOOKEEPER_OPTION,
    {"describe", NULL, "Show the settings that the entity has of its own, or those of every entity of the type."},
    {"all", NULL, "With --describe, also show the settings that it inherits."},
    JSON_OPTION,
    {"alter", NULL, "Change the entity's settings."},
    {"add-config", "name=value,...", "The settings to set. Put a value with commas in brackets: name=[a,b]."},
    {"add-config-file", "file", "The same, from a properties file.", .needs_full_name = true},
    {"delete-config", "name,...", "The settings to remove.", .may_repeat = true},
    {"entity-type", "type", "topics, brokers or broker-loggers.", .may_repeat = true},
    {"entity-name", "name", "The topic's name, or the broker's id.", .may_repeat = true},
    {"entity-default", NULL, "The defaults of all brokers.", .may_repeat = true},
    {"topic", "name", "Short for --entity-type topics --entity-name."},
    {"broker", "id", "Short for --entity-type brokers --entity-name."},
    {"broker-defaults", NULL, "Short for --entity-type brokers --entity-default."},
    {"broker-logger", "id", "Short for --entity-type broker-loggers --entity-name."},
    {"force", NULL, "Accepted, since nothing asks for confirmation."},
    {"client", "id", NOT_YET},
    {"client-defaults", NULL, NOT_YET},
    {"user", "name", NOT_YET},
    {"user-defaults", NULL, NOT_YET},
    {"ip", "address", NOT_YET},
    {"ip-defaults", NULL, NOT_YET},
    {0},
};

static const EntityType entity_types[] = {
    {"topics", "topic", CONFIG_RESOURCE_TOPIC},
    {"brokers", "broker", CONFIG_RESOURCE_BROKER},
    {"broker-loggers", "broker-logger", CONFIG_RESOURCE_BROKER_LOGGER},
};

static const struct {
    const char *flag, *type;
    bool names_default;
} short_forms[] = {
    {"topic", "topics"},
    {"broker", "brokers"},
    {"broker-defaults", "brokers", true},
    {"broker-logger", "broker-loggers"},
    {"client", "clients"},
    {"client-defaults", "clients", true},
    {"user", "users"},
    {"user-defaults", "users", true},
    {"ip", "ips"},
    {"ip-defaults", "ips", true},
};

static bool choose_type(ConfigsJob *job, const char *plural, GError **error)
{
    if (g_strv_contains((const char *const[]){"clients", "users", "ips", NULL}, plural))
        return FAIL_WITH(error, "Odradek has no quotas or SCRAM credentials yet, so it cannot configure %s.", plural);
    if (g_str_equal(plural, "client-metrics"))
        return FAIL_WITH(error, "Only a KRaft cluster has client-metrics, and Odradek runs with ZooKeeper.");

    NearestName nearest = {.typed = plural};
    for (size_t i = 0; i < G_N_ELEMENTS(entity_types); i++) {
        nearest_name_consider(&nearest, entity_types[i].plural);
        if (!g_str_equal(entity_types[i].plural, plural))
            continue;
        if (job->type)
            return FAIL_WITH(error, "Name one entity at a time, not both %s and %s.", job->type->plural, plural);
        job->type = &entity_types[i];
        return true;
    }
    return fail(error, ERROR_CONFIG,
                CAUSE("Invalid entity type %s, the entity type must be one of topics, brokers, broker-loggers", plural),
                nearest.best ? REMEDY("Did you mean %s?", nearest.best) : NO_REMEDY);
}

/* An empty name stands for the default entity, which a script's unset variable must not choose. */
static bool check_names_are_given(const Options *options, GError **error)
{
    for (const char *const *flag = (const char *const[]){"entity-name", "topic", "broker", "broker-logger", NULL};
         *flag; flag++)
        if (g_strcmp0(options_get(options, *flag), "") == 0)
            return FAIL_WITH(error, "--%s is empty. Give a name, or --entity-default for all brokers.", *flag);
    return true;
}

static bool read_entity(ConfigsJob *job, GError **error)
{
    const Options *options = job->options;
    for (const char *const *type = options_all(options, "entity-type"); *type; type++)
        if (!choose_type(job, *type, error))
            return false;
    const char *const *names = options_all(options, "entity-name");
    bool names_default = options_has(options, "entity-default");
    if (names[0] && (names[1] || names_default))
        return FAIL_WITH(error, "Name one entity at a time: give --entity-name once, or --entity-default.");
    job->name = names_default ? "" : names[0];

    bool uses_long_form = job->type || job->name;
    for (size_t i = 0; i < G_N_ELEMENTS(short_forms); i++) {
        if (!options_has(options, short_forms[i].flag))
            continue;
        if (uses_long_form)
            return FAIL_WITH(error, "--entity-{type,name,default} should not be used in conjunction with specific "
                                    "entity flags");
        if (!choose_type(job, short_forms[i].type, error))
            return false;
        job->name = short_forms[i].names_default ? "" : options_get(options, short_forms[i].flag);
    }
    return job->type || FAIL_WITH(error, "At least one entity type must be specified, such as --entity-type topics");
}

static bool check_name(ConfigsJob *job, GError **error)
{
    ConfigResourceType type = job->type->resource_type;
    bool alters = options_has(job->options, "alter");
    if (!job->name && (alters || type == CONFIG_RESOURCE_BROKER_LOGGER))
        return FAIL_WITH(error, "An entity name%s must be specified with --%s of %s",
                         type == CONFIG_RESOURCE_BROKER ? " or --entity-default" : "", alters ? "alter" : "describe",
                         job->type->plural);
    if (!job->name)
        return true;
    if (!*job->name)
        return type == CONFIG_RESOURCE_BROKER ||
               FAIL_WITH(error, "Only brokers have a default entity: give --entity-name for %s", job->type->plural);

    if (type == CONFIG_RESOURCE_TOPIC) {
        Refusal refusal = check_topic_name(job->arena, str_of(job->name));
        return refusal.code == KAFKA_NONE || FAIL_WITH(error, "%s", refusal.message.data);
    }
    int32_t id;
    if (!config_resource_broker_id(str_of(job->name), &id))
        return FAIL_WITH(error, "The entity name for %s must be a valid integer broker id, but it is: %s",
                         job->type->plural, job->name);
    job->name = arena_printf(job->arena, "%d", id).data;
    return true;
}

static bool check_action(const Options *options, GError **error)
{
    if (options_has(options, "alter") == options_has(options, "describe"))
        return FAIL_WITH(error, "Command must include exactly one action: --describe, --alter");
    return options_forbid_together(options, "describe", "add-config", error) &&
           options_forbid_together(options, "describe", "add-config-file", error) &&
           options_forbid_together(options, "describe", "delete-config", error) &&
           options_forbid_together(options, "alter", "json", error) &&
           options_forbid_together(options, "zookeeper", "all", error) && connect_check_one_way(options, error);
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    ConfigsJob job = {&arena, options};
    if (!check_action(options, error) || !check_names_are_given(options, error) || !read_entity(&job, error) ||
        !check_name(&job, error) ||
        (options_has(options, "alter") && !configs_read_edits(&arena, options, &job.edits, error)))
        return false;

    job.described = options_has(options, "json") ? json_array() : NULL;
    bool has_succeeded =
        options_has(options, "zookeeper") ? configs_with_zookeeper(&job, error) : configs_with_broker(&job, error);
    if (has_succeeded && job.described)
        json_print(job.described);
    else
        json_decref(job.described);
    return has_succeeded;
}

const Command configs_command = {
    "configs",
    "Shows and changes the settings of topics and brokers, and log levels.",
    flags,
    run,
    .examples = "--bootstrap-server localhost:9092 --alter --topic orders --add-config retention.ms=86400000\n"
                "--bootstrap-server localhost:9092 --describe --broker 0 --all\n"
                "--bootstrap-server localhost:9092 --alter --broker-logger 0 --add-config kafka.controller=WARN",
};
