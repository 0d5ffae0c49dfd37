#include "net/connection.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"
#include "net/inbox.h"
#include "net/socket.h"
#include "tls/accept.h"

enum {
    /* A busy connection waits inside recv(), which saves a poll() for each request. After this long it counts as idle,
     * and gives its buffers back. */
    LINGER_MS = 500,
    /* A client that holds memory is to move 32 KB a second. It may fall behind by only so much, however it trickles. */
    PACE_BYTES_PER_MS = 32,
    MAX_LAG_MS = 30000,
    MAX_LAG_IN_THE_WAY_MS = 2000,
    TLS_HANDSHAKE_MS = 30000,
};
#define KEPT_OUTPUT_BYTES (16 * KIB)
#define UNCLAIMED_ANSWER_BYTES (8 * KIB)
#define TRUNCATED_UNDER_SEND "the log was truncated while it was being sent"

struct Connection {
    int socket;
    TlsSession *tls; /* or NULL */
    bool is_open;
    bool peer_is_loopback;
    AddressText peer, peer_host;
    Caller caller;
    Str principal; /* the caller's, if it has shown one */
    const char *listener_name;
    size_t max_frame_bytes; /* without a restriction */
    int64_t max_idle_ms;
    int64_t restricted_until_ms;
    int64_t on_pace_until_ms; /* means something only while it holds memory */
    const atomic_bool *server_is_stopping;
    Inbox inbox;
    Frames output;
    Claim output_claim;
};

static int64_t linger_ms(const Connection *connection)
{
    return MIN(LINGER_MS, connection->max_idle_ms);
}

Connection *connection_new(int socket, int64_t number, const struct sockaddr_storage *peer, const char *listener_name,
                           const ConnectionLimits *limits)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){
        .socket = socket,
        .is_open = true,
        .peer_is_loopback = socket_address_is_loopback(peer),
        .peer = socket_address_format(peer),
        .peer_host = socket_host_format(peer),
        .caller = {ANONYMOUS_PRINCIPAL, connection->peer_host.text, .connection_number = number},
        .listener_name = listener_name,
        .max_frame_bytes = limits->max_frame_bytes,
        .max_idle_ms = limits->max_idle_ms,
        .restricted_until_ms = NO_DEADLINE,
        .server_is_stopping = limits->server_is_stopping,
        .inbox = {.max_frame_bytes = limits->max_frame_bytes,
                  .shared_claim = {limits->budgets.read_ahead},
                  .large_claim = {limits->budgets.requests}},
        .output_claim = {limits->budgets.answers},
    };
    socket_set_timeout(socket, SO_RCVTIMEO, linger_ms(connection));
    socket_set_timeout(socket, SO_SNDTIMEO, linger_ms(connection));
    return connection;
}

void connection_free(Connection *connection)
{
    g_clear_pointer(&connection->tls, tls_session_free);
    tls_release_thread();
    inbox_release(&connection->inbox);
    frames_release(&connection->output);
    claim_settle(&connection->output_claim);
    str_free(&connection->principal);
    g_free(connection);
}

const char *connection_listener_name(const Connection *connection)
{
    return connection->listener_name;
}

const char *connection_peer(const Connection *connection)
{
    return connection->peer.text;
}

bool connection_peer_is_loopback(const Connection *connection)
{
    return connection->peer_is_loopback;
}

const Caller *connection_caller(const Connection *connection)
{
    return &connection->caller;
}

void connection_identify(Connection *connection, Str principal, bool used_token)
{
    str_free(&connection->principal);
    connection->caller.principal = connection->principal = str_copy(principal);
    connection->caller.used_token = used_token;
}

bool connection_is_open(const Connection *connection)
{
    return connection->is_open;
}

bool connection_server_is_stopping(const Connection *connection)
{
    return *connection->server_is_stopping;
}

void connection_close(Connection *connection)
{
    connection->is_open = false;
}

static void close_and_log(Connection *connection, const char *cause)
{
    if (connection->is_open)
        LOG_LIMITED(LEVEL_WARN, "Closing the connection from %s: %s", connection->peer.text, cause);
    connection_close(connection);
}

