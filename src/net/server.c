#include "net/server.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/error.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/logging.h"
#include "base/thread.h"
#include "net/dropped.h"
#include "net/socket.h"

enum { ACCEPT_RETRY_MS = 100 };
#define READ_AHEAD_BUDGET (16 * MIB)

/* The connections of a listener, or of the whole server. Under the server's lock. */
typedef struct {
    ConnectionQuota quota;
    int32_t count;
    Meter meter;
} Usage;

#define UNLIMITED_USAGE ((Usage){{NO_CONNECTION_LIMIT, NO_CONNECTION_LIMIT}})

typedef struct {
    Server *server;
    const char *name;
    const char *description;
    atomic_bool is_reserved;
    int socket;
    SecurityProtocol protocol;
    struct TlsContext *tls;
    bool is_accepting;
    bool is_closed; /* under the server's lock */
    pthread_t thread;
    Usage usage;
} Listener;

typedef struct {
    ListLink link;
    Listener *listener;
    int socket;
    struct sockaddr_storage peer;
    AddressText host;
    int64_t number;
} Accepted;

struct Server {
    ServerOptions options;
    Budgets budgets;
    AddressLimits *address_limits;
    _Atomic int64_t connection_count;

    Mutex setup_lock;
    Arena arena; /* keeps a closed listener too, for the connections that it accepted */
    GPtrArray *listeners;
    ServeConnection *serve; /* NULL until the start */
    void *context;

    Mutex lock;
    Condition connection_ended; /* or a limit has changed, or a listener is closing */
    ListLink accepted;
    Usage usage;
    atomic_bool stopping; /* set with both locks held */
};

