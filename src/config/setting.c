#include "config/setting.h"

#include "base/invariant.h"
#include "base/nearest_name.h"
#include "config/setting_reach.h"

const char *setting_name(const Setting *setting, SettingScope scope)
{
    return scope == SCOPE_TOPIC ? setting->topic_name : setting->name;
}

const Setting *setting_find(SettingScope scope, const char *name)
{
    FOR_EACH (setting, all_settings)
        if (g_strcmp0(setting_name(setting, scope), name) == 0)
            return setting;
    return NULL;
}

const Setting *setting_fallback(const Setting *setting)
{
    return setting->falls_back_to ? setting_find(SCOPE_BROKER, setting->falls_back_to) : NULL;
}

const Setting *setting_find_for_listener(const char *name)
{
    static const char prefix[] = "listener.name.";
    const char *dot = g_str_has_prefix(name, prefix) ? strchr(name + strlen(prefix), '.') : NULL;
    if (!dot)
        return NULL;
    const Setting *setting = setting_find(SCOPE_BROKER, dot + 1);
    if (setting || !(dot = strchr(dot + 1, '.')))
        return setting;
    setting = setting_find(SCOPE_BROKER, dot + 1);
    return setting && setting_varies_by_mechanism(setting) ? setting : NULL;
}

const char *setting_suggest(SettingScope scope, const char *name)
{
    const Setting *misplaced = setting_find(scope == SCOPE_TOPIC ? SCOPE_BROKER : SCOPE_TOPIC, name);
    if (misplaced)
        return setting_name(misplaced, scope);
    NearestName nearest = {.typed = name};
    FOR_EACH (setting, all_settings)
        if (setting_name(setting, scope))
            nearest_name_consider(&nearest, setting_name(setting, scope));
    return nearest.best;
}

const char *setting_why_unused(const Setting *setting)
{
    static const char *const reasons[] = {
        [NO_REQUEST_QUEUE] = "each connection has its own thread, and requests wait in no shared queue",
        [NOT_TUNABLE] = "Odradek has nothing that it tunes",
        [NO_METRICS] = "Odradek has no JMX, and serves its metrics at odradek.http.address",
        [NO_PLUG_INS] = "Odradek cannot load Java classes",
        [NO_TIERED_STORAGE] = "Odradek has no tiered storage",
        [NO_KRAFT] = "it belongs to KRaft, and Odradek runs in ZooKeeper mode",
        [REMOVED] = "Kafka has removed it",
    };
    INVARIANT(setting->effect != WORKS);
    return reasons[setting->effect];
}

const char *setting_why_not_dynamic(const char *name)
{
    const Setting *setting = setting_named_by(name);
    if (!setting)
        return "it is not a broker setting";
    if (setting->effect != WORKS)
        return setting_why_unused(setting);
    if (!g_str_equal(name, setting->name))
        return !setting_varies_by_listener(setting) ? "it cannot be set for a single listener"
               : strpbrk(name, G_CSET_A_2_Z)        ? "its prefix must be in lower case, here as in Kafka"
                                                    : NULL;
    if (setting_lacks_listener(name))
        return "in ZooKeeper it needs the prefix listener.name.<listener>.";
    return setting->is_dynamic || setting->is_throttle ? NULL : "Odradek reads it only from the broker's file";
}

void setting_store(const Setting *setting, SettingField field, void *object, SettingValue value)
{
    if (field.size == 0)
        return;
    void *member = (char *)object + field.offset;
    if (setting->type == CONFIG_STRING)
        *(const char **)member = value.text;
    else if (setting->type == CONFIG_DOUBLE)
        *(double *)member = value.real;
    else if (field.size == sizeof(bool))
        *(bool *)member = value.number;
    else if (field.size == sizeof(int32_t))
        *(int32_t *)member = (int32_t)value.number;
    else
        *(int64_t *)member = value.number;
}
