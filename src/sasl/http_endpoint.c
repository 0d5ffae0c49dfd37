#include "sasl/http_endpoint.h"

#include "base/error.h"
#include "secrets/tls_names.h"

enum { DEFAULT_TIMEOUT_MS = 10000 };

static StoreSource store_in(JaasSection jaas, const char *kind, Arena *arena)
{
#define STORE_OPTION(part) jaas_option(jaas, NULL, arena_printf(arena, "ssl.%s." part, kind).data)
    return (StoreSource){
        .type = STORE_OPTION("type"),
        .path = STORE_OPTION("location"),
        .password = STORE_OPTION("password"),
        .key_password = jaas_option(jaas, NULL, "ssl.key.password"),
        .inline_certificates = STORE_OPTION("certificates") ?: STORE_OPTION("certificate.chain"),
        .inline_key = STORE_OPTION("key"),
    };
#undef STORE_OPTION
}

static bool trust_issuer(SSL_CTX *tls, StoreSource source, GError **error)
{
    g_autoptr(KeyStore) store = NULL;
    if (source.path || source.inline_certificates) {
        store = trust_store_load(&source, error);
        if (!store || !trust_store_check(store, &source, error))
            return false;
    }
    tls_trust(tls, store);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, tls_verify_as_java);
    return true;
}

static bool present_key(SSL_CTX *tls, StoreSource source, GError **error)
{
    if (!source.path && !source.inline_key)
        return true;
    g_autoptr(KeyStore) store = key_store_load(&source, error);
    if (!store)
        return false;
    const KeyEntry *entry = &store->keys.items[0];
    bool is_usable = SSL_CTX_use_cert_and_key(tls, sk_X509_value(entry->chain, 0), entry->key, NULL, true) == 1;
    for (int i = 1; is_usable && i < sk_X509_num(entry->chain); i++)
        is_usable = SSL_CTX_add1_chain_cert(tls, sk_X509_value(entry->chain, i)) == 1;
    return is_usable ||
           fail(error, ERROR_CONFIG, CAUSE("The key store in the JAAS entry cannot be used: %s", openssl_take_error()),
                NO_REMEDY);
}

static bool set_up_tls(Arena *arena, HttpEndpoint *endpoint, JaasSection jaas, GError **error)
{
    SSL_CTX *tls = endpoint->tls = SSL_CTX_new(TLS_client_method());
    arena_defer(arena, (GDestroyNotify)SSL_CTX_free, tls);
    /* Many servers end a document by hanging up. One that was cut short is not JSON. */
    SSL_CTX_set_options(tls, SSL_OP_IGNORE_UNEXPECTED_EOF);
    return tls_choose_algorithms(tls, jaas_option(jaas, NULL, "ssl.enabled.protocols"),
                                 jaas_option(jaas, NULL, "ssl.cipher.suites"), error) &&
           trust_issuer(tls, store_in(jaas, "truststore", arena), error) &&
           present_key(tls, store_in(jaas, "keystore", arena), error);
}

static int64_t timeout_in(const ScopedSettings *settings, const char *name)
{
    int64_t timeout_ms = scoped_number(settings, name);
    return timeout_ms > 0 ? timeout_ms : DEFAULT_TIMEOUT_MS;
}

static void take_address(Arena *arena, HttpEndpoint *endpoint, GUri *url, int usual_port)
{
    const char *host = g_uri_get_host(url), *path = g_uri_get_path(url), *query = g_uri_get_query(url);
    int port = g_uri_get_port(url) < 0 ? usual_port : g_uri_get_port(url);
    endpoint->host = arena_cstr(arena, str_of(host));
    endpoint->port = arena_printf(arena, "%d", port).data;
    endpoint->authority = arena_printf(arena, strchr(host, ':') ? "[%s]" : "%s", host).data;
    if (port != usual_port)
        endpoint->authority = arena_printf(arena, "%s:%d", endpoint->authority, port).data;
    endpoint->target = arena_printf(arena, "%s%s%s", *path ? path : "/", query ? "?" : "", query ?: "").data;
    endpoint->name = arena_printf(arena, "%s://%s%s", g_uri_get_scheme(url), endpoint->authority, path).data;
}

HttpEndpoint *http_endpoint_new(Arena *arena, const ScopedSettings *settings, const char *name, JaasSection jaas,
                                GError **error)
{
    const char *text = scoped_text(settings, name);
    g_autoptr(GUri) url = text ? g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL) : NULL;
    const char *scheme = url ? g_uri_get_scheme(url) : "";
    bool has_host = url && *(g_uri_get_host(url) ?: ""), uses_tls = g_str_equal(scheme, "https");

    HttpEndpoint *endpoint = ARENA_NEW(arena, HttpEndpoint);
    g_autofree char *file = g_str_equal(scheme, "file") ? g_uri_unescape_string(g_uri_get_path(url), NULL) : NULL;
    if (file && (!has_host || g_str_equal(g_uri_get_host(url), "localhost"))) {
        endpoint->name = endpoint->file = arena_cstr(arena, str_of(file));
        return endpoint;
    }
    if (!has_host || !(uses_tls || g_str_equal(scheme, "http"))) {
        fail(error, ERROR_CONFIG, CAUSE("%s is %s", name, text ? "not a URL that can be fetched" : "not set"),
             REMEDY("Write it as https://host/path, http://host/path or file:///path."));
        return NULL;
    }
    take_address(arena, endpoint, url, uses_tls ? 443 : 80);
    endpoint->connect_timeout_ms = timeout_in(settings, "sasl.login.connect.timeout.ms");
    endpoint->read_timeout_ms = timeout_in(settings, "sasl.login.read.timeout.ms");
    return !uses_tls || set_up_tls(arena, endpoint, jaas, error) ? endpoint : NULL;
}

const char *http_endpoint_name(const HttpEndpoint *endpoint)
{
    return endpoint->name;
}

bool http_endpoint_is_file(const HttpEndpoint *endpoint)
{
    return endpoint->file != NULL;
}
