/* jwt.h - JSON Web Tokens (RFC 7519): their parts, and the rules for their claims. Signatures are checked in jwks.h.
 *
 * Ownership  Results live in the arena.
 * Errors     Complete "its token is refused: ". They quote single claims, and never the token.
 */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"

#define JWT_MAX_BYTES (64 * KIB)

#define JWT_FAULT(error, ...) fail(error, ERROR_AUTHENTICATION, CAUSE(__VA_ARGS__), NO_REMEDY)

typedef struct {
    Str text;
    const json_t *header, *claims;
    const char *algorithm;
    bool is_signed;
    int64_t expires_ms; /* on the wall clock. A token that never expires is malformed */
} Jwt;

/* Whether cjose may be given it to decode. It aborts the process on padding that follows a lone digit. */
static inline bool is_safe_to_decode(const char *base64)
{
    return strcspn(base64, "=.") % 4 != 1;
}

/* Trusts nothing. */
G_GNUC_WARN_UNUSED_RESULT
bool jwt_parse(Arena *arena, Str text, Jwt *jwt, GError **error);

/* A token with the algorithm "none". */
Str jwt_make_unsigned(Arena *arena, const json_t *claims);

/* The claim that names the user, which must be text and not blank. NULL on error. */
const char *jwt_subject(Arena *arena, const Jwt *jwt, const char *claim, GError **error);

/* What Kafka asks of a token from an issuer. */
typedef struct {
    const char *issuer;           /* NULL: any */
    const char *const *audiences; /* up to a NULL. If there are none, a token may have none either */
    int64_t skew_ms;
} JwtExpectations;

bool jwt_check_issued(const Jwt *jwt, const JwtExpectations *expected, int64_t now_ms, GError **error);

/* What it asks of one that the client made up. */
bool jwt_check_unsigned(const Jwt *jwt, int64_t skew_ms, int64_t now_ms, GError **error);

/* Whether the claim is that text, or a list that has it. */
bool jwt_claim_has(const Jwt *jwt, const char *claim, const char *text);
