#include "sasl/jwks.h"

#include <cjose/jws.h>
#include <openssl/err.h>

#include "base/refcount.h"

typedef struct {
    const char *name, *key_type;
    const char *curve; /* or NULL */
    size_t least_key_bits;
} Algorithm;

static const Algorithm algorithms[] = {
    {"RS256", "RSA", NULL, 2048}, {"RS384", "RSA", NULL, 2048}, {"RS512", "RSA", NULL, 2048},
    {"PS256", "RSA", NULL, 2048}, {"PS384", "RSA", NULL, 2048}, {"PS512", "RSA", NULL, 2048},
    {"ES256", "EC", "P-256"},     {"ES384", "EC", "P-384"},     {"ES512", "EC", "P-521"},
    {"HS256", "oct", NULL, 256},  {"HS384", "oct", NULL, 384},  {"HS512", "oct", NULL, 512},
};

typedef struct {
    const char *id;      /* or NULL */
    unsigned algorithms; /* a bit for each row that it serves */
    cjose_jwk_t *key;
} Key;

struct Jwks {
    RefCount refs;
    Arena arena;
    ARRAY_OF(Key) keys;
};

static const char *member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static bool is_for_signatures(const json_t *description)
{
    const json_t *operations = json_object_get(description, "key_ops");
    bool may_verify = !operations;
    for (size_t i = 0; i < json_array_size(operations); i++)
        may_verify |= g_strcmp0(json_string_value(json_array_get(operations, i)), "verify") == 0;
    return may_verify && g_str_equal(member(description, "use") ?: "sig", "sig");
}

static bool serves(const json_t *description, const cjose_jwk_t *key, const Algorithm *algorithm)
{
    return g_strcmp0(member(description, "kty"), algorithm->key_type) == 0 &&
           g_str_equal(member(description, "alg") ?: algorithm->name, algorithm->name) &&
           (!algorithm->curve || g_strcmp0(member(description, "crv"), algorithm->curve) == 0) &&
           cjose_jwk_get_keysize(key, NULL) >= algorithm->least_key_bits;
}

/* cjose takes some keys that lack a part, and then fails on using them. */
static bool is_complete(const json_t *description, bool is_public)
{
    const char *type = member(description, "kty") ?: "";
    if (g_str_equal(type, "RSA"))
        return member(description, "n") && member(description, "e");
    if (g_str_equal(type, "EC"))
        return member(description, "x") && member(description, "y");
    return !is_public && member(description, "k");
}

static bool can_be_decoded(const json_t *description)
{
    static const char *const numbers[] = {"n", "e", "d", "p", "q", "dp", "dq", "qi", "x", "y", "k"};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!is_safe_to_decode(member(description, numbers[i]) ?: ""))
            return false;
    return true;
}

static void release_key(void *key)
{
    cjose_jwk_release(key);
}

static void add_key(Jwks *set, json_t *description, bool is_public)
{
    if (!is_complete(description, is_public) || !can_be_decoded(description) || !is_for_signatures(description))
        return;
    Key key = {arena_cstr(&set->arena, str_of(member(description, "kid"))),
               .key = cjose_jwk_import_json(description, NULL)};
    if (!key.key)
        return;
    arena_defer(&set->arena, release_key, key.key);
    for (size_t row = 0; row < G_N_ELEMENTS(algorithms); row++)
        key.algorithms |= (unsigned)serves(description, key.key, &algorithms[row]) << row;
    if (key.algorithms)
        ARRAY_PUSH(&set->keys, key);
}

Jwks *jwks_parse(Str text, bool is_public, GError **error)
{
    g_autoptr(Jwks) set = g_new0(Jwks, 1);
    refcount_init(&set->refs);
    json_t *root = json_loadb(text.data, text.size, 0, NULL);
    const json_t *list = json_object_get(root, "keys");
    bool is_key_set = json_is_array(list);
    size_t count = json_array_size(list);
    ARENA_ARRAY_RESERVE(&set->arena, &set->keys, MIN(count, JWKS_MAX_KEYS));
    for (size_t i = 0; i < count && count <= JWKS_MAX_KEYS; i++)
        add_key(set, json_array_get(list, i), is_public);
    json_decref(root);
    ERR_clear_error();

    if (set->keys.count > 0)
        return g_steal_pointer(&set);
    if (!is_key_set)
        fail(error, ERROR_MALFORMED, CAUSE("it is not a JSON object with a list of \"keys\""), NO_REMEDY);
    else if (count > JWKS_MAX_KEYS)
        fail(error, ERROR_MALFORMED, CAUSE("it has more than %d keys", JWKS_MAX_KEYS), NO_REMEDY);
    else
        fail(error, ERROR_MALFORMED, CAUSE("it has no key that can check a signature"),
             REMEDY("That takes RSA of 2048 bits or more, P-256, P-384, P-521, or in a file a shared secret."));
    return NULL;
}

Jwks *jwks_ref(Jwks *set)
{
    refcount_take(&set->refs);
    return set;
}

void jwks_unref(Jwks *set)
{
    if (!refcount_drop(&set->refs))
        return;
    arena_release(&set->arena);
    g_free(set);
}

static bool is_signed_with(const Jwt *jwt, const cjose_jwk_t *key)
{
    cjose_jws_t *signature = cjose_jws_import(jwt->text.data, jwt->text.size, NULL);
    bool is_good = signature && cjose_jws_verify(signature, key, NULL);
    cjose_jws_release(signature);
    /* What is left there would be blamed on this thread's next TLS call. */
    ERR_clear_error();
    return is_good;
}

SignatureVerdict jwks_verify(const Jwks *set, const Jwt *jwt, GError **error)
{
    size_t row = 0;
    while (row < G_N_ELEMENTS(algorithms) && !g_str_equal(algorithms[row].name, jwt->algorithm))
        row++;
    if (row == G_N_ELEMENTS(algorithms) || !jwt->is_signed) {
        JWT_FAULT(error, "it is not signed, or not by a known algorithm (\"%.20s\")", jwt->algorithm);
        return SIGNATURE_BAD;
    }

    const char *id = member(jwt->header, "kid");
    bool is_known = false;
    FOR_EACH (key, set->keys) {
        if (id && g_strcmp0(key->id, id) != 0)
            continue;
        is_known = id != NULL;
        if (key->algorithms >> row & 1 && is_signed_with(jwt, key->key))
            return SIGNATURE_GOOD;
    }
    if (id && !is_known)
        JWT_FAULT(error, "the issuer has no usable key \"%.100s\"", id);
    else
        JWT_FAULT(error, "its %s signature fits no key of the issuer", jwt->algorithm);
    return is_known ? SIGNATURE_BAD : SIGNATURE_BY_UNKNOWN_KEY;
}
