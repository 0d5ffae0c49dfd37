#include "config/setting_reach.h"

static bool is_connection_limit(const Setting *setting)
{
    return g_str_equal(setting->name, "max.connections") || g_str_equal(setting->name, "max.connection.creation.rate");
}

bool setting_varies_by_mechanism(const Setting *setting)
{
    return g_str_has_prefix(setting->name, "sasl.") || g_str_equal(setting->name, "connections.max.reauth.ms");
}

static bool secures_listeners(const Setting *setting)
{
    return setting_varies_by_mechanism(setting) || g_str_has_prefix(setting->name, "ssl.") ||
           g_str_equal(setting->name, "principal.builder.class");
}

bool setting_varies_by_listener(const Setting *setting)
{
    return secures_listeners(setting) || is_connection_limit(setting);
}

const Setting *setting_named_by(const char *name)
{
    return setting_find(SCOPE_BROKER, name) ?: setting_find_for_listener(name);
}

bool setting_is_for_listener(const char *name, const char *listener)
{
    g_autofree char *prefix = g_strdup_printf("listener.name.%s.", listener);
    return g_ascii_strncasecmp(name, prefix, strlen(prefix)) == 0;
}

bool setting_lacks_listener(const char *name)
{
    return setting_find(SCOPE_BROKER, name) &&
           (g_str_has_prefix(name, "ssl.keystore.") || g_str_has_prefix(name, "ssl.truststore.") ||
            g_str_equal(name, "ssl.key.password"));
}

bool setting_is_for_one_broker(const char *name)
{
    const Setting *setting = setting_named_by(name);
    return setting && (setting->is_per_broker || secures_listeners(setting));
}
