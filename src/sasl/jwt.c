#include "sasl/jwt.h"

#include <cjose/base64.h>
#include <stdlib.h>

#include "base/invariant.h"

/* Far beyond any real time, and far from overflowing as milliseconds. */
#define LATEST_SECONDS 1e15

static void release_json(void *value)
{
    json_decref(value);
}

/* NULL unless the part is a JSON object. */
static json_t *decode_part(Arena *arena, const char *start, const char *end)
{
    uint8_t *text = NULL;
    size_t size = 0;
    if (start == end || !cjose_base64url_decode(start, (size_t)(end - start), &text, &size, NULL))
        return NULL;
    json_t *part = json_loadb((const char *)text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
    free(text);
    arena_defer(arena, release_json, part);
    return json_is_object(part) ? part : NULL;
}

/* Leaves `time_ms` alone if there is no such claim. */
static bool read_time(const Jwt *jwt, const char *claim, bool is_required, int64_t *time_ms, GError **error)
{
    const json_t *value = json_object_get(jwt->claims, claim);
    if (!value || json_is_null(value))
        return !is_required || JWT_FAULT(error, "it has no \"%s\" claim", claim);
    if (!json_is_number(value) || json_number_value(value) < 0)
        return JWT_FAULT(error, "its \"%s\" claim is not a time", claim);
    *time_ms = (int64_t)(MIN(json_number_value(value), LATEST_SECONDS) * 1000);
    return true;
}

bool jwt_parse(Arena *arena, Str text, Jwt *jwt, GError **error)
{
    if (text.size > JWT_MAX_BYTES)
        return JWT_FAULT(error, "it is longer than %zu KiB", JWT_MAX_BYTES / KIB);
    *jwt = (Jwt){arena_str(arena, text)};
    const char *start = jwt->text.data;
    const char *first_dot = strchr(start, '.'), *last_dot = strrchr(start, '.');
    if (strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=.") != text.size || !first_dot ||
        strchr(first_dot + 1, '.') != last_dot || !is_safe_to_decode(start) || !is_safe_to_decode(first_dot + 1) ||
        !is_safe_to_decode(last_dot + 1))
        return JWT_FAULT(error, "it is not a JWT, which has three parts in base64 with dots between them");

    jwt->header = decode_part(arena, start, first_dot);
    jwt->claims = decode_part(arena, first_dot + 1, last_dot);
    jwt->algorithm = json_string_value(json_object_get(jwt->header, "alg"));
    jwt->is_signed = last_dot[1] != '\0';
    if (!jwt->algorithm || !jwt->claims)
        return JWT_FAULT(error, "its %s malformed", jwt->algorithm ? "claims are" : "header is");
    if (json_object_get(jwt->header, "crit"))
        return JWT_FAULT(error, "it depends on an extension of JWS");
    return read_time(jwt, "exp", true, &jwt->expires_ms, error);
}

static const char *encode_part(Arena *arena, const char *text)
{
    char *encoded = NULL;
    size_t size = 0;
    bool is_encoded = cjose_base64url_encode((const uint8_t *)text, strlen(text), &encoded, &size, NULL);
    INVARIANT(is_encoded);
    arena_defer(arena, free, encoded);
    return encoded;
}

Str jwt_make_unsigned(Arena *arena, const json_t *claims)
{
    char *text = json_dumps(claims, JSON_COMPACT);
    arena_defer(arena, free, text);
    return arena_printf(arena, "%s.%s.", encode_part(arena, "{\"alg\":\"none\"}"), encode_part(arena, text));
}

const char *jwt_subject(Arena *arena, const Jwt *jwt, const char *claim, GError **error)
{
    char *subject = arena_cstr(arena, str_of(json_string_value(json_object_get(jwt->claims, claim)) ?: ""));
    if (*g_strstrip(subject))
        return subject;
    JWT_FAULT(error, "its \"%s\" claim, which names the user, is missing, blank or not text", claim);
    return NULL;
}

static bool is_text(const json_t *value, const char *text)
{
    return g_strcmp0(json_string_value(value), text) == 0;
}

bool jwt_claim_has(const Jwt *jwt, const char *claim, const char *text)
{
    const json_t *value = json_object_get(jwt->claims, claim);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (is_text(json_array_get(value, i), text))
            return true;
    return is_text(value, text);
}

/* `start_claim` is the one, if the token has it, before whose time it is not valid. */
static bool check_period(const Jwt *jwt, const char *start_claim, int64_t skew_ms, int64_t now_ms, GError **error)
{
    int64_t issued_ms = 0, starts_ms = 0;
    if (!read_time(jwt, "iat", false, &issued_ms, error) || !read_time(jwt, start_claim, false, &starts_ms, error))
        return false;
    if (now_ms - skew_ms >= jwt->expires_ms)
        return JWT_FAULT(error, "it expired %" G_GINT64_FORMAT " s ago", (now_ms - jwt->expires_ms) / 1000);
    if (now_ms + skew_ms < starts_ms)
        return JWT_FAULT(error, "it is not valid for another %" G_GINT64_FORMAT " s", (starts_ms - now_ms) / 1000);
    return jwt->expires_ms >= MAX(issued_ms, starts_ms) || JWT_FAULT(error, "it expires before it begins");
}

static bool check_audience(const Jwt *jwt, const char *const *audiences, GError **error)
{
    for (const char *const *audience = audiences; *audience; audience++)
        if (jwt_claim_has(jwt, "aud", *audience))
            return true;
    if (*audiences)
        return JWT_FAULT(error, "it is for no audience in sasl.oauthbearer.expected.audience");
    return !json_object_get(jwt->claims, "aud") ||
           JWT_FAULT(error, "it is for a certain audience, and sasl.oauthbearer.expected.audience is not set");
}

bool jwt_check_issued(const Jwt *jwt, const JwtExpectations *expected, int64_t now_ms, GError **error)
{
    const json_t *issuer = json_object_get(jwt->claims, "iss");
    if (expected->issuer && !is_text(issuer, expected->issuer))
        return JWT_FAULT(error, "its issuer is \"%.200s\", not sasl.oauthbearer.expected.issuer",
                         json_string_value(issuer) ?: "");
    return check_audience(jwt, expected->audiences, error) && read_time(jwt, "iat", true, &(int64_t){0}, error) &&
           check_period(jwt, "nbf", expected->skew_ms, now_ms, error);
}

bool jwt_check_unsigned(const Jwt *jwt, int64_t skew_ms, int64_t now_ms, GError **error)
{
    if (jwt->is_signed || !g_str_equal(jwt->algorithm, "none"))
        return JWT_FAULT(error,
                         "it is signed, and this listener has no sasl.server.callback.handler.class to check that");
    return check_period(jwt, "iat", skew_ms, now_ms, error);
}
