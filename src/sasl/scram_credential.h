/* scram_credential.h - what a broker stores to check a password by SCRAM (RFC 5802), and its text in ZooKeeper.
 *
 * Ownership  Results live in the arena.
 * Threads    Any.
 */
#pragma once

#include "base/arena.h"

/* The values are those of the two requests about credentials. */
typedef enum { SCRAM_UNKNOWN, SCRAM_SHA_256, SCRAM_SHA_512, SCRAM_HASH_LIMIT } ScramHash;

#define FOR_EACH_SCRAM_HASH(hash) for (ScramHash hash = SCRAM_SHA_256; hash < SCRAM_HASH_LIMIT; hash++)

enum { SCRAM_MIN_ITERATIONS = 4096, SCRAM_MAX_ITERATIONS = 16384 };

/* "SCRAM-SHA-256": the mechanism, and the credential's name among a user's settings. NULL for any other number. */
const char *scram_name(ScramHash hash);
ScramHash scram_hash_named(const char *name);

typedef struct {
    Bytes salt, stored_key, server_key;
    int32_t iterations;
} ScramCredential;

/* Random and printable, for a salt or a nonce. */
Bytes scram_random(Arena *arena);
Bytes scram_salt_password(Arena *arena, ScramHash hash, Str password, Bytes salt, int32_t iterations);
ScramCredential scram_credential_derive(Arena *arena, ScramHash hash, Bytes salted_password, Bytes salt,
                                        int32_t iterations);
/* Those three in one. */
ScramCredential scram_credential_new(Arena *arena, ScramHash hash, Str password, int32_t iterations);

/* "salt=...,stored_key=...,server_key=...,iterations=4096" */
const char *scram_credential_format(Arena *arena, const ScramCredential *credential);
G_GNUC_WARN_UNUSED_RESULT
bool scram_credential_parse(Arena *arena, const char *text, ScramCredential *credential);

/* The parts that the exchange is built from. */
Bytes scram_digest(Arena *arena, ScramHash hash, Bytes data);
Bytes scram_hmac(Arena *arena, ScramHash hash, Bytes key, Str data);
Bytes scram_client_key(Arena *arena, ScramHash hash, Bytes salted_password);
const char *scram_to_base64(Arena *arena, Bytes bytes);
G_GNUC_WARN_UNUSED_RESULT
bool scram_from_base64(Arena *arena, const char *text, Bytes *bytes);
