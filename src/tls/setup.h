/* setup.h - what the ssl.* settings of one listener or one command say, checked and ready for use.
 *
 * Ownership  Reference counted: a connection keeps the setup that it began with.
 * Threads    Immutable, so any.
 */
#pragma once

#include "base/refcount.h"
#include "secrets/tls_names.h"
#include "tls/principal_rules.h"
#include "tls/stores.h"

typedef struct {
    bool accepts;
    bool connects;
    bool is_under_sasl; /* then SASL names the user, and only the listener's own ssl.client.auth counts */
} TlsUse;

typedef struct TlsSetup {
    RefCount refs;
    TlsUse use;
    SSL_CTX *context;
    TlsStores stores;
    int client_auth;       /* for SSL_set_verify() on the side that accepts */
    PrincipalRules *rules; /* NULL if certificates do not name users */
    bool checks_host_name;
    bool connects_below_tls_1_3;
} TlsSetup;

/* NULL on error. */
TlsSetup *tls_setup_new(const ScopedSettings *settings, TlsUse use, GError **error);
TlsSetup *tls_setup_ref(TlsSetup *setup);
void tls_setup_unref(TlsSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlsSetup, tls_setup_unref)

/* Whether a command heeds this line of its properties when it uses TLS. */
bool tls_is_client_setting(const char *name);
