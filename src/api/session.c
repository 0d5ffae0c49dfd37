/* session.c - a login is [ApiVersions] SaslHandshake, and then the mechanism's tokens.
 *
 * After SaslHandshake v1 each token travels in a SaslAuthenticate. After v0 each is a bare frame, and so it is for a
 * client of Kafka 0.9, which starts with a token of GSSAPI. */
#include "api/session.h"

#include "api/api_table.h"
#include "base/clock.h"
#include "base/logging.h"

enum {
    LOGIN_TIMEOUT_MS = 30000,
    MAX_LOGIN_FRAMES = 32,
    MIN_RENEWAL_INTERVAL_MS = 1000,
    GSSAPI_TOKEN_TAG = 0x60, /* as the high byte of a request's key it is far past the last */
};

typedef enum { AWAITS_ANYTHING, AWAITS_HANDSHAKE, AWAITS_BARE_TOKEN, AWAITS_AUTHENTICATE, IS_OVER } Stage;

typedef struct {
    Session *session;
    Stage stage;
    int frame_count;
    const SaslOffer *offer;
    SaslExchange exchange;
    RequestHeader header; /* of the frame at hand, unless that is bare */
} Login;

static bool is_renewal(const Login *login)
{
    return login->session->offer != NULL;
}

static void answer(const Login *login, const void *response)
{
    encode_response(connection_output(login->session->connection), &login->header, response);
}

static void hang_up(Login *login, const char *cause)
{
    Connection *connection = login->session->connection;
    connection_refuse(connection, "it failed to log in%s on the listener %s%s%s: %s", is_renewal(login) ? " again" : "",
                      connection_listener_name(connection), login->offer ? " by " : "",
                      login->offer ? login->offer->mechanism->name : "", cause);
    login->stage = IS_OVER;
}

/* The pause slows down a client that keeps trying a wrong password. */
static void refuse(Login *login, const void *response, const char *cause)
{
    const Session *session = login->session;
    g_autoptr(Wakeup) wakeup = wakeup_new_for_client();
    int64_t deadline_ms = deadline_after(session->listener->failure_delay_ms);
    while (monotonic_ms() < deadline_ms && connection_sleep(session->connection, wakeup, deadline_ms))
        continue;
    if (response)
        answer(login, response);
    hang_up(login, cause);
}

/* The session may outlive neither the credential nor connections.max.reauth.ms. */
static int64_t session_expiry_ms(const Login *login)
{
    int64_t of_listener = login->offer->max_session_ms > 0 ? deadline_after(login->offer->max_session_ms) : NO_DEADLINE;
    int64_t of_credential = login->exchange.expires_ms;
    return of_credential ? MIN(of_listener, deadline_after(MAX(of_credential, 0) - wall_ms())) : of_listener;
}

static SaslStatus refuse_change(SaslExchange *exchange, Str message)
{
    exchange->cause = exchange->message = message.data;
    return SASL_FAILED;
}

static SaslStatus admit(Login *login)
{
    Session *session = login->session;
    SaslExchange *exchange = &login->exchange;
    Str principal = arena_printf(exchange->arena, USER_PREFIX "%s", exchange->user);
    Str before = connection_caller(session->connection)->principal;
    if (is_renewal(login) && !str_equal(principal, before))
        return refuse_change(
            exchange,
            arena_printf(exchange->arena, "Cannot change principals during re-authentication from User.%.*s: User.%s",
                         (int)(before.size - strlen(USER_PREFIX)), before.data + strlen(USER_PREFIX), exchange->user));
    LOG_DEBUG("%s logged in%s by %s from %s", principal.data, is_renewal(login) ? " again" : "",
              login->offer->mechanism->name, connection_peer(session->connection));
    connection_identify(session->connection, principal, exchange->used_token);
    session->offer = login->offer;
    session->expires_ms = session_expiry_ms(login);
    login->stage = IS_OVER;
    return SASL_COMPLETE;
}

static SaslStatus take_token(Login *login, Bytes token)
{
    SaslExchange *exchange = &login->exchange;
    const SaslMechanism *mechanism = login->offer->mechanism;
    if (is_renewal(login) && login->offer != login->session->offer)
        return refuse_change(
            exchange,
            arena_printf(exchange->arena,
                         "SASL mechanism '%s' requested by client is not supported for re-authentication of mechanism "
                         "'%s'",
                         mechanism->name, login->session->offer->mechanism->name));
    exchange->output = (Bytes){0};
    SaslStatus status = mechanism->server.step(login->offer->side, exchange, token);
    return status == SASL_COMPLETE ? admit(login) : status;
}

