#include "tools/console/settings.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/logging.h"

/* Settings that librdkafka names differently. Those without a new name are for the commands themselves. */
static const struct {
    const char *java, *librdkafka;
} renamed[] = {
    {"max.request.size", "message.max.bytes"},
    {"send.buffer.bytes", "socket.send.buffer.bytes"},
    {"receive.buffer.bytes", "socket.receive.buffer.bytes"},
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"metadata.max.age.ms", "topic.metadata.refresh.interval.ms"},
    {"compression.gzip.level", "compression.level"},
    {"compression.lz4.level", "compression.level"},
    {"compression.zstd.level", "compression.level"},
    {"max.block.ms", NULL},
    {"default.api.timeout.ms", NULL},
};

Properties *settings_gather(const Options *options, const char *file_flag, const char *pair_flag, GError **error)
{
    const char *path = options_get(options, file_flag);
    g_autoptr(Properties) settings = path ? properties_load(path, error) : properties_new();
    for (const char *const *pair = options_all(options, pair_flag); settings && *pair; pair++) {
        if (!properties_set_pair(settings, *pair)) {
            fail(error, ERROR_CONFIG, CAUSE("--%s cannot use \"%s\"", pair_flag, *pair), REMEDY("Write name=value."));
            return NULL;
        }
    }
    return g_steal_pointer(&settings);
}

void settings_default(Properties *settings, const char *name, const char *value)
{
    if (!properties_get(settings, name))
        properties_set(settings, name, value);
}

bool settings_get_number(const Properties *settings, const char *name, int64_t *value, GError **error)
{
    const char *text = properties_get(settings, name);
    return !text || g_ascii_string_to_signed(text, 10, 0, INT64_MAX, value, NULL) ||
           fail(error, ERROR_CONFIG, CAUSE("Invalid value %s for configuration %s", text, name),
                REMEDY("Give a whole number that is not negative."));
}

char *settings_take_text(Properties *unread, const char *name, const char *otherwise)
{
    char *text = g_strdup(properties_get(unread, name) ?: otherwise);
    properties_remove(unread, name);
    return text;
}

bool settings_take_switch(Properties *unread, const char *name, bool otherwise)
{
    g_autofree char *text = settings_take_text(unread, name, NULL);
    return text ? g_ascii_strcasecmp(g_strstrip(text), "true") == 0 : otherwise;
}

void settings_warn_of_unread(const Properties *unread)
{
    FOR_EACH_PROPERTY (property, unread)
        LOG_WARN("The property %s is unknown, and has no effect. --help lists the known ones.", property->name);
}

static const char *translate_name(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
        if (g_str_equal(name, renamed[i].java))
            return renamed[i].librdkafka;
    return name;
}

static const char *translate_value(const char *name, const char *value)
{
    if (g_str_has_suffix(name, ".buffer.bytes") && g_str_equal(value, "-1"))
        return "0"; /* the system's default */
    if (g_str_equal(name, "batch.size") && g_str_equal(value, "0"))
        return "1"; /* no batching */
    if (g_str_equal(name, "auto.offset.reset") && g_str_equal(value, "none"))
        return "error";
    return value;
}

/* For g_free(). */
static char *translate_assignors(const char *classes)
{
    static const char *const replacements[][2] = {
        {"org.apache.kafka.clients.consumer.", ""},
        {"RangeAssignor", "range"},
        {"RoundRobinAssignor", "roundrobin"},
        {"CooperativeStickyAssignor", "cooperative-sticky"},
    };
    GString *names = g_string_new(classes);
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
        g_string_replace(names, replacements[i][0], replacements[i][1], 0);
    return g_string_free(names, false);
}

static bool apply_one(const Properties *settings, const Property *setting, rd_kafka_conf_t *configuration,
                      GError **error)
{
    const char *name = translate_name(setting->name), *value = translate_value(setting->name, setting->value);
    char reason[512], kibibytes[24];
    if (!name)
        return true;
    if (g_str_equal(name, "buffer.memory")) {
        int64_t bytes = 0;
        if (!settings_get_number(settings, name, &bytes, error))
            return false;
        g_snprintf(kibibytes, sizeof kibibytes, "%" PRId64, CLAMP(bytes / 1024, 1, INT32_MAX));
        name = "queue.buffering.max.kbytes";
        value = kibibytes;
    }
    g_autofree char *assignors = g_str_equal(name, "partition.assignment.strategy") ? translate_assignors(value) : NULL;
    rd_kafka_conf_res_t result = rd_kafka_conf_set(configuration, name, assignors ?: value, reason, sizeof reason);
    if (result == RD_KAFKA_CONF_UNKNOWN)
        LOG_WARN("The setting %s has no effect on this client.", setting->name);
    return result != RD_KAFKA_CONF_INVALID ||
           fail(error, ERROR_CONFIG, CAUSE("The setting %s cannot be used: %s", setting->name, g_strchomp(reason)),
                NO_REMEDY);
}

bool settings_apply(const Properties *settings, rd_kafka_conf_t *configuration, GError **error)
{
    FOR_EACH_PROPERTY (setting, settings)
        if (!apply_one(settings, setting, configuration, error))
            return false;
    return true;
}
