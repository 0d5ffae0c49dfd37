#include "sasl/scram_credential.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include "base/invariant.h"

enum { RANDOM_BYTES = 18 };

static const char *const names[SCRAM_HASH_LIMIT] = {
    [SCRAM_SHA_256] = "SCRAM-SHA-256",
    [SCRAM_SHA_512] = "SCRAM-SHA-512",
};

const char *scram_name(ScramHash hash)
{
    return (unsigned)hash < SCRAM_HASH_LIMIT ? names[hash] : NULL;
}

ScramHash scram_hash_named(const char *name)
{
    FOR_EACH_SCRAM_HASH (hash)
        if (g_str_equal(names[hash], name))
            return hash;
    return SCRAM_UNKNOWN;
}

static const EVP_MD *algorithm(ScramHash hash)
{
    INVARIANT(scram_name(hash));
    return hash == SCRAM_SHA_256 ? EVP_sha256() : EVP_sha512();
}

static MutableBytes room_for_digest(Arena *arena, ScramHash hash)
{
    size_t size = EVP_MD_get_size(algorithm(hash));
    return (MutableBytes){arena_alloc(arena, size), size};
}

Bytes scram_digest(Arena *arena, ScramHash hash, Bytes data)
{
    MutableBytes digest = room_for_digest(arena, hash);
    INVARIANT(EVP_Digest(data.data, data.size, digest.data, NULL, algorithm(hash), NULL));
    return bytes_of(digest);
}

Bytes scram_hmac(Arena *arena, ScramHash hash, Bytes key, Str data)
{
    MutableBytes code = room_for_digest(arena, hash);
    INVARIANT(HMAC(algorithm(hash), key.size ? (const void *)key.data : "", (int)key.size, (const uint8_t *)data.data,
                   data.size, code.data, NULL));
    return bytes_of(code);
}

const char *scram_to_base64(Arena *arena, Bytes bytes)
{
    g_autofree char *text = g_base64_encode(bytes.data, bytes.size);
    return arena_cstr(arena, str_of(text));
}

bool scram_from_base64(Arena *arena, const char *text, Bytes *bytes)
{
    g_autofree uint8_t *decoded = g_base64_decode(text, &bytes->size);
    bytes->data = arena_copy(arena, decoded, bytes->size);
    /* GLib skips what does not belong. */
    return g_str_equal(text, scram_to_base64(arena, *bytes));
}

Bytes scram_random(Arena *arena)
{
    uint8_t random[RANDOM_BYTES];
    INVARIANT(RAND_bytes(random, sizeof random) == 1);
    const char *text = scram_to_base64(arena, (Bytes){random, sizeof random});
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

/* Like Kafka, and unlike the RFC, this takes the password's UTF-8 as it is. */
Bytes scram_salt_password(Arena *arena, ScramHash hash, Str password, Bytes salt, int32_t iterations)
{
    MutableBytes salted = room_for_digest(arena, hash);
    INVARIANT(PKCS5_PBKDF2_HMAC(password.data, (int)password.size, salt.data, (int)salt.size, iterations,
                                algorithm(hash), (int)salted.size, salted.data));
    return bytes_of(salted);
}

Bytes scram_client_key(Arena *arena, ScramHash hash, Bytes salted_password)
{
    return scram_hmac(arena, hash, salted_password, STR("Client Key"));
}

ScramCredential scram_credential_derive(Arena *arena, ScramHash hash, Bytes salted_password, Bytes salt,
                                        int32_t iterations)
{
    return (ScramCredential){
        .salt = salt,
        .stored_key = scram_digest(arena, hash, scram_client_key(arena, hash, salted_password)),
        .server_key = scram_hmac(arena, hash, salted_password, STR("Server Key")),
        .iterations = iterations,
    };
}

ScramCredential scram_credential_new(Arena *arena, ScramHash hash, Str password, int32_t iterations)
{
    Bytes salt = scram_random(arena);
    return scram_credential_derive(arena, hash, scram_salt_password(arena, hash, password, salt, iterations), salt,
                                   iterations);
}

const char *scram_credential_format(Arena *arena, const ScramCredential *credential)
{
    return arena_printf(arena, "salt=%s,stored_key=%s,server_key=%s,iterations=%d",
                        scram_to_base64(arena, credential->salt), scram_to_base64(arena, credential->stored_key),
                        scram_to_base64(arena, credential->server_key), credential->iterations)
        .data;
}

static const char *find_field(char **fields, const char *prefix)
{
    for (char **field = fields; *field; field++)
        if (g_str_has_prefix(*field, prefix))
            return *field + strlen(prefix);
    return NULL;
}

static bool read_bytes_field(Arena *arena, char **fields, const char *prefix, Bytes *bytes)
{
    const char *text = find_field(fields, prefix);
    return text && scram_from_base64(arena, text, bytes);
}

bool scram_credential_parse(Arena *arena, const char *text, ScramCredential *credential)
{
    g_auto(GStrv) fields = g_strsplit(text, ",", -1);
    gint64 iterations;
    if (g_strv_length(fields) != 4 ||
        !g_ascii_string_to_signed(find_field(fields, "iterations=") ?: "", 10, INT32_MIN, INT32_MAX, &iterations, NULL))
        return false;
    credential->iterations = (int32_t)iterations;
    return read_bytes_field(arena, fields, "salt=", &credential->salt) &&
           read_bytes_field(arena, fields, "stored_key=", &credential->stored_key) &&
           read_bytes_field(arena, fields, "server_key=", &credential->server_key);
}
