/* jwks.h - the keys that an issuer signs its tokens with (RFC 7517), read from a JSON Web Key Set.
 *
 * Ownership  Reference counted, so that a newer set can replace one that is in use.
 * Threads    Immutable, so any.
 */
#pragma once

#include "sasl/jwt.h"

enum { JWKS_MAX_KEYS = 256 };

typedef struct Jwks Jwks;

/* Passes over keys that cannot check a signature, and over shared secrets if anybody can read the set. NULL if the
 * text is no key set, or leaves no key. */
Jwks *jwks_parse(Str text, bool is_public, GError **error);
Jwks *jwks_ref(Jwks *set);
void jwks_unref(Jwks *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jwks, jwks_unref)

typedef enum { SIGNATURE_GOOD, SIGNATURE_BAD, SIGNATURE_BY_UNKNOWN_KEY } SignatureVerdict;

/* Sets `error` unless the signature is good. A key serves only the algorithms of its own kind, and what the token says
 * of where to find keys is never followed. */
SignatureVerdict jwks_verify(const Jwks *set, const Jwt *jwt, GError **error);
