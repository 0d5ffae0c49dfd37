/* failure.h - why TLS failed, in words for an operator. Private to tls/. */
#pragma once

#include "secrets/tls_names.h"
#include "tls/wire.h"

/* After a call to OpenSSL has failed. It clears the thread's errors. */
void failure_explain(const SSL *ssl, const Wire *wire, GError **error);
/* After the socket ended a handshake with this errno. */
void failure_explain_hang_up(const SSL *ssl, const Wire *wire, int failure, GError **error);

bool failure_is_plain_text(const Wire *wire);
