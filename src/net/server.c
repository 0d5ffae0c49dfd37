#include "net/server.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/logging.h"
#include "base/thread.h"
#include "net/socket.h"

enum { ACCEPT_RETRY_MS = 100 };

typedef struct {
    Server *server;
    const char *name;
    const char *description;
    atomic_bool is_reserved;
    int socket;
    bool is_accepting;
    bool is_closed; /* under the server's lock */
    pthread_t thread;
} Listener;

typedef struct {
    ListLink link;
    const Listener *listener;
    int socket;
    struct sockaddr_storage peer;
} Accepted;

struct Server {
    ServerOptions options;
    Budget *budget;

    Mutex setup_lock;
    Arena arena; /* keeps a closed listener too, for the connections that it accepted */
    GPtrArray *listeners;
    ServeConnection *serve; /* NULL until the start */
    void *context;

    Mutex lock;
    Condition connection_ended; /* or a limit has changed, or a listener is closing */
    ListLink accepted;
    int32_t connection_count;
    bool stopping; /* set with both locks held */
};

Server *server_new(const ServerOptions *options)
{
    Server *server = g_new(Server, 1);
    *server = (Server){
        .options = *options,
        .listeners = g_ptr_array_new(),
        .budget = budget_new(options->max_queued_request_bytes > 0 ? (size_t)options->max_queued_request_bytes
                                                                   : DEFAULT_REQUEST_BUDGET),
        .setup_lock = MUTEX_INIT(LOCK_CONTROL),
        .lock = MUTEX_INIT(LOCK_LEAF),
        .connection_ended = CONDITION_INIT,
    };
    list_init(&server->accepted);
    return server;
}

static bool admit(Server *server, Accepted *accepted)
{
    LOCK_SCOPE(&server->lock);
    list_append(&server->accepted, &accepted->link);
    server->connection_count++;
    return !server->stopping;
}

static void dismiss(Server *server, Accepted *accepted)
{
    /* Unlinked before it is closed, so that server_stop() never touches a descriptor that has been reused. */
    mutex_lock(&server->lock);
    list_unlink(&accepted->link);
    mutex_unlock(&server->lock);
    close(accepted->socket);
    g_free(accepted);

    LOCK_SCOPE(&server->lock);
    server->connection_count--;
    condition_broadcast(&server->connection_ended);
}

static void *run_connection(void *argument)
{
    Accepted *accepted = argument;
    Server *server = accepted->listener->server;
    pthread_detach(pthread_self());

    ConnectionLimits limits = {
        .max_frame_bytes = server->options.max_request_bytes,
        .max_idle_ms = server->options.max_idle_ms < 0 ? INT64_MAX : server->options.max_idle_ms,
        .budget = accepted->listener->is_reserved ? NULL : server->budget,
    };
    Connection *connection = connection_new(accepted->socket, &accepted->peer, accepted->listener->name, &limits);
    server->serve(server->context, connection);
    connection_free(connection);
    dismiss(server, accepted);
    return NULL;
}

/* At the limit a new client is kept waiting, not refused, as it is by Kafka. False if the listener is closing. */
static bool wait_for_room(const Listener *listener)
{
    Server *server = listener->server;
    LOCK_SCOPE(&server->lock);
    while (!listener->is_closed && !listener->is_reserved &&
           server->connection_count >= server->options.max_connections) {
        LOG_LIMITED(LEVEL_WARN, "New connections to %s must wait: all %d are in use. Raise max.connections for more.",
                    listener->description, server->connection_count);
        condition_wait(&server->connection_ended, &server->lock, NO_DEADLINE);
    }
    return !listener->is_closed;
}

/* False if the listener is closing. */
static bool pause_after_failure(const Listener *listener, const char *action, int failure)
{
    Server *server = listener->server;
    LOCK_SCOPE(&server->lock);
    if (server->stopping || listener->is_closed)
        return false;
    LOG_LIMITED(LEVEL_ERROR,
                "Cannot %s a connection to %s: %s. Raise the limits on open files and processes (ulimit -n, -u), or "
                "lower max.connections.",
                action, listener->description, g_strerror(failure));
    condition_wait(&server->connection_ended, &server->lock, deadline_after(ACCEPT_RETRY_MS));
    return true;
}

static bool accept_one(const Listener *listener)
{
    Accepted pending = {.listener = listener};
    pending.socket =
        accept4(listener->socket, (struct sockaddr *)&pending.peer, &(socklen_t){sizeof pending.peer}, SOCK_CLOEXEC);
    if (pending.socket < 0)
        return errno == ECONNABORTED || errno == EINTR || pause_after_failure(listener, "accept", errno);
    if (!wait_for_room(listener)) {
        close(pending.socket);
        return false;
    }

    Accepted *accepted = g_memdup2(&pending, sizeof pending);
    pthread_t thread;
    int failure = admit(listener->server, accepted) ? thread_try_start(&thread, "connection", run_connection, accepted)
                                                    : ECANCELED;
    if (!failure)
        return true;
    dismiss(listener->server, accepted);
    return pause_after_failure(listener, "start a thread for", failure);
}

