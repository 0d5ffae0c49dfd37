/* targets.c - turns the flags into resources and entries. */
#include "tools/acls/acls.h"

static const struct {
    const char *flag;
    ResourceType type;
} resource_flags[] = {
    {"topic", RESOURCE_TOPIC},
    {"group", RESOURCE_GROUP},
    {"transactional-id", RESOURCE_TRANSACTIONAL_ID},
    {"delegation-token", RESOURCE_DELEGATION_TOKEN},
    {"user-principal", RESOURCE_USER},
};

static Str trimmed(Arena *arena, const char *text)
{
    return str_of(g_strstrip(arena_cstr(arena, str_of(text))));
}

static size_t count_of(const Options *options, const char *flag)
{
    return g_strv_length((char **)options_all(options, flag));
}

static StrArray read_texts(Arena *arena, const Options *options, const char *flag)
{
    StrArray texts;
    ARENA_ARRAY_RESERVE(arena, &texts, count_of(options, flag));
    for (const char *const *text = options_all(options, flag); *text; text++)
        ARRAY_PUSH(&texts, trimmed(arena, *text));
    return texts;
}

bool acls_read_principals(Arena *arena, const Options *options, const char *flag, StrArray *principals, GError **error)
{
    *principals = read_texts(arena, options, flag);
    FOR_EACH (principal, *principals)
        if (!acl_is_principal(*principal))
            return fail(error, ERROR_CONFIG,
                        CAUSE("expected a string in format principalType:principalName but got %s", principal->data),
                        REMEDY("Write --%s User:%s.", flag, principal->size ? principal->data : "alice"));
    return true;
}

static void add_target(AclTargets *targets, AclPattern pattern)
{
    FOR_EACH (target, *targets)
        if (acl_pattern_compare(&target->pattern, &pattern) == 0)
            return;
    ARRAY_PUSH(targets, (AclTarget){pattern});
}

bool acls_read_resources(Arena *arena, const Options *options, AclTargets *targets, GError **error)
{
    const char *word = options_get(options, "resource-pattern-type") ?: "literal";
    PatternType pattern_type = acl_find_constant(pattern_type_words, word);
    if (pattern_type == PATTERN_UNKNOWN)
        return fail(error, ERROR_CONFIG, CAUSE("Unknown resource-pattern-type: %s", word),
                    REMEDY("Choose literal, prefixed, any or match."));
    if (options_has(options, "add") && pattern_type != PATTERN_LITERAL && pattern_type != PATTERN_PREFIXED)
        return FAIL_WITH(error, "A '--resource-pattern-type' value of '%s' is not valid when adding acls.",
                         acl_word(pattern_type_words, pattern_type).constant);

    size_t count = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(resource_flags); i++)
        count += count_of(options, resource_flags[i].flag);
    ARENA_ARRAY_RESERVE(arena, targets, count);
    for (size_t i = 0; i < G_N_ELEMENTS(resource_flags); i++) {
        ResourceType type = resource_flags[i].type;
        /* Kafka trims every name but a transactional id. */
        for (const char *const *name = options_all(options, resource_flags[i].flag); *name; name++)
            add_target(targets,
                       (AclPattern){type, pattern_type,
                                    type == RESOURCE_TRANSACTIONAL_ID ? str_of(*name) : trimmed(arena, *name)});
    }
    if (options_has(options, "idempotent") || (options_has(options, "cluster") && pattern_type == PATTERN_LITERAL))
        add_target(targets, (AclPattern){RESOURCE_CLUSTER, PATTERN_LITERAL, ACL_CLUSTER_NAME});
    return true;
}

static bool has_role(const Options *options)
{
    return options_has(options, "producer") || options_has(options, "consumer");
}

static AclOperations operations_of_roles(const Options *options, ResourceType type)
{
    static const AclOperations of_producer[RESOURCE_USER + 1] = {
        [RESOURCE_TOPIC] = ACL_BIT(ACL_WRITE) | ACL_BIT(ACL_DESCRIBE) | ACL_BIT(ACL_CREATE),
        [RESOURCE_TRANSACTIONAL_ID] = ACL_BIT(ACL_WRITE) | ACL_BIT(ACL_DESCRIBE),
    };
    static const AclOperations of_consumer[RESOURCE_USER + 1] = {
        [RESOURCE_TOPIC] = ACL_BIT(ACL_READ) | ACL_BIT(ACL_DESCRIBE),
        [RESOURCE_GROUP] = ACL_BIT(ACL_READ),
    };
    if (type == RESOURCE_CLUSTER)
        return options_has(options, "idempotent") ? ACL_BIT(ACL_IDEMPOTENT_WRITE) : 0;
    return (options_has(options, "producer") ? of_producer[type] : 0) |
           (options_has(options, "consumer") ? of_consumer[type] : 0);
}

