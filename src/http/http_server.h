/* http_server.h - answers GET and HEAD, one request to a connection, each on a thread of its own.
 *
 * Ownership  The server owns its sockets and threads.
 * Threads    Start and stop it from one, with no lock held. The responder runs on many at once.
 */
#pragma once

#include "protocol/endpoint.h"

typedef enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_TOO_LARGE = 431,
    HTTP_UNAVAILABLE = 503,
} HttpStatus;

typedef struct {
    const char *path;
    const char *query; /* still encoded, and empty if there is none */
} HttpRequest;

/* It starts out as HTTP_OK, with empty plain text. */
typedef struct {
    HttpStatus status;
    const char *content_type;
    GString *body;
    void (*on_sent)(void *context); /* or NULL. Also if the sending fails. */
} HttpResponse;

typedef void HttpResponder(void *context, HttpRequest request, HttpResponse *response);

typedef struct HttpServer HttpServer;

/* `setting` is where the address came from, for errors. NULL on error. */
HttpServer *http_server_start(const Endpoint *address, const char *setting, HttpResponder *respond, void *context,
                              GError **error);
int http_server_port(const HttpServer *server);

/* Hangs up on every client, and waits for the responders that are running. */
void http_server_free(HttpServer *server);

void http_refuse(HttpResponse *response, HttpStatus status, const char *reason);
