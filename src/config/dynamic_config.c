#include "config/dynamic_config.h"

#include "base/lock.h"
#include "base/logging.h"
#include "base/refcount.h"
#include "config/overlay.h"
#include "config/setting_reach.h"

/* Immutable, so that readers need the lock only to take a reference. */
typedef struct {
    RefCount refs;
    Arena arena;
    Properties *layers[DYNAMIC_ALL_BROKERS + 1];
    const BrokerConfig *current;
} State;

struct DynamicConfig {
    const BrokerConfig *file;
    atomic_bool *was_noted; /* one for each row of the table */
    Mutex mutex;
    State *state;
};

static State *state_new(const BrokerConfig *file)
{
    State *state = g_new(State, 1);
    *state = (State){.current = file};
    refcount_init(&state->refs);
    return state;
}

static void state_unref(void *object)
{
    State *state = object;
    if (!refcount_drop(&state->refs))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(state->layers); i++)
        properties_free(state->layers[i]);
    arena_release(&state->arena);
    g_free(state);
}

DynamicConfig *dynamic_config_new(const BrokerConfig *config)
{
    DynamicConfig *dynamic = g_new(DynamicConfig, 1);
    *dynamic =
        (DynamicConfig){config, g_new0(atomic_bool, all_settings.count), MUTEX_INIT(LOCK_LEAF), state_new(config)};
    return dynamic;
}

void dynamic_config_free(DynamicConfig *dynamic)
{
    if (!dynamic)
        return;
    state_unref(dynamic->state);
    g_free(dynamic->was_noted);
    g_free(dynamic);
}

static const State *borrow_state(DynamicConfig *dynamic, Arena *arena)
{
    mutex_lock(&dynamic->mutex);
    State *state = dynamic->state;
    refcount_take(&state->refs);
    mutex_unlock(&dynamic->mutex);
    arena_defer(arena, state_unref, state);
    return state;
}

/* Kafka drops these from a layer, so they are not described either. */
static bool is_misplaced(const char *name, DynamicLayer which)
{
    const Setting *setting = setting_find(SCOPE_BROKER, name);
    return (setting && setting_is_read_only(setting)) || setting_lacks_listener(name) ||
           (which == DYNAMIC_ALL_BROKERS && setting_is_for_one_broker(name));
}

/* NULL if the value takes effect. */
static const char *why_not_applied(Arena *arena, const Property *property, DynamicLayer which)
{
    const char *reason = setting_why_not_dynamic(property->name);
    if (reason)
        return reason;
    const Setting *setting = setting_named_by(property->name);
    if (is_misplaced(property->name, which))
        return "it can be set only for one broker";
    SettingValue value;
    const char *complaint = setting_parse(arena, setting, SCOPE_BROKER, property->value, &value);
    return complaint ? arena_printf(arena, "\"%s\" is invalid: %s", property->value, complaint).data : NULL;
}

static const char *audience_of(DynamicLayer which)
{
    return which == DYNAMIC_THIS_BROKER ? "this broker" : "all brokers";
}

static Properties *accept_layer(DynamicLayer which, const Properties *before, const Properties *values)
{
    g_auto(Arena) arena = {};
    Properties *layer = properties_new();
    FOR_EACH_PROPERTY (property, values) {
        bool is_news = g_strcmp0(properties_get(before, property->name), property->value) != 0;
        const char *reason = is_news ? why_not_applied(&arena, property, which) : NULL;
        if (reason)
            LOG_LIMITED(LEVEL_WARN, "%s, set in ZooKeeper for %s, is not applied: %s", property->name,
                        audience_of(which), reason);
        if (!is_misplaced(property->name, which))
            properties_set(layer, property->name, property->value);
    }
    return layer;
}

/* Each value has been checked alone, so what can still be wrong is how the settings of listeners fit together. */
static const BrokerConfig *overlay_or_keep_listeners(State *state, const BrokerConfig *file, const BrokerConfig *before)
{
    g_autoptr(GError) error = NULL;
    BrokerLayers layers = {file, state->layers[DYNAMIC_THIS_BROKER], state->layers[DYNAMIC_ALL_BROKERS]};
    const BrokerConfig *current = config_overlay(&state->arena, &layers, &error);
    if (current)
        return current;
    LOG_LIMITED(LEVEL_WARN, "The listeners set in ZooKeeper for this broker are not applied: %s", error->message);

    FOR_EACH (setting, all_settings) {
        if (!setting->is_per_broker)
            continue;
        const char *kept = properties_get(before->written, setting->name);
        properties_remove(state->layers[DYNAMIC_THIS_BROKER], setting->name);
        if (g_strcmp0(kept, properties_get(file->written, setting->name)) != 0)
            properties_set(state->layers[DYNAMIC_THIS_BROKER], setting->name, kept);
    }
    return config_overlay(&state->arena, &layers, NULL);
}

void dynamic_config_set(DynamicConfig *dynamic, DynamicLayer which, const Properties *values)
{
    g_auto(Arena) arena = {};
    const State *before = borrow_state(dynamic, &arena);
    State *state = state_new(dynamic->file);
    for (DynamicLayer layer = DYNAMIC_THIS_BROKER; layer <= DYNAMIC_ALL_BROKERS; layer++)
        state->layers[layer] = layer == which ? accept_layer(which, before->layers[layer], values)
                                              : properties_copy(before->layers[layer]);
    state->current = overlay_or_keep_listeners(state, dynamic->file, before->current);

    mutex_lock(&dynamic->mutex);
    State *replaced = dynamic->state;
    dynamic->state = state;
    mutex_unlock(&dynamic->mutex);
    state_unref(replaced);
}

void dynamic_config_make_safe(DynamicConfig *dynamic, DynamicLayer which)
{
    g_auto(Arena) arena = {};
    g_autoptr(Properties) values = properties_copy(borrow_state(dynamic, &arena)->layers[which]);
    FOR_EACH (setting, all_settings)
        if (setting->safe_text)
            properties_set(values, setting->name, setting->safe_text);
    LOG_LIMITED(LEVEL_WARN,
                "The settings in ZooKeeper for %s cannot be read. Until they are set again, topics that rely "
                "on them keep all their records",
                audience_of(which));
    dynamic_config_set(dynamic, which, values);
}

const BrokerConfig *dynamic_config_current(DynamicConfig *dynamic, Arena *arena)
{
    return borrow_state(dynamic, arena)->current;
}

BrokerLayers dynamic_config_layers(DynamicConfig *dynamic, Arena *arena)
{
    const State *state = borrow_state(dynamic, arena);
    return (BrokerLayers){dynamic->file, state->layers[DYNAMIC_THIS_BROKER], state->layers[DYNAMIC_ALL_BROKERS]};
}

void dynamic_config_note_unused(DynamicConfig *dynamic, const Setting *setting, const char *topic)
{
    if (!atomic_exchange(&dynamic->was_noted[setting - all_settings.items], true))
        LOG_INFO("%s, set for topic %s, has no effect there or on any other topic: %s", setting->topic_name, topic,
                 setting_why_unused(setting));
}
