#include "zk/security.h"

#include "secrets/jvm_options.h"

#define SSL_SETTING(name) "zookeeper.ssl." name

typedef struct {
    Arena *arena;
    const Properties *settings;
} Reader;

/* NULL if it is unset or blank. */
static const char *text_of(Reader reader, const char *setting, const char *flag)
{
    const char *text = properties_get(reader.settings, setting) ?: jvm_property(flag);
    char *trimmed = text ? g_strstrip(arena_cstr(reader.arena, str_of(text))) : NULL;
    return trimmed && *trimmed ? trimmed : NULL;
}

/* Java takes any other word for false, which here would turn protection off. */
static bool read_switch(Reader reader, const char *setting, const char *flag, bool *value, GError **error)
{
    const char *text = text_of(reader, setting, flag);
    if (!text)
        return true;
    *value = g_ascii_strcasecmp(text, "true") == 0;
    return *value || g_ascii_strcasecmp(text, "false") == 0 ||
           fail(error, ERROR_CONFIG,
                CAUSE("%s is neither true nor false", properties_find(reader.settings, setting) ? setting : flag),
                REMEDY("Write one of those words, with no quotes or comment."));
}

/* `kind` is "key" or "trust". */
static StoreSource read_store(Reader reader, const char *kind)
{
    const char *parts[] = {"type", "location", "password"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        parts[i] = text_of(reader, arena_printf(reader.arena, SSL_SETTING("%sstore.%s"), kind, parts[i]).data,
                           arena_printf(reader.arena, SSL_SETTING("%sStore.%s"), kind, parts[i]).data);
    return (StoreSource){.type = parts[0], .path = parts[1], .password = parts[2]};
}

static bool read_host_check(Reader reader, bool *checks_host, GError **error)
{
    static const char setting[] = SSL_SETTING("endpoint.identification.algorithm");
    *checks_host = true;
    if (!properties_find(reader.settings, setting))
        return read_switch(reader, setting, SSL_SETTING("hostnameVerification"), checks_host, error);
    const char *algorithm = text_of(reader, setting, "");
    /* Kafka leaves the check out for any word but this, "false" included. */
    *checks_host = algorithm && g_ascii_strcasecmp(algorithm, "HTTPS") == 0;
    return true;
}

static bool refuse_revocation(Reader reader, const char *setting, const char *flag, GError **error)
{
    bool is_wanted = false;
    return read_switch(reader, setting, flag, &is_wanted, error) &&
           (!is_wanted || fail(error, ERROR_CONFIG,
                               CAUSE("%s is true, but Odradek cannot check whether a certificate is revoked", setting),
                               REMEDY("Keep this broker on Apache Kafka, or remove the setting if it is not needed.")));
}

static bool read_tls(Reader reader, ZkTls *tls, GError **error)
{
    tls->choices = (TlsClientChoices){
        .keys = read_store(reader, "key"),
        .trust = read_store(reader, "trust"),
        .protocols = text_of(reader, SSL_SETTING("enabled.protocols"), SSL_SETTING("enabledProtocols"))
                         ?: text_of(reader, SSL_SETTING("protocol"), SSL_SETTING("protocol")) ?: "TLSv1.2",
        .ciphers = text_of(reader, SSL_SETTING("cipher.suites"), SSL_SETTING("ciphersuites")),
    };
    if (g_ascii_strcasecmp(tls->choices.protocols, "TLS") == 0)
        tls->choices.protocols = "TLSv1.2,TLSv1.3";
    return read_host_check(reader, &tls->checks_host, error) &&
           refuse_revocation(reader, SSL_SETTING("crl.enable"), SSL_SETTING("crl"), error) &&
           refuse_revocation(reader, SSL_SETTING("ocsp.enable"), SSL_SETTING("ocsp"), error);
}

/* ZooKeeper's Java client takes a name and a password from whichever module gives them. */
static bool gives_password(const char *module)
{
    static const char *const modules[] = {
        "org.apache.zookeeper.server.auth.DigestLoginModule",
        "org.apache.kafka.common.security.plain.PlainLoginModule",
        "org.apache.kafka.common.security.scram.ScramLoginModule",
        NULL,
    };
    return g_strv_contains(modules, module);
}

static bool read_server_principal(Arena *arena, ZkLogin *login, GError **error)
{
    const char *principal = jvm_property("zookeeper.server.principal");
    login->service = jvm_property("zookeeper.sasl.client.username") ?: "zookeeper";
    login->canonicalizes_host = true;
    if (!principal)
        return read_switch((Reader){arena}, "", "zookeeper.sasl.client.canonicalize.hostname",
                           &login->canonicalizes_host, error);
    const char *slash = strchr(principal, '/');
    if (!slash)
        return fail(error, ERROR_CONFIG, CAUSE("-Dzookeeper.server.principal=%s names no host", principal),
                    REMEDY("Write it as service/host."));
    login->service = arena_cstr(arena, (Str){principal, (size_t)(slash - principal)});
    login->host = arena_cstr(arena, (Str){slash + 1, strcspn(slash + 1, "@")});
    return true;
}

static bool read_entry(Arena *arena, JaasSection section, ZkLogin *login, GError **error)
{
    const JaasEntry *entry = &section.items[0];
    login->options = entry->options;
    if (g_str_equal(entry->module, KERBEROS_LOGIN_MODULE)) {
        login->kind = ZK_LOGIN_KERBEROS;
        return read_server_principal(arena, login, error) &&
               (login->tickets = kerberos_login_new(arena, section, DEFAULT_KERBEROS_RENEWAL, error));
    }
    if (!gives_password(entry->module))
        return fail(error, ERROR_CONFIG,
                    CAUSE("The JAAS section %s names the login module %s, and Odradek cannot load Java classes",
                          login->section, entry->module),
                    REMEDY("For ZooKeeper, use DigestLoginModule or Krb5LoginModule."));
    login->kind = ZK_LOGIN_DIGEST;
    login->service = "zookeeper";
    login->host = "zk-sasl-md5";
    return (properties_find(entry->options, "username") && properties_find(entry->options, "password")) ||
           fail(error, ERROR_CONFIG, CAUSE("The JAAS section %s lacks username or password", login->section),
                REMEDY("Give both."));
}

static bool read_login(Arena *arena, ZkLogin *login, GError **error)
{
    bool is_enabled = true;
    const char *chosen = jvm_property("zookeeper.sasl.clientconfig");
    login->section = chosen ?: "Client";
    JaasSection section = {0};
    if (!read_switch((Reader){arena}, "", "zookeeper.sasl.client", &is_enabled, error) ||
        (is_enabled && !jaas_load(arena, login->section, &section, error)))
        return false;
    if (section.count > 0)
        return read_entry(arena, section, login, error);
    return !is_enabled || !chosen ||
           fail(error, ERROR_CONFIG,
                CAUSE("-Dzookeeper.sasl.clientconfig names %s, but no JAAS section has that name", chosen),
                REMEDY("Add the section to the file that -D" JAAS_FILE_PROPERTY " names."));
}

bool zk_security_read(Arena *arena, const Properties *settings, ZkNodeAccess access, ZkSecurity *security,
                      GError **error)
{
    Reader reader = {arena, settings};
    *security = (ZkSecurity){0};
    if (!read_switch(reader, SSL_SETTING("client.enable"), "zookeeper.client.secure", &security->uses_tls, error) ||
        (security->uses_tls && !read_tls(reader, &security->tls, error)) || !read_login(arena, &security->login, error))
        return false;
    security->closes_nodes = access != ZK_NODES_OPEN && zk_security_has_identity(security);
    return security->closes_nodes || access != ZK_NODES_CLOSED ||
           fail(error, ERROR_CONFIG, CAUSE("zookeeper.set.acl is true, but nothing tells ZooKeeper who this is"),
                REMEDY(ZK_IDENTITY_REMEDY));
}
