/* caller.h - who sent a request, as ACLs and quotas see it.
 *
 * Ownership  The connection's. The principal lasts until the next authentication, so beyond any request that uses it.
 */
#pragma once

#include "protocol/endpoint.h"

#define USER_PREFIX "User:"
#define ANONYMOUS_PRINCIPAL STR(USER_PREFIX "ANONYMOUS")

typedef struct {
    Str principal;       /* "User:alice" */
    const char *address; /* as Java prints it: "10.1.2.3", or "0:0:0:0:0:0:0:1" */
    SecurityProtocol protocol;
    bool used_token;           /* it logged in with a delegation token */
    int64_t connection_number; /* from 1; a later connection has a higher one */
} Caller;
