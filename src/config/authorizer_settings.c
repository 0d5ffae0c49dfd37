#include "config/authorizer_settings.h"

#include "config/server_file.h"
#include "protocol/acl.h"

#define CLASS_SETTING "authorizer.class.name"
#define ALLOW_EVERYONE_SETTING "allow.everyone.if.no.acl.found"
#define OWN_ZOOKEEPER_SETTING "authorizer.zookeeper.url"
#define ACL_AUTHORIZER "kafka.security.authorizer.AclAuthorizer"

/* Trimmed, and empty if the file does not have it. */
static char *read_text(const BrokerConfig *config, const char *name, Arena *arena)
{
    return g_strstrip(arena_cstr(arena, str_of(properties_get(config->written, name) ?: "")));
}

bool authorizer_class_is_ours(const char *name)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(name));
    return g_str_equal(trimmed, ACL_AUTHORIZER) || g_str_equal(trimmed, "kafka.security.auth.SimpleAclAuthorizer");
}

bool authorizer_is_wanted(const BrokerConfig *config)
{
    g_auto(Arena) arena = {0};
    return *read_text(config, CLASS_SETTING, &arena) != '\0';
}

AuthorizerSettings authorizer_settings_of(const BrokerConfig *config, Arena *arena)
{
    AuthorizerSettings settings = {
        .allows_without_acls = g_ascii_strcasecmp(read_text(config, ALLOW_EVERYONE_SETTING, arena), "true") == 0};
    /* A comma is no separator, since the name in a certificate has them. */
    g_auto(GStrv) principals = g_strsplit(read_text(config, "super.users", arena), ";", -1);
    ARENA_ARRAY_RESERVE(arena, &settings.super_users, g_strv_length(principals));
    for (char **principal = principals; *principal; principal++)
        if (*g_strstrip(*principal))
            ARRAY_PUSH(&settings.super_users, arena_text(arena, *principal));
    return settings;
}

static bool check_super_users(BrokerConfig *config, Arena *arena, GError **error)
{
    StrArray super_users = authorizer_settings_of(config, arena).super_users;
    FOR_EACH (principal, super_users)
        if (!acl_is_principal(*principal))
            return server_file_refuse(config, "super.users", error, CAUSE("\"%s\" has no type", principal->data),
                                      REMEDY("Write principals as in User:admin;User:broker."));
    return true;
}

bool authorizer_check_setting(BrokerConfig *config, const char *name, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *text = read_text(config, name, &arena);
    if (!*text || !authorizer_is_wanted(config))
        return true;
    if (g_str_equal(name, CLASS_SETTING) && !authorizer_class_is_ours(text))
        return server_file_refuse(
            config, name, error, CAUSE("it is not safe to run without this, but Odradek cannot load Java classes"),
            REMEDY("Keep this broker on Apache Kafka, or name " ACL_AUTHORIZER " to use the ACLs in ZooKeeper."));
    if (g_str_equal(name, ALLOW_EVERYONE_SETTING) && g_ascii_strcasecmp(text, "true") != 0 &&
        g_ascii_strcasecmp(text, "false") != 0)
        return server_file_refuse(config, name, error, CAUSE("it is neither true nor false"),
                                  REMEDY("Correct it, or remove it to get false."));
    if (g_str_equal(name, OWN_ZOOKEEPER_SETTING) && !g_str_equal(text, read_text(config, "zookeeper.connect", &arena)))
        return server_file_refuse(
            config, name, error, CAUSE("Odradek reads ACLs only from where zookeeper.connect points"),
            REMEDY("Copy the ACLs there and remove this line, or keep this broker on Apache Kafka."));
    return !g_str_equal(name, "super.users") || check_super_users(config, &arena, error);
}
