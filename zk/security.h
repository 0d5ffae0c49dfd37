/* security.h - what the settings and KAFKA_OPTS say about TLS and SASL towards ZooKeeper. */
#pragma once

#include "secrets/kerberos.h"
#include "secrets/tls_client.h"
#include "zk/session.h"

typedef struct {
    TlsClientChoices choices;
    bool checks_host;
} ZkTls;

typedef enum { ZK_LOGIN_NONE, ZK_LOGIN_DIGEST, ZK_LOGIN_KERBEROS } ZkLoginKind;

typedef struct {
    ZkLoginKind kind;
    const char *section;       /* the name of the JAAS section, */
    const Properties *options; /* and what its entry holds */
    KerberosLogin *tickets;
    const char *service;
    const char *host;        /* in the servers' Kerberos principal; NULL if each has its own there */
    bool canonicalizes_host; /* by DNS */
} ZkLogin;

typedef struct {
    bool uses_tls;
    ZkTls tls;
    ZkLogin login;
    bool closes_nodes;
} ZkSecurity;

/* A setting beats its -Dzookeeper.* flag. The result borrows from the arena and from `settings`, which may be NULL.
 * With Kerberos, it waits for the first ticket. */
G_GNUC_WARN_UNUSED_RESULT
bool zk_security_read(Arena *arena, const Properties *settings, ZkNodeAccess access, ZkSecurity *security,
                      GError **error);

#define ZK_IDENTITY_REMEDY                                                                                   \
    "Name a JAAS file with a Client section in KAFKA_OPTS (-Djava.security.auth.login.config=FILE), or set " \
    "zookeeper.ssl.client.enable=true and zookeeper.ssl.keystore.location."

static inline bool zk_security_has_identity(const ZkSecurity *security)
{
    return security->login.kind != ZK_LOGIN_NONE || (security->uses_tls && security->tls.choices.keys.path);
}

/* Hears why TLS or SASL has given no connection so far. A refusal is about a certificate or a login. */
typedef void ZkTroubleCallback(void *context, const char *cause, bool is_refusal);
