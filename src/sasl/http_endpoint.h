/* http_endpoint.h - what the two files of http.h share. Private to sasl/. */
#pragma once

#include <openssl/ssl.h>

#include "sasl/http.h"

struct HttpEndpoint {
    const char *name;
    const char *file; /* if set, nothing below is */
    const char *host, *port, *authority, *target;
    SSL_CTX *tls; /* or NULL */
    int64_t connect_timeout_ms, read_timeout_ms;
};
