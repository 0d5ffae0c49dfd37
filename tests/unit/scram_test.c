#include "sasl/scram.h"

#include "unit.h"

typedef struct {
    Arena arena;
    ScramCredential credential;
    void *server, *client;
    SaslExchange of_server, of_client;
} Pair;

static bool find_anyone(void *context, Arena *arena, ScramHash hash G_GNUC_UNUSED, const char *name,
                        ScramAccount *account)
{
    *account = (ScramAccount){*(ScramCredential *)context, arena_cstr(arena, str_of(name)), 77};
    return true;
}

/* The broker holds the password "pencil", for a token if `options` say so. */
static void set_up_pair(Pair *pair, const char *options)
{
    Arena *arena = &pair->arena;
    *pair = (Pair){.of_server = {arena}, .of_client = {arena}};
    pair->credential = scram_credential_new(arena, SCRAM_SHA_512, STR("pencil"), SCRAM_MIN_ITERATIONS);
    SaslSetup setup = {&scram_sha_512_mechanism, arena};
    *(strstr(options, "tokenauth") ? &setup.tokens : &setup.users) = (ScramDirectory){find_anyone, &pair->credential};
    ck_assert(jaas_parse_setting(arena, arena_printf(arena, "M required %s;", options).data, &setup.jaas, NULL));
    pair->server = setup.mechanism->server.set_up(&setup, NULL);
    pair->client = setup.mechanism->client.set_up(&setup, NULL);
}

static SaslStatus step_client(Pair *pair)
{
    return scram_sha_512_mechanism.client.step(pair->client, &pair->of_client, pair->of_server.output);
}

static SaslStatus step_server(Pair *pair)
{
    return scram_sha_512_mechanism.server.step(pair->server, &pair->of_server, pair->of_client.output);
}

/* Returns the broker's verdict. */
static SaslStatus exchange_up_to_the_proof(Pair *pair)
{
    ck_assert(step_client(pair) == SASL_CONTINUE);
    ck_assert(step_server(pair) == SASL_CONTINUE);
    ck_assert(step_client(pair) == SASL_CONTINUE);
    return step_server(pair);
}

TEST(scram, a_credential_is_that_of_the_example_in_rfc_7677)
{
    g_auto(Arena) arena = {0};
    Bytes salt;
    ck_assert(scram_from_base64(&arena, "W22ZaJ0SNY7soEsUEjb6gQ==", &salt));
    Bytes salted = scram_salt_password(&arena, SCRAM_SHA_256, STR("pencil"), salt, 4096);
    ScramCredential credential = scram_credential_derive(&arena, SCRAM_SHA_256, salted, salt, 4096), read;
    ck_assert(scram_credential_parse(&arena, scram_credential_format(&arena, &credential), &read));

    Str transcript =
        STR("n=user,r=rOprNGfwEbeRWgbNEkqO,r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,"
            "s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096,c=biws,r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0");
    ck_assert_str_eq(scram_to_base64(&arena, scram_hmac(&arena, SCRAM_SHA_256, read.server_key, transcript)),
                     "6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
}

TEST(scram, a_malformed_credential_is_not_read)
{
    g_auto(Arena) arena = {0};
    const char *texts[] = {
        "", "salt=AA==,stored_key=AA==,server_key=AA==", "salt=AA==,stored_key=AA==,server_key=AA==,iterations=x",
        "salt=AA==,stored_key=A?A==,server_key=AA==,iterations=1", "salt=AA==,salt=AA==,server_key=AA==,iterations=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ck_assert_msg(!scram_credential_parse(&arena, texts[i], &(ScramCredential){0}), "read %s", texts[i]);
}

TEST(scram, the_two_sides_agree_on_a_token_with_an_awkward_name)
{
    Pair pair;
    set_up_pair(&pair, "username=\"a=2C,é\" password=pencil tokenauth=TRUE");
    ck_assert(exchange_up_to_the_proof(&pair) == SASL_COMPLETE);
    ck_assert(step_client(&pair) == SASL_COMPLETE);
    ck_assert_str_eq(pair.of_server.user, "a=2C,é");
    ck_assert(pair.of_server.used_token && pair.of_server.expires_ms == 77);
    arena_release(&pair.arena);
}

TEST(scram, the_client_leaves_a_broker_that_lacks_its_credential)
{
    Pair pair;
    set_up_pair(&pair, "username=a password=pencil");
    pair.credential.server_key = pair.credential.stored_key;
    ck_assert(exchange_up_to_the_proof(&pair) == SASL_COMPLETE);
    ck_assert(step_client(&pair) == SASL_FAILED);
    arena_release(&pair.arena);
}

TEST(scram, the_client_refuses_to_compute_for_minutes)
{
    Pair pair;
    set_up_pair(&pair, "username=a password=pencil");
    pair.credential.iterations = INT32_MAX;
    ck_assert(step_client(&pair) == SASL_CONTINUE && step_server(&pair) == SASL_CONTINUE);
    ck_assert(step_client(&pair) == SASL_FAILED);
    arena_release(&pair.arena);
}

TEST(scram, no_proof_that_is_cut_short_or_changed_is_accepted)
{
    Pair pair;
    set_up_pair(&pair, "username=a password=pencil");
    ck_assert(exchange_up_to_the_proof(&pair) == SASL_COMPLETE);
    Bytes whole = pair.of_client.output;
    for (size_t i = 0; i < whole.size; i++) {
        pair.of_client.output = (Bytes){whole.data, i};
        ck_assert_msg(step_server(&pair) == SASL_FAILED, "accepted %zu bytes", i);
        uint8_t *changed = arena_copy(&pair.arena, whole.data, whole.size);
        changed[i] ^= 1;
        pair.of_client.output = (Bytes){changed, whole.size};
        ck_assert_msg(step_server(&pair) == SASL_FAILED, "accepted a change at %zu", i);
    }
    arena_release(&pair.arena);
}
