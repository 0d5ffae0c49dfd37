/* kerberos.c - names, keytabs and errors. */
#include <errno.h>
#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <netdb.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "secrets/jvm_options.h"
#include "secrets/kerberos_context.h"

void kerberos_follow_jvm_options(void)
{
    const char *path = jvm_property(KRB5_FILE_PROPERTY);
    if (path)
        g_setenv("KRB5_CONFIG", path, true);
}

const char *kerberos_error_text(Arena *arena, krb5_context context, krb5_error_code code)
{
    const char *message = krb5_get_error_message(context, code);
    const char *copy = arena_cstr(arena, str_of(message));
    krb5_free_error_message(context, message);
    return copy;
}

static void free_context(void *context)
{
    krb5_free_context(context);
}

krb5_context kerberos_context_new(Arena *arena, GError **error)
{
    /* The library passes over a missing file in silence. */
    const char *path = jvm_property(KRB5_FILE_PROPERTY);
    if (path && access(path, R_OK) != 0) {
        fail(error, ERROR_CONFIG, CAUSE("Cannot read %s: %s", path, g_strerror(errno)),
             REMEDY("Correct -D" KRB5_FILE_PROPERTY "."));
        return NULL;
    }
    krb5_context context;
    krb5_error_code code = krb5_init_context(&context);
    if (code) {
        fail(error, ERROR_CONFIG,
             CAUSE("Cannot use %s: %s", g_getenv("KRB5_CONFIG") ?: "/etc/krb5.conf",
                   kerberos_error_text(arena, NULL, code)),
             NO_REMEDY);
        return NULL;
    }
    arena_defer(arena, free_context, context);
    return context;
}

const char *kerberos_default_realm(Arena *arena)
{
    g_auto(Arena) scratch = {0};
    krb5_context context = kerberos_context_new(&scratch, NULL);
    char *realm;
    if (!context || krb5_get_default_realm(context, &realm))
        return NULL;
    const char *copy = arena_cstr(arena, str_of(realm));
    krb5_free_default_realm(context, realm);
    return copy;
}

const char *kerberos_explain(Arena *arena, OM_uint32 major, OM_uint32 minor)
{
    OM_uint32 unused, more = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    bool is_detailed = minor && GSS_ROUTINE_ERROR(major) != GSS_S_DEFECTIVE_TOKEN;
    gss_display_status(&unused, is_detailed ? minor : major, is_detailed ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                       GSS_C_NO_OID, &more, &text);
    const char *copy = arena_cstr(arena, (Str){text.value ?: "", text.length});
    gss_release_buffer(&unused, &text);
    return copy;
}

static void release_name(void *name)
{
    gss_release_name(&(OM_uint32){0}, &(gss_name_t){name});
}

gss_name_t kerberos_import_name(Arena *arena, const char *principal, GError **error)
{
    OM_uint32 minor;
    gss_name_t name = GSS_C_NO_NAME;
    OM_uint32 major = gss_import_name(&minor, &(gss_buffer_desc){strlen(principal), (void *)principal},
                                      GSS_KRB5_NT_PRINCIPAL_NAME, &name);
    if (GSS_ERROR(major))
        fail(error, ERROR_CONFIG,
             CAUSE("\"%s\" is not a Kerberos principal: %s", principal, kerberos_explain(arena, major, minor)),
             NO_REMEDY);
    else
        arena_defer(arena, release_name, name);
    return name;
}

/* Java looks up the name of an address, and completes a short name. Unlike MIT, it follows no alias. */
static const char *full_host_name(Arena *arena, const char *host)
{
    bool is_address = g_hostname_is_ip_address(host);
    struct addrinfo *found;
    if ((!is_address && strchr(host, '.')) || getaddrinfo(host, NULL, &(struct addrinfo){AI_CANONNAME}, &found) != 0)
        return host;
    char name[NI_MAXHOST] = "";
    g_strlcpy(name, found->ai_canonname ?: host, sizeof name);
    bool is_better = is_address
                         ? getnameinfo(found->ai_addr, found->ai_addrlen, name, sizeof name, NULL, 0, NI_NAMEREQD) == 0
                         : g_ascii_strncasecmp(name, host, strlen(host)) == 0 && name[strlen(host)] == '.';
    freeaddrinfo(found);
    return is_better ? arena_cstr(arena, str_of(name)) : host;
}

/* Frees the principal. */
static const char *take_name(Arena *arena, krb5_context context, krb5_principal principal)
{
    char *name = NULL;
    krb5_unparse_name(context, principal, &name);
    const char *copy = arena_cstr(arena, str_of(name));
    krb5_free_unparsed_name(context, name);
    krb5_free_principal(context, principal);
    return copy;
}

const char *kerberos_service_principal(Arena *arena, const char *service, const char *host, GError **error)
{
    g_auto(Arena) scratch = {0};
    krb5_context context = kerberos_context_new(&scratch, error);
    if (!context)
        return NULL;
    g_autofree char *lower_case = g_ascii_strdown(full_host_name(&scratch, host), -1);
    krb5_principal principal;
    krb5_error_code code = krb5_sname_to_principal(context, lower_case, service, KRB5_NT_UNKNOWN, &principal);
    if (!code)
        return take_name(arena, context, principal);
    fail(error, ERROR_CONFIG,
         CAUSE("Cannot make a principal of %s and %s: %s", service, host, kerberos_error_text(&scratch, context, code)),
         NO_REMEDY);
    return NULL;
}

