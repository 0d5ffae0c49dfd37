/* stores.h - the key store and the trust store that the ssl.* settings name. */
#pragma once

#include "config/scoped.h"
#include "secrets/key_store.h"

typedef struct {
    KeyStore *keys, *trust; /* each is NULL if the settings name none */
} TlsStores;

/* With `must_trust`, a trust store that trusts nobody is an error. Release the stores whatever the result. */
bool tls_stores_load(const ScopedSettings *settings, bool must_trust, TlsStores *stores, GError **error);
void tls_stores_release(TlsStores *stores);
