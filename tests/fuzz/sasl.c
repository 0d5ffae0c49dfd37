/* sasl.c - what each side of a login is sent, and what an issuer of tokens answers. Nobody gets in without a secret. */
#include <arpa/inet.h>

#include "fuzz.h"
#include "sasl/http_endpoint.h"
#include "sasl/jwks.h"
#include "sasl/oauthbearer.h"
#include "sasl/plain.h"
#include "sasl/scram.h"

#define SECRET_KEY_SET "{\"keys\":[{\"kty\":\"oct\",\"k\":\"b25seSB0aGUgaXNzdWVyIGFuZCB0aGUgYnJva2VyIGtub3cgdGhpcw\"}]}"

static bool find_alice(void *context G_GNUC_UNUSED, Arena *arena, ScramHash hash, const char *name,
                       ScramAccount *account)
{
    *account = (ScramAccount){scram_credential_new(arena, hash, STR("pencil"), SCRAM_MIN_ITERATIONS), "alice"};
    return g_str_equal(name, "alice");
}

static SaslSetup setup_of(Arena *arena, const SaslMechanism *mechanism, const char *options)
{
    static const ScopedSettings settings = {.listener = "FUZZED"};
    SaslSetup setup = {mechanism, arena, &settings, .users = {find_alice}, .tokens = {find_alice}};
    const char *entry = arena_printf(arena, "%s required %s;", mechanism->login_module, options).data;
    INVARIANT(jaas_parse_setting(arena, entry, &setup.jaas, NULL));
    return setup;
}

static SaslStatus step(const SaslSide *side, void *state, SaslExchange *exchange, Bytes input)
{
    SaslStatus status = side->step(state, exchange, input);
    INVARIANT(status != SASL_FAILED || exchange->cause);
    return status;
}

/* The user who is let in, or NULL. */
static const char *serve(SaslSetup setup, Bytes input)
{
    const SaslSide *side = &setup.mechanism->server;
    void *server = side->set_up(&setup, NULL);
    SaslExchange exchange = {setup.arena};
    SaslStatus status = SASL_CONTINUE;
    while (status == SASL_CONTINUE)
        status = step(side, server, &exchange, bytes_of(take_part(setup.arena, &input)));
    INVARIANT(status != SASL_COMPLETE || exchange.user);
    return status == SASL_COMPLETE ? exchange.user : NULL;
}

static void plain(Arena *arena, Bytes input)
{
    const char *user = serve(setup_of(arena, &plain_mechanism, "user_alice=pencil"), input);
    INVARIANT(!user || (g_str_equal(user, "alice") && memmem(input.data, input.size, "\0alice\0pencil", 13)));
}

/* A part of the input, in which "$" stands for the nonce of the other side's message. */
static Bytes take_reply(Arena *arena, Bytes *input, Bytes message)
{
    Str part = take_str(arena, input);
    const char *nonce = strstr(arena_printf(arena, ",%.*s", STR_ARGS(sasl_text_of(message))).data, ",r=");
    const char *mark = memchr(part.data, '$', part.size);
    if (!nonce || !mark)
        return sasl_token_of(part);
    nonce += strlen(",r=");
    g_autoptr(GString) reply = g_string_new_len(part.data, (gssize)part.size);
    g_string_erase(reply, mark - part.data, 1);
    g_string_insert_len(reply, mark - part.data, nonce, (gssize)strcspn(nonce, ","));
    return arena_bytes(arena, (Bytes){(const uint8_t *)reply->str, reply->len});
}

static void converse(const SaslSide *side, SaslSetup setup, Bytes first, Bytes input)
{
    void *state = side->set_up(&setup, NULL);
    SaslExchange exchange = {setup.arena};
    SaslStatus status = step(side, state, &exchange, first);
    while (status == SASL_CONTINUE)
        status = step(side, state, &exchange, take_reply(setup.arena, &input, exchange.output));
    INVARIANT(status == SASL_FAILED);
}

static void scram_from_client(Arena *arena, Bytes input)
{
    Bytes first = bytes_of(take_part(arena, &input));
    converse(&scram_sha_256_mechanism.server, setup_of(arena, &scram_sha_256_mechanism, ""), first, input);
}

static void scram_from_server(Arena *arena, Bytes input)
{
    SaslSetup setup = setup_of(arena, &scram_sha_512_mechanism, "username=alice password=pencil");
    converse(&scram_sha_512_mechanism.client, setup, (Bytes){0}, input);
}

static void scram_credential(Arena *arena, Bytes input)
{
    ScramCredential credential;
    if (!scram_credential_parse(arena, take_text(arena, &input), &credential))
        return;
    const char *text = scram_credential_format(arena, &credential);
    INVARIANT(scram_credential_parse(arena, text, &credential));
    INVARIANT(g_str_equal(text, scram_credential_format(arena, &credential)));
}

