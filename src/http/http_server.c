#include "http/http_server.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/thread.h"
#include "net/socket.h"

enum {
    MAX_CONNECTIONS = 32,
    MAX_REQUEST_BYTES = 8192,
    REQUEST_MS = 5000,
    RESPONSE_MS = 15000,
    PARTING_MS = 200,
    ACCEPT_RETRY_MS = 100,
    BACKLOG = 128,
};

struct HttpServer {
    int socket;
    pthread_t listener;
    HttpResponder *respond;
    void *context;

    Mutex lock;
    Condition visitor_left;
    ListLink visitors; /* the oldest first */
    int visitor_count;
    bool is_stopping;
};

typedef struct {
    ListLink link;
    HttpServer *server;
    int socket;
    atomic_bool has_asked;
} Visitor;

void http_refuse(HttpResponse *response, HttpStatus status, const char *reason)
{
    response->status = status;
    g_string_printf(response->body, "%s\n", reason);
}

static bool await_socket(int socket, short event, int64_t deadline_ms)
{
    return monotonic_ms() < deadline_ms &&
           TEMP_FAILURE_RETRY(poll(&(struct pollfd){socket, event}, 1, poll_timeout_until(deadline_ms))) > 0;
}

/* Leaves the request line and the headers in `head`, which starts zeroed. */
static bool receive_head(int socket, char head[MAX_REQUEST_BYTES + 1], HttpResponse *response)
{
    int64_t deadline_ms = deadline_after(REQUEST_MS);
    for (ssize_t size = 0, more = 0; !strstr(head, "\n\r\n") && !strstr(head, "\n\n"); size += more) {
        if (size == MAX_REQUEST_BYTES)
            http_refuse(response, HTTP_TOO_LARGE, "A request may have 8 KiB.");
        else if (!await_socket(socket, POLLIN, deadline_ms))
            http_refuse(response, HTTP_REQUEST_TIMEOUT, "A request must arrive within 5 seconds.");
        else if ((more = recv(socket, head + size, MAX_REQUEST_BYTES - size, 0)) <= 0 || !g_ascii_isupper(head[0]))
            http_refuse(response, HTTP_BAD_REQUEST, "This port speaks plain HTTP.");
        if (response->status != HTTP_OK)
            return false;
    }
    return true;
}

