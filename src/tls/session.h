/* session.h - TLS on one socket, for either side, with calls that behave as the socket's own do.
 *
 * A session holds buffers only while bytes lie in them.
 * Ownership  Borrows the socket, and keeps a reference to the setup.
 * Threads    One at a time.
 */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "base/bytes.h"

typedef struct TlsSession TlsSession;
struct TlsSetup;

TlsSession *tls_session_accept(struct TlsSetup *setup, int socket);
/* `host` is what the peer's certificate must name if the setup asks for that. NULL is any. */
TlsSession *tls_session_connect(struct TlsSetup *setup, int socket, const char *host);
/* Says goodbye to the peer if that takes no waiting. Close the socket afterwards. */
void tls_session_free(TlsSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlsSession, tls_session_free)

enum { TLS_HANDSHAKE_FAILED = -1, TLS_HANDSHAKE_DONE = 0 };

/* Gets as far as it can without waiting. Returns one of the above, or else the event to poll() for. */
int tls_handshake(TlsSession *session);

/* As recv(), which it calls at most once. EINTR means that only part of a record came, and EPROTO that TLS failed. */
ssize_t tls_receive(TlsSession *session, MutableBytes into, int flags);
/* Whether bytes have left the socket but not yet tls_receive(). poll() does not know of them. */
bool tls_has_input(const TlsSession *session);

/* So much at a time, with its ciphertext, stays in the processor's cache, and that fits a block of the pool. */
#define TLS_BATCH_BYTES (240 * KIB)

/* Encrypts, and sends nothing. False, with EPROTO, if TLS has failed. */
bool tls_write(TlsSession *session, Bytes plain);
/* False if what is unsent should go before so much more is written. */
bool tls_has_room(const TlsSession *session, size_t size);
size_t tls_unsent(const TlsSession *session);
/* One send() of what has been written. */
ssize_t tls_send(TlsSession *session);

/* Why the handshake failed, or a call with EPROTO; NULL before. Its kind is ERROR_AUTHENTICATION if one side refused
 * the other, and ERROR_CANCELLED if a client left without a word. */
const GError *tls_failure(const TlsSession *session);

/* Sets `user` to whom the peer's certificate names, for g_free(), or to NULL if it is anonymous. */
bool tls_identify_peer(const TlsSession *session, char **user, GError **error);

/* OpenSSL keeps state for each thread that has used it. This gives the calling thread's back. */
void tls_release_thread(void);
