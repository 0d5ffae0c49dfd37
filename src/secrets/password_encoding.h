/* password_encoding.h - a password as Kafka keeps it in ZooKeeper: encrypted with a key that PBKDF2 makes of a secret.
 *
 * Ownership  Results live in the arena.
 * Threads    Any.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { PASSWORD_MAX_ITERATIONS = 2000000 };

/* The algorithms have Java's names. */
typedef struct {
    const char *key_factory; /* NULL: PBKDF2WithHmacSHA512 */
    const char *cipher;
    int64_t key_bits, iterations;
} PasswordRecipe;

bool password_recipe_check(PasswordRecipe recipe, GError **error);

/* Each returns NULL on error. An encoded password names its own recipe. */
const char *password_encode(Arena *arena, const char *secret, PasswordRecipe recipe, const char *password,
                            GError **error);
const char *password_decode(Arena *arena, const char *secret, const char *encoded, GError **error);
