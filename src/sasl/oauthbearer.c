/* oauthbearer.c - the client sends its token. The broker answers with nothing, or with an error in JSON, which the
 * client must acknowledge before it is told that it has failed. */
#include "sasl/oauthbearer.h"

#include "base/clock.h"
#include "base/logging.h"
#include "sasl/issuer_keys.h"
#include "sasl/oauth_login.h"

#define SEPARATOR "\x01"
#define UNSECURED "unsecuredValidator"
#define VALIDATOR_CLASS OAUTHBEARER_PACKAGE "OAuthBearerValidatorCallbackHandler"

typedef struct {
    IssuerKeys *keys; /* NULL if tokens are unsigned */
    JwtExpectations expected;
    const char *subject_claim;
    /* For unsigned tokens only. */
    const char *scope_claim;
    char **required_scopes;
} Validator;

static const char *text_setting(const SaslSetup *setup, const char *name)
{
    const char *text = scoped_text(setup->settings, name);
    return text && *text ? arena_cstr(setup->arena, str_of(text)) : NULL;
}

static char **hold_list(Arena *arena, char **list)
{
    arena_defer(arena, (GDestroyNotify)g_strfreev, list);
    return list;
}

static bool trust_issuer(Validator *validator, const SaslSetup *setup, GError **error)
{
    const char *audiences = text_setting(setup, "sasl.oauthbearer.expected.audience") ?: "";
    validator->expected = (JwtExpectations){
        text_setting(setup, "sasl.oauthbearer.expected.issuer"),
        (const char *const *)hold_list(setup->arena, setting_split_list(audiences)),
        scoped_number(setup->settings, "sasl.oauthbearer.clock.skew.seconds") * 1000,
    };
    validator->subject_claim = text_setting(setup, "sasl.oauthbearer.sub.claim.name") ?: "sub";
    validator->keys = issuer_keys_new(setup->arena, setup->settings, setup->jaas, error);
    return validator->keys != NULL;
}

static bool trust_anybody(Validator *validator, const SaslSetup *setup, GError **error)
{
    JaasSection jaas = setup->jaas;
    validator->subject_claim = oauthbearer_option(jaas, UNSECURED "PrincipalClaimName", "sub");
    validator->scope_claim = oauthbearer_option(jaas, UNSECURED "ScopeClaimName", "scope");
    validator->required_scopes =
        hold_list(setup->arena, g_strsplit(oauthbearer_option(jaas, UNSECURED "RequiredScope", ""), " ", -1));
    if (!g_ascii_string_to_signed(oauthbearer_option(jaas, UNSECURED "AllowableClockSkewMs", "0"), 10, 0, INT32_MAX,
                                  &validator->expected.skew_ms, NULL))
        return fail(error, ERROR_CONFIG,
                    CAUSE("The JAAS option " UNSECURED "AllowableClockSkewMs is not a number from 0 up"), NO_REMEDY);

    g_autofree char *listener = g_ascii_strdown(setup->settings->listener, -1);
    LOG_WARN("ANYBODY CAN LOG IN AS ANY USER on listener %s, whose OAUTHBEARER takes unsigned tokens%s. Outside "
             "development, set sasl.oauthbearer.jwks.endpoint.url and "
             "listener.name.%s.oauthbearer.sasl.server.callback.handler.class=" VALIDATOR_CLASS,
             setup->settings->listener,
             text_setting(setup, "sasl.oauthbearer.jwks.endpoint.url") ? " and ignores the key set" : "", listener);
    return true;
}

static void *set_up_server(const SaslSetup *setup, GError **error)
{
    Validator *validator = ARENA_NEW(setup->arena, Validator);
    bool is_ready = oauthbearer_is_unsecured(setup->handler_class) ? trust_anybody(validator, setup, error)
                                                                   : trust_issuer(validator, setup, error);
    return is_ready ? validator : NULL;
}

typedef struct {
    const char *acts_as; /* or NULL */
    const char *token;
} Greeting;

static const char *unescape_name(Arena *arena, const char *escaped)
{
    g_autoptr(GString) name = g_string_new(escaped);
    g_string_replace(name, "=2C", ",", 0);
    g_string_replace(name, "=3D", "=", 0);
    return arena_cstr(arena, str_of(name->str));
}

/* "n,[a=name],^Aauth=Bearer token^A[extension=value^A...]^A". Nothing here has a use for extensions. */
static bool parse_greeting(Arena *arena, Str input, Greeting *greeting)
{
    char *rest = arena_cstr(arena, input);
    if (!rest || strlen(rest) != input.size || !g_str_has_prefix(rest, "n,") ||
        !g_str_has_suffix(rest, SEPARATOR SEPARATOR))
        return false;
    rest[input.size - 2] = '\0';
    rest += strlen("n,");
    const char *name = strsep(&rest, ",");
    if (!rest || *rest++ != *SEPARATOR || (*name && !g_str_has_prefix(name, "a=")))
        return false;

    *greeting = (Greeting){*name ? unescape_name(arena, name + strlen("a=")) : NULL};
    while (rest) {
        char *value = strsep(&rest, SEPARATOR);
        const char *key = strsep(&value, "=");
        if (!value)
            return false;
        if (!g_str_equal(key, "auth"))
            continue;
        if (greeting->token || g_ascii_strncasecmp(value, "Bearer ", strlen("Bearer ")) != 0)
            return false;
        greeting->token = g_strchug(value + strlen("Bearer "));
    }
    return greeting->token != NULL;
}