static AclOperations named_operations(Arena *arena, const Options *options)
{
    StrArray names = read_texts(arena, options, "operation");
    AclOperations operations = 0;
    FOR_EACH (name, names)
        operations |= ACL_BIT(acl_find_pascal(acl_operation_words, name->data)
                                  ?: acl_find_constant(acl_operation_words, name->data));
    return operations ?: ACL_BIT(ACL_ALL);
}

static bool check_operations(ResourceType type, AclOperations operations, GError **error)
{
    AclOperations valid = acl_operations_of(type) | ACL_BIT(ACL_ALL);
    if (!(operations & ~valid))
        return true;
    g_autoptr(GString) names = g_string_new(NULL);
    for (AclOperation operation = ACL_ALL; operation < acl_operation_words.count; operation++)
        if (valid & ACL_BIT(operation))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   acl_word(acl_operation_words, operation).pascal);
    return FAIL_WITH(error, "ResourceType %s only supports operations %s", acl_word(resource_type_words, type).constant,
                     names->str);
}

/* Appends an entry with no operation for each principal at each host. */
static bool read_subjects(Arena *arena, const Options *options, AclPermission permission, GArray *subjects,
                          GError **error)
{
    const char *principal_flag = permission == PERMISSION_ALLOW ? "allow-principal" : "deny-principal";
    const char *host_flag = permission == PERMISSION_ALLOW ? "allow-host" : "deny-host";
    StrArray principals, hosts = read_texts(arena, options, host_flag);
    if (!acls_read_principals(arena, options, principal_flag, &principals, error))
        return false;
    /* Kafka drops the host without a word, and with --remove then takes every ACL of the resource. */
    if (hosts.count > 0 && principals.count == 0)
        return fail(error, ERROR_CONFIG, CAUSE("--%s needs --%s", host_flag, principal_flag),
                    REMEDY("For every user, write --%s 'User:*'.", principal_flag));
    Str every_host = ACL_WILDCARD;
    if (hosts.count == 0)
        hosts = (StrArray){&every_host, 1};
    FOR_EACH (principal, principals)
        FOR_EACH (host, hosts)
            g_array_append_vals(subjects, &(AclEntry){*principal, *host, .permission = permission}, 1);
    return true;
}

static AclEntryArray entries_for(Arena *arena, const GArray *subjects, AclOperations operations)
{
    AclEntryArray entries;
    ARENA_ARRAY_RESERVE(arena, &entries, subjects->len * acl_operation_words.count);
    for (guint i = 0; i < subjects->len; i++)
        for (AclOperation operation = ACL_ALL; operation < acl_operation_words.count; operation++)
            if (operations & ACL_BIT(operation))
                ARRAY_PUSH(&entries, g_array_index(subjects, AclEntry, i))->operation = operation;
    acl_entries_normalize(&entries);
    return entries;
}

bool acls_read_targets(Arena *arena, const Options *options, AclTargets *targets, GError **error)
{
    AclTargets named;
    g_autoptr(GArray) subjects = g_array_new(false, false, sizeof(AclEntry));
    if (!acls_read_resources(arena, options, &named, error) ||
        !read_subjects(arena, options, PERMISSION_ALLOW, subjects, error) ||
        !read_subjects(arena, options, PERMISSION_DENY, subjects, error))
        return false;
    if (named.count == 0)
        return FAIL_WITH(error, "You must provide at least one resource: --topic <topic> or --cluster or --group "
                                "<group> or --delegation-token <Delegation Token ID>");
    if (subjects->len == 0 && options_has(options, "add"))
        return FAIL_WITH(error,
                         "You must specify one of: --allow-principal, --deny-principal when trying to add ACLs.");

    *targets = (AclTargets){named.items};
    FOR_EACH (target, named) {
        ResourceType type = target->pattern.type;
        AclOperations operations =
            has_role(options) ? operations_of_roles(options, type) : named_operations(arena, options);
        if (subjects->len > 0 && !check_operations(type, operations, error))
            return false;
        if (operations)
            ARRAY_PUSH(targets, (AclTarget){target->pattern, entries_for(arena, subjects, operations)});
    }
    return true;
}
