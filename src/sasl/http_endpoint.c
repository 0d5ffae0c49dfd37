#include "sasl/http_endpoint.h"

#include "base/error.h"
#include "secrets/jvm_options.h"
#include "secrets/tls_client.h"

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

static bool set_up_tls(Arena *arena, HttpEndpoint *endpoint, JaasSection jaas, GError **error)
{
    TlsClientChoices choices = {store_in(jaas, "keystore", arena), store_in(jaas, "truststore", arena),
                                jaas_option(jaas, NULL, "ssl.enabled.protocols"),
                                jaas_option(jaas, NULL, "ssl.cipher.suites")};
    endpoint->tls = tls_client_context_new(&choices, error);
    if (!endpoint->tls)
        return false;
    arena_defer(arena, (GDestroyNotify)SSL_CTX_free, endpoint->tls);
    /* Many servers end a document by hanging up. One that was cut short is not JSON. */
    SSL_CTX_set_options(endpoint->tls, SSL_OP_IGNORE_UNEXPECTED_EOF);
    return true;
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

/* The flag keeps whoever may add a listener from pointing the broker at any file or host. */
static bool is_allowed(const char *url)
{
    const char *list = jvm_property(ALLOWED_URLS_PROPERTY);
    g_auto(GStrv) allowed = list ? setting_split_list(list) : NULL;
    return !allowed || g_strv_contains((const char *const *)allowed, url);
}

HttpEndpoint *http_endpoint_new(Arena *arena, const ScopedSettings *settings, const char *name, JaasSection jaas,
                                GError **error)
{
    const char *text = scoped_text(settings, name);
    if (text && !is_allowed(text)) {
        fail(error, ERROR_CONFIG, CAUSE("%s is not among -D" ALLOWED_URLS_PROPERTY, name),
             REMEDY("Add it there, spelt the same."));
        return NULL;
    }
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