static const char *missing_scope(const Validator *validator, const Jwt *jwt)
{
    for (char **scope = validator->required_scopes; scope && *scope; scope++)
        if (**scope && !jwt_claim_has(jwt, validator->scope_claim, *scope))
            return *scope;
    return NULL;
}

static bool check_token(const Validator *validator, const Jwt *jwt, GError **error)
{
    if (!validator->keys)
        return jwt_check_unsigned(jwt, validator->expected.skew_ms, wall_ms(), error);
    return issuer_keys_verify(validator->keys, jwt, error) &&
           jwt_check_issued(jwt, &validator->expected, wall_ms(), error);
}

typedef struct {
    const char *cause, *challenge;
} Refusal;

static SaslStatus begin_refusal(SaslExchange *exchange, const char *status, const char *cause)
{
    Refusal *refusal = exchange->state = ARENA_NEW(exchange->arena, Refusal);
    refusal->cause = arena_cstr(exchange->arena, str_of(cause));
    refusal->challenge = arena_printf(exchange->arena, "{\"status\":\"%s\"}", status).data;
    exchange->output = sasl_token_of(str_of(refusal->challenge));
    /* Some clients hang up here, and the log should still say why they failed. */
    sasl_fail(exchange, "its token is refused: %s", cause);
    return SASL_CONTINUE;
}

static SaslStatus step_server(void *side, SaslExchange *exchange, Bytes input)
{
    const Validator *validator = side;
    const Refusal *refusal = exchange->state;
    if (refusal) {
        exchange->message = refusal->challenge;
        return sasl_fail(exchange, "its token is refused: %s", refusal->cause);
    }
    Greeting greeting;
    if (!parse_greeting(exchange->arena, sasl_text_of(input), &greeting))
        return sasl_fail(exchange, "its first message is not one of OAUTHBEARER");

    g_autoptr(GError) error = NULL;
    Jwt jwt;
    const char *user = NULL;
    if (jwt_parse(exchange->arena, str_of(greeting.token), &jwt, &error) && check_token(validator, &jwt, &error))
        user = jwt_subject(exchange->arena, &jwt, validator->subject_claim, &error);
    if (!user)
        return begin_refusal(exchange, "invalid_token", error->message);
    const char *scope = missing_scope(validator, &jwt);
    if (scope)
        return begin_refusal(exchange, "insufficient_scope",
                             arena_printf(exchange->arena, "it lacks the scope %s", scope).data);
    if (greeting.acts_as && !g_str_equal(greeting.acts_as, user))
        return sasl_fail(exchange, "%.200s asked to act as %.200s", user, greeting.acts_as);

    exchange->user = user;
    exchange->expires_ms = jwt.expires_ms + validator->expected.skew_ms;
    exchange->output = sasl_token_of(STR(""));
    return SASL_COMPLETE;
}

static void *set_up_client(const SaslSetup *setup, GError **error)
{
    return oauth_login_new(setup, error);
}

static SaslStatus step_client(void *side, SaslExchange *exchange, Bytes input)
{
    if (exchange->state) {
        exchange->output = input.size > 0 ? sasl_token_of(STR(SEPARATOR)) : (Bytes){0};
        return input.size > 0 ? SASL_CONTINUE : SASL_COMPLETE;
    }
    OauthLogin *login = exchange->state = side;
    g_autoptr(GError) error = NULL;
    BearerToken token;
    if (!oauth_login_token(login, exchange->arena, &token, &error))
        return sasl_fail(exchange, "%s", error->message);

    g_autoptr(GString) extensions = g_string_new(NULL);
    FOR_EACH_PROPERTY (extension, oauth_login_extensions(login))
        g_string_append_printf(extensions, "%s=%s" SEPARATOR, extension->name, extension->value);
    exchange->output = sasl_token_of(arena_printf(
        exchange->arena, "n,," SEPARATOR "auth=Bearer %s" SEPARATOR "%s" SEPARATOR, token.text, extensions->str));
    return SASL_CONTINUE;
}

/* Kafka 3.1 to 3.3 had these classes in the package "secured". */
static const char *const validator_classes[] = {
    VALIDATOR_CLASS,
    OAUTHBEARER_PACKAGE "secured.OAuthBearerValidatorCallbackHandler",
    OAUTHBEARER_PACKAGE "internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler",
    NULL,
};

static const char *const login_classes[] = {
    OAUTHBEARER_PACKAGE "OAuthBearerLoginCallbackHandler",
    OAUTHBEARER_PACKAGE "secured.OAuthBearerLoginCallbackHandler",
    OAUTHBEARER_PACKAGE "internals.unsecured.OAuthBearerUnsecuredLoginCallbackHandler",
    NULL,
};

const SaslMechanism oauthbearer_mechanism = {
    "OAUTHBEARER",
    OAUTHBEARER_LOGIN_MODULE,
    {set_up_server, step_server, validator_classes},
    {set_up_client, step_client, login_classes},
};