static const char *option(JaasSection jaas, const char *name)
{
    return jaas_option(jaas, KERBEROS_LOGIN_MODULE, name);
}

static bool is_on(JaasSection jaas, const char *name)
{
    return g_ascii_strcasecmp(option(jaas, name) ?: "", "true") == 0;
}

static bool check_keytab(Arena *arena, krb5_context context, const KerberosIdentity *identity, GError **error)
{
    krb5_principal principal = NULL;
    krb5_keytab keytab = NULL;
    krb5_keytab_entry entry;
    krb5_error_code code = krb5_parse_name(context, identity->principal, &principal)
                               ?: krb5_kt_resolve(context, identity->keytab, &keytab)
                               ?: krb5_kt_get_entry(context, keytab, principal, 0, 0, &entry);
    if (code)
        fail(error, ERROR_CONFIG,
             CAUSE("Cannot read the key of %s from the keytab %s: %s", identity->principal, identity->keytab,
                   kerberos_error_text(arena, context, code)),
             REMEDY("Check keyTab and principal in the JAAS entry. klist -k shows what a keytab holds."));
    else
        krb5_free_keytab_entry_contents(context, &entry);
    if (keytab)
        krb5_kt_close(context, keytab);
    krb5_free_principal(context, principal);
    return !code;
}

static const char *keytab_path(Arena *arena, krb5_context context, JaasSection jaas)
{
    char usual[MAX_KEYTAB_NAME_LEN] = "";
    krb5_kt_default_name(context, usual, sizeof usual);
    const char *path = option(jaas, "keyTab") ?: usual;
    /* Java takes the prefix in either case, and the library only in capitals. */
    return arena_cstr(arena,
                      str_of(g_ascii_strncasecmp(path, "file:", strlen("file:")) ? path : strchr(path, ':') + 1));
}

bool kerberos_identity_read(Arena *arena, JaasSection jaas, KerberosIdentity *identity, GError **error)
{
    g_auto(Arena) scratch = {0};
    krb5_context context = kerberos_context_new(&scratch, error);
    if (!context)
        return false;

    *identity = (KerberosIdentity){option(jaas, "principal"), .cache = option(jaas, "ticketCache")};
    if (identity->principal) {
        krb5_principal principal;
        krb5_error_code code = krb5_parse_name(context, identity->principal, &principal);
        if (code)
            return fail(error, ERROR_CONFIG,
                        CAUSE("Cannot use the Kerberos principal \"%s\": %s", identity->principal,
                              kerberos_error_text(&scratch, context, code)),
                        NO_REMEDY);
        identity->principal = take_name(arena, context, principal);
    }

    /* Given both, a keytab is preferred, since tickets from it never run out. */
    bool has_cache = is_on(jaas, "useTicketCache");
    if (is_on(jaas, "useKeyTab") && identity->principal) {
        identity->keytab = keytab_path(arena, context, jaas);
        if (check_keytab(&scratch, context, identity, has_cache ? NULL : error))
            return true;
        identity->keytab = NULL;
        return has_cache;
    }
    return has_cache || fail(error, ERROR_CONFIG, CAUSE("The JAAS entry of Krb5LoginModule gives no way to log in"),
                             REMEDY("Set useKeyTab=true with keyTab and principal, or else useTicketCache=true."));
}

gss_cred_id_t kerberos_acquire(const char *principal, gss_cred_usage_t usage, const char *place, const char *location,
                               GError **error)
{
    g_auto(Arena) arena = {0};
    gss_name_t name = principal ? kerberos_import_name(&arena, principal, error) : GSS_C_NO_NAME;
    if (principal && !name)
        return GSS_C_NO_CREDENTIAL;

    gss_key_value_set_desc store = {location ? 1 : 0, &(gss_key_value_element_desc){place, location}};
    gss_cred_id_t credential = GSS_C_NO_CREDENTIAL;
    OM_uint32 minor, seconds_left = 0;
    OM_uint32 major = gss_acquire_cred_from(&minor, name, GSS_C_INDEFINITE, gss_mech_set_krb5, usage,
                                            location ? &store : GSS_C_NO_CRED_STORE, &credential, NULL, &seconds_left);
    if (GSS_ERROR(major) || seconds_left == 0) {
        fail(error, ERROR_CONFIG,
             CAUSE("Cannot get Kerberos credentials: %s",
                   GSS_ERROR(major) ? kerberos_explain(&arena, major, minor) : "the ticket has expired"),
             usage == GSS_C_INITIATE ? REMEDY("Get a ticket with kinit, or name a keytab in the JAAS entry.")
                                     : NO_REMEDY);
        gss_release_cred(&minor, &credential);
    }
    return credential;
}

gss_cred_id_t kerberos_acquire_acceptor(const KerberosIdentity *identity, GError **error)
{
    if (identity->keytab)
        return kerberos_acquire(identity->principal, GSS_C_ACCEPT, "keytab", identity->keytab, error);
    fail(error, ERROR_CONFIG, CAUSE("A broker cannot accept Kerberos logins without a keytab that has its key"),
         REMEDY("Set useKeyTab=true, keyTab and principal in the JAAS entry, and remove useTicketCache."));
    return GSS_C_NO_CREDENTIAL;
}
