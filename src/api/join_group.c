/* join_group.c - JoinGroup (key 11), v0-v9.
 *
 * v1 has a rebalance timeout of its own, v4 gives a new member its id first, v5 knows static members, and v9 can tell
 * a static leader that has restarted not to assign. */
#include <arpa/inet.h>

#include "api/group_request.h"
#include "api/handlers.h"

/* As Java prints an address, which tools parse: "/10.1.2.3", or "/0:0:0:0:0:0:0:1". */
static Str client_host(Request *req)
{
    const char *peer = connection_peer(req->connection);
    Str host = {peer, strrchr(peer, ':') - peer};
    uint16_t words[8];
    if (peer[0] != '[' ||
        inet_pton(AF_INET6, arena_cstr(req->arena, (Str){peer + 1, strcspn(peer + 1, "%]")}), words) != 1)
        return arena_printf(req->arena, "/%.*s", STR_ARGS(host));
    return arena_printf(req->arena, "/%x:%x:%x:%x:%x:%x:%x:%x", ntohs(words[0]), ntohs(words[1]), ntohs(words[2]),
                        ntohs(words[3]), ntohs(words[4]), ntohs(words[5]), ntohs(words[6]), ntohs(words[7]));
}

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
        .client_host = client_host(req),
        .needs_id_first = req->header.version >= 4,
        .can_skip_assignment = req->header.version >= 9,
        .random = uuid_random(),
    };
    GroupCaller caller = request_group_caller(req);
    coordinator_join(&caller, &joining, out);
}