void connection_begin(Connection *connection, SecurityProtocol protocol, TlsContext *tls)
{
    connection->caller.protocol = protocol;
    if (!tls)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *user = NULL;
    connection->tls = tls_accept(tls, connection->socket, MIN(TLS_HANDSHAKE_MS, connection->max_idle_ms), &error);
    if (connection->tls && tls_identify_peer(connection->tls, &user, &error) && user) {
        g_autofree char *principal = g_strconcat(USER_PREFIX, user, NULL);
        connection_identify(connection, str_of(principal), false);
    }
    if (error && error->code == ERROR_CANCELLED)
        connection_close(connection);
    else if (error)
        close_and_log(connection, error->message);
    else
        LOG_DEBUG("%s has connected with TLS as %.*s", connection->peer.text, STR_ARGS(connection->caller.principal));
    tls_release_thread();
}

static bool is_restricted(const Connection *connection)
{
    return connection->restricted_until_ms != NO_DEADLINE;
}

void connection_restrict(Connection *connection, size_t max_frame_bytes, int64_t deadline_ms)
{
    connection->inbox.max_frame_bytes = MIN(max_frame_bytes, connection->max_frame_bytes);
    connection->restricted_until_ms = deadline_ms;
}

void connection_lift_restriction(Connection *connection)
{
    connection_restrict(connection, connection->max_frame_bytes, NO_DEADLINE);
}

void connection_refuse(Connection *connection, const char *cause_format, ...)
{
    va_list arguments;
    va_start(arguments, cause_format);
    g_autofree char *cause = g_strdup_vprintf(cause_format, arguments);
    va_end(arguments);
    connection_flush(connection);
    close_and_log(connection, cause);
}

static void refuse_length(Connection *connection)
{
    int32_t length = 0;
    inbox_claimed_length(&connection->inbox, &length);
    bool is_tls_handshake = (uint32_t)length >> 16 == 0x1603 && !connection->tls;
    connection_refuse(connection, "a frame claims %d bytes, but %s is %zu%s", length,
                      is_restricted(connection) ? "the limit before authentication" : "socket.request.max.bytes",
                      connection->inbox.max_frame_bytes,
                      is_tls_handshake ? ". The client seems to speak TLS, and this listener does not" : "");
}

bool connection_peek_frame(Connection *connection, MutableBytes *frame)
{
    if (!connection->is_open)
        return false;
    InboxStatus status = inbox_peek_frame(&connection->inbox, frame);
    if (status == INBOX_BAD_LENGTH)
        refuse_length(connection);
    return status == INBOX_FRAME;
}

void connection_finish_frame(Connection *connection)
{
    inbox_finish_frame(&connection->inbox);
}

static bool holds_memory(const Connection *connection)
{
    return connection->inbox.large.data || connection->output_claim.bytes > 0;
}

/* Counts the bytes that have just moved, if any, and closes the connection if that leaves it too far behind. */
static void check_pace(Connection *connection, size_t moved_bytes)
{
    if (!holds_memory(connection))
        return;
    int64_t now_ms = monotonic_ms();
    connection->on_pace_until_ms =
        MIN(now_ms, connection->on_pace_until_ms + (int64_t)(moved_bytes / PACE_BYTES_PER_MS));
    int64_t lag_ms = now_ms - connection->on_pace_until_ms;
    if (lag_ms <= MAX_LAG_IN_THE_WAY_MS)
        return;
    const Claim *input = &connection->inbox.large_claim, *output = &connection->output_claim;
    bool is_in_frame = inbox_awaits_large_frame(&connection->inbox);
    /* Such as a JoinGroup that waits for its group, or a consumer that pauses. */
    bool is_harmless = !is_in_frame && claim_is_slight(input) && claim_is_slight(output) && lag_ms <= MAX_LAG_MS;
    if (!is_harmless && (claim_is_in_the_way(input) || claim_is_in_the_way(output)))
        close_and_log(connection, "it has stalled with memory that others need (queued.max.request.bytes)");
    else if (is_in_frame && lag_ms > MAX_LAG_MS)
        close_and_log(connection, "its frame has fallen 30 s behind the least pace, of 32 KB a second");
}

/* Whoever holds memory must look up now and then, to see whether others need it. */
static int64_t next_look_ms(const Connection *connection, int64_t deadline_ms)
{
    return holds_memory(connection) ? MIN(deadline_ms, deadline_after(LINGER_MS)) : deadline_ms;
}

