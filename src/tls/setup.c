#include "tls/setup.h"

#include "base/error.h"
#include "base/logging.h"
#include "tls/distinguished_name.h"

/* A handshake has room for 64 KiB of them. */
#define MAX_AUTHORITY_NAME_BYTES (60 * KIB)

/* A setting that in Java picks an implementation, and the values that pick the usual one. */
static bool check_choice(const ScopedSettings *settings, const char *name, const char *choices, GError **error)
{
    const Property *line = scoped_find(settings, name);
    if (!line || !*line->value)
        return true;
    g_auto(GStrv) known = setting_split_list(choices);
    for (char **choice = known; *choice; choice++)
        if (g_ascii_strcasecmp(*choice, line->value) == 0)
            return true;
    return fail(error, ERROR_CONFIG, CAUSE("%s=%s is not supported", line->name, line->value),
                REMEDY("Remove it, or choose from: %s.", choices));
}

static bool check_choices(const ScopedSettings *settings, GError **error)
{
    return check_choice(settings, "ssl.engine.factory.class",
                        "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory", error) &&
           check_choice(settings, "ssl.keymanager.algorithm", "SunX509, NewSunX509, PKIX, IbmX509", error) &&
           check_choice(settings, "ssl.trustmanager.algorithm", "PKIX, SunPKIX, SunX509, X509, X.509, IbmPKIX, IbmX509",
                        error) &&
           check_choice(settings, "ssl.protocol", "TLSv1.3, TLSv1.2, TLSv1.1, TLSv1, TLS, SSL", error) &&
           check_choice(settings, "ssl.endpoint.identification.algorithm", "https, ldaps", error);
}

static int read_client_auth(const ScopedSettings *settings, TlsUse use)
{
    const Property *line = scoped_find(settings, "ssl.client.auth");
    if (!use.accepts || !line || g_str_equal(line->value, "none"))
        return SSL_VERIFY_NONE;
    if (use.is_under_sasl && g_str_equal(line->name, "ssl.client.auth")) {
        LOG_WARN("As in Kafka, ssl.client.auth does not apply to the SASL_SSL listener %s unless it has that "
                 "listener's prefix",
                 settings->listener);
        return SSL_VERIFY_NONE;
    }
    return SSL_VERIFY_PEER | (g_str_equal(line->value, "requested") ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT);
}

/* In Java this limits only the default suites of the side that connects. */
static bool connects_below_tls_1_3(const ScopedSettings *settings, SSL_CTX *context)
{
    return g_ascii_strncasecmp(scoped_text(settings, "ssl.protocol"), "TLSv1", strlen("TLSv1")) == 0 &&
           g_ascii_strcasecmp(scoped_text(settings, "ssl.protocol"), "TLSv1.3") != 0 &&
           !*scoped_text(settings, "ssl.cipher.suites") && SSL_CTX_get_min_proto_version(context) < TLS1_3_VERSION;
}

/* OpenSSL holds one key of each kind, so going backwards leaves it with the first of each. */
static bool offer_keys(SSL_CTX *context, const KeyStore *store, GError **error)
{
    for (size_t i = store->keys.count; i-- > 0;) {
        const KeyEntry *entry = &store->keys.items[i];
        g_autoptr(Certificates) issuers = X509_chain_up_ref(entry->chain);
        X509_free(sk_X509_shift(issuers));
        X509 *own = sk_X509_value(entry->chain, 0);
        g_autofree char *name = distinguished_name_format(X509_get_subject_name(own));
        if (!SSL_CTX_use_cert_and_key(context, own, entry->key, issuers, true))
            return fail(error, ERROR_CONFIG,
                        CAUSE("The certificate of %s cannot be used: %s", name, openssl_take_error()),
                        REMEDY("Have a new one issued, for a key such as RSA of 2048 bits."));
        if (X509_cmp_current_time(X509_get0_notAfter(own)) < 0)
            LOG_WARN("The certificate of %s has expired, and clients will refuse it", name);
    }
    return true;
}

