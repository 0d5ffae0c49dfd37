#include "config/describe.h"

#include "base/loggers.h"
#include "config/precedence.h"
#include "config/setting_reach.h"

/* Three names of one setting (ms, minutes, hours), each in four layers, and a topic's override. */
enum { MAX_NAMES = 3, MAX_SYNONYMS = MAX_NAMES * 4 + 1 };

/* The names that give a value to the same thing, the strongest first. */
typedef struct {
    const char *items[MAX_NAMES];
    size_t count;
} Names;

/* Kafka describes a name that is not in its table as it does a secret, since it may be one. */
static const Setting *find_described(const char *name)
{
    const Setting *setting = setting_named_by(name);
    return setting && !setting->is_foreign ? setting : NULL;
}

/* From log.retention.hours, say, to log.retention.ms. */
static const Setting *in_milliseconds(const Setting *setting)
{
    FOR_EACH (stronger, all_settings)
        if (setting->unit_ms && g_strcmp0(stronger->falls_back_to, setting->name) == 0)
            return in_milliseconds(stronger);
    return setting;
}

static Names names_like(const char *name, const Setting *setting)
{
    if (!setting)
        return (Names){{name}, 1};
    if (strcmp(name, setting->name) != 0)
        return (Names){{name, setting->name}, 2};
    Names names = {};
    for (const Setting *next = in_milliseconds(setting); next; next = setting_fallback(next))
        names.items[names.count++] = next->name;
    return names;
}

static const char *text_from(const BrokerLayers *layers, ConfigSource source, const char *name)
{
    if (source == SOURCE_DEFAULT) {
        const Setting *setting = setting_find(SCOPE_BROKER, name);
        return setting && !setting->is_foreign && !setting->is_throttle ? setting->default_text : NULL;
    }
    return properties_get(source == SOURCE_THIS_BROKER   ? layers->this_broker
                          : source == SOURCE_ALL_BROKERS ? layers->all_brokers
                                                         : layers->file->written,
                          name);
}

/* As in Kafka, the list starts at the first place that uses `name` itself. So a topic's retention.ms that comes from
 * log.retention.hours has no synonyms, and counts as a default. */
static void add_synonyms(ConfigEntry *entry, const BrokerLayers *layers, const char *name, const Setting *setting,
                         bool only_all_brokers)
{
    Names names = names_like(name, setting);
    bool has_started = false;
    for (ConfigSource source = SOURCE_THIS_BROKER; source <= SOURCE_DEFAULT; source++) {
        for (size_t i = 0; i < names.count; i++) {
            const char *text = text_from(layers, source, names.items[i]);
            has_started |= text && strcmp(names.items[i], name) == 0;
            if (text && has_started && (!only_all_brokers || source == SOURCE_ALL_BROKERS))
                ARRAY_PUSH(&entry->synonyms,
                           (ConfigSynonym){names.items[i], entry->is_sensitive ? NULL : text, source});
        }
    }
}

static const char *documentation_of(Arena *arena, const Setting *setting)
{
    return setting->doc ?: arena_printf(arena, "Has no effect: %s.", setting_why_unused(setting)).data;
}

static ConfigEntry new_entry(Arena *arena, const char *name, const Setting *setting)
{
    ConfigEntry entry = {
        .name = name,
        .type = setting ? setting->type : CONFIG_UNKNOWN,
        .is_sensitive = !setting || setting->type == CONFIG_PASSWORD,
        .documentation = setting ? documentation_of(arena, setting) : NULL,
    };
    ARENA_ARRAY_RESERVE(arena, &entry.synonyms, MAX_SYNONYMS);
    return entry;
}

static void add_entry(ConfigEntryArray *entries, ConfigEntry entry, const char *value)
{
    entry.value = entry.is_sensitive ? NULL : value;
    entry.source = entry.synonyms.count > 0 ? entry.synonyms.items[0].source : SOURCE_DEFAULT;
    ARRAY_PUSH(entries, entry);
}

static size_t count_topic_settings(void)
{
    size_t count = 0;
    FOR_EACH (setting, all_settings)
        count += setting->topic_name != NULL;
    return count;
}