static SaslSetup unsecured_bearer(Arena *arena)
{
    return setup_of(arena, &oauthbearer_mechanism, "unsecuredValidatorRequiredScope=kafka");
}

static void bearer_greeting(Arena *arena, Bytes input)
{
    const char *user = serve(unsecured_bearer(arena), input);
    INVARIANT(!user || *user);
}

static const char *take_in_base64(Arena *arena, Bytes *input)
{
    char *text = arena_cstr(arena, str_of(scram_to_base64(arena, bytes_of(take_part(arena, input)))));
    return g_strdelimit(g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_'), "=", '\0');
}

/* From its three parts in the clear. */
static Str take_token(Arena *arena, Bytes *input)
{
    const char *header = take_in_base64(arena, input), *claims = take_in_base64(arena, input);
    return arena_printf(arena, "%s.%s.%s", header, claims, take_in_base64(arena, input));
}

/* A token, and a key set. */
static void bearer_token(Arena *arena, Bytes input)
{
    Str text = take_token(arena, &input);
    g_autoptr(Jwks) given = NULL, secret = jwks_parse(STR(SECRET_KEY_SET), false, NULL);
    SUCCEEDS(given = jwks_parse(take_str(arena, &input), false, error));
    serve(unsecured_bearer(arena), sasl_token_of(arena_printf(arena, "n,,\1auth=Bearer %s\1\1", text.data)));

    Jwt jwt;
    if (!SUCCEEDS(jwt_parse(arena, text, &jwt, error)))
        return;
    JwtExpectations expected = {"https://issuer.test", (const char *[]){"kafka", NULL}, 30000};
    if (SUCCEEDS(jwt_check_issued(&jwt, &expected, 1700000000000, error)))
        INVARIANT(jwt.expires_ms >= 1700000000000 - expected.skew_ms && jwt_claim_has(&jwt, "aud", "kafka"));
    INVARIANT(!SUCCEEDS(jwks_verify(secret, &jwt, error) == SIGNATURE_GOOD));
    if (given && SUCCEEDS(jwks_verify(given, &jwt, error) == SIGNATURE_GOOD))
        INVARIANT(jwt.is_signed);
}

typedef struct {
    int listener;
    Bytes answer;
} Issuer;

static void *answer_once(void *context)
{
    const Issuer *issuer = context;
    int client = accept(issuer->listener, NULL, NULL);
    INVARIANT(client >= 0);
    send(client, issuer->answer.data, issuer->answer.size, MSG_NOSIGNAL);
    shutdown(client, SHUT_WR);
    for (char request[512]; recv(client, request, sizeof request, 0) > 0;)
        continue;
    close(client);
    return NULL;
}

static void http_answer(Arena *arena, Bytes input)
{
    static int listener;
    static struct sockaddr_in address;
    if (!listener) {
        address = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        listener = socket(AF_INET, SOCK_STREAM, 0);
        INVARIANT(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    }
    HttpEndpoint endpoint = {.name = "the issuer",
                             .host = "127.0.0.1",
                             .port = arena_printf(arena, "%d", ntohs(address.sin_port)).data,
                             .authority = "issuer.test",
                             .target = "/keys",
                             .connect_timeout_ms = 60000,
                             .read_timeout_ms = 60000};
    GThread *server = g_thread_new("issuer", answer_once, &(Issuer){listener, input});
    Str document;
    if (SUCCEEDS(http_fetch(&endpoint, (HttpRequest){.first_pause_ms = INT32_MAX}, arena, &document, error)))
        INVARIANT(memmem(input.data, input.size, document.data, document.size));
    g_thread_join(server);
}

/* Nothing is fetched. */
static void issuer_url(Arena *arena, Bytes input)
{
    g_autoptr(Properties) file = properties_new();
    const char *url = take_text(arena, &input);
    /* For https, each would load the system's authorities. */
    if (strcasestr(url, "https"))
        return;
    properties_set(file, "sasl.oauthbearer.jwks.endpoint.url", url);
    ScopedSettings settings = scoped_to_file(file);
    const HttpEndpoint *endpoint;
    if (SUCCEEDS(endpoint = http_endpoint_new(arena, &settings, "sasl.oauthbearer.jwks.endpoint.url", (JaasSection){0},
                                              error)))
        INVARIANT(endpoint->file || (endpoint->host && *endpoint->target == '/'));
}

Parser *const sasl_parsers[] = {
    plain,
    scram_from_client,
    scram_from_server,
    scram_credential,
    bearer_greeting,
    bearer_token,
    http_answer,
    issuer_url,
    NULL,
};