/* A Java client shows a certificate only if one of these has issued it. */
static void name_authorities(SSL_CTX *context, const KeyStore *store)
{
    size_t size = 0;
    for (int i = 0; i < sk_X509_num(store->trusted); i++)
        size += sizeof(uint16_t) + i2d_X509_NAME(X509_get_subject_name(sk_X509_value(store->trusted, i)), NULL);
    for (int i = 0; size <= MAX_AUTHORITY_NAME_BYTES && i < sk_X509_num(store->trusted); i++)
        SSL_CTX_add_client_CA(context, sk_X509_value(store->trusted, i));
}

static bool prepare_to_accept(TlsSetup *setup, const ScopedSettings *settings, GError **error)
{
    if (!setup->stores.keys)
        return fail(error, ERROR_CONFIG, CAUSE("It has no key store"), REMEDY("Set ssl.keystore.location."));
    if (setup->client_auth && setup->stores.trust)
        name_authorities(setup->context, setup->stores.trust);
    return offer_keys(setup->context, setup->stores.keys, error) &&
           (setup->use.is_under_sasl ||
            (setup->rules = principal_rules_parse(scoped_text(settings, "ssl.principal.mapping.rules"), error)));
}

static SSL_CTX *new_context(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    if (!context)
        return NULL;
    /* No session is resumed: connections last, and each should be judged by today's trust store. */
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_dh_auto(context, true);
    return context;
}

static bool fill(TlsSetup *setup, const ScopedSettings *settings, GError **error)
{
    if (!setup->context)
        return fail(error, ERROR_CONFIG, CAUSE("OpenSSL cannot start: %s", openssl_take_error()),
                    REMEDY("Check openssl.cnf."));
    bool verifies = setup->use.connects || setup->client_auth;
    if (!check_choices(settings, error) ||
        !tls_choose_algorithms(setup->context, scoped_text(settings, "ssl.enabled.protocols"),
                               scoped_text(settings, "ssl.cipher.suites"), error) ||
        !tls_stores_load(settings, verifies, &setup->stores, error))
        return false;
    if (verifies)
        tls_trust(setup->context, setup->stores.trust);
    setup->checks_host_name = *scoped_text(settings, "ssl.endpoint.identification.algorithm");
    setup->connects_below_tls_1_3 = connects_below_tls_1_3(settings, setup->context);
    return !setup->use.accepts || prepare_to_accept(setup, settings, error);
}

TlsSetup *tls_setup_new(const ScopedSettings *settings, TlsUse use, GError **error)
{
    g_autoptr(TlsSetup) setup = g_new(TlsSetup, 1);
    *setup = (TlsSetup){.use = use, .context = new_context(), .client_auth = read_client_auth(settings, use)};
    refcount_init(&setup->refs);
    if (fill(setup, settings, error))
        return g_steal_pointer(&setup);
    if (settings->listener)
        g_prefix_error(error, "TLS for the listener %s: ", settings->listener);
    return NULL;
}

TlsSetup *tls_setup_ref(TlsSetup *setup)
{
    refcount_take(&setup->refs);
    return setup;
}

void tls_setup_unref(TlsSetup *setup)
{
    if (!refcount_drop(&setup->refs))
        return;
    SSL_CTX_free(setup->context);
    tls_stores_release(&setup->stores);
    g_clear_pointer(&setup->rules, principal_rules_free);
    g_free(setup);
}

bool tls_is_client_setting(const char *name)
{
    const Setting *setting = g_str_has_prefix(name, "ssl.") ? setting_find(SCOPE_BROKER, name) : NULL;
    return setting && setting->effect == WORKS && !g_str_has_prefix(name, "ssl.allow.") &&
           !g_str_equal(name, "ssl.client.auth") && !g_str_equal(name, "ssl.principal.mapping.rules");
}
