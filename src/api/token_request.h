/* token_request.h - what the four handlers of delegation tokens share. */
#pragma once

#include "api/request.h"
#include "sasl/tokens.h"

enum { NO_TOKEN_TIME = -1 };

/* Only for those who have proved who they are, and not with a token, which could otherwise prolong itself. */
static inline bool request_may_handle_tokens(const Request *req)
{
    const Caller *caller = req->caller;
    return !caller->used_token && caller->protocol != SECURITY_PLAINTEXT &&
           !(caller->protocol == SECURITY_SSL && str_equal(caller->principal, ANONYMOUS_PRINCIPAL));
}

static inline KafkaError request_check_tokens(const Request *req)
{
    if (!request_may_handle_tokens(req))
        return KAFKA_DELEGATION_TOKEN_REQUEST_NOT_ALLOWED;
    return req->services->tokens ? KAFKA_NONE : KAFKA_DELEGATION_TOKEN_AUTH_DISABLED;
}

static inline TokenPrincipal request_token_principal(const Request *req)
{
    TokenPrincipal principal = {0};
    token_principal_parse(req->caller->principal, &principal);
    return principal;
}
