#include "client/client.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "client/login.h"
#include "client/lookup.h"
#include "client/security.h"
#include "protocol/errors.h"
#include "tls/session.h"
#include "tls/setup.h"

#define FIRST_READ_SIZE (16 * KIB)

enum {
    LENGTH_SIZE = 4,
    /* After this long unused, a connection is checked before a request is staked on it. */
    IDLE_CHECK_MS = 50,
};

typedef struct {
    int16_t lowest, highest;
} VersionRange;

struct Client {
    ClientOptions options; /* with its own copies of the strings */
    char *address;
    Wakeup *wakeup;
    atomic_bool is_interrupted, is_shut_down;

    int socket;
    TlsSession *tls; /* or NULL */
    int32_t correlation_id;
    int64_t last_used_ms;
    int64_t login_due_ms; /* with SASL: when the open connection must log in, or do so again */
    Frames request;
    Buffer answer;
    bool knows_versions;
    VersionRange versions[API_KEY_LIMIT];
};

Client *client_new(const ClientOptions *options, GError **error)
{
    Wakeup *wakeup = wakeup_new();
    if (!wakeup) {
        fail(error, ERROR_NETWORK, CAUSE("Cannot prepare a connection: %s", g_strerror(errno)),
             REMEDY("Raise the limit on open files (ulimit -n)."));
        return NULL;
    }
    Client *client = g_new(Client, 1);
    *client = (Client){.options = *options, .wakeup = wakeup, .socket = -1};
    client->options.client_id = g_strdup(options->client_id);
    client->options.max_answer_size = options->max_answer_size ?: DEFAULT_MAX_ANSWER_SIZE;
    client->options.host = NULL;
    if (options->host)
        client_set_address(client, options->host, options->port);
    return client;
}

static void close_socket(Client *client)
{
    g_clear_pointer(&client->tls, tls_session_free);
    if (client->socket >= 0)
        close(client->socket);
    client->socket = -1;
    client->knows_versions = false;
    client->login_due_ms = 0;
}

void client_disconnect(Client *client)
{
    close_socket(client);
    frames_release(&client->request);
    buffer_release(&client->answer);
}

void client_free(Client *client)
{
    client_disconnect(client);
    wakeup_unref(client->wakeup);
    g_free((char *)client->options.client_id);
    g_free((char *)client->options.host);
    g_free(client->address);
    g_free(client);
}

void client_set_address(Client *client, const char *host, int32_t port)
{
    if (g_strcmp0(host, client->options.host) == 0 && port == client->options.port)
        return;
    close_socket(client);
    g_free((char *)client->options.host);
    g_free(client->address);
    client->options.host = g_strdup(host);
    client->options.port = port;
    client->address = g_strdup_printf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
}

const char *client_address(const Client *client)
{
    return client->address;
}

const char *client_host(const Client *client)
{
    return client->options.host;
}

Wakeup *client_wakeup(const Client *client)
{
    return client->wakeup;
}

void client_interrupt(Client *client)
{
    client->is_interrupted = true;
    wakeup_signal(client->wakeup);
}

void client_shut_down(Client *client)
{
    client->is_shut_down = true;
    wakeup_signal(client->wakeup);
}

/* The steps below return 0 or an errno, with ECANCELED for an interruption and ETIMEDOUT for the deadline. After
 * EPROTO the TLS session knows more. */

static int reason_to_stop(Client *client, int64_t deadline_ms)
{
    if (atomic_exchange(&client->is_interrupted, false) || client->is_shut_down ||
        (client->options.should_give_up && client->options.should_give_up(client->options.context)))
        return ECANCELED;
    return monotonic_ms() >= deadline_ms ? ETIMEDOUT : 0;
}

static int wait_for(Client *client, int socket, short events, int64_t deadline_ms)
{
    int status;
    while (!(status = reason_to_stop(client, deadline_ms)) &&
           !wakeup_sleep(client->wakeup, socket, events, deadline_ms))
        continue;
    return status;
}

bool client_pause(Client *client, int64_t deadline_ms)
{
    return wait_for(client, -1, 0, deadline_ms) == ETIMEDOUT;
}

