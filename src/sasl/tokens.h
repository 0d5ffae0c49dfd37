/* tokens.h - delegation tokens: issuing, renewing and ending them, and logging in with one.
 *
 * Any broker changes a token, by compare-and-set, and every broker learns of it from a notice.
 *
 * Ownership  Borrows the session, and has a thread of its own.
 * Threads    Any, with no lock held. A change returns once this broker acts on it.
 */
#pragma once

#include "protocol/errors.h"
#include "sasl/mechanism.h"
#include "sasl/token_cache.h"

typedef struct Tokens Tokens;

/* Whether the settings have the secret key, without which there are no tokens. */
bool tokens_are_enabled(const ScopedSettings *settings);

/* Reads every token. NULL on error. */
Tokens *tokens_start(const ScopedSettings *settings, ZkSession *session, GError **error);
void tokens_free(Tokens *tokens);

/* For SCRAM, where a token's id is the name and its HMAC, in base64, the password. */
ScramDirectory tokens_directory(Tokens *tokens);

DelegationTokens tokens_list(Tokens *tokens, Arena *arena);
Bytes tokens_hmac(const Tokens *tokens, Arena *arena, Str id);

/* Gives `token`, which has its principals, an id and its times. Unless `lifetime_ms` is positive, it is the longest. */
KafkaError tokens_create(Tokens *tokens, Arena *arena, DelegationToken *token, int64_t lifetime_ms);

/* Each makes the token expire `period_ms` from now, and sets `expiry_ms` if it succeeds. For a negative period, the
 * first takes the default and the second deletes the token. */
KafkaError tokens_renew(Tokens *tokens, TokenPrincipal caller, Bytes hmac, int64_t period_ms, int64_t *expiry_ms);
KafkaError tokens_expire(Tokens *tokens, TokenPrincipal caller, Bytes hmac, int64_t period_ms, int64_t *expiry_ms);

bool token_may_be_renewed_by(const DelegationToken *token, TokenPrincipal principal);
