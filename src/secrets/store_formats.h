/* store_formats.h - what the readers of each format share. Private to the key store.
 *
 * A reader's errors complete "Cannot load the key store <path>: ".
 */
#pragma once

#include "base/bytes.h"
#include "secrets/key_store.h"

typedef struct {
    KeyStore *store;
    const char *password, *key_password; /* or NULL */
    bool opens_keys;
    OSSL_LIB_CTX *ciphers; /* has the old ones too, with which Java 8 wrote its stores */
} StoreReading;

bool jks_read(const StoreReading *reading, Bytes file, GError **error);
bool pkcs12_read(const StoreReading *reading, Bytes file, GError **error);
/* A file is given as both. */
bool pem_read(const StoreReading *reading, const char *certificates, const char *key, GError **error);

/* Takes the key, and a reference to each certificate. */
bool store_add_key(KeyStore *store, EVP_PKEY *key, Certificates *chain, GError **error);
/* NULL on error. */
EVP_PKEY *store_decrypt_key(const StoreReading *reading, const X509_SIG *encrypted, GError **error);

bool store_is_damaged(GError **error);
bool store_password_is_wrong(GError **error);
bool store_key_password_is_wrong(GError **error);