static void *run_listener(void *listener)
{
    while (accept_one(listener))
        continue;
    return NULL;
}

static bool start_accepting(Listener *listener, GError **error)
{
    if (!socket_listen(listener->socket, listener->server->options.backlog, listener->description, error))
        return false;
    listener->thread = thread_start("listener", run_listener, listener);
    listener->is_accepting = true;
    return true;
}

static void close_listener(Listener *listener)
{
    Server *server = listener->server;
    mutex_lock(&server->lock);
    listener->is_closed = true;
    condition_broadcast(&server->connection_ended);
    mutex_unlock(&server->lock);

    shutdown(listener->socket, SHUT_RDWR);
    if (listener->is_accepting)
        pthread_join(listener->thread, NULL);
    close(listener->socket);
    g_ptr_array_remove(server->listeners, listener);
}

static bool uses_port(EndpointArray endpoints, int32_t port)
{
    FOR_EACH (endpoint, endpoints)
        if (endpoint->port == port)
            return true;
    return false;
}

bool server_can_rebind(EndpointArray bound, EndpointArray wanted, GError **error)
{
    g_auto(Arena) arena = {0};
    FOR_EACH (endpoint, wanted) {
        int port = uses_port(bound, endpoint->port) ? 0 : endpoint->port;
        int socket = socket_bind(endpoint->host, port, endpoint_format(&arena, endpoint), error);
        if (socket < 0)
            return false;
        close(socket);
    }
    return true;
}

int server_bind(Server *server, const Endpoint *endpoint, bool is_reserved, GError **error)
{
    LOCK_SCOPE(&server->setup_lock);
    if (server->stopping) {
        fail(error, ERROR_CANCELLED, CAUSE("The server is stopping"), NO_REMEDY);
        return -1;
    }
    const char *description = endpoint_format(&server->arena, endpoint);
    int socket = socket_bind(endpoint->host, endpoint->port, description, error);
    if (socket < 0)
        return -1;
    /* Accepted sockets inherit these. */
    socket_set_buffer_sizes(socket, server->options.send_buffer_bytes, server->options.receive_buffer_bytes);

    Listener *listener = ARENA_NEW(&server->arena, Listener);
    *listener =
        (Listener){server, arena_cstr(&server->arena, str_of(endpoint->listener)), description, is_reserved, socket};
    g_ptr_array_add(server->listeners, listener);
    if (!server->serve || start_accepting(listener, error))
        return socket_local_port(socket);
    close_listener(listener);
    return -1;
}

bool server_start(Server *server, ServeConnection *serve, void *context, GError **error)
{
    LOCK_SCOPE(&server->setup_lock);
    server->serve = serve;
    server->context = context;
    for (guint i = 0; i < server->listeners->len; i++)
        if (!start_accepting(server->listeners->pdata[i], error))
            return false;
    return true;
}

static Listener *find_listener(const Server *server, const char *name)
{
    for (guint i = 0; i < server->listeners->len; i++) {
        Listener *listener = server->listeners->pdata[i];
        if (g_str_equal(listener->name, name))
            return listener;
    }
    return NULL;
}

void server_unbind(Server *server, const char *name)
{
    LOCK_SCOPE(&server->setup_lock);
    Listener *listener = find_listener(server, name);
    if (listener)
        close_listener(listener);
}

void server_set_reserved(Server *server, const char *name, bool is_reserved)
{
    LOCK_SCOPE(&server->setup_lock);
    Listener *listener = find_listener(server, name);
    LOCK_SCOPE(&server->lock);
    if (listener)
        listener->is_reserved = is_reserved;
    condition_broadcast(&server->connection_ended);
}

void server_hang_up(Server *server, const char *name)
{
    LOCK_SCOPE(&server->lock);
    LIST_FOR_EACH (Accepted, accepted, &server->accepted, link)
        if (g_str_equal(accepted->listener->name, name))
            shutdown(accepted->socket, SHUT_RD);
}

void server_set_max_connections(Server *server, int32_t max_connections)
{
    LOCK_SCOPE(&server->lock);
    server->options.max_connections = max_connections;
    condition_broadcast(&server->connection_ended);
}

/* shutdown() does not block, and it ends whatever call the socket's thread is in. */
static void interrupt_connections(Server *server)
{
    LOCK_SCOPE(&server->lock);
    server->stopping = true;
    condition_broadcast(&server->connection_ended);
    LIST_FOR_EACH (Accepted, accepted, &server->accepted, link)
        shutdown(accepted->socket, SHUT_RDWR);
}

void server_stop(Server *server)
{
    mutex_lock(&server->setup_lock);
    interrupt_connections(server);
    budget_close(server->budget);
    while (server->listeners->len > 0)
        close_listener(server->listeners->pdata[0]);
    mutex_unlock(&server->setup_lock);

    LOCK_SCOPE(&server->lock);
    while (server->connection_count > 0)
        condition_wait(&server->connection_ended, &server->lock, NO_DEADLINE);
}

void server_free(Server *server)
{
    server_stop(server);
    g_ptr_array_unref(server->listeners);
    budget_free(server->budget);
    arena_release(&server->arena);
    g_free(server);
}
