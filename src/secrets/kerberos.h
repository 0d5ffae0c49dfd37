/* kerberos.h - MIT Kerberos credentials, from the options of a Krb5LoginModule in a JAAS section.
 *
 * Ownership  What is made in an arena lives until that is released. Release a credential with gss_release_cred().
 * Threads    Any, with no lock held: a call may wait for the KDC.
 */
#pragma once

#include <gssapi/gssapi.h>

#include "secrets/jaas.h"

#define KERBEROS_LOGIN_MODULE "com.sun.security.auth.module.Krb5LoginModule"

/* Points the library at the file of -Djava.security.krb5.conf. It changes the environment, so call it before there is
 * a second thread. */
void kerberos_follow_jvm_options(void);

/* NULL if krb5.conf names none. */
const char *kerberos_default_realm(Arena *arena);

/* "service/host@REALM", as Java finds it for a host that it connects to. NULL on error. */
const char *kerberos_service_principal(Arena *arena, const char *service, const char *host, GError **error);

/* The same as a name for gss_init_sec_context(), or any other principal. */
gss_name_t kerberos_import_name(Arena *arena, const char *principal, GError **error);

/* The library's words for a failure. */
const char *kerberos_explain(Arena *arena, OM_uint32 major, OM_uint32 minor);

typedef struct {
    const char *principal; /* with its realm; NULL for whoever the ticket cache belongs to */
    const char *keytab;    /* NULL if the ticket comes from a cache, */
    const char *cache;     /* which is NULL for the user's own */
} KerberosIdentity;

/* Fails unless there is a way to log in without asking for a password, and any keytab has the principal's key. */
bool kerberos_identity_read(Arena *arena, JaasSection jaas, KerberosIdentity *identity, GError **error);

/* For accepting clients, which needs a keytab and no KDC. GSS_C_NO_CREDENTIAL on error. */
gss_cred_id_t kerberos_acquire_acceptor(const KerberosIdentity *identity, GError **error);

/* A ticket from a keytab is replaced after `share` of its life, and a random part of `jitter` more. */
typedef struct {
    double share, jitter;
    int64_t retry_pause_ms;
} KerberosRenewal;

#define DEFAULT_KERBEROS_RENEWAL ((KerberosRenewal){0.8, 0.05, 60000})

typedef struct KerberosLogin KerberosLogin;

/* Gets the first ticket. NULL on error. */
KerberosLogin *kerberos_login_new(Arena *arena, JaasSection jaas, KerberosRenewal renewal, GError **error);

/* For one connection. Renews the ticket if that is due. GSS_C_NO_CREDENTIAL on error. */
gss_cred_id_t kerberos_login_acquire(KerberosLogin *login, GError **error);

/* Makes it the login of other libraries in this process. It changes the environment, so call it first before they
 * start threads. */
void kerberos_login_make_default(const KerberosLogin *login);
