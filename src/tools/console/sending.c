#include "tools/console/sending.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"

enum { IDEMPOTENT_REQUESTS_IN_FLIGHT = 5 };

/* As in Java, idempotence gives way to a setting that rules it out, unless it was asked for. */
static bool allows_idempotence(const Properties *settings)
{
    const char *acks = properties_get(settings, "acks") ?: properties_get(settings, "request.required.acks") ?: "all";
    const char *in_flight = properties_get(settings, "max.in.flight.requests.per.connection");
    return (g_str_equal(acks, "-1") || g_ascii_strcasecmp(acks, "all") == 0) &&
           g_strcmp0(properties_get(settings, "retries"), "0") != 0 &&
           (!in_flight || g_ascii_strtoll(in_flight, NULL, 10) <= IDEMPOTENT_REQUESTS_IN_FLIGHT);
}

void sending_add_defaults(Properties *settings)
{
    settings_default(settings, "enable.idempotence", allows_idempotence(settings) ? "true" : "false");
    bool ignores_keys =
        g_str_has_suffix(properties_get(settings, "partitioner.class") ?: "", ".UniformStickyPartitioner") ||
        g_ascii_strcasecmp(properties_get(settings, "partitioner.ignore.keys") ?: "", "true") == 0;
    settings_default(settings, "partitioner", ignores_keys ? "random" : "murmur2_random");
    settings_default(settings, "max.request.size", "1048576");
    settings_default(settings, "buffer.memory", "33554432");
    if (!properties_get(settings, "transactional.id")) /* whose timeout is then the limit */
        settings_default(settings, "delivery.timeout.ms", "120000");
}

bool sending_await_topic(Client *client, rd_kafka_topic_t *topic, int64_t max_block_ms, GError **error)
{
    int64_t deadline_ms = deadline_after(max_block_ms);
    do {
        g_autoptr(ClusterView) view = client_describe(client, topic, deadline_ms);
        if (!view)
            return client_fail_unreachable(client, error);
        if (view->topic_cnt > 0 && !client_check_topic(view->topics, error))
            return false;
        if (view->topic_cnt > 0 && view->topics->partition_cnt > 0)
            return true;
        rd_kafka_poll(client->handle, CLIENT_TICK_MS);
    } while (monotonic_ms() < deadline_ms);
    return fail(
        error, ERROR_CONFIG,
        CAUSE("Topic %s not present in metadata after %" PRId64 " ms", rd_kafka_topic_name(topic), max_block_ms),
        REMEDY("Create it with kafka-topics.sh --create."));
}

void sending_await_acknowledgements(Client *client)
{
    while (rd_kafka_flush(client->handle, CLIENT_TICK_MS) == RD_KAFKA_RESP_ERR__TIMED_OUT)
        continue;
}
