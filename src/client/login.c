#include "client/login.h"

#include "base/clock.h"
#include "base/error.h"
#include "protocol/errors.h"

/* Of a session's lifetime. The spread keeps connections that opened together from renewing together. */
enum { RENEW_FROM_PERCENT = 80, RENEW_UNTIL_PERCENT = 90 };

typedef struct {
    Client *client;
    const SaslMechanism *mechanism;
    SaslExchange exchange;
    int16_t version; /* of SaslAuthenticate; -1 for bare tokens, as brokers before Kafka 1.0 want them */
    int64_t lifetime_ms;
} Attempt;

static bool fail_to_log_in(const Attempt *attempt, Str cause, char *remedy, GError **error)
{
    g_autofree char *printable = g_strescape(arena_cstr(attempt->exchange.arena, cause), "\"");
    return fail(
        error, ERROR_AUTHENTICATION,
        CAUSE("Cannot log in to %s by %s: %s", client_address(attempt->client), attempt->mechanism->name, printable),
        remedy);
}

static bool shake_hands(const Attempt *attempt, GError **error)
{
    Arena *arena = attempt->exchange.arena;
    const SaslHandshakeResponse *answer = client_call_now(
        attempt->client, API_SASL_HANDSHAKE, attempt->version < 0 ? 0 : 1,
        &(SaslHandshakeRequest){str_of(attempt->mechanism->name)}, attempt->exchange.deadline_ms, arena, error);
    if (!answer || answer->error_code == KAFKA_NONE)
        return answer != NULL;
    if (answer->error_code != KAFKA_UNSUPPORTED_SASL_MECHANISM)
        return fail_to_log_in(attempt, arena_printf(arena, "it answered %s", kafka_error_name(answer->error_code)),
                              REMEDY("Check that this listener uses SASL."), error);
    g_autoptr(GString) cause = g_string_new("it offers only");
    FOR_EACH (name, answer->mechanisms)
        g_string_append_printf(cause, "%s %.*s", name == answer->mechanisms.items ? "" : ",", STR_ARGS(*name));
    return fail_to_log_in(attempt, str_of(cause->str), REMEDY("Choose one of those."), error);
}

/* The reply is valid until the next token is sent. */
static bool send_token(Attempt *attempt, bool is_last, Bytes *reply, GError **error)
{
    const SaslExchange *exchange = &attempt->exchange;
    Bytes token = exchange->output.data ? exchange->output : sasl_token_of(STR(""));
    if (attempt->version < 0) {
        if (client_send_bare(attempt->client, token, exchange->deadline_ms, is_last ? NULL : reply, error))
            return true;
        g_prefix_error(error, "The login broke off, which is how an old broker refuses one. ");
        return false;
    }
    const SaslAuthenticateResponse *answer =
        client_call_now(attempt->client, API_SASL_AUTHENTICATE, attempt->version, &(SaslAuthenticateRequest){token},
                        exchange->deadline_ms, exchange->arena, error);
    if (!answer)
        return false;
    *reply = answer->auth_bytes;
    attempt->lifetime_ms = answer->session_lifetime_ms;
    return answer->error_code == KAFKA_NONE ||
           fail_to_log_in(attempt,
                          answer->error_message.size ? answer->error_message
                                                     : str_of(kafka_error_name(answer->error_code)),
                          REMEDY("Check the JAAS entry; the broker's log tells more."), error);
}

static bool trade_tokens(Attempt *attempt, void *side, GError **error)
{
    SaslExchange *exchange = &attempt->exchange;
    Bytes reply = {0};
    for (SaslStatus status = SASL_CONTINUE; status == SASL_CONTINUE;) {
        exchange->output = (Bytes){0};
        status = attempt->mechanism->client.step(side, exchange, reply);
        if (status == SASL_FAILED)
            return fail_to_log_in(attempt, str_of(exchange->cause), NO_REMEDY, error);
        if ((status == SASL_CONTINUE || exchange->output.data) &&
            !send_token(attempt, status == SASL_COMPLETE, &reply, error))
            return false;
    }
    return true;
}

bool client_log_in(Client *client, const SaslLogin *login, int64_t deadline_ms, int64_t *renewal_ms, GError **error)
{
    g_auto(Arena) arena = {0};
    Attempt attempt = {client, login->mechanism, {&arena, .host = client_host(client), .deadline_ms = deadline_ms}, -1};
    if (client_common_version(client, API_SASL_HANDSHAKE) >= 1)
        attempt.version = client_common_version(client, API_SASL_AUTHENTICATE);
    if (!shake_hands(&attempt, error) || !trade_tokens(&attempt, login->side, error))
        return false;
    int64_t percent = g_random_int_range(RENEW_FROM_PERCENT, RENEW_UNTIL_PERCENT);
    *renewal_ms = attempt.lifetime_ms > 0 ? deadline_after(attempt.lifetime_ms / 100 * percent) : NO_DEADLINE;
    return true;
}
