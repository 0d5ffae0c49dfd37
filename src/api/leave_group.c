/* leave_group.c - LeaveGroup (key 13), v0-v5. From v3 it names any number of members, each with its own result. */
#include "api/group_request.h"
#include "api/handlers.h"

void handle_leave_group(Request *req, const LeaveGroupRequest *in, LeaveGroupResponse *out)
{
    bool names_one = req->header.version < 3;
    LeftMemberArray leavers;
    ARENA_ARRAY_RESERVE(req->arena, &leavers, in->members.count + names_one);
    if (names_one)
        ARRAY_PUSH(&leavers, (LeftMember){in->member_id});
    FOR_EACH (member, in->members)
        ARRAY_PUSH(&leavers, (LeftMember){member->member_id, member->group_instance_id});

    GroupCaller caller = request_group_caller(req);
    out->error_code = coordinator_leave(&caller, in->group_id, leavers);
    if (out->error_code != KAFKA_NONE)
        return;
    out->members = leavers;
    if (names_one)
        out->error_code = leavers.items[0].error_code;
}