Server *server_new(const ServerOptions *options)
{
    size_t memory =
        options->max_queued_request_bytes > 0 ? (size_t)options->max_queued_request_bytes : DEFAULT_REQUEST_BUDGET;
    Server *server = g_new(Server, 1);
    *server = (Server){
        .options = *options,
        .listeners = g_ptr_array_new(),
        .budgets = {budget_new(READ_AHEAD_BUDGET), budget_new(memory), budget_new(memory)},
        .address_limits = address_limits_new(options->rate_windows),
        .usage = UNLIMITED_USAGE,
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
    server->usage.count++;
    accepted->listener->usage.count++;
    return !server->stopping;
}

static void dismiss(Server *server, Accepted *accepted)
{
    /* Unlinked before it is closed, so that server_stop() never touches a descriptor that has been reused. */
    mutex_lock(&server->lock);
    list_unlink(&accepted->link);
    mutex_unlock(&server->lock);
    address_limits_leave(server->address_limits, accepted->host.text);
    close(accepted->socket);
    Listener *listener = accepted->listener;
    g_free(accepted);

    LOCK_SCOPE(&server->lock);
    server->usage.count--;
    listener->usage.count--;
    condition_broadcast(&server->connection_ended);
}

static void *run_connection(void *argument)
{
    Accepted *accepted = argument;
    Server *server = accepted->listener->server;

    ConnectionLimits limits = {
        .max_frame_bytes = server->options.max_request_bytes,
        .max_idle_ms = server->options.max_idle_ms < 0 ? INT64_MAX : server->options.max_idle_ms,
        .budgets = accepted->listener->is_reserved ? (Budgets){0} : server->budgets,
        .server_is_stopping = &server->stopping,
    };
    Connection *connection =
        connection_new(accepted->socket, accepted->number, &accepted->peer, accepted->listener->name, &limits);
    connection_begin(connection, accepted->listener->protocol, accepted->listener->tls);
    server->serve(server->context, connection);
    connection_free(connection);
    dismiss(server, accepted);
    return NULL;
}

/* As in Kafka, no connection is held up for longer than one window. */
static int64_t deadline_within_window(const Server *server, int32_t delay_ms)
{
    return deadline_after(MIN(delay_ms, (int64_t)server->options.rate_windows.seconds * 1000));
}

/* This comes first, so that one address's flood uses up nobody else's rate. If false, the socket is seen to. */
static bool address_may_enter(Server *server, const Accepted *pending, DroppedSockets *dropped)
{
    int32_t delay_ms = address_limits_pace(server->address_limits, pending->host.text);
    if (delay_ms == 0 && address_limits_enter(server->address_limits, pending->host.text))
        return true;
    if (delay_ms > 0)
        dropped_add(dropped, pending->socket, deadline_within_window(server, delay_ms));
    else
        close(pending->socket);
    return false;
}

static int32_t count_against_rate(const Server *server, Usage *usage)
{
    if (usage->quota.max_per_second == NO_CONNECTION_LIMIT)
        return 0;
    Rate rate = rate_over_windows(usage->quota.max_per_second, server->options.rate_windows);
    return meter_charge(&usage->meter, rate, 1, monotonic_ms());
}

static void wait_for_turn(Listener *listener)
{
    Server *server = listener->server;
    int32_t servers_delay_ms = listener->is_reserved ? 0 : count_against_rate(server, &server->usage);
    int32_t own_delay_ms = count_against_rate(server, &listener->usage);
    if (servers_delay_ms == 0 && own_delay_ms == 0)
        return;
    LOG_LIMITED(LEVEL_INFO, "New connections to %s are held to max.connection.creation.rate", listener->description);
    int64_t deadline_ms = deadline_within_window(server, MAX(servers_delay_ms, own_delay_ms));
    while (!listener->is_closed && condition_wait(&server->connection_ended, &server->lock, deadline_ms))
        continue;
}

/* NULL if there is room. */
static const Usage *find_full(const Listener *listener)
{
    const Usage *own = &listener->usage, *whole = &listener->server->usage;
    if (own->count >= own->quota.max_count)
        return own;
    return !listener->is_reserved && whole->count >= whole->quota.max_count ? whole : NULL;
}

/* At a limit a new client is kept waiting, not refused, as it is by Kafka. False if the listener is closing. */
static bool wait_for_room(Listener *listener)
{
    Server *server = listener->server;
    LOCK_SCOPE(&server->lock);
    wait_for_turn(listener);
    for (const Usage *full; !listener->is_closed && (full = find_full(listener));) {
        LOG_LIMITED(LEVEL_WARN, "New connections to %s must wait: all %d are in use. Raise %smax.connections for more.",
                    listener->description, full->count, full == &listener->usage ? "the listener's " : "");
        condition_wait(&server->connection_ended, &server->lock, NO_DEADLINE);
    }
    return !listener->is_closed;
}

static void log_shortage(const Listener *listener, const char *action, int failure)
{
    LOG_LIMITED(LEVEL_ERROR,
                "Cannot %s a connection to %s: %s. Raise the limits on open files and processes (ulimit -n, -u), or "
                "lower max.connections.",
                action, listener->description, g_strerror(failure));
}

/* False if the listener is closing. */
static bool pause_after_failure(const Listener *listener, const char *action, int failure)
{
    Server *server = listener->server;
    LOCK_SCOPE(&server->lock);
    if (server->stopping || listener->is_closed)
        return false;
    log_shortage(listener, action, failure);
    condition_wait(&server->connection_ended, &server->lock, deadline_after(ACCEPT_RETRY_MS));
    return true;
}

static bool accept_one(Listener *listener, DroppedSockets *dropped)
{
    dropped_tend(dropped, listener->socket);
    Accepted pending = {.listener = listener};
    pending.socket =
        accept4(listener->socket, (struct sockaddr *)&pending.peer, &(socklen_t){sizeof pending.peer}, SOCK_CLOEXEC);
    if (pending.socket < 0)
        return errno == ECONNABORTED || errno == EINTR || pause_after_failure(listener, "accept", errno);
    if (!descriptor_is_within(pending.socket,
                              listener->is_reserved ? DESCRIPTORS_FOR_BROKERS : DESCRIPTORS_FOR_CLIENTS)) {
        log_shortage(listener, "keep", EMFILE);
        close(pending.socket);
        return true;
    }
    pending.host = socket_host_format(&pending.peer);
    if (!address_may_enter(listener->server, &pending, dropped))
        return true;
    if (!wait_for_room(listener)) {
        address_limits_leave(listener->server->address_limits, pending.host.text);
        close(pending.socket);
        return false;
    }

    pending.number = ++listener->server->connection_count; /* here, since threads start in any order */
    Accepted *accepted = g_memdup2(&pending, sizeof pending);
    int failure =
        admit(listener->server, accepted) ? thread_start_expendable("connection", run_connection, accepted) : ECANCELED;
    if (!failure)
        return true;
    dismiss(listener->server, accepted);
    return pause_after_failure(listener, "start a thread for", failure);
}

static void *run_listener(void *listener)
{
    DroppedSockets dropped = {0};
    while (accept_one(listener, &dropped))
        continue;
    dropped_close_all(&dropped);
    return NULL;
}

static ListenerOrigin origin_of(const char *description)
{
    return (ListenerOrigin){description, "listeners"};
}

static bool start_accepting(Listener *listener, GError **error)
{
    if (!socket_listen(listener->socket, listener->server->options.backlog, origin_of(listener->description), error))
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
        int socket = socket_bind(endpoint->host, port, origin_of(endpoint_format(&arena, endpoint)), error);
        if (socket < 0)
            return false;
        close(socket);
    }
    return true;
}