static bool fail_with_status(Client *client, const char *action, int status, GError **error)
{
    const GError *of_tls = client->tls && status == EPROTO ? tls_failure(client->tls) : NULL;
    ErrorKind kind = of_tls ? (ErrorKind)of_tls->code : status == ECANCELED ? ERROR_CANCELLED : ERROR_NETWORK;
    fail(error, kind, CAUSE("%s %s: %s", action, client->address, of_tls ? of_tls->message : g_strerror(status)),
         NO_REMEDY);
    close_socket(client);
    return false;
}

static int connect_to(Client *client, const struct addrinfo *address, int64_t deadline_ms)
{
    close_socket(client);
    client->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (client->socket < 0)
        return errno;
    setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(client->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    if (client->options.receive_buffer_bytes > 0)
        setsockopt(client->socket, SOL_SOCKET, SO_RCVBUF, &client->options.receive_buffer_bytes, sizeof(int));

    if (connect(client->socket, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
        return errno;
    int status = wait_for(client, client->socket, POLLOUT, deadline_ms);
    if (!status)
        getsockopt(client->socket, SOL_SOCKET, SO_ERROR, &status, &(socklen_t){sizeof status});
    return status;
}

static int connect_to_any(Client *client, const struct addrinfo *address, int64_t deadline_ms)
{
    for (;; address = address->ai_next) {
        /* An address that drops packets must leave time for the next. */
        int64_t now_ms = monotonic_ms();
        int status = connect_to(client, address, address->ai_next ? now_ms + (deadline_ms - now_ms) / 2 : deadline_ms);
        if (!status || status == ECANCELED || !address->ai_next)
            return status;
    }
}

static int start_tls(Client *client, TlsContext *context, int64_t deadline_ms)
{
    g_autoptr(TlsSetup) setup = tls_context_get(context);
    client->tls = tls_session_connect(setup, client->socket, client->options.host);
    int status = 0;
    for (int step; !status && (step = tls_handshake(client->tls)) != TLS_HANDSHAKE_DONE;)
        status = step == TLS_HANDSHAKE_FAILED ? EPROTO : wait_for(client, client->socket, (short)step, deadline_ms);
    return status;
}

static bool open_connection(Client *client, int64_t deadline_ms, GError **error)
{
    if (client->options.connect_timeout_ms > 0)
        deadline_ms = MIN(deadline_ms, deadline_after(client->options.connect_timeout_ms));

    g_autoptr(Lookup) lookup = lookup_start(client->options.host, client->options.port, client->wakeup);
    while (!lookup_has_finished(lookup)) {
        int status = reason_to_stop(client, deadline_ms);
        if (status)
            return fail_with_status(client, "Cannot resolve", status, error);
        wakeup_sleep(client->wakeup, -1, 0, deadline_ms);
    }
    const char *cause;
    const struct addrinfo *addresses = lookup_addresses(lookup, &cause);
    if (!addresses)
        return fail(error, ERROR_NETWORK, CAUSE("Cannot resolve %s: %s", client->address, cause), NO_REMEDY);

    int status = connect_to_any(client, addresses, deadline_ms);
    if (status)
        return fail_with_status(client, "Cannot connect to", status, error);
    const ClientSecurity *security = client->options.security;
    if (security && security->tls && (status = start_tls(client, security->tls, deadline_ms)))
        return fail_with_status(client, "Cannot start TLS with", status, error);
    client->last_used_ms = monotonic_ms();
    return true;
}

/* A broker closes idle connections, and may have restarted. Between calls it has nothing else to say. */
static void close_if_abandoned(Client *client)
{
    if (client->socket >= 0 && monotonic_ms() - client->last_used_ms >= IDLE_CHECK_MS &&
        poll(&(struct pollfd){.fd = client->socket, .events = POLLIN}, 1, 0) != 0)
        close_socket(client);
}

static ssize_t receive_some(Client *client, MutableBytes into)
{
    return client->tls ? tls_receive(client->tls, into, 0) : recv(client->socket, into.data, into.size, 0);
}

static int send_encrypted(Client *client, Bytes request, int64_t deadline_ms)
{
    int status = 0;
    for (size_t from = 0; !status && from < request.size; from += TLS_BATCH_BYTES) {
        if (!tls_write(client->tls, (Bytes){request.data + from, MIN(request.size - from, TLS_BATCH_BYTES)}))
            return EPROTO;
        while (!status && tls_unsent(client->tls))
            if (tls_send(client->tls) < 0)
                status = errno == EAGAIN ? wait_for(client, client->socket, POLLOUT, deadline_ms) : errno;
    }
    /* With TLS 1.3 a broker judges our certificate only after our handshake is over, and may have left its verdict. */
    bool has_hung_up = status == EPIPE || status == ECONNRESET;
    return has_hung_up && receive_some(client, (MutableBytes){&(uint8_t){0}, 1}) < 0 && errno == EPROTO ? EPROTO
                                                                                                        : status;
}

static int send_request(Client *client, int64_t deadline_ms)
{
    Bytes left = buffer_bytes(&client->request.bytes);
    int status = reason_to_stop(client, deadline_ms);
    if (!status && client->tls)
        return send_encrypted(client, left, deadline_ms);
    while (!status && left.size) {
        ssize_t sent = send(client->socket, left.data, left.size, MSG_NOSIGNAL);
        if (sent >= 0)
            left = (Bytes){left.data + sent, left.size - sent};
        else
            status = errno == EAGAIN ? wait_for(client, client->socket, POLLOUT, deadline_ms) : errno;
    }
    return status;
}

/* Reads as much as fits, so that the length and the body usually come in one call. */
static int receive_at_least(Client *client, size_t size, int64_t deadline_ms)
{
    Buffer *answer = &client->answer;
    if (answer->capacity < size)
        buffer_grow(answer, MAX(size, FIRST_READ_SIZE));
    int status = 0;
    while (!status && answer->size < size) {
        ssize_t received =
            receive_some(client, (MutableBytes){answer->data + answer->size, answer->capacity - answer->size});
        if (received > 0)
            answer->size += received;
        else if (received == 0)
            status = ECONNRESET;
        else if (errno == EINTR)
            status = reason_to_stop(client, deadline_ms);
        else
            status = errno == EAGAIN ? wait_for(client, client->socket, POLLIN, deadline_ms) : errno;
    }
    return status;
}

static bool refuse_answer(Client *client, char *cause, GError **error)
{
    close_socket(client);
    return fail(error, ERROR_MALFORMED, cause, REMEDY("Check that it is a broker's listener, and security.protocol."));
}

/* Its header would otherwise pass for the length of a very large answer. */
static bool is_tls_alert(Bytes answer)
{
    return answer.size == SSL3_RT_HEADER_LENGTH + 2 && answer.data[0] == SSL3_RT_ALERT &&
           answer.data[1] == SSL3_VERSION_MAJOR;
}

static bool receive_answer(Client *client, int64_t deadline_ms, GError **error)
{
    client->answer.size = 0;
    int status = client->tls && tls_has_input(client->tls) ? 0 : wait_for(client, client->socket, POLLIN, deadline_ms);
    status = status ?: receive_at_least(client, LENGTH_SIZE, deadline_ms);
    if (status)
        return fail_with_status(client, "No answer from", status, error);

    size_t size = (uint32_t)load_int32(client->answer.data);
    if (!client->tls && is_tls_alert(buffer_bytes(&client->answer))) {
        close_socket(client);
        return fail(
            error, ERROR_AUTHENTICATION, CAUSE("%s speaks TLS, and was sent plain text", client->address),
            REMEDY("Set security.protocol to SSL or SASL_SSL; a command takes it in its file of client settings."));
    }
    if (size > client->options.max_answer_size)
        return refuse_answer(client,
                             CAUSE("%s announced an answer of %zu bytes, and the limit is %zu", client->address, size,
                                   client->options.max_answer_size),
                             error);
    status = receive_at_least(client, LENGTH_SIZE + size, deadline_ms);
    if (status)
        return fail_with_status(client, "Only part of an answer came from", status, error);
    if (client->answer.size > LENGTH_SIZE + size)
        return refuse_answer(client, CAUSE("%s sent more than its answer", client->address), error);
    client->last_used_ms = monotonic_ms();
    return true;
}

static bool send_frame(Client *client, int64_t deadline_ms, GError **error)
{
    int status = send_request(client, deadline_ms);
    return !status || fail_with_status(client, "Cannot send to", status, error);
}

bool client_send_bare(Client *client, Bytes token, int64_t deadline_ms, Bytes *reply, GError **error)
{
    Buffer *frame = &client->request.bytes;
    frame->size = 0;
    store_int32(buffer_extend(frame, LENGTH_SIZE), (int32_t)token.size);
    buffer_append(frame, token.data, token.size);
    if (!send_frame(client, deadline_ms, error) || (reply && !receive_answer(client, deadline_ms, error)))
        return false;
    if (reply)
        *reply = (Bytes){client->answer.data + LENGTH_SIZE, client->answer.size - LENGTH_SIZE};
    return true;
}

void *client_call_now(Client *client, int16_t api_key, int16_t version, const void *request, int64_t deadline_ms,
                      Arena *arena, GError **error)
{
    client->correlation_id = client->correlation_id % INT32_MAX + 1;
    RequestHeader header = {api_key, version, client->correlation_id, str_of(client->options.client_id)};
    client->request.bytes.size = 0;
    encode_request(&client->request, &header, request);
    if (!send_frame(client, deadline_ms, error) || !receive_answer(client, deadline_ms, error))
        return NULL;

    DecodeError problem;
    MutableBytes frame = {client->answer.data + LENGTH_SIZE, client->answer.size - LENGTH_SIZE};
    void *response = decode_response(&header, frame, arena, &problem);
    if (!response)
        refuse_answer(client,
                      CAUSE("%s sent a malformed %s answer: %s %s", client->address, api_schema(api_key)->name,
                            problem.field, problem.cause),
                      error);
    return response;
}

void client_keep_answer(Client *client, Arena *arena)
{
    arena_defer(arena, (GDestroyNotify)buffer_release, arena_copy(arena, &client->answer, sizeof client->answer));
    client->answer = (Buffer){0};
}

static bool learn_versions(Client *client, int64_t deadline_ms, GError **error)
{
    /* Every broker since 0.10.0 answers version 0, and it lists all that we need. */
    g_auto(Arena) arena = {0};
    const ApiVersionsResponse *response =
        client_call_now(client, API_API_VERSIONS, 0, &(ApiVersionsRequest){0}, deadline_ms, &arena, error);
    if (!response)
        return false;
    if (response->error_code != KAFKA_NONE)
        return fail(error, ERROR_NETWORK,
                    CAUSE("%s refused ApiVersions with %s", client->address, kafka_error_name(response->error_code)),
                    NO_REMEDY);

    for (size_t key = 0; key < API_KEY_LIMIT; key++)
        client->versions[key] = (VersionRange){0, -1};
    FOR_EACH (api, response->api_keys)
        if (api_schema(api->api_key))
            client->versions[api->api_key] = (VersionRange){MAX(api->min_version, 0), api->max_version};
    client->knows_versions = true;
    return true;
}

int16_t client_common_version(const Client *client, int16_t api_key)
{
    return (int16_t)MIN(client->versions[api_key].highest, api_schema(api_key)->last_version);
}

static bool get_ready(Client *client, int64_t deadline_ms, GError **error)
{
    close_if_abandoned(client);
    if (client->socket < 0 && !open_connection(client, deadline_ms, error))
        return false;
    const SaslLogin *login = client->options.security ? client->options.security->login : NULL;
    if (!login || monotonic_ms() < client->login_due_ms)
        return true;
    if ((client->knows_versions || learn_versions(client, deadline_ms, error)) &&
        client_log_in(client, login, deadline_ms, &client->login_due_ms, error))
        return true;
    close_socket(client);
    return false;
}

void *client_call(Client *client, int16_t api_key, int16_t version, const void *request, int64_t deadline_ms,
                  Arena *arena, GError **error)
{
    return get_ready(client, deadline_ms, error)
               ? client_call_now(client, api_key, version, request, deadline_ms, arena, error)
               : NULL;
}

int16_t client_negotiate(Client *client, int16_t api_key, int16_t highest, int64_t deadline_ms, GError **error)
{
    if (!get_ready(client, deadline_ms, error) ||
        (!client->knows_versions && !learn_versions(client, deadline_ms, error)))
        return -1;
    VersionRange served = client->versions[api_key];
    if (MIN(highest, served.highest) >= served.lowest)
        return MIN(highest, served.highest);
    fail(error, ERROR_CONFIG,
         CAUSE("%s does not serve %s at any version up to %d", client->address, api_schema(api_key)->name, highest),
         NO_REMEDY);
    return -1;
}
