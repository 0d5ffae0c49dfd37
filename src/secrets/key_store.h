/* key_store.h - the keys and certificates in a JKS, PKCS12 or PEM store, read as Java reads them.
 *
 * Ownership  The store owns its keys and certificates, and copies nothing of its source.
 * Threads    Immutable once loaded, so any.
 */
#pragma once

#include <stdbool.h>

#include "secrets/openssl.h"

enum { KEY_STORE_MAX_FILE_BYTES = 16 * 1024 * 1024 };

/* What the settings say about one store. Anything may be NULL, except that it needs a path or inline text. */
typedef struct {
    const char *type; /* JKS, PKCS12 or PEM. As in Java, the first two read each other's files. NULL: any */
    const char *path;
    const char *password;
    const char *key_password;        /* NULL: the store's */
    const char *inline_certificates; /* PEM, in place of a path */
    const char *inline_key;
} StoreSource;

typedef struct {
    EVP_PKEY *key;
    Certificates *chain; /* never empty, and the key's own comes first */
} KeyEntry;

typedef struct {
    struct {
        KeyEntry *items;
        size_t count;
    } keys;
    Certificates *trusted; /* those imported as trusted, and each key's own */
} KeyStore;

/* What a JVM trusts where the settings name no store: that of -Djavax.net.ssl.trustStore. Else it has no path. */
StoreSource trust_store_of_jvm(void);

/* Has at least one key. NULL on error. */
KeyStore *key_store_load(const StoreSource *source, GError **error);
/* Opens no key. It may trust nobody, which only matters to a user who has to: see trust_store_check(). */
KeyStore *trust_store_load(const StoreSource *source, GError **error);
bool trust_store_check(const KeyStore *store, const StoreSource *source, GError **error);

void key_store_free(KeyStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeyStore, key_store_free)

/* For libraries that read only PEM; each is for g_free(). The first key, not encrypted, and its chain. */
char *key_store_key_pem(const KeyStore *store);
char *key_store_chain_pem(const KeyStore *store);
/* Each is marked as trusted for servers, so that one with an issuer may end a chain, as in Java. */
char *key_store_trusted_pem(const KeyStore *store);
