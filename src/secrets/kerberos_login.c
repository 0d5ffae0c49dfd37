/* kerberos_login.c - a client's tickets. Those from a keytab stay in memory, in a cache of the login's own. */
#include "base/error.h"
#include "base/logging.h"
#include "secrets/kerberos_context.h"
#include "secrets/renewal.h"

struct KerberosLogin {
    KerberosIdentity identity;
    KerberosRenewal terms;
    Renewal renewal;
};

static void plan_renewal(KerberosLogin *login, const krb5_creds *ticket)
{
    /* Read as unsigned, the library's times last beyond 2038. */
    int64_t now_ms = wall_ms(), ends_ms = (int64_t)(uint32_t)ticket->times.endtime * 1000;
    double share = login->terms.share + login->terms.jitter * g_random_double();
    renewal_plan(&login->renewal, now_ms + (int64_t)((double)(ends_ms - now_ms) * CLAMP(share, 0, 1)), ends_ms);
}

/* The library replaces the cache's content in one step, so other threads may use it meanwhile. */
static bool get_ticket(KerberosLogin *login, GError **error)
{
    const KerberosIdentity *identity = &login->identity;
    g_auto(Arena) arena = {0};
    krb5_context context = kerberos_context_new(&arena, error);
    if (!context)
        return false;

    krb5_principal principal = NULL;
    krb5_keytab keytab = NULL;
    krb5_ccache cache = NULL;
    krb5_get_init_creds_opt *options = NULL;
    krb5_creds ticket = {0};
    krb5_error_code code = krb5_parse_name(context, identity->principal, &principal);
    code = code ?: krb5_kt_resolve(context, identity->keytab, &keytab);
    code = code ?: krb5_cc_resolve(context, identity->cache, &cache);
    code = code ?: krb5_get_init_creds_opt_alloc(context, &options);
    code = code ?: krb5_get_init_creds_opt_set_out_ccache(context, options, cache);
    code = code ?: krb5_get_init_creds_keytab(context, &ticket, principal, keytab, 0, NULL, options);
    if (code)
        fail(error, code == KRB5_KDC_UNREACH ? ERROR_NETWORK : ERROR_CONFIG,
             CAUSE("Cannot get a Kerberos ticket for %s with the keytab %s: %s", identity->principal, identity->keytab,
                   kerberos_error_text(&arena, context, code)),
             NO_REMEDY);
    else
        plan_renewal(login, &ticket);

    krb5_free_cred_contents(context, &ticket);
    krb5_get_init_creds_opt_free(context, options);
    if (cache)
        krb5_cc_close(context, cache);
    if (keytab)
        krb5_kt_close(context, keytab);
    krb5_free_principal(context, principal);
    return !code;
}

static void destroy_cache(void *name)
{
    g_auto(Arena) arena = {0};
    krb5_context context = kerberos_context_new(&arena, NULL);
    krb5_ccache cache;
    if (context && !krb5_cc_resolve(context, name, &cache))
        krb5_cc_destroy(context, cache);
}

KerberosLogin *kerberos_login_new(Arena *arena, JaasSection jaas, KerberosRenewal renewal, GError **error)
{
    KerberosLogin *login = ARENA_NEW(arena, KerberosLogin);
    login->terms = renewal;
    if (!kerberos_identity_read(arena, jaas, &login->identity, error))
        return NULL;
    if (login->identity.keytab) {
        login->identity.cache = arena_printf(arena, "MEMORY:%p", (void *)login).data;
        arena_defer(arena, destroy_cache, (void *)login->identity.cache);
    }
    gss_cred_id_t credential = kerberos_login_acquire(login, error);
    if (!credential)
        return NULL;
    gss_release_cred(&(OM_uint32){0}, &credential);
    return login;
}

gss_cred_id_t kerberos_login_acquire(KerberosLogin *login, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (login->identity.keytab && renewal_take_turn(&login->renewal, login->terms.retry_pause_ms) &&
        !get_ticket(login, &cause)) {
        if (renewal_has_lapsed(&login->renewal)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return GSS_C_NO_CREDENTIAL;
        }
        LOG_LIMITED(LEVEL_WARN, "%s. The old ticket serves until it expires", cause->message);
    }
    return kerberos_acquire(login->identity.principal, GSS_C_INITIATE, "ccache", login->identity.cache, error);
}

/* Given the keytab, the library replaces the ticket by itself. */
void kerberos_login_make_default(const KerberosLogin *login)
{
    if (login->identity.cache)
        g_setenv("KRB5CCNAME", login->identity.cache, true);
    if (login->identity.keytab)
        g_setenv("KRB5_CLIENT_KTNAME", login->identity.keytab, true);
}
