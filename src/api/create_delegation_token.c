/* create_delegation_token.c - CreateDelegationToken (key 38), v0-v3. From v3 on, the owner may be somebody else. */
#include "api/handlers.h"
#include "api/token_request.h"

static KafkaError create(Request *req, DelegationToken *token, int64_t lifetime_ms)
{
    if (!request_may_handle_tokens(req))
        return KAFKA_DELEGATION_TOKEN_REQUEST_NOT_ALLOWED;
    if (!token_principal_equal(token->owner, token->requester) &&
        !request_allows(req, ACL_CREATE_TOKENS, RESOURCE_USER, token_principal_format(req->arena, token->owner)))
        return KAFKA_DELEGATION_TOKEN_AUTHORIZATION_FAILED;
    FOR_EACH (renewer, token->renewers)
        if (!str_equal(renewer->principal_type, STR("User")))
            return KAFKA_INVALID_PRINCIPAL_TYPE;
    return request_check_tokens(req) ?: tokens_create(req->services->tokens, req->arena, token, lifetime_ms);
}

void handle_create_delegation_token(Request *req, const CreateDelegationTokenRequest *in,
                                    CreateDelegationTokenResponse *out)
{
    DelegationToken token = {.requester = request_token_principal(req), .renewers = in->renewers};
    token.owner = in->owner_principal_name.size > 0
                      ? (TokenPrincipal){in->owner_principal_type, in->owner_principal_name}
                      : token.requester;
    KafkaError result = create(req, &token, in->max_lifetime_ms);

    out->error_code = result;
    out->principal_type = token.owner.principal_type;
    out->principal_name = token.owner.principal_name;
    out->token_requester_principal_type = token.requester.principal_type;
    out->token_requester_principal_name = token.requester.principal_name;
    out->issue_timestamp_ms = result ? NO_TOKEN_TIME : token.issued_ms;
    out->expiry_timestamp_ms = result ? NO_TOKEN_TIME : token.expiry_ms;
    out->max_timestamp_ms = result ? NO_TOKEN_TIME : token.max_ms;
    if (!result) {
        out->token_id = token.id;
        out->hmac = tokens_hmac(req->services->tokens, req->arena, token.id);
    }
}
