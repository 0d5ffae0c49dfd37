#include "secrets/tls_client.h"

#include "base/error.h"

static bool choose_trust(SSL_CTX *context, StoreSource source, GError **error)
{
    g_autoptr(KeyStore) store = NULL;
    if (!source.path && !source.inline_certificates)
        source = trust_store_of_jvm();
    if (source.path || source.inline_certificates) {
        store = trust_store_load(&source, error);
        if (!store || !trust_store_check(store, &source, error))
            return false;
    }
    tls_trust(context, store);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, tls_verify_as_java);
    return true;
}

static bool present_key(SSL_CTX *context, const StoreSource *source, GError **error)
{
    if (!source->path && !source->inline_key)
        return true;
    g_autoptr(KeyStore) store = key_store_load(source, error);
    if (!store)
        return false;
    const KeyEntry *entry = &store->keys.items[0];
    g_autoptr(Certificates) issuers = X509_chain_up_ref(entry->chain);
    X509_free(sk_X509_shift(issuers));
    return SSL_CTX_use_cert_and_key(context, sk_X509_value(entry->chain, 0), entry->key, issuers, true) ||
           fail(error, ERROR_CONFIG,
                CAUSE("Cannot use the key in %s: %s", source->path ?: "ssl.keystore.key", openssl_take_error()),
                NO_REMEDY);
}

SSL_CTX *tls_client_context_new(const TlsClientChoices *choices, GError **error)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_client_method());
    if (!context) {
        fail(error, ERROR_CONFIG, CAUSE("Cannot start OpenSSL: %s", openssl_take_error()), NO_REMEDY);
        return NULL;
    }
    bool is_ready = tls_choose_algorithms(context, choices->protocols, choices->ciphers, error) &&
                    choose_trust(context, choices->trust, error) && present_key(context, &choices->keys, error);
    return is_ready ? g_steal_pointer(&context) : NULL;
}
