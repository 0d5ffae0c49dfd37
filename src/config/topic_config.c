#include "config/topic_config.h"

#include "base/error.h"
#include "base/logging.h"
#include "config/precedence.h"

typedef struct {
    Arena arena;
    BrokerLayers layers;
    const Properties *overrides;
} TopicLayers;

static SettingValue value_of(TopicLayers *topic, const char *name)
{
    return topic_value(&topic->arena, &topic->layers, topic->overrides, setting_find(SCOPE_TOPIC, name));
}

static void log_unusable_overrides(DynamicConfig *dynamic, const char *name, TopicLayers *topic)
{
    FOR_EACH_PROPERTY (override, topic->overrides) {
        const Setting *setting = setting_find(SCOPE_TOPIC, override->name);
        if (!setting) {
            LOG_LIMITED(LEVEL_WARN, "Topic %s: %s is not a topic setting and is ignored", name, override->name);
            continue;
        }
        SettingValue value;
        const char *complaint = setting_parse(&topic->arena, setting, SCOPE_TOPIC, override->value, &value);
        if (complaint)
            LOG_LIMITED(LEVEL_WARN, "Topic %s: %s=%s is invalid: %s. Using \"%s\" until it is corrected in ZooKeeper.",
                        name, override->name, override->value, complaint, value_of(topic, override->name).text);
        else if (setting->effect != WORKS)
            dynamic_config_note_unused(dynamic, setting, name);
    }
}

/* A format that the other brokers could not read gives way to the broker's own. */
static int8_t resolve_magic(TopicLayers *topic)
{
    const Ibp *ibp = topic->layers.file->ibp;
    if (ibp->magic_is_fixed)
        return ibp->magic;
    const Setting *setting = setting_find(SCOPE_TOPIC, "message.format.version");
    const Ibp *format = ibp_parse(topic_value(&topic->arena, &topic->layers, topic->overrides, setting).text);
    if (format->magic > ibp->magic)
        format = ibp_parse(topic_value(&topic->arena, &topic->layers, NULL, setting).text);
    return format->magic;
}

static void resolve_record_rules(TopicLayers *topic, RecordRules *rules)
{
    static const char *const codec_names[] = {
        [CODEC_NONE] = "uncompressed", [CODEC_GZIP] = "gzip", [CODEC_SNAPPY] = "snappy",
        [CODEC_LZ4] = "lz4",           [CODEC_ZSTD] = "zstd",
    };
    const char *compression = value_of(topic, "compression.type").text;
    rules->keeps_producer_codec = strcmp(compression, "producer") == 0;
    for (size_t codec = 0; codec < G_N_ELEMENTS(codec_names); codec++)
        if (strcmp(compression, codec_names[codec]) == 0)
            rules->codec = codec;

    rules->magic = resolve_magic(topic);
    rules->allows_zstd = ibp_allows_zstd(topic->layers.file->ibp);
    rules->uses_log_append_time = strcmp(value_of(topic, "message.timestamp.type").text, "LogAppendTime") == 0;

    int64_t difference_ms = value_of(topic, "message.timestamp.difference.max.ms").number;
    if (rules->timestamp_before_max_ms == INT64_MAX)
        rules->timestamp_before_max_ms = difference_ms;
    if (rules->timestamp_after_max_ms == INT64_MAX)
        rules->timestamp_after_max_ms = difference_ms;
}

LogConfig topic_config_resolve(DynamicConfig *dynamic, const char *name, const Properties *overrides)
{
    TopicLayers topic = {.overrides = overrides};
    topic.layers = dynamic_config_layers(dynamic, &topic.arena);
    log_unusable_overrides(dynamic, name, &topic);

    LogConfig config = {};
    FOR_EACH (setting, all_settings)
        if (setting->log_field.size > 0)
            setting_store(setting, setting->log_field, &config,
                          topic_value(&topic.arena, &topic.layers, overrides, setting));
    const char *policy = value_of(&topic, "cleanup.policy").text;
    config.deletes = strstr(policy, "delete") != NULL;
    config.compacts = strstr(policy, "compact") != NULL;
    config.lists_throttled_replicas =
        properties_get(overrides, LEADER_THROTTLED_REPLICAS) || properties_get(overrides, FOLLOWER_THROTTLED_REPLICAS);
    config.record_rules.requires_keys = config.compacts;
    resolve_record_rules(&topic, &config.record_rules);

    arena_release(&topic.arena);
    return config;
}

LogConfig topic_config_resolve_stored(DynamicConfig *dynamic, const char *name, const Properties *stored)
{
    LogConfig config = topic_config_resolve(dynamic, name, stored);
    if (!stored) {
        LOG_WARN("The settings of topic %s cannot be read, so none of its records expire until they are set again",
                 name);
        config.deletes = config.compacts = false;
    }
    return config;
}

#define REFUSE(error, ...) (g_set_error(error, ODRADEK_ERROR, ERROR_CONFIG, __VA_ARGS__), false)
#define REFUSE_VALUE(error, ...) (g_set_error(error, ODRADEK_ERROR, ERROR_MALFORMED, __VA_ARGS__), false)

static bool check_each(Arena *arena, const Ibp *ibp, const Properties *overrides, GError **error)
{
    FOR_EACH_PROPERTY (override, overrides)
        if (!setting_find(SCOPE_TOPIC, override->name))
            return REFUSE(error, "Unknown topic config name: %s", override->name);
    FOR_EACH_PROPERTY (override, overrides) {
        SettingValue value;
        const Setting *setting = setting_find(SCOPE_TOPIC, override->name);
        const char *complaint = setting_parse(arena, setting, SCOPE_TOPIC, override->value, &value)
                                    ?: setting_why_too_new(arena, setting, value, ibp);
        if (complaint)
            return REFUSE_VALUE(error, "Invalid value %s for configuration %s: %s", value.text, override->name,
                                complaint);
    }
    return true;
}

static bool check_together(TopicLayers *topic, GError **error)
{
    SettingValue least_lag = value_of(topic, "min.compaction.lag.ms");
    SettingValue most_lag = value_of(topic, "max.compaction.lag.ms");
    if (least_lag.number > most_lag.number)
        return REFUSE(error, "conflict topic config setting min.compaction.lag.ms (%s) > max.compaction.lag.ms (%s)",
                      least_lag.text, most_lag.text);
    if (value_of(topic, "remote.log.delete.on.disable").number || value_of(topic, "remote.log.copy.disable").number)
        return REFUSE(error, "It is invalid to set `remote.log.delete.on.disable` or `remote.log.copy.disable` under "
                             "Zookeeper's mode.");
    if (value_of(topic, "remote.storage.enable").number)
        return REFUSE_VALUE(error, "Tiered Storage functionality is disabled in the broker. "
                                   "Topic cannot be configured with remote log storage.");
    return true;
}

bool topic_config_validate(DynamicConfig *dynamic, const Properties *overrides, GError **error)
{
    const BrokerConfig no_file = {.ibp = ibp_latest()};
    TopicLayers topic = {.overrides = overrides};
    topic.layers = dynamic ? dynamic_config_layers(dynamic, &topic.arena) : (BrokerLayers){&no_file};
    bool is_valid = check_each(&topic.arena, topic.layers.file->ibp, overrides, error) && check_together(&topic, error);
    arena_release(&topic.arena);
    return is_valid;
}
