/* server.h - listeners, and a thread for each connection that they accept.
 *
 * Ownership  The server owns its sockets and connections.
 * Threads    Any that holds no lock. Each listener and each connection has a thread of its own.
 */
#pragma once

#include "net/address_limits.h"
#include "net/connection.h"
#include "protocol/endpoint.h"

typedef struct Server Server;

/* Runs on the connection's thread, and returns when the connection is over. */
typedef void ServeConnection(void *context, Connection *connection);

typedef struct {
    int32_t send_buffer_bytes, receive_buffer_bytes; /* -1: the kernel's choice */
    int32_t backlog;
    int32_t max_request_bytes;
    int64_t max_queued_request_bytes; /* and as much for answers. Not positive: DEFAULT_REQUEST_BUDGET */
    int64_t max_idle_ms;              /* negative: no limit */
    RateWindows rate_windows;
} ServerOptions;

#define DEFAULT_REQUEST_BUDGET (64 * MIB)

Server *server_new(const ServerOptions *options);

/* Claims the address, and returns its port, which matters if the endpoint's is 0; -1 on failure. Clients are refused
 * until server_start(). A reserved listener, for traffic between brokers, is exempt from the server's limits on
 * connections and on memory, but not from its own or an address's. `tls` is borrowed, or NULL. */
int server_bind(Server *server, const Endpoint *endpoint, bool is_reserved, struct TlsContext *tls, GError **error);
/* Tries each wanted address and gives it up again; only its host, if its port is among those that are bound. */
bool server_can_rebind(EndpointArray bound, EndpointArray wanted, GError **error);

G_GNUC_WARN_UNUSED_RESULT
bool server_start(Server *server, ServeConnection *serve, void *context, GError **error);

/* These three take the name of a listener. Unbinding leaves its connections open. */
void server_unbind(Server *server, const char *name);
void server_set_reserved(Server *server, const char *name, bool is_reserved);
/* Each connection that a listener of this name accepted answers what it has received, and then closes. */
void server_hang_up(Server *server, const char *name);

/* Each may be NO_CONNECTION_LIMIT, as it is at first. A client beyond either is kept waiting. */
typedef struct {
    int32_t max_count, max_per_second;
} ConnectionQuota;

/* For the listener of that name, or for the whole server if it is NULL. Connections beyond a lowered limit stay. */
void server_limit(Server *server, const char *name, ConnectionQuota quota);
int32_t server_connection_count(Server *server);
/* A client beyond these is dropped. */
AddressLimits *server_address_limits(Server *server);

/* Closes every listener and connection, and waits for their threads. A request that waits in connection_sleep() ends
 * at once; one that waits for anything else must be cancelled by its owner. Does nothing the second time. */
void server_stop(Server *server);
void server_free(Server *server);
