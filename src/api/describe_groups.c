/* describe_groups.c - DescribeGroups (key 15), v0-v5. v3 can ask what the client may do, and v4 shows instance ids. */
#include "api/group_request.h"
#include "api/handlers.h"

static size_t size_of(const DescribedGroup *group)
{
    size_t bytes = sizeof *group + group->protocol_type.size + group->protocol_data.size;
    FOR_EACH (member, group->members)
        bytes += sizeof *member + member->member_id.size + member->group_instance_id.size + member->client_id.size +
                 member->member_metadata.size + member->member_assignment.size;
    return bytes;
}

void handle_describe_groups(Request *req, const DescribeGroupsRequest *in, DescribeGroupsResponse *out)
{
    GroupCaller caller = request_group_caller(req);
    size_t bytes = 0;
    ARENA_ARRAY_RESERVE(req->arena, &out->groups, in->groups.count);
    FOR_EACH (group_id, in->groups) {
        KafkaError denial = request_check_group(req, ACL_DESCRIBE, *group_id);
        DescribedGroup *group =
            ARRAY_PUSH(&out->groups, denial ? WITH_DEFAULTS(DescribedGroup, .error_code = denial, .group_id = *group_id)
                                            : coordinator_describe(&caller, *group_id));
        if (in->include_authorized_operations && group->error_code == KAFKA_NONE)
            group->authorized_operations = request_operations(req, RESOURCE_GROUP, *group_id);
        if (!request_answer_fits(req, &bytes, size_of(group)))
            return;
    }
}
