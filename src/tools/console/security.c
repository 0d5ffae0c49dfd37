#include "tools/console/security.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/logging.h"
#include "sasl/gssapi.h"
#include "sasl/login.h"
#include "sasl/oauthbearer.h"
#include "sasl/password_login.h"
#include "sasl/setup.h"
#include "tls/setup.h"

bool security_is_in_librdkafkas_terms(const Properties *settings)
{
    static const char *const its_own[] = {
        "enable.sasl.*",
        "enable.ssl.*",
        "sasl.kerberos.keytab",
        "sasl.kerberos.principal",
        "sasl.mechanisms",
        "sasl.oauthbearer.config",
        "sasl.oauthbearer.method",
        "sasl.username",
        "ssl.*.list",
        "ssl.ca.*",
        "ssl.crl.location",
        "ssl.providers",
        "ssl.certificate.*",
    };
    FOR_EACH_PROPERTY (setting, settings)
        for (size_t i = 0; i < G_N_ELEMENTS(its_own); i++)
            if (g_pattern_match_simple(its_own[i], setting->name))
                return true;
    return g_strcmp0(properties_get(settings, "ssl.endpoint.identification.algorithm"), "none") == 0;
}

static void close_descriptor(void *descriptor)
{
    close(GPOINTER_TO_INT(descriptor));
}

/* From text, librdkafka 2.0 takes only the first certificate of a chain, and no mark of trust. From a file it takes
 * all. This one is on no disk. */
static bool set_as_file(Properties *settings, const char *name, const char *text, Arena *arena, GError **error)
{
    int file = memfd_create(name, MFD_CLOEXEC);
    if (file >= 0)
        arena_defer(arena, close_descriptor, GINT_TO_POINTER(file));
    if (file < 0 || write(file, text, strlen(text)) != (ssize_t)strlen(text))
        return fail(error, ERROR_CONFIG, CAUSE("Cannot hand the certificates to librdkafka: %s", g_strerror(errno)),
                    NO_REMEDY);
    properties_set(settings, name, arena_printf(arena, "/proc/self/fd/%d", file).data);
    return true;
}

static bool translate_stores(TlsStores stores, Properties *settings, Arena *arena, GError **error)
{
    if (stores.trust) {
        g_autofree char *trusted = key_store_trusted_pem(stores.trust);
        if (!set_as_file(settings, "ssl.ca.location", trusted, arena, error))
            return false;
    }
    if (!stores.keys)
        return true;
    g_autofree char *key = key_store_key_pem(stores.keys), *chain = key_store_chain_pem(stores.keys);
    properties_set(settings, "ssl.key.pem", key);
    return set_as_file(settings, "ssl.certificate.location", chain, arena, error);
}

static void translate_algorithms(const TlsSetup *setup, Properties *settings)
{
    g_autoptr(GString) names = g_string_new(NULL);
    const STACK_OF(SSL_CIPHER) *suites = SSL_CTX_get_ciphers(setup->context);
    for (int i = 0; i < sk_SSL_CIPHER_num(suites); i++)
        g_string_append_printf(names, "%s%s", i ? ":" : "", SSL_CIPHER_get_name(sk_SSL_CIPHER_value(suites, i)));
    properties_set(settings, "ssl.cipher.suites", names->str);
    if (setup->connects_below_tls_1_3 ||
        SSL_CTX_get_min_proto_version(setup->context) == SSL_CTX_get_max_proto_version(setup->context))
        LOG_WARN("This client offers both TLS 1.2 and 1.3, whatever its settings say. The broker chooses.");
}

static bool translate_tls(TlsContext *context, Properties *settings, Arena *arena, GError **error)
{
    g_autoptr(TlsSetup) setup = tls_context_get(context);
    properties_set(settings, "ssl.endpoint.identification.algorithm", setup->checks_host_name ? "https" : "none");
    translate_algorithms(setup, settings);
    return translate_stores(setup->stores, settings, arena, error);
}

static bool translate_password(const SaslSetup *setup, Properties *settings, GError **error)
{
    PasswordLogin login;
    if (!password_login_read(setup, &login, error))
        return false;
    if (login.is_token)
        return fail(error, ERROR_CONFIG,
                    CAUSE("This command runs on librdkafka, which cannot log in with a delegation token"),
                    REMEDY("Log in as the token's owner."));
    properties_set(settings, "sasl.username", login.username);
    properties_set(settings, "sasl.password", login.password);
    return true;
}

static void translate_kerberos(const GssapiClient *kerberos, Properties *settings)
{
    kerberos_login_make_default(kerberos->login);
    properties_set(settings, "sasl.kerberos.service.name", kerberos->service);
    /* Or else it runs kinit, which would replace the user's own tickets. */
    properties_set(settings, "sasl.kerberos.min.time.before.relogin", "0");
}

static bool translate_sasl(const SaslLogin *login, const Properties *javas, Properties *settings, Arena *arena,
                           GError **error)
{
    properties_set(settings, "sasl.mechanism", login->mechanism->name);
    if (login->mechanism == &gssapi_mechanism) {
        translate_kerberos(login->side, settings);
        return true;
    }
    if (login->mechanism == &oauthbearer_mechanism)
        return true; /* bearer_tokens.h does the rest */
    ScopedSettings scoped = scoped_to_file(javas);
    SaslSetup setup = {login->mechanism, arena, &scoped};
    return sasl_find_jaas(arena, &scoped, &setup.jaas, error) && translate_password(&setup, settings, error);
}

bool security_translate(const ClientSecurity *security, Properties *settings, Arena *arena, GError **error)
{
    g_autoptr(Properties) javas = properties_copy(settings);
    FOR_EACH_PROPERTY (setting, javas) {
        if (!g_str_has_prefix(setting->name, "ssl.") && !g_str_has_prefix(setting->name, "sasl."))
            continue;
        if (!client_security_reads(security, setting->name))
            LOG_WARN("The setting %s has no effect on this client.", setting->name);
        properties_remove(settings, setting->name);
    }
    return (!security->tls || translate_tls(security->tls, settings, arena, error)) &&
           (!security->login || translate_sasl(security->login, javas, settings, arena, error));
}
