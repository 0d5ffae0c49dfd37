/* command.c - kafka-acls. */
#include "tools/command.h"

#include <stdlib.h>

#include "tools/acls/acls.h"
#include "tools/json_output.h"

static const Option option_table[] = {
    BOOTSTRAP_SERVER_OPTION,
    COMMAND_CONFIG_OPTION,
    {"authorizer-properties", "name=value", "With zookeeper.connect=host:port, use ZooKeeper instead of a broker.",
     .may_repeat = true},
    {"authorizer", "class", "Only AclAuthorizer or SimpleAclAuthorizer, which are the same here."},
    ZK_TLS_CONFIG_OPTION,
    {"list", NULL, "Show the ACLs of the resources, or all of them."},
    {"add", NULL, "Add ACLs to the resources."},
    {"remove", NULL, "Remove ACLs from the resources: with no principal, all of them."},
    {"topic", "name", "A topic, or * for all.", .may_repeat = true},
    {"group", "id", "A consumer group, or * for all.", .may_repeat = true},
    {"cluster", NULL, "The cluster."},
    {"transactional-id", "id", "A transactional id, or * for all.", .may_repeat = true},
    {"delegation-token", "id", "A delegation token, or * for all.", .may_repeat = true},
    {"user-principal", "User:name", "A user, as the owner of delegation tokens.", .may_repeat = true},
    {"resource-pattern-type", "type",
     "literal (the default) or prefixed. To list or remove, also any, or match for all that apply."},
    {"allow-principal", "User:name", "Whom to allow. User:* is everyone.", .may_repeat = true},
    {"deny-principal", "User:name", "Whom to deny, which beats any ACL that allows.", .may_repeat = true},
    {"allow-host", "address", "The IP address to allow them from. The default is *.", .may_repeat = true},
    {"deny-host", "address", "The IP address to deny them from. The default is *.", .may_repeat = true},
    {"operation", "name",
     "All (the default), Read, Write, Create, Delete, Alter, Describe, ClusterAction, DescribeConfigs, AlterConfigs, "
     "IdempotentWrite, CreateTokens or DescribeTokens.",
     .may_repeat = true},
    {"producer", NULL, "The operations that a producer needs on --topic and --transactional-id."},
    {"idempotent", NULL, "With --producer, also IdempotentWrite on the cluster."},
    {"consumer", NULL, "The operations that a consumer needs on --topic and --group."},
    {"principal", "User:name", "List only the ACLs of this principal.", .may_repeat = true},
    {"force", NULL, "Remove without asking."},
    JSON_OPTION,
    {0},
};

static bool forbid_with(const Options *options, const char *flag, const char *const *others, GError **error)
{
    for (; *others; others++)
        if (!options_forbid_together(options, flag, *others, error))
            return false;
    return true;
}

static bool check_way(const Options *options, GError **error)
{
    if (!options_has(options, "bootstrap-server")) {
        if (!options_has(options, "authorizer-properties"))
            return fail(error, ERROR_CONFIG, CAUSE("Missing required argument \"[authorizer-properties]\""),
                        REMEDY("Give --bootstrap-server, or --authorizer-properties zookeeper.connect=host:port."));
        return !options_has(options, "command-config") ||
               FAIL_WITH(error, "The --command-config option can only be used with --bootstrap-server option");
    }
    if (options_has(options, "authorizer"))
        return FAIL_WITH(error, "Only one of --bootstrap-server or --authorizer must be specified");
    return !options_has(options, "authorizer-properties") ||
           FAIL_WITH(error, "The --authorizer-properties option can only be used with --authorizer option");
}

static bool check_roles(const Options *options, GError **error)
{
    const char *const not_for_roles[] = {"operation", "deny-principal", "deny-host", NULL};
    if (!forbid_with(options, "producer", not_for_roles, error) ||
        !forbid_with(options, "consumer", not_for_roles, error))
        return false;
    bool is_producer = options_has(options, "producer");
    if (is_producer && !options_has(options, "topic"))
        return FAIL_WITH(error, "With --producer you must specify a --topic");
    if (!is_producer && options_has(options, "idempotent"))
        return FAIL_WITH(error, "The --idempotent option is only available if --producer is set");
    bool has_stray = !is_producer && (options_has(options, "cluster") || options_has(options, "transactional-id"));
    if (options_has(options, "consumer") &&
        (!options_has(options, "topic") || !options_has(options, "group") || has_stray))
        return FAIL_WITH(error, "With --consumer you must specify a --topic and a --group and no --cluster or "
                                "--transactional-id option should be specified.");
    return true;
}

