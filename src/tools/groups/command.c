/* command.c - the command line of kafka-consumer-groups. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sort.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/groups/coordinators.h"
#include "tools/groups/groups.h"
#include "tools/json_output.h"

static const Option option_table[] = {
    BOOTSTRAP_SERVER_OPTION,
    {"zookeeper", "host:port,.../chroot", "List, describe or delete the groups that old consumers keep in ZooKeeper."},
    ZK_TLS_CONFIG_OPTION,
    {"new-consumer", NULL, "Has no effect: --bootstrap-server means the same."},
    COMMAND_CONFIG_OPTION,
    {"timeout", "ms", "How long to wait for a coordinator or a leader. Default: 15000."},
    {"list", NULL, "List the consumer groups."},
    {"describe", NULL, "Show the offsets and lag of groups, or their --members or --state."},
    {"delete", NULL, "Delete groups that have no members."},
    {"delete-offsets", NULL, "Delete one group's offsets for topics that it is not reading."},
    {"reset-offsets", NULL, "Move the offsets of groups that have no members. It is a dry run without --execute."},
    {"group", "id", "A group. May be repeated.", .may_repeat = true},
    {"all-groups", NULL, "Every consumer group."},
    {"topic", "name[:0,1,...]", "A topic, or some of its partitions. May be repeated.", .may_repeat = true},
    {"all-topics", NULL, "Reset every partition for which the group has an offset."},
    {"offsets", NULL, "Describe each partition's offset and lag. This is the default."},
    {"members", NULL, "Describe each member."},
    {"verbose", NULL, "With --members, add each member's partitions."},
    {"state", "state,...", "Describe the group's state. With --list, show states, or only the groups in these.",
     .may_omit_argument = true},
    {"type", "type,...", "With --list, show types, or only the groups of these.", .may_omit_argument = true},
    {"to-earliest", NULL, "Reset to the oldest record."},
    {"to-latest", NULL, "Reset to the end."},
    {"to-current", NULL, "Keep each offset, and reset a partition that has none to its end."},
    {"to-offset", "offset", "Reset to this offset."},
    {"shift-by", "count", "Move each offset forwards, or backwards if the count is negative."},
    {"to-datetime", "2024-12-31T23:59:00.000", "Reset to the first record from this time on; in UTC unless it says."},
    {"by-duration", "PnDTnHnMnS", "Reset to the first record from this long ago on, such as PT1H30M."},
    {"from-file", "file", "Reset to the offsets in a file that --export wrote, whatever --topic says."},
    {"execute", NULL, "Store the new offsets."},
    {"dry-run", NULL, "Only show the new offsets."},
    {"export", NULL, "Print the new offsets as CSV."},
    JSON_OPTION,
    {0},
};

#define DEFAULT_TIMEOUT_MS "15000"

static const struct {
    const char *name;
    GroupsAction *run;
    const char *refused[10];
} actions[] = {
    {"list", groups_list, {"group", "topic", "offsets", "members", "verbose"}},
    {"describe", groups_describe, {"topic", "type"}},
    {"delete", groups_delete, {"json", "offsets", "members", "verbose", "state", "type", "dry-run"}},
    {"delete-offsets",
     groups_delete_offsets,
     {"json", "all-groups", "offsets", "members", "verbose", "state", "type", "dry-run"}},
    {"reset-offsets", groups_reset_offsets, {"json", "offsets", "members", "verbose", "state", "type"}},
};

static const char *const exclusive_pairs[][2] = {
    {"group", "all-groups"}, {"topic", "all-topics"}, {"dry-run", "execute"},
    {"members", "offsets"},  {"members", "state"},    {"offsets", "state"},
};

static bool choose_action(const Options *options, GroupsAction **action, GError **error)
{
    int chosen = options_find_only(options, actions, G_N_ELEMENTS(actions), sizeof *actions);
    if (chosen < 0)
        return fail(error, ERROR_CONFIG,
                    CAUSE("Command must include exactly one action: --list, --describe, --delete, --reset-offsets, "
                          "--delete-offsets"),
                    NO_REMEDY);
    *action = actions[chosen].run;
    for (const char *const *other = actions[chosen].refused; *other; other++)
        if (!options_forbid_together(options, *other, actions[chosen].name, error))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(exclusive_pairs); i++)
        if (!options_forbid_together(options, exclusive_pairs[i][0], exclusive_pairs[i][1], error))
            return false;
    return true;
}

static bool read_topic(GroupsCommand *command, const char *text, GError **error)
{
    Str topic = {text, strcspn(text, ":")};
    if (!text[topic.size]) {
        positions_add(command->arena, &command->topics, (TopicPartition){topic, WHOLE_TOPIC}, NO_OFFSET);
        return true;
    }
    g_auto(GStrv) words = g_strsplit(text[topic.size + 1] ? text + topic.size + 1 : ",", ",", -1);
    for (char **word = words; *word; word++) {
        gint64 index;
        if (!g_ascii_string_to_signed(g_strstrip(*word), 10, 0, INT32_MAX, &index, NULL))
            return fail(error, ERROR_CONFIG, CAUSE("Invalid partition '%s' specified in topic arg '%s'", *word, text),
                        REMEDY("Write it like orders:0,1,2."));
        positions_add(command->arena, &command->topics, (TopicPartition){topic, (int32_t)index}, NO_OFFSET);
    }
    return true;
}

PositionArray groups_named_partitions(const GroupsCommand *command, const Leaders *leaders)
{
    PositionArray partitions = {0};
    FOR_EACH (named, command->topics) {
        size_t count = named->name.partition == WHOLE_TOPIC ? leaders_count_partitions(leaders, named->name.topic) : 0;
        for (size_t index = 0; index < count; index++)
            positions_add(command->arena, &partitions, (TopicPartition){named->name.topic, (int32_t)index}, NO_OFFSET);
        if (count == 0)
            positions_add(command->arena, &partitions, named->name, NO_OFFSET);
    }
    positions_sort(&partitions);
    return partitions;
}

static bool read_needs(GroupsCommand *command, GroupsAction *action, GError **error)
{
    const Options *options = command->options;
    for (const char *const *topic = options_all(options, "topic"); *topic; topic++)
        if (!read_topic(command, *topic, error))
            return false;
    if (!options_forbid_together(options, "topic", "delete", error))
        return false;
    if (action == groups_list)
        return groups_check_filters(options, error);
    if (!options_has(options, "all-groups") && !options_require(options, "group", error))
        return false;
    if (action == groups_reset_offsets)
        return groups_read_reset(command, error);
    if (action == groups_delete_offsets && options_all(options, "group")[1])
        return fail(error, ERROR_CONFIG, CAUSE("Found multiple arguments for option group"),
                    REMEDY("Delete the offsets of one group at a time."));
    if (action == groups_delete_offsets)
        return options_require(options, "topic", error);
    return !*(options_get(options, "state") ?: "") ||
           fail(error, ERROR_CONFIG, CAUSE("Option [describe] does not take a value for [state]"),
                REMEDY("To choose groups by their state, use --list."));
}

static Properties *read_client_settings(const Options *options, GError **error)
{
    int64_t timeout_ms;
    if (!options_get_number(options, "timeout", 1, INT32_MAX, &timeout_ms, error))
        return NULL;
    const char *path = options_get(options, "command-config");
    Properties *settings = path ? properties_load(path, error) : properties_new();
    if (settings && (options_has(options, "timeout") || !properties_get(settings, "default.api.timeout.ms")))
        properties_set(settings, "default.api.timeout.ms", options_get(options, "timeout") ?: DEFAULT_TIMEOUT_MS);
    return settings;
}

static bool choose_groups(GroupsCommand *command, GError **error)
{
    const char *const *named = options_all(command->options, "group");
    GroupListing listed = {0};
    if (options_has(command->options, "all-groups") &&
        !coordinators_list(command->admin, command->arena, &listed, error))
        return false;
    ARENA_ARRAY_RESERVE(command->arena, &command->groups, listed.count + g_strv_length((char **)named));
    FOR_EACH (group, listed)
        ARRAY_PUSH(&command->groups, group->group_id);
    for (; *named; named++)
        if (!g_strv_contains(named + 1, *named))
            ARRAY_PUSH(&command->groups, str_of(*named));
    qsort(command->groups.items, command->groups.count, sizeof(Str), compare_strs);
    return true;
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    GroupsCommand command = {options, &arena};
    GroupsAction *action;
    g_autoptr(Properties) settings = NULL;
    if (options_has(options, "zookeeper"))
        return choose_action(options, &action, error) && groups_run_in_zookeeper(options, &arena, error);
    if (!options_require(options, "bootstrap-server", error) || !choose_action(options, &action, error) ||
        !read_needs(&command, action, error) || !(settings = read_client_settings(options, error)))
        return false;

    g_autoptr(GError) failure = NULL;
    g_autoptr(AdminClient) admin = admin_client_connect(options_get(options, "bootstrap-server"), settings, &failure);
    command.admin = admin;
    if (admin && choose_groups(&command, &failure) && action(&command, &failure))
        return true;
    if (options_has(options, "json") || failure->domain == G_OPTION_ERROR ||
        (!admin && failure->code == ERROR_CONFIG)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }

    /* Kafka's command says so on standard output, and exits with 0. If a script captures that, the user needs a copy.
     */
    PRINT_REFUSAL("Executing consumer group command failed due to %s", failure->message);
    if (!isatty(STDOUT_FILENO))
        fprintf(stderr, "%s\n", failure->message);
    return true;
}

const Command consumer_groups_command = {
    "consumer-groups",
    "List, describe or delete consumer groups, or move their offsets.",
    option_table,
    run,
    .examples = "--bootstrap-server localhost:9092 --describe --group billing\n"
                "--bootstrap-server localhost:9092 --reset-offsets --group billing --topic orders --to-earliest",
};
