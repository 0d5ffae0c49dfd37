/* heartbeat.c - Heartbeat (key 12), v0-v4. v3 knows static members. */
#include "api/group_request.h"
#include "api/handlers.h"

void handle_heartbeat(Request *req, const HeartbeatRequest *in, HeartbeatResponse *out)
{
    GroupCaller caller = request_group_caller(req);
    MemberClaim claim = {in->member_id, in->group_instance_id, in->generation_id};
    out->error_code = request_cannot_be_static(req, claim.instance_id)
                          ? KAFKA_UNSUPPORTED_VERSION
                          : coordinator_heartbeat(&caller, in->group_id, claim);
}
