/* security.h - how a client proves who it is, and knows the broker: TLS, a SASL login, both or neither.
 *
 * Ownership  Owns its parts, and must outlive every client that uses it.
 * Threads    Any.
 */
#pragma once

#include "tls/context.h"

typedef struct ClientSecurity {
    SecurityProtocol protocol;
    TlsContext *tls;         /* or NULL */
    struct SaslLogin *login; /* or NULL */
} ClientSecurity;

/* From security.protocol and the rest of a command's properties, which may be NULL. NULL on error. */
ClientSecurity *client_security_for_command(const Properties *settings, GError **error);
/* Whether that heeded the line of this name. */
bool client_security_reads(const ClientSecurity *security, const char *name);

/* How a broker with this config reaches `listener`, which is among its own, on its peers. A running broker gives the
 * listener's TlsContext, so that both are renewed together. With NULL the stores are loaded here. NULL on error. */
ClientSecurity *client_security_for_broker(const BrokerConfig *config, const char *listener, TlsContext *tls,
                                           GError **error);

void client_security_free(ClientSecurity *security);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClientSecurity, client_security_free)
