/* translation.c - the Java client's settings, in the terms of librdkafka. Most are the same in both. */
#include "base/arena.h"
#include "base/error.h"
#include "base/logging.h"
#include "tools/console/settings.h"

#define PRODUCER_PACKAGE "org.apache.kafka.clients.producer."

enum {
    LIBRDKAFKA_MESSAGE_MAX_BYTES = 1000000,
    LONGEST_REFRESH_MS = 600000, /* with much more, librdkafka 2.0 forgets a topic as soon as it has learnt of it */
};

typedef struct {
    const char *name, *value;
} Pair;

/* The first row that fits counts. A row without a value fits any, and keeps it. One without a translation is for the
 * commands themselves, or asks for what happens anyway. */
static const struct {
    Pair java, librdkafka;
} rows[] = {
    {{"auto.offset.reset", "none"}, {"auto.offset.reset", "error"}},
    {{"batch.size", "0"}, {"batch.size", "1"}},
    {{"connections.max.idle.ms", "-1"}, {"connections.max.idle.ms", "0"}},
    {{"fetch.max.wait.ms"}, {"fetch.wait.max.ms"}},
    {{"fetch.min.bytes", "0"}, {"fetch.min.bytes", "1"}},
    {{"max.request.size"}, {"message.max.bytes"}},
    {{"receive.buffer.bytes", "-1"}, {"socket.receive.buffer.bytes", "0"}},
    {{"receive.buffer.bytes"}, {"socket.receive.buffer.bytes"}},
    {{"retry.backoff.ms", "0"}, {"retry.backoff.ms", "1"}},
    {{"send.buffer.bytes", "-1"}, {"socket.send.buffer.bytes", "0"}},
    {{"send.buffer.bytes"}, {"socket.send.buffer.bytes"}},

    {{"client.dns.lookup", "use_all_dns_ips"}},
    {{"default.api.timeout.ms"}},
    {{"group.protocol", "classic"}},
    {{"interceptor.classes", ""}},
    {{"max.block.ms"}},
    {{"metric.reporters", ""}},
    {{"partitioner.class", ""}},
    {{"partitioner.class", PRODUCER_PACKAGE "internals.DefaultPartitioner"}},
    {{"partitioner.class", PRODUCER_PACKAGE "UniformStickyPartitioner"}},
    {{"partitioner.ignore.keys"}},
    /* The commands deal in bytes. Kafka's replace these four as well. */
    {{"key.deserializer"}},
    {{"key.serializer"}},
    {{"value.deserializer"}},
    {{"value.serializer"}},
};

/* librdkafka cannot offer both kinds of rebalance. As in Java, a list that has an eager assignor is eager. */
static const char *translate_assignors(const char *classes, Arena *arena)
{
    static const Pair replacements[] = {
        {"org.apache.kafka.clients.consumer.", ""},
        {"RangeAssignor", "range"},
        {"RoundRobinAssignor", "roundrobin"},
        {"CooperativeStickyAssignor", "cooperative-sticky"},
        {" ", ""},
        {",cooperative-sticky", ""},
        {"cooperative-sticky,", ""},
    };
    g_autoptr(GString) names = g_string_new(classes);
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
        g_string_replace(names, replacements[i].name, replacements[i].value, 0);
    return arena_cstr(arena, str_of(names->str));
}

/* For the settings whose numbers change. */
static bool translate_number(const Properties *settings, Pair *pair, Arena *arena, GError **error)
{
    int64_t number = 0;
    if (!settings_get_number(settings, pair->name, &number, error))
        return false;
    bool is_memory = g_str_equal(pair->name, "buffer.memory");
    number = is_memory ? CLAMP(number / 1024, 1, INT32_MAX) : MIN(number, LONGEST_REFRESH_MS);
    *pair = (Pair){is_memory ? "queue.buffering.max.kbytes" : "topic.metadata.refresh.interval.ms",
                   arena_printf(arena, "%d", (int)number).data};
    return true;
}

/* A pair left without a name is not for librdkafka. */
static bool translate(const Properties *settings, Pair *pair, Arena *arena, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (g_str_equal(pair->name, rows[i].java.name) && g_str_equal(pair->value, rows[i].java.value ?: pair->value)) {
            *pair = (Pair){rows[i].librdkafka.name, rows[i].librdkafka.value ?: pair->value};
            return true;
        }
    }
    if (g_str_equal(pair->name, "buffer.memory") || g_str_equal(pair->name, "metadata.max.age.ms"))
        return translate_number(settings, pair, arena, error);
    if (g_str_equal(pair->name, "partition.assignment.strategy")) {
        pair->value = translate_assignors(pair->value, arena);
    } else if (g_pattern_match_simple("compression.*.level", pair->name)) {
        const char *codec = properties_get(settings, "compression.type") ?: "none";
        bool is_in_use = g_str_equal(pair->name, arena_printf(arena, "compression.%s.level", codec).data);
        pair->name = is_in_use ? "compression.level" : NULL;
    }
    return true;
}

static bool set(rd_kafka_conf_t *configuration, const char *typed_name, Pair pair, GError **error)
{
    char reason[512];
    rd_kafka_conf_res_t result = rd_kafka_conf_set(configuration, pair.name, pair.value, reason, sizeof reason);
    if (result == RD_KAFKA_CONF_UNKNOWN)
        LOG_WARN("The setting %s has no effect on this client.", typed_name);
    return result != RD_KAFKA_CONF_INVALID ||
           fail(error, ERROR_CONFIG, CAUSE("The setting %s cannot be used: %s", typed_name, g_strchomp(reason)),
                NO_REMEDY);
}

/* librdkafka refuses to fetch less at once than it may send. */
static bool allow_small_fetches(const Properties *settings, rd_kafka_conf_t *configuration, GError **error)
{
    int64_t bytes = INT64_MAX;
    return settings_get_number(settings, "fetch.max.bytes", &bytes, error) &&
           (bytes >= LIBRDKAFKA_MESSAGE_MAX_BYTES ||
            set(configuration, "fetch.max.bytes",
                (Pair){"message.max.bytes", properties_get(settings, "fetch.max.bytes")}, error));
}

bool settings_apply(const Properties *settings, rd_kafka_conf_t *configuration, GError **error)
{
    g_auto(Arena) arena = {0};
    if (!allow_small_fetches(settings, configuration, error))
        return false;
    FOR_EACH_PROPERTY (setting, settings) {
        Pair pair = {setting->name, setting->value};
        if (!translate(settings, &pair, &arena, error) ||
            (pair.name && !set(configuration, setting->name, pair, error)))
            return false;
    }
    return true;
}
