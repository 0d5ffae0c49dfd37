#include "config/overlay.h"

#include "config/listeners.h"
#include "config/setting_reach.h"

static void release_overlay(void *object)
{
    BrokerConfig *config = object;
    properties_free(config->written);
    arena_release(&config->arena);
}

static void apply_layer(BrokerConfig *config, const Properties *layer, DynamicLayer which)
{
    FOR_EACH_PROPERTY (property, layer) {
        const Setting *setting = setting_named_by(property->name);
        SettingValue value;
        if (setting_why_not_dynamic(property->name) ||
            (which == DYNAMIC_ALL_BROKERS && setting_is_for_one_broker(property->name)) ||
            setting_parse(&config->arena, setting, SCOPE_BROKER, property->value, &value))
            continue;
        properties_set(config->written, property->name, value.text);
        if (g_str_equal(property->name, setting->name))
            setting_store(setting, setting->broker_field, config, value);
    }
}

const BrokerConfig *config_overlay(Arena *arena, const BrokerLayers *layers, GError **error)
{
    BrokerConfig *config = arena_copy(arena, layers->file, sizeof *config);
    config->path = NULL;
    config->written = properties_copy(layers->file->written);
    config->arena = (Arena){0};
    arena_defer(arena, release_overlay, config);

    apply_layer(config, layers->all_brokers, DYNAMIC_ALL_BROKERS);
    apply_layer(config, layers->this_broker, DYNAMIC_THIS_BROKER);
    return listeners_resolve(config, error) ? config : NULL;
}
