#include "acl/admin.h"
#include "zk/consumer_offsets.h"

static bool is_affected(const AclResource *resource, AclBindingArray filters)
{
    FOR_EACH (filter, filters) {
        if (!acl_pattern_matches(&filter->pattern, &resource->pattern))
            continue;
        /* Its edit fails, which tells the client that something may be left. */
        if (resource->is_unreadable)
            return true;
        FOR_EACH (entry, resource->entries)
            if (acl_entry_matches(&filter->entry, entry))
                return true;
    }
    return false;
}

/* A pattern that a filter names is read even if it is not known, since another broker may just have written it. */
static AclEdits plan_edits(Arena *arena, const AclSet *known, AclBindingArray filters)
{
    AclResourceArray resources = acl_set_resources(known);
    AclPatternArray patterns;
    AclBindingArray wide;
    ARENA_ARRAY_RESERVE(arena, &patterns, 2 * filters.count + resources.count);
    ARENA_ARRAY_RESERVE(arena, &wide, filters.count);
    FOR_EACH (filter, filters) {
        for (PatternType type = PATTERN_LITERAL; type <= PATTERN_PREFIXED; type++) {
            AclPattern named = {filter->pattern.type, type, filter->pattern.name};
            if (acl_pattern_is_definite(&named) && zk_is_node_name(named.name) &&
                acl_pattern_matches(&filter->pattern, &named))
                ARRAY_PUSH(&patterns, named);
        }
        if (!acl_pattern_is_definite(&filter->pattern))
            ARRAY_PUSH(&wide, *filter);
    }
    for (size_t i = 0; wide.count > 0 && i < resources.count; i++)
        if (is_affected(resources.items[i], wide))
            ARRAY_PUSH(&patterns, resources.items[i]->pattern);
    acl_patterns_normalize(&patterns);

    AclEdits edits;
    ARENA_ARRAY_RESERVE(arena, &edits, patterns.count);
    FOR_EACH (pattern, patterns)
        ARRAY_PUSH(&edits, (AclEdit){*pattern});
    return edits;
}

static DeleteAclsMatchingAcl report_match(const AclEdit *edit, const AclEntry *entry)
{
    return (DeleteAclsMatchingAcl){.error_code = edit->refusal.code,
                                   .error_message = edit->refusal.message,
                                   .resource_type = (int8_t)edit->pattern.type,
                                   .resource_name = edit->pattern.name,
                                   .pattern_type = (int8_t)edit->pattern.pattern_type,
                                   .principal = entry->principal,
                                   .host = entry->host,
                                   .operation = (int8_t)entry->operation,
                                   .permission_type = (int8_t)entry->permission};
}

/* An ACL that several filters match is listed under the first. */
static void report_matches(Arena *arena, AclEdits edits, AclBindingArray filters, DeleteAclsFilterResult *results)
{
    size_t *counts = ARENA_NEW_ARRAY(arena, size_t, filters.count);
    FOR_EACH (edit, edits)
        FOR_EACH (entry, edit->matched)
            counts[acl_filters_find(filters, &edit->pattern, entry) - filters.items]++;
    for (size_t i = 0; i < filters.count; i++)
        ARENA_ARRAY_RESERVE(arena, &results[i].matching_acls, counts[i]);
    FOR_EACH (edit, edits) {
        FOR_EACH (entry, edit->matched) {
            DeleteAclsFilterResult *result = &results[acl_filters_find(filters, &edit->pattern, entry) - filters.items];
            ARRAY_PUSH(&result->matching_acls, report_match(edit, entry));
        }
    }
}

/* A node that could not even be read has no match to carry the error. */
static void report_unread(AclEdits edits, AclBindingArray filters, DeleteAclsFilterResult *results)
{
    FOR_EACH (edit, edits) {
        if (edit->refusal.code == KAFKA_NONE || edit->matched.count > 0)
            continue;
        for (size_t i = 0; i < filters.count; i++) {
            if (!acl_pattern_matches(&filters.items[i].pattern, &edit->pattern))
                continue;
            results[i].error_code = edit->refusal.code;
            results[i].error_message = edit->refusal.message;
        }
    }
}

void acl_refuse_deletions(Arena *arena, const DeleteAclsRequest *in, Refusal refusal, DeleteAclsResponse *out)
{
    ARENA_ARRAY_INIT(arena, &out->filter_results, in->filters.count);
    FOR_EACH (result, out->filter_results)
        *result = (DeleteAclsFilterResult){refusal.code, refusal.message};
}

void acl_delete(const AclEditor *editor, const AclSet *known, const DeleteAclsRequest *in, DeleteAclsResponse *out)
{
    Arena *arena = editor->arena;
    if (in->filters.count > MAX_ACL_FILTERS) {
        acl_refuse_deletions(
            arena, in, REFUSE(arena, KAFKA_INVALID_REQUEST, "Over the limit of %d filters.", MAX_ACL_FILTERS), out);
        return;
    }
    AclBindingArray filters;
    ARENA_ARRAY_RESERVE(arena, &filters, in->filters.count);
    FOR_EACH (asked, in->filters)
        ARRAY_PUSH(&filters, ACL_FILTER_OF(asked));
    AclEdits edits = plan_edits(arena, known, filters);
    acl_edit(editor, edits, filters);

    ARENA_ARRAY_INIT(arena, &out->filter_results, filters.count);
    report_matches(arena, edits, filters, out->filter_results.items);
    report_unread(edits, filters, out->filter_results.items);
}
