#include "tls/renewal.h"

#include <errno.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "tls/distinguished_name.h"
#include "tls/session.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GENERAL_NAMES, GENERAL_NAMES_free)

/* Both sides take turns on this thread. Each side's failure ends it, and each turn frees the other to go on. */
static bool shake_hands(TlsSetup *of_client, TlsSetup *of_server, const int sockets[2], GError **error)
{
    g_autoptr(TlsSession) client = tls_session_connect(of_client, sockets[0], NULL);
    g_autoptr(TlsSession) server = tls_session_accept(of_server, sockets[1]);
    for (bool is_done = false; !is_done;) {
        is_done = tls_handshake(client) == TLS_HANDSHAKE_DONE;
        is_done &= tls_handshake(server) == TLS_HANDSHAKE_DONE;
        const GError *failure = tls_failure(client) ?: tls_failure(server);
        if (failure)
            return fail(error, ERROR_CONFIG, CAUSE("%s", failure->message), NO_REMEDY);
    }
    return true;
}

static bool can_connect(TlsSetup *client, TlsSetup *server, GError **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail(error, ERROR_NETWORK, CAUSE("that cannot be tried: %s", g_strerror(errno)), NO_REMEDY);
    bool has_connected = shake_hands(client, server, sockets, error);
    close(sockets[0]);
    close(sockets[1]);
    return has_connected;
}

/* Other brokers are taken to have what this one had. If that has stopped working, any change may be for the better. */
static bool check_between_brokers(TlsSetup *current, TlsSetup *wanted, GError **error)
{
    if (!can_connect(wanted, wanted, error)) {
        g_prefix_error(error, "A broker with these settings could not connect to another: ");
        return false;
    }
    if (!current || !can_connect(current, current, NULL) ||
        (can_connect(current, wanted, error) && can_connect(wanted, current, error)))
        return true;
    g_prefix_error(error, "Brokers with the old and the new settings could not connect to each other: ");
    return false;
}

static bool check_subject(const X509 *current, const X509 *wanted, GError **error)
{
    g_autofree char *before = distinguished_name_format(X509_get_subject_name(current));
    g_autofree char *after = distinguished_name_format(X509_get_subject_name(wanted));
    return X509_subject_name_cmp(current, wanted) == 0 || g_ascii_strcasecmp(before, after) == 0 ||
           fail(error, ERROR_CONFIG,
                CAUSE("Keystore DistinguishedName does not match: it is %s, and would be %s", before, after),
                REMEDY("Keep the name, or start the broker with ssl.allow.dn.changes=true."));
}

static bool lists(GENERAL_NAMES *names, GENERAL_NAME *name)
{
    for (int i = 0; i < sk_GENERAL_NAME_num(names); i++)
        if (GENERAL_NAME_cmp(sk_GENERAL_NAME_value(names, i), name) == 0)
            return true;
    return false;
}

static bool check_alternative_names(const X509 *current, const X509 *wanted, GError **error)
{
    g_autoptr(GENERAL_NAMES) before = X509_get_ext_d2i(current, NID_subject_alt_name, NULL, NULL);
    g_autoptr(GENERAL_NAMES) after = X509_get_ext_d2i(wanted, NID_subject_alt_name, NULL, NULL);
    for (int i = 0; i < sk_GENERAL_NAME_num(before); i++) {
        if (lists(after, sk_GENERAL_NAME_value(before, i)))
            continue;
        g_autoptr(BIO) printed = BIO_new(BIO_s_mem());
        char lost[256] = "";
        GENERAL_NAME_print(printed, sk_GENERAL_NAME_value(before, i));
        BIO_read(printed, lost, sizeof lost - 1);
        return fail(error, ERROR_CONFIG,
                    CAUSE("Keystore SubjectAltNames do not match: the new certificate lacks %s", lost),
                    REMEDY("Keep every name, or start the broker with ssl.allow.san.changes=true."));
    }
    return true;
}

static bool check_identity(const KeyStore *current, const KeyStore *wanted, const ScopedSettings *settings,
                           GError **error)
{
    bool keeps_subject = !scoped_number(settings, "ssl.allow.dn.changes");
    bool keeps_names = !scoped_number(settings, "ssl.allow.san.changes");
    if ((keeps_subject || keeps_names) && current->keys.count != wanted->keys.count)
        return fail(error, ERROR_CONFIG,
                    CAUSE("Keystore entries do not match: it has %zu keys, and would have %zu", current->keys.count,
                          wanted->keys.count),
                    REMEDY("Restart the broker to change that."));
    for (size_t i = 0; i < MIN(current->keys.count, wanted->keys.count); i++) {
        const X509 *before = sk_X509_value(current->keys.items[i].chain, 0);
        const X509 *after = sk_X509_value(wanted->keys.items[i].chain, 0);
        if ((keeps_subject && !check_subject(before, after, error)) ||
            (keeps_names && !check_alternative_names(before, after, error)))
            return false;
    }
    return true;
}

static bool check_succession(const TlsSetup *current, const TlsSetup *wanted, const ScopedSettings *settings,
                             GError **error)
{
    if (!current->stores.trust && wanted->stores.trust)
        return fail(error, ERROR_CONFIG, CAUSE("Cannot add SSL truststore to an existing listener that has none"),
                    REMEDY("Put it in the broker's file, and restart."));
    return check_identity(current->stores.keys, wanted->stores.keys, settings, error);
}

bool tls_check_renewal(TlsSetup *current, TlsSetup *wanted, const ScopedSettings *settings, GError **error)
{
    if ((!current || check_succession(current, wanted, settings, error)) &&
        (!wanted->use.connects || check_between_brokers(current, wanted, error)))
        return true;
    g_prefix_error(error, "TLS for the listener %s: ", settings->listener);
    return false;
}
