#include "sasl/oauth_login.h"

#include "base/lock.h"
#include "base/logging.h"
#include "base/url_encoding.h"
#include "sasl/http.h"
#include "sasl/jwt.h"
#include "sasl/oauthbearer.h"
#include "secrets/renewal.h"

#define UNSECURED "unsecuredLogin"

enum { RETRY_PAUSE_MS = 10000 };

struct OauthLogin {
    Properties *extensions;

    json_t *own_claims; /* for tokens that it makes up; otherwise NULL, and the rest is used */
    int64_t own_lifetime_s;

    HttpEndpoint *endpoint;
    HttpRequest request;
    double share, jitter;
    int64_t least_period_ms, margin_ms;
    Renewal renewal;
    Mutex lock;
    BearerToken token; /* with text for g_free() */
};

/* What follows the prefix, or NULL. */
static const char *after(const char *name, const char *prefix)
{
    return g_str_has_prefix(name, prefix) && name[strlen(prefix)] ? name + strlen(prefix) : NULL;
}

static const Properties *options_of(JaasSection jaas)
{
    FOR_EACH (entry, jaas)
        if (g_str_equal(entry->module, OAUTHBEARER_LOGIN_MODULE))
            return entry->options;
    return NULL;
}

static bool read_extensions(OauthLogin *login, JaasSection jaas, const char *prefix, GError **error)
{
    FOR_EACH_PROPERTY (option, options_of(jaas)) {
        const char *name = after(option->name, prefix);
        if (!name)
            continue;
        if (g_str_equal(name, "auth") || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z)] ||
            !g_regex_match_simple("\\A[ -~\\t\\r\\n]+\\z", option->value, G_REGEX_RAW, 0))
            return fail(error, ERROR_CONFIG, CAUSE("The JAAS option %s is not a valid SASL extension", option->name),
                        REMEDY("Its name must be letters, and not \"auth\". Its value must be ASCII text."));
        properties_set(login->extensions, name, option->value);
    }
    return true;
}

/* The first character separates the items. */
static json_t *list_claim(const char *text)
{
    json_t *list = json_array();
    g_auto(GStrv) items = *text ? g_strsplit(text + 1, (char[]){*text, '\0'}, -1) : NULL;
    for (char **item = items; item && *item; item++)
        json_array_append_new(list, json_string(*item));
    return list;
}

static json_t *number_claim(const char *text)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end == text || *end ? NULL : json_real(number);
}

static bool read_own_claims(OauthLogin *login, JaasSection jaas, GError **error)
{
    static const struct {
        const char *prefix;
        json_t *(*read)(const char *text);
    } kinds[] = {
        {UNSECURED "StringClaim_", json_string},
        {UNSECURED "NumberClaim_", number_claim},
        {UNSECURED "ListClaim_", list_claim},
    };
    login->own_claims = json_object();
    FOR_EACH_PROPERTY (option, options_of(jaas)) {
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            const char *claim = after(option->name, kinds[i].prefix);
            if (claim && (g_str_equal(claim, "iat") || g_str_equal(claim, "exp") ||
                          json_object_set_new(login->own_claims, claim, kinds[i].read(option->value)) != 0))
                return fail(
                    error, ERROR_CONFIG,
                    CAUSE("The JAAS option %s has a bad value, or is for a claim that cannot be set", option->name),
                    NO_REMEDY);
        }
    }
    const char *subject = oauthbearer_option(jaas, UNSECURED "PrincipalClaimName", "sub");
    if (json_string_length(json_object_get(login->own_claims, subject)) == 0)
        return fail(error, ERROR_CONFIG, CAUSE("The JAAS entry of OAUTHBEARER names no user"),
                    REMEDY("Set " UNSECURED "StringClaim_%s in it. For tokens from an issuer, set "
                           "sasl.login.callback.handler.class=" OAUTHBEARER_PACKAGE "OAuthBearerLoginCallbackHandler.",
                           subject));
    return g_ascii_string_to_signed(oauthbearer_option(jaas, UNSECURED "LifetimeSeconds", "3600"), 10, 1, INT32_MAX,
                                    &login->own_lifetime_s, NULL) ||
           fail(error, ERROR_CONFIG, CAUSE("The JAAS option " UNSECURED "LifetimeSeconds is not a positive number"),
                NO_REMEDY);
}

static BearerToken make_up_token(const OauthLogin *login, Arena *arena)
{
    int64_t now_s = wall_ms() / 1000, expires_s = now_s + login->own_lifetime_s;
    json_t *claims = json_deep_copy(login->own_claims);
    json_object_set_new(claims, "iat", json_integer(now_s));
    json_object_set_new(claims, "exp", json_integer(expires_s));
    BearerToken token = {jwt_make_unsigned(arena, claims).data, expires_s * 1000};
    json_decref(claims);
    return token;
}

static Str trimmed_option(Arena *arena, JaasSection jaas, const char *name)
{
    return str_of(g_strstrip(arena_cstr(arena, str_of(oauthbearer_option(jaas, name, "")))));
}

