#include "protocol/acl.h"

#include <stdlib.h>

#include "base/sort.h"

AclOperations acl_operations_of(ResourceType type)
{
    AclOperations of_both = ACL_BIT(ACL_CREATE) | ACL_BIT(ACL_ALTER) | ACL_BIT(ACL_DESCRIBE) |
                            ACL_BIT(ACL_DESCRIBE_CONFIGS) | ACL_BIT(ACL_ALTER_CONFIGS);
    switch (type) {
    case RESOURCE_TOPIC:
        return of_both | ACL_BIT(ACL_READ) | ACL_BIT(ACL_WRITE) | ACL_BIT(ACL_DELETE);
    case RESOURCE_CLUSTER:
        return of_both | ACL_BIT(ACL_CLUSTER_ACTION) | ACL_BIT(ACL_IDEMPOTENT_WRITE);
    case RESOURCE_GROUP:
        return ACL_BIT(ACL_READ) | ACL_BIT(ACL_DESCRIBE) | ACL_BIT(ACL_DELETE);
    case RESOURCE_TRANSACTIONAL_ID:
        return ACL_BIT(ACL_WRITE) | ACL_BIT(ACL_DESCRIBE);
    case RESOURCE_DELEGATION_TOKEN:
        return ACL_BIT(ACL_DESCRIBE);
    case RESOURCE_USER:
        return ACL_BIT(ACL_CREATE_TOKENS) | ACL_BIT(ACL_DESCRIBE_TOKENS);
    case RESOURCE_UNKNOWN:
    case RESOURCE_ANY:
        break;
    }
    return 0;
}

static const AclWord resource_types[] = {
    [RESOURCE_UNKNOWN] = {"UNKNOWN", "Unknown"},
    [RESOURCE_ANY] = {"ANY", "Any"},
    [RESOURCE_TOPIC] = {"TOPIC", "Topic"},
    [RESOURCE_GROUP] = {"GROUP", "Group"},
    [RESOURCE_CLUSTER] = {"CLUSTER", "Cluster"},
    [RESOURCE_TRANSACTIONAL_ID] = {"TRANSACTIONAL_ID", "TransactionalId"},
    [RESOURCE_DELEGATION_TOKEN] = {"DELEGATION_TOKEN", "DelegationToken"},
    [RESOURCE_USER] = {"USER", "User"},
};

static const AclWord pattern_types[] = {
    [PATTERN_UNKNOWN] = {"UNKNOWN", "Unknown"},    [PATTERN_ANY] = {"ANY", "Any"},
    [PATTERN_MATCH] = {"MATCH", "Match"},          [PATTERN_LITERAL] = {"LITERAL", "Literal"},
    [PATTERN_PREFIXED] = {"PREFIXED", "Prefixed"},
};

static const AclWord operations[] = {
    [ACL_UNKNOWN] = {"UNKNOWN", "Unknown"},
    [ACL_ANY] = {"ANY", "Any"},
    [ACL_ALL] = {"ALL", "All"},
    [ACL_READ] = {"READ", "Read"},
    [ACL_WRITE] = {"WRITE", "Write"},
    [ACL_CREATE] = {"CREATE", "Create"},
    [ACL_DELETE] = {"DELETE", "Delete"},
    [ACL_ALTER] = {"ALTER", "Alter"},
    [ACL_DESCRIBE] = {"DESCRIBE", "Describe"},
    [ACL_CLUSTER_ACTION] = {"CLUSTER_ACTION", "ClusterAction"},
    [ACL_DESCRIBE_CONFIGS] = {"DESCRIBE_CONFIGS", "DescribeConfigs"},
    [ACL_ALTER_CONFIGS] = {"ALTER_CONFIGS", "AlterConfigs"},
    [ACL_IDEMPOTENT_WRITE] = {"IDEMPOTENT_WRITE", "IdempotentWrite"},
    [ACL_CREATE_TOKENS] = {"CREATE_TOKENS", "CreateTokens"},
    [ACL_DESCRIBE_TOKENS] = {"DESCRIBE_TOKENS", "DescribeTokens"},
};

