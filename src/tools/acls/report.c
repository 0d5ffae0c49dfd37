/* report.c - ACLs in Kafka's words, and in JSON. They are sorted, where Kafka's order changes from run to run. */
#include <stdio.h>

#include "tools/acls/acls.h"
#include "tools/json_output.h"

const char *acls_format_pattern(Arena *arena, const AclPattern *pattern)
{
    return arena_printf(arena, "ResourcePattern(resourceType=%s, name=%.*s, patternType=%s)",
                        acl_word(resource_type_words, pattern->type).constant, STR_ARGS(pattern->name),
                        acl_word(pattern_type_words, pattern->pattern_type).constant)
        .data;
}

const char *acls_format_entries(Arena *arena, AclEntryArray entries)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (entry, entries)
        g_string_append_printf(text, "%s\t(principal=%.*s, host=%.*s, operation=%s, permissionType=%s)",
                               text->len ? "\n" : "", STR_ARGS(entry->principal), STR_ARGS(entry->host),
                               acl_word(acl_operation_words, entry->operation).constant,
                               acl_word(acl_permission_words, entry->permission).constant);
    char *formatted = g_string_free(text, false);
    arena_defer(arena, g_free, formatted);
    return formatted;
}

static bool is_among(StrArray principals, Str principal)
{
    FOR_EACH (wanted, principals)
        if (str_equal(*wanted, principal))
            return true;
    return principals.count == 0;
}

/* `found` is sorted by pattern. */
static AclTargets group_by_resource(Arena *arena, const GArray *found, StrArray principals)
{
    AclTargets resources;
    ARENA_ARRAY_RESERVE(arena, &resources, found->len);
    AclEntry *entries = ARENA_NEW_ARRAY(arena, AclEntry, found->len);
    AclTarget *last = NULL;
    for (guint i = 0; i < found->len; i++) {
        const AclBinding *acl = &g_array_index(found, AclBinding, i);
        if (!is_among(principals, acl->entry.principal))
            continue;
        if (!last || acl_pattern_compare(&last->pattern, &acl->pattern) != 0)
            last = ARRAY_PUSH(&resources, (AclTarget){acl->pattern, {entries + i}});
        ARRAY_PUSH(&last->entries, acl->entry);
    }
    /* Two filters may have found the same. */
    FOR_EACH (resource, resources)
        acl_entries_normalize(&resource->entries);
    return resources;
}

static void print_text(Arena *arena, AclTargets resources)
{
    FOR_EACH (resource, resources)
        printf("Current ACLs for resource `%s`: \n %s \n\n", acls_format_pattern(arena, &resource->pattern),
               acls_format_entries(arena, resource->entries));
}

static json_t *json_of_acl(const AclPattern *pattern, const AclEntry *entry)
{
    return json_pack("{ss so ss so so ss ss}", "resource_type", acl_word(resource_type_words, pattern->type).constant,
                     "resource_name", json_of_text(pattern->name), "pattern_type",
                     acl_word(pattern_type_words, pattern->pattern_type).constant, "principal",
                     json_of_text(entry->principal), "host", json_of_text(entry->host), "operation",
                     acl_word(acl_operation_words, entry->operation).constant, "permission",
                     acl_word(acl_permission_words, entry->permission).constant);
}

static void print_json(AclTargets resources)
{
    json_t *list = json_array();
    FOR_EACH (resource, resources)
        FOR_EACH (entry, resource->entries)
            json_array_append_new(list, json_of_acl(&resource->pattern, entry));
    json_print(list);
}

void acls_print_list(Arena *arena, GArray *found, StrArray principals, bool as_json)
{
    g_array_sort(found, acl_pattern_compare);
    if (as_json) {
        print_json(group_by_resource(arena, found, principals));
        return;
    }
    if (principals.count == 0)
        print_text(arena, group_by_resource(arena, found, principals));
    FOR_EACH (principal, principals) {
        printf("ACLs for principal `%.*s`\n", STR_ARGS(*principal));
        print_text(arena, group_by_resource(arena, found, (StrArray){principal, 1}));
    }
}
