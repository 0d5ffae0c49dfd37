/* oauth_login.h - where a client's OAUTHBEARER tokens come from: an issuer's token endpoint, a file, or itself.
 *
 * Ownership  A login lives in the arena that it was made in.
 * Threads    Any, with no lock held: a call may wait for the issuer.
 */
#pragma once

#include "sasl/mechanism.h"

typedef struct OauthLogin OauthLogin;

/* Gets the first token. NULL on error. */
OauthLogin *oauth_login_new(const SaslSetup *setup, GError **error);

typedef struct {
    const char *text;
    int64_t expires_ms; /* on the wall clock */
} BearerToken;

/* A copy of the present token, which is replaced first if that is due. */
G_GNUC_WARN_UNUSED_RESULT
bool oauth_login_token(OauthLogin *login, Arena *arena, BearerToken *token, GError **error);

/* The SASL extensions of the JAAS entry, to send with each token. */
const Properties *oauth_login_extensions(const OauthLogin *login);