/* Follows a call that has lingered in vain. False if the client stays idle for too long, which is left to the caller.
 */
static bool await_client(Connection *connection, short event)
{
    int64_t deadline_ms =
        MIN(deadline_after(connection->max_idle_ms - linger_ms(connection)), connection->restricted_until_ms);
    struct pollfd watched = {.fd = connection->socket, .events = event};
    while (connection->is_open && poll(&watched, 1, poll_timeout_until(next_look_ms(connection, deadline_ms))) <= 0) {
        check_pace(connection, 0);
        if (monotonic_ms() < deadline_ms)
            continue;
        if (is_restricted(connection))
            close_and_log(connection, "it did not authenticate in time");
        return false;
    }
    return true;
}

/* The wait for memory is not the client's doing, so its pace counts from here. */
static void end_wait_for_memory(Connection *connection, bool is_granted)
{
    connection->on_pace_until_ms = monotonic_ms();
    if (!is_granted && connection_server_is_stopping(connection))
        connection_close(connection);
    else if (!is_granted)
        close_and_log(connection, "it has waited 30 s for memory (queued.max.request.bytes)");
}

/* False if nothing came in time. */
static bool try_receive(Connection *connection, int flags)
{
    size_t capacity = connection->inbox.large.capacity;
    MutableBytes room = inbox_room(&connection->inbox);
    if (room.size == 0 || connection->inbox.large.capacity != capacity)
        end_wait_for_memory(connection, room.size > 0);
    ssize_t size = room.size == 0    ? 0
                   : connection->tls ? tls_receive(connection->tls, room, flags)
                                     : recv(connection->socket, room.data, room.size, flags);
    int failure = size < 0 ? errno : 0;
    if (size > 0)
        inbox_received(&connection->inbox, size);
    else if (failure == EPROTO && connection->tls)
        close_and_log(connection, tls_failure(connection->tls)->message);
    else if (failure != EAGAIN && failure != EINTR)
        connection_close(connection);
    check_pace(connection, MAX(size, 0));
    return failure != EAGAIN;
}

static void wait_while_idle(Connection *connection)
{
    if (inbox_is_empty(&connection->inbox))
        inbox_release(&connection->inbox);
    frames_release(&connection->output);
    if (await_client(connection, POLLIN))
        return;
    if (!inbox_is_empty(&connection->inbox))
        close_and_log(connection, "the rest of a frame did not arrive within connections.max.idle.ms");
    connection_close(connection);
}

void connection_receive(Connection *connection)
{
    if (is_restricted(connection) && monotonic_ms() >= connection->restricted_until_ms)
        close_and_log(connection, "it did not authenticate in time");
    while (connection->is_open && !try_receive(connection, 0))
        wait_while_idle(connection);
}

void connection_receive_or_wake(Connection *connection, Wakeup *wakeup, int64_t deadline_ms)
{
    bool has_input = connection->tls && tls_has_input(connection->tls);
    if (!connection->is_open)
        return;
    if (has_input || wakeup_sleep(wakeup, connection->socket, POLLIN, next_look_ms(connection, deadline_ms)))
        try_receive(connection, MSG_DONTWAIT);
    else
        check_pace(connection, 0);
}

bool connection_sleep(Connection *connection, Wakeup *wakeup, int64_t deadline_ms)
{
    if (!connection->is_open ||
        wakeup_sleep(wakeup, connection->socket, POLLRDHUP, next_look_ms(connection, deadline_ms)))
        return false;
    check_pace(connection, 0);
    return connection->is_open;
}

bool connection_reserve_answer(Connection *connection, size_t bytes, bool gives_way)
{
    Demand demand = {bytes, bytes, gives_way ? RANK_GIVES_WAY : RANK_USUAL, deadline_after(MEMORY_WAIT_MS)};
    if (connection->is_open)
        end_wait_for_memory(connection, claim_raise(&connection->output_claim, demand));
    return connection->is_open;
}

bool connection_should_be_frugal(const Connection *connection)
{
    return claim_should_be_frugal(&connection->output_claim);
}

Frames *connection_output(Connection *connection)
{
    return &connection->output;
}