static void answer(const HttpServer *server, char *head, HttpResponse *response)
{
    head[strcspn(head, "\r\n")] = '\0';
    g_auto(GStrv) words = g_strsplit(head, " ", -1);
    if (g_strv_length(words) != 3 || !g_str_has_prefix(words[2], "HTTP/1.")) {
        http_refuse(response, HTTP_BAD_REQUEST, "The first line must be like: GET /metrics HTTP/1.1");
    } else if (!g_str_equal(words[0], "GET") && !g_str_equal(words[0], "HEAD")) {
        http_refuse(response, HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are served.");
    } else {
        char *query = words[1];
        const char *path = strsep(&query, "?");
        server->respond(server->context, (HttpRequest){path, query ?: ""}, response);
    }
}

static bool send_all(int socket, Str text, int flags, int64_t deadline_ms)
{
    for (size_t done = 0; done < text.size;) {
        if (!await_socket(socket, POLLOUT, deadline_ms))
            return false;
        ssize_t sent = send(socket, text.data + done, text.size - done, MSG_NOSIGNAL | MSG_DONTWAIT | flags);
        if (sent < 0 && errno != EAGAIN)
            return false;
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

static void send_response(int socket, const HttpResponse *response, bool has_body)
{
    g_autofree char *head = g_strdup_printf(
        "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\nAllow: GET, HEAD\r\nCache-Control: no-store\r\n"
        "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'\r\n"
        "X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n",
        response->status, response->status == HTTP_OK ? "OK" : "Refused", response->content_type, response->body->len);
    int64_t deadline_ms = deadline_after(RESPONSE_MS);
    if (send_all(socket, str_of(head), MSG_MORE, deadline_ms) && has_body)
        send_all(socket, (Str){response->body->str, response->body->len}, 0, deadline_ms);
}

/* Closing with input unread would reset the connection, and the client might never see the answer. */
static void part(int socket)
{
    shutdown(socket, SHUT_WR);
    int64_t deadline_ms = deadline_after(PARTING_MS);
    char unwanted[MAX_REQUEST_BYTES];
    while (await_socket(socket, POLLIN, deadline_ms) && recv(socket, unwanted, sizeof unwanted, 0) > 0)
        continue;
}

static void dismiss(Visitor *visitor)
{
    HttpServer *server = visitor->server;
    LOCK_SCOPE(&server->lock);
    list_unlink(&visitor->link);
    close(visitor->socket);
    g_free(visitor);
    server->visitor_count--;
    condition_broadcast(&server->visitor_left);
}

static void *serve(void *argument)
{
    Visitor *visitor = argument;
    HttpResponse response = {HTTP_OK, "text/plain; charset=utf-8", g_string_new(NULL)};
    char head[MAX_REQUEST_BYTES + 1] = "";
    visitor->has_asked = receive_head(visitor->socket, head, &response);
    if (visitor->has_asked)
        answer(visitor->server, head, &response);
    send_response(visitor->socket, &response, !g_str_has_prefix(head, "HEAD "));
    g_string_free(response.body, true);
    if (response.on_sent)
        response.on_sent(visitor->server->context);
    part(visitor->socket);
    dismiss(visitor);
    return NULL;
}

/* Whoever has been silent for longest makes room, so idle connections cannot keep a health check out. */
static void hang_up_on_a_silent_one(HttpServer *server)
{
    LIST_FOR_EACH (Visitor, visitor, &server->visitors, link) {
        if (!visitor->has_asked) {
            shutdown(visitor->socket, SHUT_RDWR);
            return;
        }
    }
}

static Visitor *admit(HttpServer *server, int socket)
{
    LOCK_SCOPE(&server->lock);
    if (server->visitor_count == MAX_CONNECTIONS)
        hang_up_on_a_silent_one(server);
    while (server->visitor_count == MAX_CONNECTIONS)
        condition_wait(&server->visitor_left, &server->lock, NO_DEADLINE);
    Visitor *visitor = g_memdup2(&(Visitor){.server = server, .socket = socket}, sizeof *visitor);
    list_append(&server->visitors, &visitor->link);
    server->visitor_count++;
    if (server->is_stopping)
        shutdown(socket, SHUT_RDWR);
    return visitor;
}

/* False if the server is stopping. */
static bool pause_after_failure(HttpServer *server)
{
    LOCK_SCOPE(&server->lock);
    if (!server->is_stopping)
        condition_wait(&server->visitor_left, &server->lock, deadline_after(ACCEPT_RETRY_MS));
    return !server->is_stopping;
}

static void *listen_for_visitors(void *argument)
{
    HttpServer *server = argument;
    for (;;) {
        int socket = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0 && !pause_after_failure(server))
            return NULL;
        Visitor *visitor = socket < 0 ? NULL : admit(server, socket);
        if (visitor && thread_start_expendable("http", serve, visitor) != 0)
            dismiss(visitor);
    }
}

HttpServer *http_server_start(const Endpoint *address, const char *setting, HttpResponder *respond, void *context,
                              GError **error)
{
    g_auto(Arena) arena = {0};
    ListenerOrigin origin = {endpoint_format(&arena, address), setting};
    int socket = socket_bind(address->host, address->port, origin, error);
    if (socket < 0)
        return NULL;
    if (!socket_listen(socket, BACKLOG, origin, error)) {
        close(socket);
        return NULL;
    }
    HttpServer *server = g_new(HttpServer, 1);
    *server = (HttpServer){socket, .respond = respond, .context = context, .lock = MUTEX_INIT(LOCK_LEAF),
                           .visitor_left = CONDITION_INIT};
    list_init(&server->visitors);
    server->listener = thread_start("http-listener", listen_for_visitors, server);
    return server;
}

int http_server_port(const HttpServer *server)
{
    return socket_local_port(server->socket);
}

void http_server_free(HttpServer *server)
{
    mutex_lock(&server->lock);
    server->is_stopping = true;
    LIST_FOR_EACH (Visitor, visitor, &server->visitors, link)
        shutdown(visitor->socket, SHUT_RDWR);
    mutex_unlock(&server->lock);
    shutdown(server->socket, SHUT_RDWR);
    pthread_join(server->listener, NULL);

    mutex_lock(&server->lock);
    while (server->visitor_count > 0)
        condition_wait(&server->visitor_left, &server->lock, NO_DEADLINE);
    mutex_unlock(&server->lock);
    close(server->socket);
    g_free(server);
}
