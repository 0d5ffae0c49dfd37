/* scram.c - the four messages, each a list of attributes:
 *
 *     client   n,[a=<user>],n=<user>,r=<nonce>[,tokenauth=true]
 *     broker   r=<both nonces>,s=<salt>,i=<iterations>
 *     client   c=<the first message up to "n=">,r=<both nonces>,p=<proof>
 *     broker   v=<signature>
 */
#include "sasl/scram.h"

#include "sasl/password_login.h"

#define LOGIN_MODULE "org.apache.kafka.common.security.scram.ScramLoginModule"
#define TOKEN_EXTENSION "tokenauth="

enum {
    MAX_MESSAGE_BYTES = 64 * 1024,
    /* Kafka's old tools stored any number. This one keeps a broker from making a client compute for minutes. */
    MAX_ITERATIONS_TO_COMPUTE = 1000000,
};

/* Reads a message attribute by attribute. */
typedef struct {
    Arena *arena;
    const char *rest; /* NULL after the last */
} Cursor;

/* What is not text has no attributes. */
static Cursor cursor_at(Arena *arena, Bytes message)
{
    bool is_text = message.size > 0 && message.size <= MAX_MESSAGE_BYTES &&
                   g_utf8_validate_len((const char *)message.data, message.size, NULL);
    return (Cursor){arena, is_text ? arena_cstr(arena, sasl_text_of(message)) : NULL};
}

/* The rest of the next attribute, if it starts with `prefix`. Otherwise NULL, and the cursor stays. */
static const char *take(Cursor *cursor, const char *prefix)
{
    if (!cursor->rest || !g_str_has_prefix(cursor->rest, prefix))
        return NULL;
    const char *value = cursor->rest + strlen(prefix);
    size_t size = strcspn(value, ",");
    cursor->rest = value[size] ? value + size + 1 : NULL;
    return arena_cstr(cursor->arena, (Str){value, size});
}

static bool take_bytes(Cursor *cursor, const char *prefix, Bytes *bytes)
{
    const char *text = take(cursor, prefix);
    return text && scram_from_base64(cursor->arena, text, bytes);
}

static const char *escape_name(Arena *arena, const char *name)
{
    g_autoptr(GString) text = g_string_new(name);
    g_string_replace(text, "=", "=3D", 0);
    g_string_replace(text, ",", "=2C", 0);
    return arena_cstr(arena, str_of(text->str));
}

/* NULL if it is missing, empty or wrongly escaped. */
static const char *unescape_name(Arena *arena, const char *escaped)
{
    if (!escaped || !*escaped)
        return NULL;
    char *name = arena_alloc(arena, strlen(escaped) + 1);
    for (char *end = name; *escaped; escaped += *escaped == '=' ? strlen("=2C") : 1) {
        if (*escaped != '=')
            *end++ = *escaped;
        else if (g_str_has_prefix(escaped, "=2C") || g_str_has_prefix(escaped, "=3D"))
            *end++ = escaped[1] == '2' ? ',' : '=';
        else
            return NULL;
    }
    return name;
}

/* They have one size. */
static Bytes exclusive_or(Arena *arena, Bytes a, Bytes b)
{
    uint8_t *result = arena_alloc(arena, a.size);
    for (size_t i = 0; i < a.size; i++)
        result[i] = a.data[i] ^ b.data[i];
    return (Bytes){result, a.size};
}

static SaslStatus say(SaslExchange *exchange, Str message, SaslStatus status)
{
    exchange->output = sasl_token_of(message);
    return status;
}

/* The broker's side */

typedef struct {
    ScramHash hash;
    ScramDirectory users, tokens;
} Server;

typedef struct {
    ScramAccount account;
    bool is_token;
    const char *nonce;
    const char *transcript; /* of the first two messages */
} Challenge;

static void *set_up_server(const SaslSetup *setup, GError **error G_GNUC_UNUSED)
{
    Server server = {scram_hash_named(setup->mechanism->name), setup->users, setup->tokens};
    return arena_copy(setup->arena, &server, sizeof server);
}

static bool asks_for_token(Cursor *extensions)
{
    bool is_token = false;
    for (const char *extension; (extension = take(extensions, ""));)
        if (g_str_has_prefix(extension, TOKEN_EXTENSION))
            is_token = g_ascii_strcasecmp(extension + strlen(TOKEN_EXTENSION), "true") == 0;
    return is_token;
}

