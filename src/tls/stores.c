#include "tls/stores.h"

#include "base/error.h"

/* Templates and container images leave a line empty to mean that it is not set. */
static const char *given(const ScopedSettings *settings, const char *name)
{
    const char *text = scoped_text(settings, name);
    return text && *text ? text : NULL;
}

static bool refuse(GError **error, const char *cause)
{
    return fail(error, ERROR_CONFIG, CAUSE("%s", cause), NO_REMEDY);
}

static bool load_keys(const ScopedSettings *settings, KeyStore **store, GError **error)
{
    StoreSource source = {
        .type = given(settings, "ssl.keystore.type"),
        .path = given(settings, "ssl.keystore.location"),
        .password = scoped_text(settings, "ssl.keystore.password"),
        .key_password = given(settings, "ssl.key.password"),
        .inline_certificates = given(settings, "ssl.keystore.certificate.chain"),
        .inline_key = given(settings, "ssl.keystore.key"),
    };
    bool is_pem = source.type && g_ascii_strcasecmp(source.type, "PEM") == 0;
    if (!source.inline_key != !source.inline_certificates)
        return refuse(error, "Only one of ssl.keystore.key and ssl.keystore.certificate.chain is set. Set both");
    if (source.inline_key && source.path)
        return refuse(error, "Both ssl.keystore.key and ssl.keystore.location are set. Keep one");
    if (source.inline_key && !is_pem)
        return refuse(error, "ssl.keystore.key is set, which needs ssl.keystore.type=PEM");
    if (!source.inline_key && !source.path)
        return !given(settings, "ssl.keystore.password") ||
               refuse(error, "ssl.keystore.password is set, but ssl.keystore.location is not");
    if (!is_pem && !source.password)
        return refuse(error,
                      "ssl.keystore.location is set, but neither ssl.keystore.password nor ssl.keystore.type=PEM");
    return (*store = key_store_load(&source, error));
}

static bool load_trust(const ScopedSettings *settings, bool must_trust, KeyStore **store, GError **error)
{
    StoreSource source = {
        .type = given(settings, "ssl.truststore.type"),
        .path = given(settings, "ssl.truststore.location"),
        .password = given(settings, "ssl.truststore.password"),
        .inline_certificates = given(settings, "ssl.truststore.certificates"),
    };
    if (source.inline_certificates && source.path)
        return refuse(error, "Both ssl.truststore.certificates and ssl.truststore.location are set. Keep one");
    if (source.inline_certificates && g_ascii_strcasecmp(source.type ?: "", "PEM") != 0)
        return refuse(error, "ssl.truststore.certificates is set, which needs ssl.truststore.type=PEM");
    if (!source.inline_certificates && !source.path) {
        if (source.password)
            return refuse(error, "ssl.truststore.password is set, but ssl.truststore.location is not");
        source = trust_store_of_jvm();
        if (!source.path || !must_trust)
            return true;
    }
    return (*store = trust_store_load(&source, error)) && (!must_trust || trust_store_check(*store, &source, error));
}

bool tls_stores_load(const ScopedSettings *settings, bool must_trust, TlsStores *stores, GError **error)
{
    return load_keys(settings, &stores->keys, error) && load_trust(settings, must_trust, &stores->trust, error);
}

void tls_stores_release(TlsStores *stores)
{
    g_clear_pointer(&stores->keys, key_store_free);
    g_clear_pointer(&stores->trust, key_store_free);
}
