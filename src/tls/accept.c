#include "tls/accept.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/error.h"
#include "tls/setup.h"

enum { ALERT_WAIT_MS = 1000 };

static bool wait_for(int socket, int event, int64_t deadline_ms)
{
    poll(&(struct pollfd){.fd = socket, .events = (short)event}, 1, poll_timeout_until(deadline_ms));
    return monotonic_ms() < deadline_ms;
}

/* Closing a socket that has unread bytes resets it, and the client would never see the alert that tells it why. */
static void let_alert_arrive(int socket)
{
    int64_t deadline_ms = deadline_after(ALERT_WAIT_MS);
    char ignored[4096];
    shutdown(socket, SHUT_WR);
    while (wait_for(socket, POLLIN, deadline_ms) && recv(socket, ignored, sizeof ignored, MSG_DONTWAIT) > 0)
        continue;
}

TlsSession *tls_accept(TlsContext *context, int socket, int64_t timeout_ms, GError **error)
{
    g_autoptr(TlsSetup) setup = tls_context_get(context);
    if (!setup) {
        fail(error, ERROR_CONFIG, CAUSE("the listener's key store is not loaded"), NO_REMEDY);
        return NULL;
    }
    g_autoptr(TlsSession) session = tls_session_accept(setup, socket);
    int64_t deadline_ms = deadline_after(timeout_ms);
    int step;
    while ((step = tls_handshake(session)) > 0 && wait_for(socket, step, deadline_ms))
        continue;
    if (step == TLS_HANDSHAKE_DONE)
        return g_steal_pointer(&session);
    if (step == TLS_HANDSHAKE_FAILED) {
        g_propagate_error(error, g_error_copy(tls_failure(session)));
        let_alert_arrive(socket);
    } else {
        fail(error, ERROR_NETWORK, CAUSE("it did not complete the TLS handshake in %" PRId64 " ms", timeout_ms),
             NO_REMEDY);
    }
    return NULL;
}
