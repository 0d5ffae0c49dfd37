/* sync_group.c - SyncGroup (key 14), v0-v5. v3 knows static members, and v5 must name the protocol. */
#include "api/group_request.h"
#include "api/handlers.h"

void handle_sync_group(Request *req, const SyncGroupRequest *in, SyncGroupResponse *out)
{
    GroupCaller caller = request_group_caller(req);
    if (request_cannot_be_static(req, in->group_instance_id))
        out->error_code = KAFKA_UNSUPPORTED_VERSION;
    else if (req->header.version >= 5 && (!in->protocol_type.data || !in->protocol_name.data))
        out->error_code = KAFKA_INCONSISTENT_GROUP_PROTOCOL;
    else
        coordinator_sync(&caller, in, out);
}
