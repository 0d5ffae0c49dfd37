#include "sasl/plain.h"

#include "sasl/password_login.h"

/* The fields of the one token, with a NUL between each two. */
enum { ACTS_AS, USERNAME, PASSWORD, FIELD_COUNT };

static void *set_up_server(const SaslSetup *setup, GError **error G_GNUC_UNUSED)
{
    return arena_copy(setup->arena, &setup->jaas, sizeof setup->jaas);
}

/* Counts up to one field too many. */
static int split(Str token, Str fields[FIELD_COUNT + 1])
{
    for (int count = 1;; count++) {
        size_t size = token.size ? strnlen(token.data, token.size) : 0;
        fields[count - 1] = (Str){token.data, size};
        if (size == token.size || count > FIELD_COUNT)
            return count;
        token = (Str){token.data + size + 1, token.size - size - 1};
    }
}

static SaslStatus refuse(SaslExchange *exchange, const char *message)
{
    exchange->cause = exchange->message = message;
    return SASL_FAILED;
}

static SaslStatus check_token(void *side, SaslExchange *exchange, Bytes input)
{
    Arena *arena = exchange->arena;
    Str fields[FIELD_COUNT + 1];
    int count = split(sasl_text_of(input), fields);
    if (count != FIELD_COUNT)
        return refuse(exchange,
                      arena_printf(arena, "Invalid SASL/PLAIN response: expected 3 tokens, got %d", count).data);
    if (fields[USERNAME].size == 0)
        return refuse(exchange, "Authentication failed: username not specified");
    if (fields[PASSWORD].size == 0)
        return refuse(exchange, "Authentication failed: password not specified");

    const char *user = arena_cstr(arena, fields[USERNAME]);
    const char *password = jaas_option(*(const JaasSection *)side, plain_mechanism.login_module,
                                       arena_printf(arena, "user_%s", user).data);
    /* An unknown user takes as long. Such a name stays out of the log, since it may be a misplaced password. */
    if (!sasl_secrets_match(sasl_token_of(str_of(password ?: "")), sasl_token_of(fields[PASSWORD]))) {
        exchange->message = "Authentication failed: Invalid username or password";
        return password ? sasl_fail(exchange, "the password is not that of %s", user)
                        : sasl_fail(exchange, "the JAAS entry has no such user");
    }
    if (fields[ACTS_AS].size > 0 && !str_equal(fields[ACTS_AS], fields[USERNAME]))
        return refuse(exchange,
                      "Authentication failed: Client requested an authorization id that is different from username");
    exchange->user = user;
    exchange->output = sasl_token_of(STR(""));
    return SASL_COMPLETE;
}

static void *set_up_client(const SaslSetup *setup, GError **error)
{
    PasswordLogin *login = ARENA_NEW(setup->arena, PasswordLogin);
    return password_login_read(setup, login, error) ? login : NULL;
}

static SaslStatus offer_password(void *side, SaslExchange *exchange, Bytes input G_GNUC_UNUSED)
{
    const PasswordLogin *login = side;
    /* The broker's empty token says that it agrees. */
    if (exchange->state)
        return SASL_COMPLETE;
    exchange->state = side;
    g_autoptr(GString) token = g_string_new_len("", 1);
    g_string_append(g_string_append_c(g_string_append(token, login->username), '\0'), login->password);
    exchange->output = arena_bytes(exchange->arena, (Bytes){(const uint8_t *)token->str, token->len});
    return SASL_CONTINUE;
}

const SaslMechanism plain_mechanism = {
    .name = "PLAIN",
    .login_module = "org.apache.kafka.common.security.plain.PlainLoginModule",
    .server = {set_up_server, check_token,
               (const char *const[]){"org.apache.kafka.common.security.plain.internals.PlainServerCallbackHandler",
                                     NULL}},
    .client = {set_up_client, offer_password},
};
