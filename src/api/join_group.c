/* join_group.c - JoinGroup (key 11), v0-v9.
 *
 * v1 has a rebalance timeout of its own, v4 gives a new member its id first, v5 knows static members, and v9 can tell
 * a static leader that has restarted not to assign. */
#include "api/group_request.h"
#include "api/handlers.h"

void handle_join_group(Request *req, const JoinGroupRequest *in, JoinGroupResponse *out)
{
    if (request_cannot_be_static(req, in->group_instance_id)) {
        out->error_code = KAFKA_UNSUPPORTED_VERSION;
        return;
    }
    JoinGroupRequest request = *in;
    if (req->header.version == 0)
        request.rebalance_timeout_ms = in->session_timeout_ms;
    Joining joining = {
        .request = &request,
        .client_id = req->header.client_id,
        .client_host = arena_printf(req->arena, "/%s", req->caller->address),
        .needs_id_first = req->header.version >= 4,
        .can_skip_assignment = req->header.version >= 9,
        .random = uuid_random(),
    };
    GroupCaller caller = request_group_caller(req);
    coordinator_join(&caller, &joining, out);
}
