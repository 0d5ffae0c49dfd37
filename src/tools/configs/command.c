/* command.c - kafka-configs: its flags. */
#include "tools/command.h"

#include "tools/configs/configs.h"
#include "tools/connect.h"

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
    {"entity-type", "type", "topics, brokers, broker-loggers, users, clients or ips. Users and clients go together.",
     .may_repeat = true},
    {"entity-name", "name", "The topic, broker id, user, client id or address.", .may_repeat = true},
    {"entity-default", NULL, "The defaults of all brokers, users, clients or ips.", .may_repeat = true},
    {"topic", "name", "Short for --entity-type topics --entity-name."},
    {"broker", "id", "Short for --entity-type brokers --entity-name."},
    {"broker-defaults", NULL, "Short for --entity-type brokers --entity-default."},
    {"broker-logger", "id", "Short for --entity-type broker-loggers --entity-name."},
    {"user", "name", "Short for --entity-type users --entity-name."},
    {"user-defaults", NULL, "Short for --entity-type users --entity-default."},
    {"client", "id", "Short for --entity-type clients --entity-name."},
    {"client-defaults", NULL, "Short for --entity-type clients --entity-default."},
    {"ip", "address", "Short for --entity-type ips --entity-name."},
    {"ip-defaults", NULL, "Short for --entity-type ips --entity-default."},
    {"force", NULL, "Accepted, since nothing asks for confirmation."},
    {0},
};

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

/* Others can read the command line for as long as the command runs, so this leaves them only a moment. */
static void hide_secrets(const Options *options)
{
    char *added = (char *)options_get(options, "add-config");
    if (added && (strstr(added, "password") || strstr(added, "jaas") || strstr(added, "keystore.key")))
        memset(added, '*', strlen(added));
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    ConfigsJob job = {&arena, options};
    if (!check_action(options, error) || !configs_read_entity(&job, error) ||
        (options_has(options, "alter") && !configs_read_edits(&arena, options, &job.edits, error)))
        return false;
    hide_secrets(options);

    job.described = options_has(options, "json") ? json_array() : NULL;
    bool has_succeeded = options_has(options, "zookeeper") ? configs_with_zookeeper(&job, error)
                         : job.type->quota_type            ? quotas_with_broker(&job, error)
                                                           : configs_with_broker(&job, error);
    if (has_succeeded && job.described)
        json_print(job.described);
    else
        json_decref(job.described);
    return has_succeeded;
}

const Command configs_command = {
    "configs",
    "Shows and changes settings, log levels, quotas and SCRAM credentials.",
    flags,
    run,
    .examples = "--bootstrap-server localhost:9092 --alter --topic orders --add-config retention.ms=86400000\n"
                "--bootstrap-server localhost:9092 --describe --broker 0 --all\n"
                "--bootstrap-server localhost:9092 --alter --user alice --add-config producer_byte_rate=1000000\n"
                "--bootstrap-server localhost:9092 --alter --broker-logger 0 --add-config kafka.controller=WARN",
};
