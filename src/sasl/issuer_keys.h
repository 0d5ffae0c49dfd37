/* issuer_keys.h - keeps the key set of sasl.oauthbearer.jwks.endpoint.url up to date.
 *
 * A thread of its own reads it again from time to time, and when a token names a key that is not in it. Anybody can
 * send such a token, so those readings are at least sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms apart. If a
 * reading fails, the keys of the last one stay in use.
 *
 * Ownership  Lives in the arena that it was made in.
 * Threads    Any, with no lock held.
 */
#pragma once

#include "config/scoped.h"
#include "sasl/jwt.h"
#include "secrets/jaas.h"

typedef struct IssuerKeys IssuerKeys;

/* Reads the set for the first time. NULL on error. */
IssuerKeys *issuer_keys_new(Arena *arena, const ScopedSettings *settings, JaasSection jaas, GError **error);

/* May wait a few seconds for the set to be read again. */
G_GNUC_WARN_UNUSED_RESULT
bool issuer_keys_verify(IssuerKeys *keys, const Jwt *jwt, GError **error);