static const AclWord permissions[] = {
    [PERMISSION_UNKNOWN] = {"UNKNOWN", "Unknown"},
    [PERMISSION_ANY] = {"ANY", "Any"},
    [PERMISSION_DENY] = {"DENY", "Deny"},
    [PERMISSION_ALLOW] = {"ALLOW", "Allow"},
};

const AclWords resource_type_words = {resource_types, G_N_ELEMENTS(resource_types)};
const AclWords pattern_type_words = {pattern_types, G_N_ELEMENTS(pattern_types)};
const AclWords acl_operation_words = {operations, G_N_ELEMENTS(operations)};
const AclWords acl_permission_words = {permissions, G_N_ELEMENTS(permissions)};

AclWord acl_word(AclWords words, unsigned value)
{
    return words.items[value < words.count ? value : 0];
}

unsigned acl_find_constant(AclWords words, const char *text)
{
    FOR_EACH (word, words)
        if (g_ascii_strcasecmp(word->constant, text) == 0)
            return word - words.items;
    return 0;
}

unsigned acl_find_pascal(AclWords words, const char *text)
{
    FOR_EACH (word, words)
        if (g_ascii_strcasecmp(word->pascal, text) == 0)
            return word - words.items;
    return 0;
}

bool acl_pattern_is_definite(const AclPattern *pattern)
{
    return pattern->type > RESOURCE_ANY && pattern->type < resource_type_words.count && pattern->name.data &&
           (pattern->pattern_type == PATTERN_LITERAL || pattern->pattern_type == PATTERN_PREFIXED);
}

bool acl_entry_is_definite(const AclEntry *entry)
{
    return entry->principal.data && entry->host.data && entry->operation > ACL_ANY &&
           entry->operation < acl_operation_words.count &&
           (entry->permission == PERMISSION_DENY || entry->permission == PERMISSION_ALLOW);
}

int acl_pattern_compare(const void *left, const void *right)
{
    const AclPattern *a = left, *b = right;
    return compare_numbers(a->type, b->type)
               ?: compare_numbers(a->pattern_type, b->pattern_type) ?: str_compare(a->name, b->name);
}

static int acl_entry_compare(const void *left, const void *right)
{
    const AclEntry *a = left, *b = right;
    return str_compare(a->principal, b->principal)
               ?: str_compare(a->host, b->host)
               ?: compare_numbers(a->operation, b->operation) ?: compare_numbers(a->permission, b->permission);
}

void acl_patterns_normalize(AclPatternArray *patterns)
{
    patterns->count = sort_distinct(patterns->items, patterns->count, sizeof(AclPattern), acl_pattern_compare);
}

void acl_entries_normalize(AclEntryArray *entries)
{
    entries->count = sort_distinct(entries->items, entries->count, sizeof(AclEntry), acl_entry_compare);
}

static bool text_matches(Str filter, Str text)
{
    return !filter.data || str_equal(filter, text);
}

bool acl_pattern_matches(const AclPattern *filter, const AclPattern *pattern)
{
    if (filter->type != RESOURCE_ANY && filter->type != pattern->type)
        return false;
    if (filter->pattern_type != PATTERN_MATCH)
        return (filter->pattern_type == PATTERN_ANY || filter->pattern_type == pattern->pattern_type) &&
               text_matches(filter->name, pattern->name);
    if (pattern->pattern_type == PATTERN_LITERAL)
        return text_matches(filter->name, pattern->name) || str_equal(pattern->name, ACL_WILDCARD);
    return text_matches((Str){filter->name.data, MIN(filter->name.size, pattern->name.size)}, pattern->name);
}

bool acl_entry_matches(const AclEntry *filter, const AclEntry *entry)
{
    return text_matches(filter->principal, entry->principal) && text_matches(filter->host, entry->host) &&
           (filter->operation == ACL_ANY || filter->operation == entry->operation) &&
           (filter->permission == PERMISSION_ANY || filter->permission == entry->permission);
}