static SaslStatus challenge_client(const Server *server, SaslExchange *exchange, Bytes input)
{
    Arena *arena = exchange->arena;
    Cursor cursor = cursor_at(arena, input);
    bool binds_no_channel = g_strcmp0(take(&cursor, ""), "n") == 0;
    const char *acts_as = take(&cursor, "");
    const char *bare_message = cursor.rest;
    const char *name = unescape_name(arena, take(&cursor, "n="));
    const char *nonce = take(&cursor, "r=");
    if (!binds_no_channel || !name || !nonce || !*nonce || (*acts_as && !g_str_has_prefix(acts_as, "a=")))
        return sasl_fail(exchange, "its first message is malformed");

    Challenge *challenge = exchange->state = ARENA_NEW(arena, Challenge);
    challenge->is_token = asks_for_token(&cursor);
    const ScramDirectory *directory = challenge->is_token ? &server->tokens : &server->users;
    if (!directory->find || !directory->find(directory->context, arena, server->hash, name, &challenge->account))
        return sasl_fail(exchange, challenge->is_token ? "there is no such delegation token"
                                                       : "no such user has a credential for this mechanism");
    if (*acts_as && g_strcmp0(unescape_name(arena, acts_as + strlen("a=")), name) != 0) {
        exchange->message =
            "Authentication failed: Client requested an authorization id that is different from username";
        return sasl_fail(exchange, "%s asks to act as another user", name);
    }
    const ScramCredential *credential = &challenge->account.credential;
    if (credential->iterations < SCRAM_MIN_ITERATIONS)
        return sasl_fail(exchange, "the credential of %s has fewer than %d iterations", name, SCRAM_MIN_ITERATIONS);

    challenge->nonce = arena_printf(arena, "%s%.*s", nonce, STR_ARGS(sasl_text_of(scram_random(arena)))).data;
    Str message = arena_printf(arena, "r=%s,s=%s,i=%d", challenge->nonce, scram_to_base64(arena, credential->salt),
                               credential->iterations);
    challenge->transcript = arena_printf(arena, "%s,%s", bare_message, message.data).data;
    return say(exchange, message, SASL_CONTINUE);
}

static SaslStatus check_proof(const Server *server, SaslExchange *exchange, Bytes input)
{
    Arena *arena = exchange->arena;
    const Challenge *challenge = exchange->state;
    const ScramCredential *credential = &challenge->account.credential;
    Cursor cursor = cursor_at(arena, input);
    const char *message = cursor.rest;
    const char *nonce = take(&cursor, "c=") ? take(&cursor, "r=") : NULL;
    while (cursor.rest && !g_str_has_prefix(cursor.rest, "p="))
        take(&cursor, "");
    const char *proof_attribute = cursor.rest;
    Bytes proof;
    if (!nonce || !take_bytes(&cursor, "p=", &proof) || cursor.rest)
        return sasl_fail(exchange, "its last message is malformed");
    /* Before 2.6.1, librdkafka put its own part of the nonce in front a second time. */
    if (!g_str_has_suffix(nonce, challenge->nonce))
        return sasl_fail(exchange, "its last message has another nonce");

    Str transcript =
        arena_printf(arena, "%s,%.*s", challenge->transcript, (int)(proof_attribute - 1 - message), message);
    Bytes signature = scram_hmac(arena, server->hash, credential->stored_key, transcript);
    if (proof.size != signature.size ||
        !sasl_secrets_match(credential->stored_key,
                            scram_digest(arena, server->hash, exclusive_or(arena, proof, signature))))
        return sasl_fail(exchange, "the password is not that of %s%s", challenge->is_token ? "the token of " : "",
                         challenge->account.user);

    exchange->user = challenge->account.user;
    exchange->used_token = challenge->is_token;
    exchange->expires_ms = challenge->account.expires_ms;
    Bytes own_signature = scram_hmac(arena, server->hash, credential->server_key, transcript);
    return say(exchange, arena_printf(arena, "v=%s", scram_to_base64(arena, own_signature)), SASL_COMPLETE);
}