static void on_bare_token(Login *login, Bytes token)
{
    if (take_token(login, token) == SASL_FAILED) {
        refuse(login, NULL, login->exchange.cause);
        return;
    }
    Bytes output = login->exchange.output;
    if (!output.data)
        return;
    Buffer *frames = &connection_output(login->session->connection)->bytes;
    store_int32(buffer_extend(frames, sizeof(int32_t)), (int32_t)output.size);
    buffer_append(frames, output.data, output.size);
}

static void on_authenticate(Login *login, const SaslAuthenticateRequest *in)
{
    const SaslExchange *exchange = &login->exchange;
    SaslAuthenticateResponse out = {.auth_bytes = sasl_token_of(STR(""))};
    SaslStatus status = take_token(login, in->auth_bytes);
    if (status == SASL_FAILED) {
        out.error_code = KAFKA_SASL_AUTHENTICATION_FAILED;
        out.error_message =
            exchange->message
                ? str_of(exchange->message)
                : arena_printf(exchange->arena,
                               "Authentication failed during %sauthentication due to invalid credentials with SASL "
                               "mechanism %s",
                               is_renewal(login) ? "re-" : "", login->offer->mechanism->name);
        refuse(login, &out, exchange->cause);
        return;
    }
    if (exchange->output.data)
        out.auth_bytes = exchange->output;
    /* To a client, 0 means for ever. */
    if (status == SASL_COMPLETE && login->session->expires_ms != NO_DEADLINE)
        out.session_lifetime_ms = MAX(login->session->expires_ms - monotonic_ms(), 1);
    answer(login, &out);
}

static void on_handshake(Login *login, const SaslHandshakeRequest *in)
{
    Arena *arena = login->exchange.arena;
    const SaslListener *listener = login->session->listener;
    SaslHandshakeResponse out = {0};
    ARENA_ARRAY_RESERVE(arena, &out.mechanisms, listener->offers.count);
    FOR_EACH (offer, listener->offers)
        ARRAY_PUSH(&out.mechanisms, str_of(offer->mechanism->name));

    login->offer = sasl_listener_offer(listener, in->mechanism);
    if (!login->offer) {
        out.error_code = KAFKA_UNSUPPORTED_SASL_MECHANISM;
        refuse(login, &out,
               arena_printf(arena, "it asks for \"%.*s\", which is not among sasl.enabled.mechanisms",
                            (int)MIN(in->mechanism.size, 64), in->mechanism.data)
                   .data);
        return;
    }
    login->stage = login->header.version == 0 ? AWAITS_BARE_TOKEN : AWAITS_AUTHENTICATE;
    answer(login, &out);
}

/* `in` is NULL for a version that is not known, and the client then asks again. */
static void on_api_versions(Login *login, const ApiVersionsRequest *in)
{
    const Session *session = login->session;
    Request req = {.header = login->header,
                   .arena = login->exchange.arena,
                   .services = session->services,
                   .connection = session->connection,
                   .listener = connection_listener_name(session->connection),
                   .caller = connection_caller(session->connection)};
    const ApiVersionsResponse *out = api_handler(API_API_VERSIONS)(&req, in);
    login->header = req.header;
    login->stage = out->error_code == KAFKA_NONE ? AWAITS_HANDSHAKE : AWAITS_ANYTHING;
    answer(login, out);
}

static bool is_awaited(const Login *login, int16_t key)
{
    if (login->stage == AWAITS_AUTHENTICATE)
        return key == API_SASL_AUTHENTICATE;
    return key == API_SASL_HANDSHAKE || (key == API_API_VERSIONS && login->stage == AWAITS_ANYTHING);
}

