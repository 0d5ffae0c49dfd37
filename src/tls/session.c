#include "tls/session.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/pool.h"
#include "tls/distinguished_name.h"
#include "tls/failure.h"
#include "tls/setup.h"

#define HANDSHAKE_READ_BYTES (8 * KIB)
/* Of what OpenSSL answers by itself while it reads, such as refusals to renegotiate. */
#define MAX_UNSENT_ALERT_BYTES (4 * KIB)

enum { RECORD_OVERHEAD_BYTES = 96 };

struct TlsSession {
    TlsSetup *setup;
    SSL *ssl;
    Wire wire;
    GError *failure;
};

static TlsSession *session_new(TlsSetup *setup, int socket)
{
    TlsSession *session = g_new(TlsSession, 1);
    *session = (TlsSession){tls_setup_ref(setup), SSL_new(setup->context), {socket}};
    BIO *bio = wire_new_bio(&session->wire);
    SSL_set_bio(session->ssl, bio, bio);
    return session;
}

TlsSession *tls_session_accept(TlsSetup *setup, int socket)
{
    TlsSession *session = session_new(setup, socket);
    SSL_set_accept_state(session->ssl);
    SSL_set_verify(session->ssl, setup->client_auth, tls_verify_as_java);
    return session;
}

static bool is_issued_by_any(const Certificates *chain, const STACK_OF(X509_NAME) * authorities)
{
    for (int i = 0; i < sk_X509_num(chain); i++)
        for (int j = 0; j < sk_X509_NAME_num(authorities); j++)
            if (X509_NAME_cmp(X509_get_issuer_name(sk_X509_value(chain, i)), sk_X509_NAME_value(authorities, j)) == 0)
                return true;
    return false;
}

/* As in Java, none is shown that the server has said it does not trust, for it may let us in without. */
static int choose_certificate(SSL *ssl, void *context)
{
    const KeyStore *store = context;
    const STACK_OF(X509_NAME) *authorities = SSL_get0_peer_CA_list(ssl);
    FOR_EACH (entry, store->keys) {
        if (sk_X509_NAME_num(authorities) > 0 && !is_issued_by_any(entry->chain, authorities))
            continue;
        g_autoptr(Certificates) issuers = X509_chain_up_ref(entry->chain);
        X509_free(sk_X509_shift(issuers));
        return SSL_use_cert_and_key(ssl, sk_X509_value(entry->chain, 0), entry->key, issuers, true);
    }
    return true;
}

static bool expect_host(SSL *ssl, const char *host, bool checks)
{
    g_autofree char *name = g_strndup(host, strlen(host) - g_str_has_suffix(host, "."));
    bool is_address = g_hostname_is_ip_address(name);
    if (!is_address)
        SSL_set_tlsext_host_name(ssl, name);
    X509_VERIFY_PARAM *expected = SSL_get0_param(ssl);
    return !checks || (is_address ? X509_VERIFY_PARAM_set1_ip_asc(expected, name)
                                  : *name && *name != '.' && X509_VERIFY_PARAM_set1_host(expected, name, 0));
}

TlsSession *tls_session_connect(TlsSetup *setup, int socket, const char *host)
{
    TlsSession *session = session_new(setup, socket);
    SSL *ssl = session->ssl;
    SSL_set_connect_state(ssl);
    SSL_set_verify(ssl, SSL_VERIFY_PEER, tls_verify_as_java);
    SSL_certs_clear(ssl);
    if (setup->stores.keys)
        SSL_set_cert_cb(ssl, choose_certificate, setup->stores.keys);
    if (setup->connects_below_tls_1_3)
        SSL_set_max_proto_version(ssl, TLS1_2_VERSION);
    if (host && !expect_host(ssl, host, setup->checks_host_name))
        fail(&session->failure, ERROR_AUTHENTICATION, CAUSE("no certificate can name the host \"%s\"", host),
             NO_REMEDY);
    return session;
}

static void send_without_waiting(TlsSession *session)
{
    if (wire_unsent(&session->wire))
        wire_send(&session->wire, MSG_DONTWAIT);
}

void tls_session_free(TlsSession *session)
{
    if (!session->failure && SSL_is_init_finished(session->ssl) && !wire_unsent(&session->wire)) {
        SSL_shutdown(session->ssl);
        send_without_waiting(session);
        ERR_clear_error();
    }
    SSL_free(session->ssl);
    wire_release(&session->wire);
    tls_setup_unref(session->setup);
    g_clear_error(&session->failure);
    g_free(session);
}

static void note_failure(TlsSession *session)
{
    /* OpenSSL has no alert for plain text, but Java has, and Kafka's clients know their mistake by it. */
    static const uint8_t alert[] = {SSL3_RT_ALERT, 3, 3, 0, 2, SSL3_AL_FATAL, SSL_AD_UNEXPECTED_MESSAGE};
    if (failure_is_plain_text(&session->wire) && !wire_unsent(&session->wire))
        buffer_append(&session->wire.out, alert, sizeof alert);
    failure_explain(session->ssl, &session->wire, &session->failure);
    send_without_waiting(session);
}

