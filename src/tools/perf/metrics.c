#include "tools/perf/metrics.h"

#include <stdio.h>

#include "tools/json_output.h"

/* In the order of their names. */
static const struct {
    const char *group, *name, *counter;
    const char *client_type; /* NULL for both */
} metrics[] = {
    {"fetch-manager-metrics", "bytes-consumed-total", "rxmsg_bytes", "consumer"},
    {"fetch-manager-metrics", "records-consumed-total", "rxmsgs", "consumer"},
    {"metrics", "incoming-byte-total", "rx_bytes"},
    {"metrics", "outgoing-byte-total", "tx_bytes"},
    {"metrics", "record-send-total", "txmsgs", "producer"},
    {"metrics", "request-total", "tx"},
    {"metrics", "response-total", "rx"},
};

static bool is_awaited;

static void print_table(const json_t *counters)
{
    const char *type = json_string_value(json_object_get(counters, "type"));
    const char *client_id = json_string_value(json_object_get(counters, "client_id"));
    g_auto(Arena) arena = {0};
    Str names[G_N_ELEMENTS(metrics)] = {0};
    int width = 0;
    for (size_t i = 0; type && client_id && i < G_N_ELEMENTS(metrics); i++) {
        if (g_str_equal(metrics[i].client_type ?: type, type))
            names[i] =
                arena_printf(&arena, "%s-%s:%s:{client-id=%s}", type, metrics[i].group, metrics[i].name, client_id);
        width = MAX(width, (int)names[i].size);
    }
    printf("\n%-*s   Value\n", width, "Metric Name");
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        if (names[i].data)
            printf("%-*s : %.3f\n", width, names[i].data,
                   json_number_value(json_object_get(counters, metrics[i].counter)));
}

static int on_count(rd_kafka_t *handle G_GNUC_UNUSED, char *text, size_t size, void *client G_GNUC_UNUSED)
{
    if (is_awaited) {
        json_t *counters = json_loadb(text, size, 0, NULL);
        print_table(counters);
        json_decref(counters);
    }
    is_awaited = false;
    return 0;
}

void metrics_enable(Properties *settings, rd_kafka_conf_t *configuration)
{
    properties_set(settings, "statistics.interval.ms", "250");
    rd_kafka_conf_set_stats_cb(configuration, on_count);
}

void metrics_print(Client *client)
{
    rd_kafka_poll(client->handle, 0); /* drops the earlier counts */
    for (is_awaited = true; is_awaited && !client_is_interrupted();)
        rd_kafka_poll(client->handle, CLIENT_TICK_MS);
}
