#include "config/precedence.h"

#include <inttypes.h>

static SettingValue number_value(Arena *arena, int64_t number)
{
    return (SettingValue){arena_printf(arena, "%" PRId64, number).data, number};
}

/* False if `text`, written for `given` (the setting or a fallback of it), gives way to the next layer. */
static bool take(Arena *arena, const Setting *setting, const Setting *given, SettingScope scope, const char *text,
                 SettingValue *value)
{
    if (!text)
        return false;
    /* Kafka refuses a broker-wide retention of zero, so it must not empty every topic here. */
    bool is_broker_retention = scope == SCOPE_BROKER && strcmp(setting->topic_name, "retention.ms") == 0;
    if (setting_parse(arena, given, scope, text, value) || (is_broker_retention && value->number <= 0))
        return setting->safe_text && !setting_parse(arena, setting, SCOPE_TOPIC, setting->safe_text, value);
    if (given->unit_ms)
        *value = number_value(arena, value->number * given->unit_ms);
    return true;
}

static SettingValue layered_value(Arena *arena, const BrokerLayers *layers, const Setting *setting)
{
    SettingValue value = {};
    const Properties *maps[] = {layers->this_broker, layers->all_brokers, layers->file->written};
    for (size_t i = 0; setting->name && i < G_N_ELEMENTS(maps); i++)
        for (const Setting *given = setting; given; given = setting_fallback(given))
            if (take(arena, setting, given, SCOPE_BROKER, properties_get(maps[i], given->name), &value))
                return value;
    for (const Setting *given = setting; given; given = setting_fallback(given))
        if (take(arena, setting, given, SCOPE_TOPIC, given->default_text, &value))
            break;
    return value;
}

static SettingValue broker_default(Arena *arena, const BrokerLayers *layers, const Setting *setting)
{
    SettingValue value = layered_value(arena, layers, setting);
    if (setting->form == FORM_VERSION) {
        const Ibp *ibp = layers->file->ibp;
        const Ibp *format = ibp_parse(ibp->magic_is_fixed ? setting->default_text : value.text);
        return (SettingValue){format->magic > ibp->magic ? ibp->name : format->name};
    }
    bool is_timestamp_limit = strcmp(setting->topic_name, "message.timestamp.before.max.ms") == 0 ||
                              strcmp(setting->topic_name, "message.timestamp.after.max.ms") == 0;
    if (is_timestamp_limit && value.number == INT64_MAX)
        return layered_value(arena, layers, setting_find(SCOPE_TOPIC, "message.timestamp.difference.max.ms"));
    return value;
}

SettingValue topic_value(Arena *arena, const BrokerLayers *layers, const Properties *overrides, const Setting *setting)
{
    SettingValue value;
    if (take(arena, setting, setting, SCOPE_TOPIC, properties_get(overrides, setting->topic_name), &value))
        return value;
    return broker_default(arena, layers, setting);
}
