/* listeners.h - the TlsContext of each listener, kept in step with the settings and the files that they name.
 *
 * A listener's context also serves this broker's own connections to that listener on other brokers.
 * Ownership  Owns the contexts, and keeps those of closed listeners too.
 * Threads    Any may check, and one at a time applies. Its lock is a LOCK_LEAF.
 */
#pragma once

#include "tls/context.h"

typedef struct TlsListeners TlsListeners;

TlsListeners *tls_listeners_new(void);
void tls_listeners_free(TlsListeners *listeners);

/* NULL if the endpoint does not use TLS. It may be asked for before anything is applied. */
TlsContext *tls_listeners_context(TlsListeners *listeners, const Endpoint *endpoint);

/* Loads the stores of each listener whose settings have changed, or a file that `dynamic` names, which is this
 * broker's layer in ZooKeeper. Other files may have been replaced for the next start. On error none has changed. */
bool tls_listeners_apply(TlsListeners *listeners, const BrokerConfig *config, const Properties *dynamic,
                         GError **error);
/* Whether that would succeed. */
bool tls_listeners_check(TlsListeners *listeners, const BrokerConfig *config, const Properties *dynamic,
                         GError **error);
