/* create_acls.c - CreateAcls (key 30), v0-v3. v1 adds prefixed patterns. Any broker takes it. */
#include "api/acl_request.h"
#include "api/handlers.h"

void handle_create_acls(Request *req, const CreateAclsRequest *in, CreateAclsResponse *out)
{
    FOR_EACH (asked, in->creations)
        if (!request_acl_is_known(req, acl_of_creation(asked)))
            return;
    if (!req->services->authorizer) {
        acl_refuse_creations(req->arena, in, NO_AUTHORIZER, out);
        return;
    }
    AclEditor editor = request_acl_editor(req);
    acl_create(&editor, in, out);
    size_t count = 0;
    FOR_EACH (result, out->results)
        count += result->error_code == KAFKA_NONE;
    request_apply_acls(req, "Stored", count);
}

void refuse_create_acls(Request *req, const CreateAclsRequest *in, KafkaError error, CreateAclsResponse *out)
{
    acl_refuse_creations(req->arena, in, (Refusal){error, denial_message(error)}, out);
}
