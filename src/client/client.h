/* client.h - a blocking connection to one broker, for peers and for commands.
 *
 * It connects when a call needs it to. A call that fails or is interrupted closes the connection, and the next one
 * opens another. No request is ever sent twice: retrying is the caller's decision.
 *
 * Ownership  An answer's arrays are in the arena; its strings and records lie in the client's buffer. So it is valid
 *            until the next call or the arena's reset, whichever comes first.
 * Threads    One at a time, with no lock held. client_interrupt() and client_shut_down() are for any thread, with any
 *            lock held.
 */
#pragma once

#include "base/wakeup.h"
#include "protocol/codec.h"

typedef struct Client Client;

/* Strings are copied. */
typedef struct {
    const char *client_id;
    const char *host; /* a name or an address, without brackets; NULL if client_set_address() follows */
    int32_t port;
    int64_t connect_timeout_ms;   /* 0: only the call's deadline limits it */
    size_t max_answer_size;       /* 0: DEFAULT_MAX_ANSWER_SIZE */
    int32_t receive_buffer_bytes; /* 0 or less: the kernel tunes it */

    const struct ClientSecurity *security; /* borrowed; NULL: plain text and no login */

    /* Optional, and asked before each sleep. True interrupts the call. Signal client_wakeup() to have it asked. */
    bool (*should_give_up)(void *context);
    void *context;
} ClientOptions;

#define DEFAULT_MAX_ANSWER_SIZE (100 * MIB)

/* NULL when the process is out of descriptors. */
Client *client_new(const ClientOptions *options, GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* Closes the connection if the address differs from the current one. */
void client_set_address(Client *client, const char *host, int32_t port);
/* "host:port", for messages. */
const char *client_address(const Client *client);
const char *client_host(const Client *client);

/* Sends `request`, the generated struct of that API, and returns its response struct. Deadlines are monotonic.
 * NULL with ERROR_CANCELLED if interrupted, or else with ERROR_NETWORK, ERROR_MALFORMED or ERROR_AUTHENTICATION, and
 * the address. */
void *client_call(Client *client, int16_t api_key, int16_t version, const void *request, int64_t deadline_ms,
                  Arena *arena, GError **error);

/* The newest version, up to `highest`, that the broker serves. Asks ApiVersions once for each connection.
 * -1 with the errors of client_call(), or with ERROR_CONFIG if there is no version in common. */
int16_t client_negotiate(Client *client, int16_t api_key, int16_t highest, int64_t deadline_ms, GError **error);

/* Gives the buffer of the latest answer to its arena, so that the answer outlives later calls and the client. */
void client_keep_answer(Client *client, Arena *arena);

/* Closes the connection and gives up the buffers. */
void client_disconnect(Client *client);

/* Sleeps between attempts. False if interrupted. */
bool client_pause(Client *client, int64_t deadline_ms);

/* Ends the call or pause in progress at once, or the next one if there is none. */
void client_interrupt(Client *client);
/* Ends that one and every later one. */
void client_shut_down(Client *client);
/* Borrowed. It is what the client sleeps on. */
Wakeup *client_wakeup(const Client *client);
