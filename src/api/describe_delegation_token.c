/* describe_delegation_token.c - DescribeDelegationToken (key 41), v0-v3. v3 adds who requested each token. */
#include "api/handlers.h"
#include "api/token_request.h"

static bool concerns(const DelegationToken *token, TokenPrincipal principal)
{
    return token_may_be_renewed_by(token, principal) || token_principal_equal(token->requester, principal);
}

static bool is_asked_for(const DelegationToken *token, TokenPrincipalArray owners)
{
    FOR_EACH (owner, owners)
        if (concerns(token, *owner))
            return true;
    return owners.is_null;
}

static bool may_see(Request *req, const DelegationToken *token)
{
    return concerns(token, request_token_principal(req)) ||
           request_allows_quietly(req, ACL_DESCRIBE, RESOURCE_DELEGATION_TOKEN, token->id) ||
           request_allows_quietly(req, ACL_DESCRIBE_TOKENS, RESOURCE_USER,
                                  token_principal_format(req->arena, token->owner));
}

void handle_describe_delegation_token(Request *req, const DescribeDelegationTokenRequest *in,
                                      DescribeDelegationTokenResponse *out)
{
    out->error_code = request_check_tokens(req);
    if (out->error_code)
        return;

    DelegationTokens all = tokens_list(req->services->tokens, req->arena);
    ARENA_ARRAY_RESERVE(req->arena, &out->tokens, all.count);
    FOR_EACH (token, all) {
        if (!is_asked_for(token, in->owners) || !may_see(req, token))
            continue;
        ARRAY_PUSH(&out->tokens, (DescribedDelegationToken){
                                     .principal_type = token->owner.principal_type,
                                     .principal_name = token->owner.principal_name,
                                     .token_requester_principal_type = token->requester.principal_type,
                                     .token_requester_principal_name = token->requester.principal_name,
                                     .issue_timestamp = token->issued_ms,
                                     .expiry_timestamp = token->expiry_ms,
                                     .max_timestamp = token->max_ms,
                                     .token_id = token->id,
                                     .hmac = tokens_hmac(req->services->tokens, req->arena, token->id),
                                     .renewers = token->renewers,
                                 });
    }
}