/* Some consumers read their socket only between batches of work, so a write may stall for as long as a read. */
static void wait_for_reader(Connection *connection)
{
    if (!await_client(connection, POLLOUT))
        close_and_log(connection, "it read nothing of its answer for connections.max.idle.ms");
}

/* Returns how many bytes went, given the result of a call that sends. */
static size_t account_for_send(Connection *connection, ssize_t result)
{
    if (result > 0) {
        check_pace(connection, result);
        return result;
    }
    if (result == 0 || errno == ESTALE)
        close_and_log(connection, TRUNCATED_UNDER_SEND);
    else if (errno == EAGAIN)
        wait_for_reader(connection);
    else if (errno == EPIPE || errno == ECONNRESET)
        connection_close(connection);
    else if (errno != EINTR)
        close_and_log(connection, g_strerror(errno));
    return 0;
}

static void send_ciphertext(Connection *connection)
{
    while (connection->is_open && tls_unsent(connection->tls))
        account_for_send(connection, tls_send(connection->tls));
}

/* Ciphertext collects until it makes a batch, so that headers and small slices share a send(). */
static void encrypt_piece(Connection *connection, Bytes plain)
{
    if (!tls_has_room(connection->tls, plain.size))
        send_ciphertext(connection);
    if (connection->is_open && !tls_write(connection->tls, plain))
        close_and_log(connection, tls_failure(connection->tls)->message);
}

static void encrypt_encoded(Connection *connection, size_t from, size_t end)
{
    for (; connection->is_open && from < end; from += TLS_BATCH_BYTES)
        encrypt_piece(connection, (Bytes){connection->output.bytes.data + from, MIN(end - from, TLS_BATCH_BYTES)});
}

static void encrypt_slice(Connection *connection, const FileSlice *slice)
{
    g_auto(Buffer) plain = {0};
    for (size_t from = 0; connection->is_open && from < slice->size; from += TLS_BATCH_BYTES) {
        size_t size = MIN(slice->size - from, TLS_BATCH_BYTES);
        MutableBytes piece = {buffer_reserve(&plain, size), size};
        if (slice->read(slice, from, piece))
            encrypt_piece(connection, bytes_of(piece));
        else
            close_and_log(connection, errno == ESTALE ? TRUNCATED_UNDER_SEND : g_strerror(errno));
    }
}

static void send_encoded(Connection *connection, size_t from, size_t end, int flags)
{
    if (connection->tls) {
        encrypt_encoded(connection, from, end);
        return;
    }
    while (connection->is_open && from < end)
        from += account_for_send(connection, send(connection->socket, connection->output.bytes.data + from, end - from,
                                                  MSG_NOSIGNAL | flags));
}

static void send_slice(Connection *connection, const FileSlice *slice)
{
    if (connection->tls) {
        encrypt_slice(connection, slice);
        return;
    }
    for (size_t from = 0; connection->is_open && from < slice->size;)
        from += account_for_send(connection, slice->send(slice, connection->socket, from));
}

static void claim_output(Connection *connection)
{
    /* What slices were encoded from stays until they have been sent. */
    size_t bytes = connection->output.bytes.size * (connection->output.splices.size > 0 ? 2 : 1);
    claim_set(&connection->output_claim, bytes > UNCLAIMED_ANSWER_BYTES ? bytes : 0);
    /* An answer starts afresh, unless a frame is half way in. */
    if (bytes > 0 && holds_memory(connection) && !inbox_awaits_large_frame(&connection->inbox))
        connection->on_pace_until_ms = monotonic_ms();
}

void connection_flush(Connection *connection)
{
    claim_output(connection);
    Frames *output = &connection->output;
    const Splice *splices = (const Splice *)output->splices.data;
    size_t from = 0;
    for (size_t i = 0; i < output->splices.size / sizeof *splices; i++) {
        send_encoded(connection, from, splices[i].position, MSG_MORE);
        send_slice(connection, splices[i].slice);
        from = splices[i].position;
    }
    send_encoded(connection, from, output->bytes.size, 0);
    if (connection->tls)
        send_ciphertext(connection);

    output->bytes.size = output->splices.size = 0;
    if (output->bytes.capacity > KEPT_OUTPUT_BYTES)
        frames_release(output);
    claim_settle(&connection->output_claim);
}
