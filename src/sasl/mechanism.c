#include "sasl/mechanism.h"

#include <openssl/crypto.h>

#include "sasl/gssapi.h"
#include "sasl/oauthbearer.h"
#include "sasl/plain.h"
#include "sasl/scram.h"

const SaslMechanism *const sasl_mechanisms[] = {&plain_mechanism,  &scram_sha_256_mechanism, &scram_sha_512_mechanism,
                                                &gssapi_mechanism, &oauthbearer_mechanism,   NULL};

SaslStatus sasl_fail(SaslExchange *exchange, const char *cause_format, ...)
{
    va_list arguments;
    va_start(arguments, cause_format);
    g_autofree char *cause = g_strdup_vprintf(cause_format, arguments);
    va_end(arguments);
    exchange->cause = arena_cstr(exchange->arena, str_of(cause));
    return SASL_FAILED;
}

bool sasl_secrets_match(Bytes secret, Bytes offered)
{
    g_auto(Arena) arena = {0};
    Bytes expected = scram_digest(&arena, SCRAM_SHA_256, secret);
    return CRYPTO_memcmp(expected.data, scram_digest(&arena, SCRAM_SHA_256, offered).data, expected.size) == 0;
}