static bool check_action(const Options *options, GError **error)
{
    if (options_has(options, "list") + options_has(options, "add") + options_has(options, "remove") != 1)
        return FAIL_WITH(error, "Command must include exactly one action: --list, --add, --remove. ");
    if (options_has(options, "list"))
        return forbid_with(options, "list",
                           (const char *const[]){"producer", "consumer", "allow-host", "allow-principal", "deny-host",
                                                 "deny-principal", NULL},
                           error);
    if (options_has(options, "principal"))
        return FAIL_WITH(error, "The --principal option is only available if --list is set");
    return !options_has(options, "json") || FAIL_WITH(error, "The --json option is only available if --list is set");
}

static bool list(Arena *arena, AclStore *store, AclTargets filters, StrArray principals, bool as_json, GError **error)
{
    AclTarget everything = {{RESOURCE_ANY, PATTERN_ANY}};
    if (filters.count == 0)
        filters = (AclTargets){&everything, 1};
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(AclBinding));
    FOR_EACH (filter, filters)
        if (!acl_store_find(store, &filter->pattern, found, error))
            return false;
    acls_print_list(arena, found, principals, as_json);
    return true;
}

static bool add(Arena *arena, AclStore *store, AclTargets targets, GError **error)
{
    FOR_EACH (target, targets) {
        printf("Adding ACLs for resource `%s`: \n %s \n\n", acls_format_pattern(arena, &target->pattern),
               acls_format_entries(arena, target->entries));
        if (!acl_store_add(store, target, error))
            return false;
    }
    return true;
}

static bool ask_to_remove(Arena *arena, const AclTarget *target, bool *is_sure, GError **error)
{
    const char *pattern = acls_format_pattern(arena, &target->pattern);
    if (target->entries.count == 0)
        printf("Are you sure you want to delete all ACLs for resource filter `%s`? (y/n)\n", pattern);
    else
        printf("Are you sure you want to remove ACLs: \n %s \n from resource filter `%s`? (y/n)\n",
               acls_format_entries(arena, target->entries), pattern);
    fflush(stdout);
    g_autofree char *reply = NULL;
    if (getline(&reply, &(size_t){0}, stdin) < 0)
        return fail(error, ERROR_CONFIG, CAUSE("The question got no answer"), REMEDY("In a script, add --force."));
    *is_sure = g_ascii_strcasecmp(g_strstrip(reply), "y") == 0;
    return true;
}

static bool remove_acls(Arena *arena, AclStore *store, AclTargets targets, bool is_forced, GError **error)
{
    FOR_EACH (target, targets) {
        bool is_sure = is_forced;
        if ((!is_sure && !ask_to_remove(arena, target, &is_sure, error)) ||
            (is_sure && !acl_store_remove(store, target, error)))
            return false;
    }
    return true;
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    AclTargets targets;
    StrArray principals;
    bool lists = options_has(options, "list");
    if (!check_way(options, error) || !check_action(options, error) || !check_roles(options, error) ||
        !acls_read_principals(&arena, options, "principal", &principals, error) ||
        !(lists ? acls_read_resources : acls_read_targets)(&arena, options, &targets, error))
        return false;
    g_autoptr(AclStore) store = acl_store_open(&arena, options, error);
    if (!store)
        return false;

    bool as_json = options_has(options, "json");
    bool is_done = lists ? list(&arena, store, targets, principals, as_json, error)
                   : options_has(options, "add")
                       ? add(&arena, store, targets, error)
                       : remove_acls(&arena, store, targets, options_has(options, "force"), error);
    if (!is_done && !as_json) {
        printf("Error while executing ACL command: %s\n", (*error)->message);
        g_clear_error(error);
    }
    return is_done;
}

const Command acls_command = {
    "acls",
    "List, add and remove ACLs.",
    option_table,
    run,
    .examples = "--bootstrap-server localhost:9092 --add --allow-principal User:alice --producer --topic orders\n"
                "--bootstrap-server localhost:9092 --list --topic orders --resource-pattern-type match\n"
                "--authorizer-properties zookeeper.connect=localhost:2181 --remove --topic orders --force",
};
