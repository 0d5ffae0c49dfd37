/* expire_delegation_token.c - ExpireDelegationToken (key 40), v0-v2. The versions differ only in encoding. */
#include "api/handlers.h"
#include "api/token_request.h"

void handle_expire_delegation_token(Request *req, const ExpireDelegationTokenRequest *in,
                                    ExpireDelegationTokenResponse *out)
{
    out->expiry_timestamp_ms = NO_TOKEN_TIME;
    out->error_code = request_check_tokens(req);
    if (!out->error_code)
        out->error_code = tokens_expire(req->services->tokens, request_token_principal(req), in->hmac,
                                        in->expiry_time_period_ms, &out->expiry_timestamp_ms);
}