static bool prepare_request(OauthLogin *login, const SaslSetup *setup, GError **error)
{
    Arena *arena = setup->arena;
    Str id = trimmed_option(arena, setup->jaas, "clientId"),
        secret = trimmed_option(arena, setup->jaas, "clientSecret");
    if (!id.size || !secret.size)
        return fail(error, ERROR_CONFIG,
                    CAUSE("The JAAS entry of OAUTHBEARER has no %s", id.size ? "clientSecret" : "clientId"),
                    REMEDY("The token endpoint needs both clientId and clientSecret."));
    if (g_ascii_strcasecmp(scoped_text(setup->settings, "sasl.oauthbearer.header.urlencode") ?: "", "true") == 0) {
        id = url_encode(arena, id);
        secret = url_encode(arena, secret);
    }
    Bytes credentials = sasl_token_of(arena_printf(arena, "%s:%s", id.data, secret.data));
    Str scope = url_encode(arena, trimmed_option(arena, setup->jaas, "scope"));
    login->request = (HttpRequest){
        arena_printf(arena, "Basic %s", scram_to_base64(arena, credentials)).data,
        arena_printf(arena, "grant_type=client_credentials%s%s", scope.size ? "&scope=" : "", scope.data).data,
        scoped_number(setup->settings, "sasl.login.retry.backoff.ms"),
        scoped_number(setup->settings, "sasl.login.retry.backoff.max.ms"),
    };
    return true;
}

static bool find_endpoint(OauthLogin *login, const SaslSetup *setup, GError **error)
{
    const ScopedSettings *settings = setup->settings;
    login->share = scoped_real(settings, "sasl.login.refresh.window.factor");
    login->jitter = scoped_real(settings, "sasl.login.refresh.window.jitter");
    login->least_period_ms = scoped_number(settings, "sasl.login.refresh.min.period.seconds") * 1000;
    login->margin_ms = scoped_number(settings, "sasl.login.refresh.buffer.seconds") * 1000;
    login->endpoint =
        http_endpoint_new(setup->arena, settings, "sasl.oauthbearer.token.endpoint.url", setup->jaas, error);
    return login->endpoint && (http_endpoint_is_file(login->endpoint) || prepare_request(login, setup, error));
}

static bool fetch_token(const OauthLogin *login, HttpRequest request, Arena *arena, BearerToken *token, GError **error)
{
    Str text;
    if (!http_fetch(login->endpoint, request, arena, &text, error))
        return false;
    if (!http_endpoint_is_file(login->endpoint)) {
        json_t *answer = json_loadb(text.data, text.size, 0, NULL);
        text = arena_text(arena, json_string_value(json_object_get(answer, "access_token")));
        json_decref(answer);
    }
    Jwt jwt = {0};
    if (text.data ? jwt_parse(arena, str_of(g_strstrip((char *)text.data)), &jwt, error)
                  : JWT_FAULT(error, "the answer has no access_token")) {
        *token = (BearerToken){jwt.text.data, jwt.expires_ms};
        return true;
    }
    g_prefix_error(error, "Cannot use the token from %s: ", http_endpoint_name(login->endpoint));
    return false;
}

static void keep_token(OauthLogin *login, BearerToken token)
{
    int64_t now_ms = wall_ms(), life_ms = token.expires_ms - now_ms;
    double share = login->share + login->jitter * g_random_double();
    int64_t period_ms = (int64_t)((double)life_ms * CLAMP(share, 0, 1));
    if (login->least_period_ms + login->margin_ms <= life_ms)
        period_ms = CLAMP(period_ms, login->least_period_ms, life_ms - login->margin_ms);

    LOCK_SCOPE(&login->lock);
    g_free((char *)login->token.text);
    login->token = (BearerToken){g_strdup(token.text), token.expires_ms};
    renewal_plan(&login->renewal, now_ms + period_ms, token.expires_ms);
}

static bool renew_if_due(OauthLogin *login, Arena *arena, GError **error)
{
    if (!renewal_take_turn(&login->renewal, RETRY_PAUSE_MS))
        return true;
    /* Only the first token is worth waiting for. Later, whoever connects tries again anyway. */
    HttpRequest request = login->request;
    if (login->renewal.ends_ms)
        request.patience_ms = 0;

    g_autoptr(GError) cause = NULL;
    BearerToken token = {0};
    if (fetch_token(login, request, arena, &token, &cause)) {
        keep_token(login, token);
    } else if (renewal_has_lapsed(&login->renewal)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    } else {
        LOG_LIMITED(LEVEL_WARN, "The old token serves until it expires. %s", cause->message);
    }
    return true;
}

bool oauth_login_token(OauthLogin *login, Arena *arena, BearerToken *token, GError **error)
{
    if (login->own_claims) {
        *token = make_up_token(login, arena);
        return true;
    }
    if (http_endpoint_is_file(login->endpoint))
        return fetch_token(login, login->request, arena, token, error);
    if (!renew_if_due(login, arena, error))
        return false;
    LOCK_SCOPE(&login->lock);
    *token = (BearerToken){arena_cstr(arena, str_of(login->token.text)), login->token.expires_ms};
    return true;
}

static void release(void *context)
{
    OauthLogin *login = context;
    properties_free(login->extensions);
    json_decref(login->own_claims);
    g_free((char *)login->token.text);
}

OauthLogin *oauth_login_new(const SaslSetup *setup, GError **error)
{
    OauthLogin *login = ARENA_NEW(setup->arena, OauthLogin);
    *login = (OauthLogin){properties_new(), .lock = MUTEX_INIT(LOCK_LEAF)};
    arena_defer(setup->arena, release, login);

    bool is_ready =
        oauthbearer_is_unsecured(setup->handler_class)
            ? read_extensions(login, setup->jaas, UNSECURED "Extension_", error) &&
                  read_own_claims(login, setup->jaas, error)
            : read_extensions(login, setup->jaas, "extension_", error) && find_endpoint(login, setup, error);
    g_auto(Arena) scratch = {0};
    return is_ready && oauth_login_token(login, &scratch, &(BearerToken){0}, error) ? login : NULL;
}

const Properties *oauth_login_extensions(const OauthLogin *login)
{
    return login->extensions;
}