int server_bind(Server *server, const Endpoint *endpoint, bool is_reserved, struct TlsContext *tls, GError **error)
{
    LOCK_SCOPE(&server->setup_lock);
    if (server->stopping) {
        fail(error, ERROR_CANCELLED, CAUSE("The server is stopping"), NO_REMEDY);
        return -1;
    }
    const char *description = endpoint_format(&server->arena, endpoint);
    int socket = socket_bind(endpoint->host, endpoint->port, origin_of(description), error);
    if (socket < 0)
        return -1;
    /* Accepted sockets inherit these. */
    socket_set_buffer_sizes(socket, server->options.send_buffer_bytes, server->options.receive_buffer_bytes);

    Listener *listener = ARENA_NEW(&server->arena, Listener);
    *listener = (Listener){server,      arena_cstr(&server->arena, str_of(endpoint->listener)),
                           description, is_reserved,
                           socket,      endpoint->protocol,
                           tls};
    listener->usage = UNLIMITED_USAGE;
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

void server_limit(Server *server, const char *name, ConnectionQuota quota)
{
    LOCK_SCOPE(&server->setup_lock);
    Listener *listener = name ? find_listener(server, name) : NULL;
    if (name && !listener)
        return;
    LOCK_SCOPE(&server->lock);
    Usage *usage = listener ? &listener->usage : &server->usage;
    if (quota.max_per_second != usage->quota.max_per_second)
        usage->meter = (Meter){0};
    usage->quota = quota;
    condition_broadcast(&server->connection_ended);
}

int32_t server_connection_count(Server *server)
{
    LOCK_SCOPE(&server->lock);
    return server->usage.count;
}

AddressLimits *server_address_limits(Server *server)
{
    return server->address_limits;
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
    budget_close(server->budgets.requests);
    budget_close(server->budgets.answers);
    while (server->listeners->len > 0)
        close_listener(server->listeners->pdata[0]);
    mutex_unlock(&server->setup_lock);

    LOCK_SCOPE(&server->lock);
    while (server->usage.count > 0)
        condition_wait(&server->connection_ended, &server->lock, NO_DEADLINE);
}

void server_free(Server *server)
{
    server_stop(server);
    g_ptr_array_unref(server->listeners);
    budget_free(server->budgets.read_ahead);
    budget_free(server->budgets.requests);
    budget_free(server->budgets.answers);
    address_limits_free(server->address_limits);
    arena_release(&server->arena);
    g_free(server);
}