ConfigEntryArray config_describe_topic(Arena *arena, DynamicConfig *dynamic, const Properties *overrides)
{
    BrokerLayers layers = dynamic_config_layers(dynamic, arena);
    ConfigEntryArray entries;
    ARENA_ARRAY_RESERVE(arena, &entries, count_topic_settings() + properties_count(overrides));
    FOR_EACH (setting, all_settings) {
        if (!setting->topic_name)
            continue;
        ConfigEntry entry = new_entry(arena, setting->topic_name, setting);
        const char *value = topic_value(arena, &layers, overrides, setting).text;
        if (properties_find(overrides, setting->topic_name))
            ARRAY_PUSH(&entry.synonyms, (ConfigSynonym){setting->topic_name, value, SOURCE_TOPIC});
        if (setting->name)
            add_synonyms(&entry, &layers, setting->name, setting, false);
        add_entry(&entries, entry, value);
    }
    FOR_EACH_PROPERTY (override, overrides) {
        if (setting_find(SCOPE_TOPIC, override->name))
            continue;
        ConfigEntry entry = new_entry(arena, arena_cstr(arena, str_of(override->name)), NULL);
        ARRAY_PUSH(&entry.synonyms, (ConfigSynonym){entry.name, NULL, SOURCE_TOPIC});
        add_entry(&entries, entry, NULL);
    }
    return entries;
}

/* The text from the strongest layer, in which a stronger name from ZooKeeper hides the file's weaker ones. */
static const char *written_text(const BrokerLayers *layers, const char *name)
{
    for (ConfigSource source = SOURCE_THIS_BROKER; source <= SOURCE_ALL_BROKERS; source++) {
        const char *text = text_from(layers, source, name);
        if (text)
            return text;
        FOR_EACH (stronger, all_settings)
            if (stronger->falls_back_to && text_from(layers, source, stronger->name))
                for (const Setting *hidden = stronger; hidden; hidden = setting_fallback(hidden))
                    if (strcmp(hidden->name, name) == 0)
                        return NULL;
    }
    return text_from(layers, SOURCE_FILE, name);
}

static void add_broker_entry(Arena *arena, ConfigEntryArray *entries, const BrokerLayers *layers, const char *name,
                             const char *value, bool only_all_brokers)
{
    const Setting *setting = find_described(name);
    ConfigEntry entry = new_entry(arena, name, setting);
    entry.read_only = !setting || !setting->is_dynamic || strcmp(name, setting->name) != 0;
    add_synonyms(&entry, layers, name, setting, only_all_brokers);
    add_entry(entries, entry, value);
}

ConfigEntryArray config_describe_broker(Arena *arena, DynamicConfig *dynamic)
{
    BrokerLayers layers = dynamic_config_layers(dynamic, arena);
    const Properties *maps[] = {layers.this_broker, layers.all_brokers, layers.file->written};
    ConfigEntryArray entries;
    ARENA_ARRAY_RESERVE(arena, &entries,
                        all_settings.count + properties_count(maps[0]) + properties_count(maps[1]) +
                            properties_count(maps[2]));
    FOR_EACH (setting, all_settings) {
        if (!setting->name || setting->is_unlisted)
            continue;
        const char *text = written_text(&layers, setting->name) ?: setting->default_text;
        SettingValue value;
        bool is_valid = !setting_parse(arena, setting, SCOPE_BROKER, text, &value);
        add_broker_entry(arena, &entries, &layers, setting->name, is_valid ? value.text : text, false);
    }

    /* Then whatever else is set, as it was written. */
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
        FOR_EACH_PROPERTY (property, maps[i]) {
            const Setting *setting = setting_find(SCOPE_BROKER, property->name);
            if ((!setting || setting->is_unlisted) && written_text(&layers, property->name) == property->value)
                add_broker_entry(arena, &entries, &layers, property->name, property->value, false);
        }
    }
    return entries;
}

ConfigEntryArray config_describe_broker_defaults(Arena *arena, DynamicConfig *dynamic)
{
    BrokerLayers layers = dynamic_config_layers(dynamic, arena);
    ConfigEntryArray entries;
    ARENA_ARRAY_RESERVE(arena, &entries, properties_count(layers.all_brokers));
    FOR_EACH_PROPERTY (property, layers.all_brokers)
        add_broker_entry(arena, &entries, &layers, property->name, property->value, true);
    return entries;
}

ConfigEntryArray config_describe_loggers(Arena *arena)
{
    ConfigEntryArray entries;
    ARENA_ARRAY_RESERVE(arena, &entries, (size_t)logger_count());
    for (Logger logger = ROOT_LOGGER; logger < logger_count(); logger++)
        ARRAY_PUSH(&entries, (ConfigEntry){logger_name(logger), log_level_name(logger_level(logger)), SOURCE_LOGGER,
                                           .documentation = ""});
    return entries;
}
