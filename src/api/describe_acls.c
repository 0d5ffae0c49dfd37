/* describe_acls.c - DescribeAcls (key 29), v0-v3. v0 sees only literal patterns. */
#include "api/acl_request.h"
#include "api/handlers.h"

void handle_describe_acls(Request *req, const DescribeAclsRequest *in, DescribeAclsResponse *out)
{
    if (!request_acl_is_known(req, ACL_FILTER_OF(in)))
        return;
    const AclSet *set = NULL;
    Refusal refusal = request_acls(req, &set);
    out->error_code = refusal.code;
    if (refusal.code == KAFKA_NONE)
        acl_describe(set, req->arena, in, out);
    else
        out->error_message = refusal.code == KAFKA_SECURITY_DISABLED ? STR("No Authorizer is configured on the broker")
                                                                     : refusal.message;
}

void refuse_describe_acls(Request *req G_GNUC_UNUSED, const DescribeAclsRequest *in G_GNUC_UNUSED, KafkaError error,
                          DescribeAclsResponse *out)
{
    out->error_code = error;
    out->error_message = denial_message(error);
}
