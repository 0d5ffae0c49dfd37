#include "secrets/tls_names.h"

#include "base/error.h"
#include "base/logging.h"

#define DEFAULT_SUITES_UP_TO_TLS_1_2 "HIGH:!aNULL:!PSK:!SRP:!ARIA:!CAMELLIA:!AESCCM"

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && g_ascii_strcasecmp(name, *names) != 0)
        names++;
    return *names;
}

typedef struct {
    bool tls_1_2, tls_1_3;
} Versions;

static bool read_protocols(const char *list, Versions *versions, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        if (g_ascii_strcasecmp(g_strstrip(*name), "TLSv1.2") == 0)
            versions->tls_1_2 = true;
        else if (g_ascii_strcasecmp(*name, "TLSv1.3") == 0)
            versions->tls_1_3 = true;
        else if (is_one_of(*name, (const char *[]){"TLSv1.1", "TLSv1", "SSLv3", "SSLv2Hello", NULL}))
            LOG_WARN("The protocol %s is not offered: it is broken, and today's Java disables it too", *name);
        else if (**name)
            return fail(error, ERROR_CONFIG, CAUSE("\"%s\" is not a protocol", *name),
                        REMEDY("Choose from TLSv1.2 and TLSv1.3."));
    }
    return true;
}

/* Java's names are the standard's, but the oldest start with SSL_. NULL if OpenSSL does not offer it. */
static const SSL_CIPHER *find_suite(const SSL_CTX *context, const char *name)
{
    const STACK_OF(SSL_CIPHER) *offered = SSL_CTX_get_ciphers(context);
    for (int i = 0; i < sk_SSL_CIPHER_num(offered); i++) {
        const SSL_CIPHER *suite = sk_SSL_CIPHER_value(offered, i);
        if (g_ascii_strcasecmp(SSL_CIPHER_standard_name(suite) + strlen("TLS"), name + strlen("TLS")) == 0)
            return suite;
    }
    return NULL;
}

static bool looks_like_suite(const char *name)
{
    return g_ascii_strncasecmp(name, "TLS_", strlen("TLS_")) == 0 || g_str_has_prefix(name, "SSL_");
}

static bool is_too_weak(const char *name)
{
    static const char *const marks[] = {"_RC4_", "DES", "_NULL_", "_anon_", "_EXPORT_", "_KRB5_", "_ECDH_"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(name, marks[i]))
            return true;
    return false;
}

/* Takes a version out if none of its suites is named. */
static bool choose_suites(SSL_CTX *context, const char *list, Versions *versions, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    g_autoptr(GString) older = g_string_new(NULL), newer = g_string_new(NULL);
    for (char **name = names; *name; name++) {
        if (!*g_strstrip(*name) || g_str_equal(*name, "TLS_EMPTY_RENEGOTIATION_INFO_SCSV"))
            continue;
        const SSL_CIPHER *suite = looks_like_suite(*name) ? find_suite(context, *name) : NULL;
        if (suite) {
            GString *chosen = SSL_CIPHER_get_kx_nid(suite) == NID_kx_any ? newer : older;
            g_string_append_printf(chosen, "%s%s", chosen->len ? ":" : "", SSL_CIPHER_get_name(suite));
        } else if (looks_like_suite(*name) && is_too_weak(*name)) {
            LOG_WARN("The cipher suite %s is not offered: it is too weak", *name);
        } else {
            return fail(error, ERROR_CONFIG, CAUSE("\"%s\" is not a cipher suite", *name),
                        REMEDY("Use Java's names, such as TLS_AES_256_GCM_SHA384."));
        }
    }
    versions->tls_1_2 &= older->len > 0 && SSL_CTX_set_cipher_list(context, older->str);
    versions->tls_1_3 &= newer->len > 0 && SSL_CTX_set_ciphersuites(context, newer->str);
    return true;
}

/* Level 1 is Java's bar, except that Java still takes SHA-1 from a private authority. */
static int allow_sha1_certificates(const SSL *session, const SSL_CTX *context, int operation, int bits, int nid,
                                   void *other, void *usual_check)
{
    return ((operation & ~SSL_SECOP_PEER) == SSL_SECOP_CA_MD && nid == NID_sha1) ||
           ((typeof(allow_sha1_certificates) *)usual_check)(session, context, operation, bits, nid, other, NULL);
}

bool tls_choose_algorithms(SSL_CTX *context, const char *protocols, const char *cipher_suites, GError **error)
{
    SSL_CTX_set_security_level(context, 1);
    SSL_CTX_set0_security_ex_data(context, (void *)SSL_CTX_get_security_callback(context));
    SSL_CTX_set_security_callback(context, allow_sha1_certificates);
    SSL_CTX_set_cipher_list(context, DEFAULT_SUITES_UP_TO_TLS_1_2);

    Versions versions = {0};
    if (!read_protocols(protocols && *protocols ? protocols : "TLSv1.2,TLSv1.3", &versions, error) ||
        (cipher_suites && *cipher_suites && !choose_suites(context, cipher_suites, &versions, error)))
        return false;
    if (!versions.tls_1_2 && !versions.tls_1_3)
        return fail(error, ERROR_CONFIG, CAUSE("The enabled protocols and cipher suites leave nothing to offer"),
                    REMEDY("Enable TLSv1.2 or TLSv1.3, and a suite that belongs to it."));
    SSL_CTX_set_min_proto_version(context, versions.tls_1_2 ? TLS1_2_VERSION : TLS1_3_VERSION);
    SSL_CTX_set_max_proto_version(context, versions.tls_1_3 ? TLS1_3_VERSION : TLS1_2_VERSION);
    return true;
}

void tls_trust(SSL_CTX *context, const KeyStore *store)
{
    if (!store) {
        SSL_CTX_set_default_verify_paths(context);
        return;
    }
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    for (int i = 0; i < sk_X509_num(store->trusted); i++)
        X509_STORE_add_cert(SSL_CTX_get_cert_store(context), sk_X509_value(store->trusted, i));
}

static bool is_signed_with_sha1(X509 *certificate)
{
    int digest;
    return X509_get_signature_info(certificate, &digest, NULL, NULL, NULL) && digest == NID_sha1;
}

int tls_verify_as_java(int is_valid, X509_STORE_CTX *verifying)
{
    if (is_valid)
        return true;
    int fault = X509_STORE_CTX_get_error(verifying);
    bool is_from_trust_store = X509_STORE_CTX_get_error_depth(verifying) >= X509_STORE_CTX_get_num_untrusted(verifying);
    bool is_forgiven =
        (fault == X509_V_ERR_CERT_HAS_EXPIRED && is_from_trust_store) ||
        (fault == X509_V_ERR_CA_MD_TOO_WEAK && is_signed_with_sha1(X509_STORE_CTX_get_current_cert(verifying)));
    if (is_forgiven)
        X509_STORE_CTX_set_error(verifying, X509_V_OK);
    return is_forgiven;
}
