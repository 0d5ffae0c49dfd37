/* http.h - fetches a small document from an issuer of tokens, by http: or https:, or from a file: URL.
 *
 * It follows no redirection and uses no proxy.
 * Ownership  An endpoint lives in the arena that it was made in.
 * Threads    Any, with no lock held. A call blocks until the endpoint's timeouts at most.
 */
#pragma once

#include "config/scoped.h"
#include "secrets/jaas.h"

#define HTTP_MAX_DOCUMENT_BYTES MIB

typedef struct HttpEndpoint HttpEndpoint;

/* The URL is the value of the setting `name`. As in Kafka, the ssl.* settings for https are options of the JAAS entry;
 * without a trust store, the system's authorities are trusted. NULL on error. */
HttpEndpoint *http_endpoint_new(Arena *arena, const ScopedSettings *settings, const char *name, JaasSection jaas,
                                GError **error);

/* Without the query, which may hold a secret. */
const char *http_endpoint_name(const HttpEndpoint *endpoint);
bool http_endpoint_is_file(const HttpEndpoint *endpoint);

typedef struct {
    const char *authorization; /* the header's value, or NULL */
    const char *form;          /* to post; NULL makes it a GET */
    /* After a fault that may pass, it pauses, each time for twice as long, until `patience_ms` have gone by. */
    int64_t first_pause_ms, patience_ms;
} HttpRequest;

/* The document is NUL-terminated, and has no byte-order mark. A fault that may pass is an ERROR_NETWORK. */
G_GNUC_WARN_UNUSED_RESULT
bool http_fetch(const HttpEndpoint *endpoint, HttpRequest request, Arena *arena, Str *document, GError **error);
