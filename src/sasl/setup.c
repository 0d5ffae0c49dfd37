#include "sasl/setup.h"

#include "base/error.h"
#include "base/logging.h"
#include "secrets/jvm_options.h"

#define JAAS_SETTING "sasl.jaas.config"
#define SERVER_HANDLER_SETTING "sasl.server.callback.handler.class"
#define LOGIN_HANDLER_SETTING "sasl.login.callback.handler.class"
#define KAFKA_SECURITY "org.apache.kafka.common.security."

static const char *const class_settings[] = {SERVER_HANDLER_SETTING, LOGIN_HANDLER_SETTING,
                                             "sasl.client.callback.handler.class", "sasl.login.class"};

/* What Kafka uses when those settings name nothing. */
static const char *const default_classes[] = {
    KAFKA_SECURITY "authenticator.DefaultLogin",
    KAFKA_SECURITY "authenticator.SaslClientCallbackHandler",
    KAFKA_SECURITY "authenticator.SaslServerCallbackHandler",
    KAFKA_SECURITY "kerberos.KerberosClientCallbackHandler",
    KAFKA_SECURITY "kerberos.KerberosLogin",
    KAFKA_SECURITY "oauthbearer.internals.OAuthBearerRefreshingLogin",
    KAFKA_SECURITY "oauthbearer.internals.OAuthBearerSaslClientCallbackHandler",
    NULL,
};

const SaslMechanism *sasl_mechanism_named(const char *name, const char *setting, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const SaslMechanism *const *mechanism = sasl_mechanisms; *mechanism; mechanism++) {
        if (g_ascii_strcasecmp((*mechanism)->name, name) == 0)
            return *mechanism;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*mechanism)->name);
    }
    fail(error, ERROR_CONFIG, CAUSE("%s names the unknown mechanism \"%s\"", setting, name),
         REMEDY("Choose from %s.", names->str));
    return NULL;
}

/* A broker heeds such a setting only with the prefixes of both its listener and the mechanism. */
static const Property *find_own(Arena *arena, const ScopedSettings *settings, const char *name, const char **own_name)
{
    *own_name = name;
    if (settings->listener) {
        g_autofree char *lower = g_ascii_strdown(
            arena_printf(arena, "listener.name.%s.%s.%s", settings->listener, settings->mechanism, name).data, -1);
        *own_name = arena_cstr(arena, str_of(lower));
    }
    const Property *found = scoped_find(settings, name);
    if (!found || !*found->value)
        return NULL;
    if (g_str_equal(found->name, *own_name))
        return found;
    LOG_WARN("%s has no effect, here as in Kafka: a broker reads %s", found->name, *own_name);
    return NULL;
}

static bool load_section(Arena *arena, const ScopedSettings *settings, const char *setting, JaasSection *jaas,
                         GError **error)
{
    const char *name = settings->listener ? "KafkaServer" : "KafkaClient";
    *jaas = (JaasSection){0};
    if (settings->listener) {
        g_autofree char *listener = g_ascii_strdown(settings->listener, -1);
        if (!jaas_load(arena, arena_printf(arena, "%s.%s", listener, name).data, jaas, error))
            return false;
    }
    if (jaas->count == 0 && !jaas_load(arena, name, jaas, error))
        return false;
    if (jaas->count > 0)
        return true;
    const char *path = jvm_property(JAAS_FILE_PROPERTY);
    if (path)
        return fail(error, ERROR_CONFIG, CAUSE("%s has no section %s", path, name),
                    REMEDY("Add one, or set %s.", setting));
    return fail(
        error, ERROR_CONFIG, CAUSE("it has no JAAS entry"),
        REMEDY("Set %s, or put -D" JAAS_FILE_PROPERTY "=<a file with a section %s> in KAFKA_OPTS.", setting, name));
}

static bool is_known_module(const char *module)
{
    for (const SaslMechanism *const *mechanism = sasl_mechanisms; *mechanism; mechanism++)
        if (g_str_equal((*mechanism)->login_module, module))
            return true;
    return false;
}

bool sasl_find_jaas(Arena *arena, const ScopedSettings *settings, JaasSection *jaas, GError **error)
{
    const char *setting;
    const Property *entry = find_own(arena, settings, JAAS_SETTING, &setting);
    if (entry && !jaas_parse_setting(arena, entry->value, jaas, error)) {
        g_prefix_error(error, "%s is malformed: ", setting);
        return false;
    }
    if (!entry && !load_section(arena, settings, setting, jaas, error))
        return false;
    FOR_EACH (each, *jaas)
        if (!is_known_module(each->module))
            return fail(error, ERROR_CONFIG,
                        CAUSE("%s names the login module %s, and Odradek cannot load Java classes",
                              entry ? setting : jvm_property(JAAS_FILE_PROPERTY), each->module),
                        REMEDY("Check its spelling: docs/security.md lists the modules that work."));
    return true;
}

static bool stands_in_for(const SaslSide *side, const char *class_name)
{
    return side->handler_classes && g_strv_contains(side->handler_classes, class_name);
}

static bool is_known_class(const char *name)
{
    for (const SaslMechanism *const *mechanism = sasl_mechanisms; *mechanism; mechanism++)
        if (stands_in_for(&(*mechanism)->server, name) || stands_in_for(&(*mechanism)->client, name))
            return true;
    return g_strv_contains(default_classes, name);
}

/* Such a class may be what keeps strangers out, so running without it is not safe. */
static bool check_classes(const ScopedSettings *settings, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(class_settings); i++) {
        const Property *found = scoped_find(settings, class_settings[i]);
        if (found && *found->value && !is_known_class(found->value))
            return fail(error, ERROR_CONFIG,
                        CAUSE("%s names %s, and Odradek cannot load Java classes", found->name, found->value),
                        REMEDY("Remove the setting if Kafka's own behaviour will do, or else stay on Apache Kafka."));
    }
    return true;
}

static bool find_handler(SaslSetup *setup, const SaslSide *side, const char *name, GError **error)
{
    const char *setting;
    const Property *found = find_own(setup->arena, setup->settings, name, &setting);
    if (!found || (side->handler_classes == NULL && g_strv_contains(default_classes, found->value)))
        return true;
    setup->handler_class = arena_cstr(setup->arena, str_of(found->value));
    return stands_in_for(side, found->value) ||
           fail(error, ERROR_CONFIG, CAUSE("%s names %s, which is not made for that", setting, found->value),
                REMEDY("Correct the setting, or remove it."));
}

void *sasl_set_up(SaslRole role, SaslSetup setup, GError **error)
{
    ScopedSettings settings = *setup.settings;
    settings.mechanism = setup.mechanism->name;
    setup.settings = &settings;

    bool serves = role == SASL_AS_LISTENER;
    const SaslSide *side = serves ? &setup.mechanism->server : &setup.mechanism->client;
    bool is_sound = check_classes(&settings, error) && sasl_find_jaas(setup.arena, &settings, &setup.jaas, error) &&
                    find_handler(&setup, side, serves ? SERVER_HANDLER_SETTING : LOGIN_HANDLER_SETTING, error);
    void *made = is_sound ? side->set_up(&setup, error) : NULL;
    if (made)
        return made;
    if (serves)
        g_prefix_error(error, "The listener %s cannot offer %s: ", settings.listener, settings.mechanism);
    else
        g_prefix_error(error, "Cannot log in%s by %s: ", role == SASL_AS_PEER ? " to other brokers" : "",
                       settings.mechanism);
    return NULL;
}
