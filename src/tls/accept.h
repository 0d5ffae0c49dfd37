/* accept.h - a listener's side of the handshake, from start to end. It blocks the connection's thread. */
#pragma once

#include "tls/context.h"
#include "tls/session.h"

/* NULL on error, which completes "Closing the connection from <peer>: ". ERROR_CANCELLED is not worth a line. */
TlsSession *tls_accept(TlsContext *context, int socket, int64_t timeout_ms, GError **error);