static SaslStatus step_server(void *side, SaslExchange *exchange, Bytes input)
{
    return exchange->state ? check_proof(side, exchange, input) : challenge_client(side, exchange, input);
}

/* The client's side */

typedef struct {
    ScramHash hash;
    PasswordLogin login;
} Client;

typedef struct {
    const char *nonce, *bare_message;
    Bytes awaited_signature; /* once the proof is sent */
} Attempt;

static void *set_up_client(const SaslSetup *setup, GError **error)
{
    Client *client = ARENA_NEW(setup->arena, Client);
    client->hash = scram_hash_named(setup->mechanism->name);
    return password_login_read(setup, &client->login, error) ? client : NULL;
}

static SaslStatus introduce(const Client *client, SaslExchange *exchange)
{
    Arena *arena = exchange->arena;
    Attempt *attempt = exchange->state = ARENA_NEW(arena, Attempt);
    attempt->nonce = arena_cstr(arena, sasl_text_of(scram_random(arena)));
    attempt->bare_message = arena_printf(arena, "n=%s,r=%s%s", escape_name(arena, client->login.username),
                                         attempt->nonce, client->login.is_token ? "," TOKEN_EXTENSION "true" : "")
                                .data;
    return say(exchange, arena_printf(arena, "n,,%s", attempt->bare_message), SASL_CONTINUE);
}

static SaslStatus prove(const Client *client, SaslExchange *exchange, Bytes input)
{
    Arena *arena = exchange->arena;
    Attempt *attempt = exchange->state;
    Cursor cursor = cursor_at(arena, input);
    const char *challenge = cursor.rest;
    const char *nonce = take(&cursor, "r=");
    Bytes salt;
    gint64 iterations;
    if (!nonce || !g_str_has_prefix(nonce, attempt->nonce) || !take_bytes(&cursor, "s=", &salt))
        return sasl_fail(exchange, "its challenge is malformed");
    if (!g_ascii_string_to_signed(take(&cursor, "i=") ?: "", 10, SCRAM_MIN_ITERATIONS, MAX_ITERATIONS_TO_COMPUTE,
                                  &iterations, NULL))
        return sasl_fail(exchange, "its challenge does not ask for %d to %d iterations", SCRAM_MIN_ITERATIONS,
                         MAX_ITERATIONS_TO_COMPUTE);

    ScramHash hash = client->hash;
    Bytes salted = scram_salt_password(arena, hash, str_of(client->login.password), salt, (int32_t)iterations);
    ScramCredential credential = scram_credential_derive(arena, hash, salted, salt, (int32_t)iterations);
    Str unproven = arena_printf(arena, "c=%s,r=%s", scram_to_base64(arena, sasl_token_of(STR("n,,"))), nonce);
    Str transcript = arena_printf(arena, "%s,%s,%s", attempt->bare_message, challenge, unproven.data);
    Bytes proof = exclusive_or(arena, scram_client_key(arena, hash, salted),
                               scram_hmac(arena, hash, credential.stored_key, transcript));
    attempt->awaited_signature = scram_hmac(arena, hash, credential.server_key, transcript);
    return say(exchange, arena_printf(arena, "%s,p=%s", unproven.data, scram_to_base64(arena, proof)), SASL_CONTINUE);
}

static SaslStatus check_signature(SaslExchange *exchange, Bytes input)
{
    const Attempt *attempt = exchange->state;
    Cursor cursor = cursor_at(exchange->arena, input);
    Bytes signature;
    return take_bytes(&cursor, "v=", &signature) && sasl_secrets_match(attempt->awaited_signature, signature)
               ? SASL_COMPLETE
               : sasl_fail(exchange, "it did not prove that it holds this user's credential");
}

static SaslStatus step_client(void *side, SaslExchange *exchange, Bytes input)
{
    const Attempt *attempt = exchange->state;
    if (!attempt)
        return introduce(side, exchange);
    return attempt->awaited_signature.data ? check_signature(exchange, input) : prove(side, exchange, input);
}

const SaslMechanism scram_sha_256_mechanism = {
    "SCRAM-SHA-256", LOGIN_MODULE, {set_up_server, step_server}, {set_up_client, step_client}};
const SaslMechanism scram_sha_512_mechanism = {
    "SCRAM-SHA-512", LOGIN_MODULE, {set_up_server, step_server}, {set_up_client, step_client}};
