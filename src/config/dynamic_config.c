#include "config/dynamic_config.h"

#include "base/lock.h"
#include "base/logging.h"
#include "base/refcount.h"

/* Immutable, so that readers need the lock only to take a reference. */
typedef struct {
    RefCount refs;
    Properties *values;
} Layer;

struct DynamicConfig {
    const BrokerConfig *file;
    atomic_bool *was_noted; /* one for each row of the table */
    Mutex mutex;
    Layer *layers[DYNAMIC_ALL_BROKERS + 1];
};

static Layer *layer_new(void)
{
    Layer *layer = g_new(Layer, 1);
    refcount_init(&layer->refs);
    layer->values = properties_new();
    return layer;
}

static void layer_unref(void *object)
{
    Layer *layer = object;
    if (!refcount_drop(&layer->refs))
        return;
    properties_free(layer->values);
    g_free(layer);
}

DynamicConfig *dynamic_config_new(const BrokerConfig *config)
{
    DynamicConfig *dynamic = g_new(DynamicConfig, 1);
    *dynamic = (DynamicConfig){
        config, g_new0(atomic_bool, all_settings.count), MUTEX_INIT(LOCK_LEAF), {layer_new(), layer_new()}};
    return dynamic;
}

void dynamic_config_free(DynamicConfig *dynamic)
{
    if (!dynamic)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(dynamic->layers); i++)
        layer_unref(dynamic->layers[i]);
    g_free(dynamic->was_noted);
    g_free(dynamic);
}

/* Kafka drops a setting that only the file may give. Throttles are the reverse: only ZooKeeper gives them. */
static bool is_read_only(const Setting *setting)
{
    return setting && !setting->is_dynamic && !setting->is_foreign && !(setting->is_unlisted && !setting->default_text);
}

/* NULL if the value takes effect. */
static const char *why_not_applied(Arena *arena, const Property *property)
{
    const Setting *setting = setting_find(SCOPE_BROKER, property->name);
    if (!setting)
        return setting_find_for_listener(property->name) ? "Odradek has no settings for a single listener yet"
                                                         : "it is not a broker setting";
    if (setting->effect != WORKS)
        return setting_why_unused(setting);
    if (!setting->topic_name || !setting->is_dynamic)
        return "Odradek reads it only from the broker's file";
    SettingValue value;
    const char *complaint = setting_parse(arena, setting, SCOPE_BROKER, property->value, &value);
    return complaint ? arena_printf(arena, "\"%s\" is invalid: %s", property->value, complaint).data : NULL;
}

static const Properties *borrow_layer(DynamicConfig *dynamic, DynamicLayer which, Arena *arena)
{
    mutex_lock(&dynamic->mutex);
    Layer *layer = dynamic->layers[which];
    refcount_take(&layer->refs);
    mutex_unlock(&dynamic->mutex);
    arena_defer(arena, layer_unref, layer);
    return layer->values;
}

static const char *audience_of(DynamicLayer which)
{
    return which == DYNAMIC_THIS_BROKER ? "this broker" : "all brokers";
}

void dynamic_config_set(DynamicConfig *dynamic, DynamicLayer which, const Properties *values)
{
    g_auto(Arena) arena = {};
    const Properties *before = borrow_layer(dynamic, which, &arena);
    Layer *layer = layer_new();
    FOR_EACH_PROPERTY (property, values) {
        bool is_news = g_strcmp0(properties_get(before, property->name), property->value) != 0;
        const char *reason = is_news ? why_not_applied(&arena, property) : NULL;
        if (reason)
            LOG_LIMITED(LEVEL_WARN, "%s, set in ZooKeeper for %s, is not applied: %s", property->name,
                        audience_of(which), reason);
        if (!is_read_only(setting_find(SCOPE_BROKER, property->name)))
            properties_set(layer->values, property->name, property->value);
    }

    mutex_lock(&dynamic->mutex);
    Layer *replaced = dynamic->layers[which];
    dynamic->layers[which] = layer;
    mutex_unlock(&dynamic->mutex);
    layer_unref(replaced);
}

void dynamic_config_make_safe(DynamicConfig *dynamic, DynamicLayer which)
{
    g_auto(Arena) arena = {};
    g_autoptr(Properties) values = properties_copy(borrow_layer(dynamic, which, &arena));
    FOR_EACH (setting, all_settings)
        if (setting->safe_text)
            properties_set(values, setting->name, setting->safe_text);
    LOG_LIMITED(LEVEL_WARN,
                "The settings in ZooKeeper for %s cannot be read. Until they are set again, topics that rely "
                "on them keep all their records",
                audience_of(which));
    dynamic_config_set(dynamic, which, values);
}

BrokerLayers dynamic_config_layers(DynamicConfig *dynamic, Arena *arena)
{
    return (BrokerLayers){dynamic->file, borrow_layer(dynamic, DYNAMIC_THIS_BROKER, arena),
                          borrow_layer(dynamic, DYNAMIC_ALL_BROKERS, arena)};
}

void dynamic_config_note_unused(DynamicConfig *dynamic, const Setting *setting, const char *topic)
{
    if (!atomic_exchange(&dynamic->was_noted[setting - all_settings.items], true))
        LOG_INFO("%s, set for topic %s, has no effect there or on any other topic: %s", setting->topic_name, topic,
                 setting_why_unused(setting));
}