/* After a call on the socket has failed. */
static int wait_or_give_up(TlsSession *session, int event)
{
    if (errno == EAGAIN || errno == EINTR)
        return event;
    failure_explain_hang_up(session->ssl, &session->wire, errno, &session->failure);
    return TLS_HANDSHAKE_FAILED;
}

int tls_handshake(TlsSession *session)
{
    for (bool has_read = false; !session->failure; has_read = true) {
        ERR_clear_error();
        int result = SSL_do_handshake(session->ssl);
        if (result != 1 && SSL_get_error(session->ssl, result) != SSL_ERROR_WANT_READ) {
            note_failure(session);
            break;
        }
        while (wire_unsent(&session->wire))
            if (wire_send(&session->wire, MSG_DONTWAIT) < 0)
                return wait_or_give_up(session, POLLOUT);
        /* One read for each call lets the caller keep its deadline, however fast the peer sends. */
        if (result == 1 || has_read)
            return result == 1 ? TLS_HANDSHAKE_DONE : POLLIN;
        errno = ECONNRESET;
        if (wire_receive(&session->wire, HANDSHAKE_READ_BYTES, MSG_DONTWAIT) <= 0)
            return wait_or_give_up(session, POLLIN);
    }
    return TLS_HANDSHAKE_FAILED;
}

static size_t decrypt(TlsSession *session, MutableBytes into)
{
    size_t total = 0;
    ERR_clear_error();
    for (size_t size; !session->failure && total < into.size && tls_has_input(session); total += size) {
        if (SSL_read_ex(session->ssl, into.data + total, into.size - total, &size))
            continue;
        int status = SSL_get_error(session->ssl, 0);
        if (status != SSL_ERROR_WANT_READ && status != SSL_ERROR_ZERO_RETURN)
            note_failure(session);
        break;
    }
    send_without_waiting(session);
    if (!session->failure && wire_unsent(&session->wire) > MAX_UNSENT_ALERT_BYTES)
        fail(&session->failure, ERROR_NETWORK, CAUSE("it provokes TLS alerts, and does not read them"), NO_REMEDY);
    return total;
}

static bool has_ended(const TlsSession *session)
{
    return session->failure || (SSL_get_shutdown(session->ssl) & SSL_RECEIVED_SHUTDOWN);
}

static size_t encrypted_size(size_t size)
{
    return size + (size / SSL3_RT_MAX_PLAIN_LENGTH + 1) * RECORD_OVERHEAD_BYTES;
}

ssize_t tls_receive(TlsSession *session, MutableBytes into, int flags)
{
    if (!tls_has_input(session)) {
        /* No byte of a record can be had before all of it has come, however few are wanted. */
        size_t wanted = SSL_has_pending(session->ssl) ? MAX(into.size, SSL3_RT_MAX_PLAIN_LENGTH) : into.size;
        ssize_t received = wire_receive(&session->wire, encrypted_size(wanted), flags);
        if (received <= 0)
            return received;
    }
    size_t size = decrypt(session, into);
    if (size > 0 || (has_ended(session) && !session->failure))
        return (ssize_t)size;
    errno = session->failure ? EPROTO : EINTR;
    return -1;
}

/* The end counts, since it may have come behind the last bytes. */
bool tls_has_input(const TlsSession *session)
{
    return wire_unread(&session->wire) > 0 || SSL_pending(session->ssl) > 0 || has_ended(session);
}

bool tls_has_room(const TlsSession *session, size_t size)
{
    return wire_unsent(&session->wire) + encrypted_size(size) <= pool_block_size(TLS_BATCH_BYTES);
}

bool tls_write(TlsSession *session, Bytes plain)
{
    buffer_reserve(&session->wire.out, encrypted_size(plain.size));
    if (!session->failure && !SSL_write_ex(session->ssl, plain.data, plain.size, &(size_t){0}))
        note_failure(session);
    if (session->failure)
        errno = EPROTO;
    return !session->failure;
}

size_t tls_unsent(const TlsSession *session)
{
    return wire_unsent(&session->wire);
}

ssize_t tls_send(TlsSession *session)
{
    return wire_send(&session->wire, 0);
}

const GError *tls_failure(const TlsSession *session)
{
    return session->failure;
}

bool tls_identify_peer(const TlsSession *session, char **user, GError **error)
{
    const X509 *certificate = SSL_get0_peer_certificate(session->ssl);
    *user = NULL;
    if (!certificate || !session->setup->rules)
        return true;
    g_autofree char *name = distinguished_name_format(X509_get_subject_name(certificate));
    return (*user = principal_rules_apply(session->setup->rules, name)) ||
           fail(error, ERROR_AUTHENTICATION, CAUSE("no rule in ssl.principal.mapping.rules applies to %.1000s", name),
                REMEDY("Add one, or end the list with DEFAULT."));
}

void tls_release_thread(void)
{
    OPENSSL_thread_stop();
}
