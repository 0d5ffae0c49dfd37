/* list.c - kafka-consumer-groups --list. */
#include <stdio.h>

#include "base/error.h"
#include "tools/groups/coordinators.h"
#include "tools/groups/groups.h"
#include "tools/json_output.h"
#include "tools/table.h"

enum { LEAST_ID_WIDTH = 15, ID_MARGIN = 10 };

#define UNKNOWN "Unknown"

typedef struct {
    const char *option;
    const char *plural;
    const char *names[8];
} Filter;

static const Filter state_filter = {
    "state",
    "states",
    {"PreparingRebalance", "CompletingRebalance", "Stable", "Dead", "Empty", "Assigning", "Reconciling"},
};
static const Filter type_filter = {"type", "types", {"Consumer", "Classic"}};

/* The usual spelling, whatever the letter case. An old broker names no state or type. */
static const char *recognize(const Filter *filter, Str text)
{
    for (const char *const *name = filter->names; *name; name++)
        if (strlen(*name) == text.size && g_ascii_strncasecmp(*name, text.data, text.size) == 0)
            return *name;
    return UNKNOWN;
}

static GStrv wanted_by(const Filter *filter, const Options *options)
{
    GStrv words = g_strsplit(options_get(options, filter->option) ?: "", ",", -1);
    for (char **word = words; *word; word++) {
        const char *name = recognize(filter, str_of(g_strstrip(*word)));
        g_free(*word);
        *word = g_strdup(name);
    }
    return words;
}

static bool check_filter(const Filter *filter, const Options *options, GError **error)
{
    g_auto(GStrv) wanted = wanted_by(filter, options);
    g_autofree char *valid = g_strjoinv(", ", (char **)filter->names);
    return !g_strv_contains((const char *const *)wanted, UNKNOWN) ||
           fail(error, ERROR_CONFIG,
                CAUSE("Invalid %s list '%s'", filter->option, options_get(options, filter->option)),
                REMEDY("Valid %s are: %s", filter->plural, valid));
}

bool groups_check_filters(const Options *options, GError **error)
{
    return check_filter(&state_filter, options, error) && check_filter(&type_filter, options, error);
}

static bool lets_through(GStrv wanted, const char *name)
{
    return !wanted[0] || g_strv_contains((const char *const *)wanted, name);
}

/* Also gives each state and type its usual spelling. */
static void apply_filters(const Options *options, GroupListing *groups)
{
    g_auto(GStrv) states = wanted_by(&state_filter, options);
    g_auto(GStrv) types = wanted_by(&type_filter, options);
    size_t kept = 0;
    FOR_EACH (group, *groups) {
        group->group_state = str_of(recognize(&state_filter, group->group_state));
        group->group_type = str_of(recognize(&type_filter, group->group_type));
        if (lets_through(states, group->group_state.data) && lets_through(types, group->group_type.data))
            groups->items[kept++] = *group;
    }
    groups->count = kept;
}

static void print_json(GroupListing groups)
{
    json_t *document = json_array();
    FOR_EACH (group, groups)
        json_array_append_new(document,
                              json_pack("{so so so}", "group", json_of_text(group->group_id), "type",
                                        json_of_text(group->group_type), "state", json_of_text(group->group_state)));
    json_print(document);
}

static void print_table(const GroupsCommand *command, GroupListing groups)
{
    Column columns[] = {
        {"GROUP", LEAST_ID_WIDTH, .grows = true},
        {"TYPE", 20, .is_hidden = !options_has(command->options, "type")},
        {"STATE", 20, .is_hidden = !options_has(command->options, "state")},
        {0},
    };
    Table table = table_new(command->arena, columns);
    FOR_EACH (group, groups)
        TABLE_ADD(&table, group->group_id, group->group_type, group->group_state);
    columns[0].width += ID_MARGIN;
    table_print(&table);
}

bool groups_list(const GroupsCommand *command, GError **error)
{
    GroupListing groups;
    if (!coordinators_list(command->admin, command->arena, &groups, error))
        return false;
    apply_filters(command->options, &groups);
    if (options_has(command->options, "json"))
        print_json(groups);
    else if (options_has(command->options, "state") || options_has(command->options, "type"))
        print_table(command, groups);
    else
        FOR_EACH (group, groups)
            printf("%.*s\n", STR_ARGS(group->group_id));
    return true;
}
