/* delete_groups.c - DeleteGroups (key 42), v0-v2. The versions differ only in encoding. */
#include "api/group_request.h"
#include "api/handlers.h"
#include "api/topic_admin.h"

void handle_delete_groups(Request *req, const DeleteGroupsRequest *in, DeleteGroupsResponse *out)
{
    GroupCaller caller = request_group_caller(req);
    NameTally seen = name_tally_new(req);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, in->groups_names.count);
    FOR_EACH (group_id, in->groups_names) {
        if (name_tally_add(seen, group_id) > 1)
            continue;
        KafkaError error =
            request_check_group(req, ACL_DELETE, *group_id) ?: coordinator_delete_group(&caller, *group_id);
        ARRAY_PUSH(&out->results, (DeletedGroup){*group_id, error});
    }
}
