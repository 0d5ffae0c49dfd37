#include "zk/tls.h"

#include <errno.h>
#include <openssl/x509v3.h>

#include "secrets/tls_names.h"
#include "zk/address.h"

static bool present_key(SSL_CTX *context, const StoreSource *source, GError **error)
{
    g_autoptr(KeyStore) store = key_store_load(source, error);
    if (!store)
        return false;
    const KeyEntry *entry = &store->keys.items[0];
    g_autoptr(Certificates) issuers = X509_chain_up_ref(entry->chain);
    X509_free(sk_X509_shift(issuers));
    return SSL_CTX_use_cert_and_key(context, sk_X509_value(entry->chain, 0), entry->key, issuers, true) ||
           fail(error, ERROR_CONFIG, CAUSE("Cannot use the key in %s: %s", source->path, openssl_take_error()),
                NO_REMEDY);
}

static bool choose_trust(SSL_CTX *context, const StoreSource *source, GError **error)
{
    g_autoptr(KeyStore) store = source->path ? trust_store_load(source, error) : NULL;
    if (source->path && !(store && trust_store_check(store, source, error)))
        return false;
    tls_trust(context, store);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, tls_verify_as_java);
    return true;
}

static SSL_CTX *context_new(const ZkTls *settings, GError **error)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_client_method());
    if (!context) {
        fail(error, ERROR_CONFIG, CAUSE("Cannot start OpenSSL: %s", openssl_take_error()), NO_REMEDY);
        return NULL;
    }
    /* The library uses SSL_write() as it would send(). */
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    if (tls_choose_algorithms(context, settings->protocols, settings->ciphers, error) &&
        choose_trust(context, &settings->trust, error) &&
        (!settings->keys.path || present_key(context, &settings->keys, error)))
        return g_steal_pointer(&context);
    g_prefix_error(error, "TLS to ZooKeeper (zookeeper.ssl.*): ");
    return NULL;
}

bool zk_tls_check(const ZkTls *settings, GError **error)
{
    g_autoptr(SSL_CTX) context = context_new(settings, error);
    return context != NULL;
}

/* In TLS 1.3 a server refuses a client's certificate only after the client's handshake is over. */
static void note_alert(const SSL *tls, int where, int alert)
{
    if ((where & SSL_CB_READ_ALERT) != SSL_CB_READ_ALERT || alert >> 8 != SSL3_AL_FATAL)
        return;
    const ZkPeer *peer = SSL_get_app_data(tls);
    g_autofree char *cause = g_strdup_printf(
        "it refused the TLS handshake (%s). Check zookeeper.ssl.keystore.location, and the protocols and cipher suites",
        SSL_alert_desc_string_long(alert));
    peer->report(peer->context, cause, true);
}

SSL *zk_tls_begin(const ZkTls *settings, int socket, const ZkPeer *peer)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SSL_CTX) context = context_new(settings, &error);
    SSL *tls = context ? SSL_new(context) : NULL;
    if (!tls || !SSL_set_fd(tls, socket)) {
        peer->report(peer->context, error ? error->message : openssl_take_error(), false);
        SSL_free(tls);
        return NULL;
    }
    SSL_set_app_data(tls, (void *)peer);
    SSL_set_info_callback(tls, note_alert);
    if (!g_hostname_is_ip_address(peer->host))
        SSL_set_tlsext_host_name(tls, peer->host);
    peer->report(peer->context, "it has not finished the TLS handshake", false);
    return tls;
}

/* As ZooKeeper's Java client has it: the address will do, or else the name, which for an address is what DNS says. */
static bool names_peer(X509 *certificate, const ZkPeer *peer)
{
    if (X509_check_ip_asc(certificate, peer->address, 0) == 1)
        return true;
    g_autofree char *name =
        g_hostname_is_ip_address(peer->host) ? zk_confirmed_name(peer->address) : g_strdup(peer->host);
    return name && X509_check_host(certificate, name, 0, 0, NULL) == 1;
}

static HandshakeStatus give_up(const ZkPeer *peer, bool is_refusal, char *cause)
{
    peer->report(peer->context, cause, is_refusal);
    g_free(cause);
    ERR_clear_error();
    return HANDSHAKE_FAILED;
}

HandshakeStatus zk_tls_shake_hands(const ZkTls *settings, SSL *tls, const ZkPeer *peer)
{
    ERR_clear_error();
    int result = SSL_connect(tls);
    if (result == 1) {
        X509 *certificate = SSL_get0_peer_certificate(tls);
        if (certificate && (!settings->checks_host || names_peer(certificate, peer))) {
            peer->report(peer->context, "it has given no session after the TLS handshake", false);
            return HANDSHAKE_DONE;
        }
        return give_up(peer, true,
                       CAUSE("its certificate is not for %s. Use a name that the certificate has", peer->host));
    }
    int cause = SSL_get_error(tls, result);
    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE)
        return HANDSHAKE_GOES_ON;
    if (SSL_get_verify_result(tls) != X509_V_OK)
        return give_up(peer, true,
                       CAUSE("its certificate is not trusted (%s). Check it, and zookeeper.ssl.truststore.location",
                             X509_verify_cert_error_string(SSL_get_verify_result(tls))));
    return give_up(peer, false,
                   CAUSE("the TLS handshake failed (%s). Check that this is ZooKeeper's secureClientPort, and that it "
                         "trusts the certificate in zookeeper.ssl.keystore.location",
                         ERR_peek_error() ? openssl_take_error() : "the connection was closed"));
}
