/* connection.h - one client's socket: frames in, frames out.
 *
 * Calls block, which stalls nobody but this client. Any failure closes the connection: from then on there are no more
 * frames, and output is dropped. So does holding memory that others wait for while the client falls behind.
 *
 * Ownership  The server's. It lives until the ServeConnection function returns.
 * Threads    The connection's own, and no other.
 */
#pragma once

#include <stdatomic.h>
#include <sys/socket.h>

#include "base/wakeup.h"
#include "net/budget.h"
#include "protocol/caller.h"
#include "protocol/codec.h"

typedef struct Connection Connection;
struct TlsContext;

/* Each may be NULL. */
typedef struct {
    Budget *read_ahead, *requests, *answers;
} Budgets;

typedef struct {
    size_t max_frame_bytes;
    int64_t max_idle_ms;
    Budgets budgets;
    const atomic_bool *server_is_stopping;
} ConnectionLimits;

/* Borrows the socket and the name. */
Connection *connection_new(int socket, int64_t number, const struct sockaddr_storage *peer, const char *listener_name,
                           const ConnectionLimits *limits);
void connection_free(Connection *connection);

/* Comes before all else, and with `tls` makes the handshake. The connection is closed if that fails. */
void connection_begin(Connection *connection, SecurityProtocol protocol, struct TlsContext *tls);

/* For a peer that has yet to authenticate: a larger frame closes the connection, and so does the monotonic deadline. */
void connection_restrict(Connection *connection, size_t max_frame_bytes, int64_t deadline_ms);
void connection_lift_restriction(Connection *connection);

const char *connection_listener_name(const Connection *connection);
const char *connection_peer(const Connection *connection); /* "address:port" */
bool connection_peer_is_loopback(const Connection *connection);

const Caller *connection_caller(const Connection *connection);
/* Copies the principal. Until this is called the caller is anonymous. */
void connection_identify(Connection *connection, Str principal, bool used_token);

bool connection_is_open(const Connection *connection);
bool connection_server_is_stopping(const Connection *connection);
/* Sends what has been answered so far, closes, and logs the peer and the cause. */
void connection_refuse(Connection *connection, const char *cause_format, ...) G_GNUC_PRINTF(2, 3);
void connection_close(Connection *connection);

/* The next frame, if all of it has arrived. It may be changed in place, and is valid until it is finished. */
bool connection_peek_frame(Connection *connection, MutableBytes *frame);
void connection_finish_frame(Connection *connection);

/* Waits for more bytes, and may return with none. Call it only when there is no frame to peek at. */
void connection_receive(Connection *connection);
/* The same, but a signal or the monotonic deadline ends the wait too. */
void connection_receive_or_wake(Connection *connection, Wakeup *wakeup, int64_t deadline_ms);

/* Waits for a signal or the deadline, and reads nothing. False if the client has hung up or the server is stopping. */
bool connection_sleep(Connection *connection, Wakeup *wakeup, int64_t deadline_ms);

/* Comes before making an answer that may be long, and waits while too many lie unread. It holds until the next flush.
 * False if the connection is closed. */
bool connection_reserve_answer(Connection *connection, size_t bytes, bool gives_way);
/* Whether so many lie unread that an answer should take no more memory than it must. */
bool connection_should_be_frugal(const Connection *connection);

/* Answers are encoded here, and leave with the next flush. A slice in them must live until then. */
Frames *connection_output(Connection *connection);
void connection_flush(Connection *connection);
