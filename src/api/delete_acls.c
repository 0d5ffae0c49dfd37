/* delete_acls.c - DeleteAcls (key 31), v0-v3. v0 sees only literal patterns. Any broker takes it. */
#include "api/acl_request.h"
#include "api/handlers.h"

void handle_delete_acls(Request *req, const DeleteAclsRequest *in, DeleteAclsResponse *out)
{
    FOR_EACH (asked, in->filters)
        if (!request_acl_is_known(req, ACL_FILTER_OF(asked)))
            return;
    const AclSet *known = NULL;
    Refusal refusal = request_acls(req, &known);
    if (refusal.code != KAFKA_NONE) {
        acl_refuse_deletions(req->arena, in, refusal, out);
        return;
    }
    AclEditor editor = request_acl_editor(req);
    acl_delete(&editor, known, in, out);
    size_t count = 0;
    FOR_EACH (result, out->filter_results)
        FOR_EACH (match, result->matching_acls)
            count += match->error_code == KAFKA_NONE;
    request_apply_acls(req, "Deleted", count);
}

void refuse_delete_acls(Request *req, const DeleteAclsRequest *in, KafkaError error, DeleteAclsResponse *out)
{
    acl_refuse_deletions(req->arena, in, (Refusal){error, denial_message(error)}, out);
}
