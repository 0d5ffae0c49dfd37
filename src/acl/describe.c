#include "acl/admin.h"

static void describe_resource(Arena *arena, const AclResource *resource, const AclEntry *filter,
                              DescribeAclsResourceArray *resources)
{
    const AclPattern *pattern = &resource->pattern;
    DescribeAclsResource described = {(int8_t)pattern->type, pattern->name, (int8_t)pattern->pattern_type};
    FOR_EACH (entry, resource->entries) {
        if (!acl_entry_matches(filter, entry))
            continue;
        if (!described.acls.items)
            ARENA_ARRAY_RESERVE(arena, &described.acls, resource->entries.count);
        ARRAY_PUSH(&described.acls, (AclDescription){entry->principal, entry->host, (int8_t)entry->operation,
                                                     (int8_t)entry->permission});
    }
    if (described.acls.count > 0)
        ARRAY_PUSH(resources, described);
}

void acl_describe(const AclSet *set, Arena *arena, const DescribeAclsRequest *in, DescribeAclsResponse *out)
{
    out->error_message = STR("");
    AclBinding filter = ACL_FILTER_OF(in);
    AclResourceArray candidates = acl_set_candidates(set, &filter.pattern);
    ARENA_ARRAY_RESERVE(arena, &out->resources, candidates.count);
    FOR_EACH (resource, candidates)
        if (acl_pattern_matches(&filter.pattern, &(*resource)->pattern))
            describe_resource(arena, *resource, &filter.entry, &out->resources);
}
