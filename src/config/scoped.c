#include "config/scoped.h"

ScopedSettings scoped_to_listener(DynamicConfig *dynamic, const char *listener, Arena *arena)
{
    BrokerLayers layers = dynamic_config_layers(dynamic, arena);
    return (ScopedSettings){{layers.this_broker, layers.all_brokers, layers.file->written}, listener};
}

static const Property *find_in_layers(const ScopedSettings *settings, const char *name)
{
    const Property *found = NULL;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(settings->layers); i++)
        found = properties_find(settings->layers[i], name);
    return found;
}

static const Property *find_for_listener(const ScopedSettings *settings, const char *mechanism, const char *name)
{
    g_autofree char *scope = g_strjoin(".", settings->listener, mechanism, NULL);
    g_autofree char *lower_scope = g_ascii_strdown(scope, -1);
    g_autofree char *whole_name = g_strdup_printf("listener.name.%s.%s", lower_scope, name);
    return find_in_layers(settings, whole_name);
}

const Property *scoped_find(const ScopedSettings *settings, const char *name)
{
    const Property *found = NULL;
    if (settings->listener && settings->mechanism)
        found = find_for_listener(settings, settings->mechanism, name);
    if (settings->listener && !found)
        found = find_for_listener(settings, NULL, name);
    return found ?: find_in_layers(settings, name);
}

const char *scoped_text(const ScopedSettings *settings, const char *name)
{
    const Property *found = scoped_find(settings, name);
    if (found)
        return found->value;
    const Setting *setting = setting_find(SCOPE_BROKER, name);
    return setting ? setting->default_text : NULL;
}

static SettingValue scoped_value(const ScopedSettings *settings, const char *name)
{
    g_auto(Arena) arena = {0};
    const Setting *setting = setting_find(SCOPE_BROKER, name);
    SettingValue value;
    if (setting_parse(&arena, setting, SCOPE_BROKER, scoped_text(settings, name), &value))
        setting_parse(&arena, setting, SCOPE_BROKER, setting->default_text, &value);
    return (SettingValue){.number = value.number, .real = value.real};
}

int64_t scoped_number(const ScopedSettings *settings, const char *name)
{
    return scoped_value(settings, name).number;
}

double scoped_real(const ScopedSettings *settings, const char *name)
{
    return scoped_value(settings, name).real;
}
