/* list_groups.c - ListGroups (key 16), v0-v5: the groups that this broker coordinates. v4 filters by state, and v5 by
 * type. */
#include "api/group_request.h"
#include "api/handlers.h"

static bool passes(StrArray filter, Str word)
{
    FOR_EACH (wanted, filter)
        if (wanted->size == word.size && g_ascii_strncasecmp(wanted->data, word.data, word.size) == 0)
            return true;
    return filter.count == 0;
}

void handle_list_groups(Request *req, const ListGroupsRequest *in, ListGroupsResponse *out)
{
    GroupCaller caller = request_group_caller(req);
    ListedGroupArray all;
    out->error_code = coordinator_list(&caller, &all);
    out->groups.items = all.items;
    bool sees_all = request_has_cluster_right(req, ACL_DESCRIBE);
    FOR_EACH (group, all)
        if (passes(in->states_filter, group->group_state) && passes(in->types_filter, group->group_type) &&
            (sees_all || request_allows_quietly(req, ACL_DESCRIBE, RESOURCE_GROUP, group->group_id)))
            ARRAY_PUSH(&out->groups, *group);
}
