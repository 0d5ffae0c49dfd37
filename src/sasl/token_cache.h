/* token_cache.h - every delegation token, as ZooKeeper had it a moment ago.
 *
 * Ownership  Results are copies, in the caller's arena.
 * Threads    Any. One at a time may change it.
 */
#pragma once

#include "sasl/scram_credential.h"
#include "zk/tokens.h"

typedef struct TokenCache TokenCache;
typedef ARRAY_OF(DelegationToken) DelegationTokens;

TokenCache *token_cache_new(const char *secret_key);
void token_cache_free(TokenCache *cache);

/* Takes in what the nodes hold, and forgets the tokens of those that are gone or malformed. */
void token_cache_update(TokenCache *cache, ZkNodeArray nodes);
/* The same, and forgets every other token. */
void token_cache_replace(TokenCache *cache, ZkNodeArray nodes);

/* The secret of the token with that id, whether or not there is one. */
Bytes token_cache_hmac(const TokenCache *cache, Arena *arena, Str id);
/* The null string if no token has it. */
Str token_cache_id_of(TokenCache *cache, Arena *arena, Bytes hmac);

/* The oldest first. */
DelegationTokens token_cache_list(TokenCache *cache, Arena *arena);

/* The token, and the credential for its HMAC as a password. False if there is none. */
bool token_cache_find(TokenCache *cache, Arena *arena, const char *id, ScramHash hash, DelegationToken *token,
                      ScramCredential *credential);
