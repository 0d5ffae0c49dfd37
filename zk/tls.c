#include "zk/tls.h"

#include <errno.h>
#include <openssl/x509v3.h>

#include "zk/address.h"

static SSL_CTX *context_new(const ZkTls *settings, GError **error)
{
    SSL_CTX *context = tls_client_context_new(&settings->choices, error);
    if (!context) {
        g_prefix_error(error, "TLS to ZooKeeper (zookeeper.ssl.*): ");
        return NULL;
    }
    /* The library uses SSL_write() as it would send(). */
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    return context;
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
    peer->report(peer->context,
                 "it has not finished the TLS handshake. Check that this is ZooKeeper's secureClientPort", false);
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
