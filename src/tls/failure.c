#include "tls/failure.h"

#include "base/error.h"

bool failure_is_plain_text(const Wire *wire)
{
    return wire->has_received && wire->first_byte != SSL3_RT_HANDSHAKE && wire->first_byte != SSL3_RT_ALERT;
}

static const char *remedy_for_certificate(long fault)
{
    switch (fault) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        return "Connect by a name that the certificate lists, or set ssl.endpoint.identification.algorithm to nothing.";
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return "Renew the certificate, or correct this machine's clock.";
    case X509_V_ERR_INVALID_PURPOSE:
        return "Its extended key usage needs serverAuth to accept connections, and clientAuth to make them.";
    default:
        return "Check that the trust store (ssl.truststore.location) has the authority that signed it.";
    }
}

static const char *remedy_for_alert(const SSL *ssl, int alert)
{
    if (alert == SSL_AD_PROTOCOL_VERSION)
        return "Give both sides a protocol in common, in ssl.enabled.protocols.";
    if (SSL_is_server(ssl))
        return "Check that it trusts this listener's certificate, and that this is valid and lists the host.";
    return alert == SSL_AD_HANDSHAKE_FAILURE ? "Check that both sides have a cipher suite in common, and whether it "
                                               "requires a certificate (ssl.keystore.location)."
                                             : "Give a valid certificate that it trusts, in ssl.keystore.location.";
}

static const char *remedy_for_reason(int reason)
{
    switch (reason) {
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
        return "ssl.client.auth requires one, from an authority in the trust store.";
    case SSL_R_NO_SHARED_CIPHER:
        return "Compare ssl.cipher.suites on both sides, and check that the suites fit the kind of key.";
    case SSL_R_UNSUPPORTED_PROTOCOL:
        return "Compare ssl.enabled.protocols on both sides.";
    default:
        return NULL;
    }
}

void failure_explain(const SSL *ssl, const Wire *wire, GError **error)
{
    long fault = SSL_get_verify_result(ssl);
    unsigned long last = ERR_peek_last_error();
    int reason = ERR_GET_LIB(last) == ERR_LIB_SSL ? ERR_GET_REASON(last) : 0;
    const char *text = openssl_take_error();
    if (failure_is_plain_text(wire))
        fail(error, ERROR_MALFORMED, CAUSE("it speaks plain text, not TLS"),
             REMEDY("%s", SSL_is_server(ssl)
                              ? "Give the client security.protocol=SSL or SASL_SSL, whichever this listener has."
                              : "Check the port, and security.protocol."));
    else if (fault != X509_V_OK)
        fail(error, ERROR_AUTHENTICATION, CAUSE("its certificate is refused: %s", X509_verify_cert_error_string(fault)),
             REMEDY("%s", remedy_for_certificate(fault)));
    else if (reason > SSL_AD_REASON_OFFSET)
        fail(error, ERROR_AUTHENTICATION, CAUSE("it refused TLS with us: %s", text),
             REMEDY("%s", remedy_for_alert(ssl, reason - SSL_AD_REASON_OFFSET)));
    else
        fail(error, SSL_is_init_finished(ssl) ? ERROR_NETWORK : ERROR_AUTHENTICATION, CAUSE("TLS failed: %s", text),
             g_strdup(remedy_for_reason(reason)));
}

void failure_explain_hang_up(const SSL *ssl, const Wire *wire, int failure, GError **error)
{
    if (failure_is_plain_text(wire))
        failure_explain(ssl, wire, error);
    else if (wire->has_received)
        fail(error, ERROR_NETWORK, CAUSE("it left during the TLS handshake: %s", g_strerror(failure)), NO_REMEDY);
    else if (SSL_is_server(ssl))
        fail(error, ERROR_CANCELLED, CAUSE("it left without a word"), NO_REMEDY);
    else
        fail(error, ERROR_NETWORK,
             CAUSE("it hung up at the start of the TLS handshake, as a listener without TLS does"),
             REMEDY("Check the port, and security.protocol."));
}