/* Returns what is wrong with the frame, or NULL. No other request is so much as decoded. */
static const char *on_request(Login *login, MutableBytes frame)
{
    Arena *arena = login->exchange.arena;
    DecodeError error;
    const ApiSchema *api =
        decode_request_header(&frame, &login->header, &error) ? api_schema(login->header.api_key) : NULL;
    if (!api)
        return "it sent something that is no request";
    int16_t key = login->header.api_key;
    if (!is_awaited(login, key))
        return arena_printf(arena, "it sent %s out of turn%s", api->name,
                            login->offer ? "" : ". Its security.protocol may lack SASL")
            .data;

    bool is_known_version = login->header.version >= 0 && login->header.version <= api->last_version;
    const void *in = is_known_version ? decode_request(&login->header, frame, arena, &error) : NULL;
    if (!in && (is_known_version || key != API_API_VERSIONS))
        return arena_printf(arena, "its %s v%d cannot be read", api->name, login->header.version).data;
    if (key == API_API_VERSIONS)
        on_api_versions(login, in);
    else if (key == API_SASL_HANDSHAKE)
        on_handshake(login, in);
    else
        on_authenticate(login, in);
    return NULL;
}

static const char *on_frame(Login *login, MutableBytes frame)
{
    if (++login->frame_count > MAX_LOGIN_FRAMES)
        return "it sent more frames than a login takes";
    if (login->frame_count == 1 && frame.size > 0 && frame.data[0] == GSSAPI_TOKEN_TAG) {
        login->offer = sasl_listener_offer(login->session->listener, STR("GSSAPI"));
        if (!login->offer)
            return "it starts with a token of GSSAPI, which is not among sasl.enabled.mechanisms";
        login->stage = AWAITS_BARE_TOKEN;
    }
    if (login->stage != AWAITS_BARE_TOKEN)
        return on_request(login, frame);
    on_bare_token(login, bytes_of(frame));
    return NULL;
}

static void log_in(Session *session)
{
    Connection *connection = session->connection;
    int64_t max_idle_ms = session->services->config->connections_max_idle_ms;
    int64_t deadline_ms = deadline_after(max_idle_ms > 0 ? MIN(max_idle_ms, LOGIN_TIMEOUT_MS) : LOGIN_TIMEOUT_MS);
    connection_restrict(connection, session->listener->max_frame_bytes, deadline_ms);

    g_auto(Arena) arena = {0};
    Login login = {session, AWAITS_ANYTHING, .exchange = {&arena, .deadline_ms = deadline_ms}};
    while (login.stage != IS_OVER && connection_is_open(connection)) {
        MutableBytes frame;
        if (!connection_peek_frame(connection, &frame)) {
            connection_receive(connection);
            continue;
        }
        const char *fault = on_frame(&login, frame);
        if (fault)
            refuse(&login, NULL, fault);
        connection_finish_frame(connection);
        connection_flush(connection);
    }
    /* OAUTHBEARER refuses in two steps, and some clients leave after the first. */
    if (login.stage != IS_OVER && login.exchange.cause)
        hang_up(&login, login.exchange.cause);
    connection_lift_restriction(connection);
}

Session session_open(const Services *services, Connection *connection)
{
    Session session = {services, connection, .expires_ms = NO_DEADLINE};
    if (!security_protocol_has_sasl(connection_caller(connection)->protocol))
        return session;
    session.listener = authentication_listener(services->authentication, connection_listener_name(connection));
    if (session.listener)
        log_in(&session);
    else
        connection_refuse(connection, "its listener is closing");
    return session;
}

void session_release(Session *session)
{
    g_clear_pointer(&session->listener, sasl_listener_unref);
}

/* As in Kafka, only a session that ends can be renewed, and at most once a second. */
static bool starts_renewal(const Session *session, MutableBytes frame, int64_t now_ms)
{
    return frame.size >= sizeof(int16_t) && load_int16(frame.data) == API_SASL_HANDSHAKE &&
           now_ms >= session->renewable_ms;
}

bool session_admits(const Session *session, MutableBytes frame)
{
    if (session->expires_ms == NO_DEADLINE)
        return true;
    int64_t now_ms = monotonic_ms();
    return now_ms < session->expires_ms && !starts_renewal(session, frame, now_ms);
}

void session_renew(Session *session)
{
    MutableBytes frame;
    if (!connection_peek_frame(session->connection, &frame))
        return;
    if (!starts_renewal(session, frame, monotonic_ms())) {
        connection_refuse(session->connection, "the session of %.*s has expired, and it did not log in again",
                          STR_ARGS(connection_caller(session->connection)->principal));
        return;
    }
    session->renewable_ms = deadline_after(MIN_RENEWAL_INTERVAL_MS);
    log_in(session);
}
