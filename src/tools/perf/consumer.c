/* consumer.c - kafka-consumer-perf-test. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/perf/date_format.h"
#include "tools/perf/metrics.h"

enum { GROUP_NUMBERS = 100000 };

static const Option consumer_options[] = {
    {"bootstrap-server", "host:port,...", "Required. Brokers to connect to first.", .alias = "broker-list"},
    {"zookeeper", "host:port,.../chroot", "Find the brokers there instead."},
    ZK_TLS_CONFIG_OPTION,
    {"topic", "name", "Required. The topic to read."},
    {"messages", "count", "Required. How many records to read.", .alias = "num-records"},
    {"group", "id", "The group to read in. Default: a new one."},
    {"from-latest", NULL, "Where the group has no offset, start at the end and not at the beginning."},
    {"timeout", "ms", "Stop if no record comes for this long. Default: 10000.", .may_omit_argument = true},
    {"fetch-size", "bytes", "max.partition.fetch.bytes. Default: 1048576."},
    {"socket-buffer-size", "bytes", "receive.buffer.bytes. Default: the system's."},
    {"consumer.config", "file", "Consumer settings, by their Java or librdkafka names."},
    {"show-detailed-stats", NULL, "Print a row for each interval, instead of one at the end."},
    {"reporting-interval", "ms", "That interval. Default: 5000."},
    {"date-format", "pattern", "As in Java's SimpleDateFormat. Default: yyyy-MM-dd HH:mm:ss:SSS."},
    {"hide-header", NULL, "Leave out the names of the columns."},
    {"print-metrics", NULL, "Print the client's counters at the end."},
    {"threads", "count", "Ignored, as it is by Kafka's."},
    {"num-fetch-threads", "count", "Ignored, as it is by Kafka's."},
    {"batch-size", "count", "Ignored, as it was by Kafka's."},
    {"message-size", "bytes", "Ignored, as it was by Kafka's."},
    {"compression-codec", "codec", "Ignored, as it was by Kafka's."},
    {"new-consumer", NULL, "Has no effect: there is one kind of consumer."},
    {0},
};

/* The running totals at a moment. */
typedef struct {
    int64_t at_ms, records, bytes, rebalance_ms;
} Totals;

typedef struct {
    Client client;
    const char *topic, *date_pattern;
    int64_t record_count, timeout_ms, interval_ms;
    bool is_detailed;

    int64_t wall_offset_ms; /* from the monotonic clock */
    Totals start, reported, now;
    int64_t rebalance_start_ms;
} Test;

static void print_time(const Test *test, int64_t at_ms)
{
    g_autofree char *text = date_format(test->date_pattern, at_ms + test->wall_offset_ms, NULL);
    printf("%s, ", text);
}

static double per_second(double amount, int64_t ms)
{
    return ms > 0 ? amount * 1000 / (double)ms : 0;
}

/* The amounts are totals, and the rates are those since `since`. */
static void print_figures(const Totals *now, const Totals *since)
{
    double megabytes = (double)(now->bytes - since->bytes) / MIB, records = (double)(now->records - since->records);
    int64_t elapsed_ms = now->at_ms - since->at_ms, rebalance_ms = now->rebalance_ms - since->rebalance_ms;
    int64_t fetch_ms = MAX(elapsed_ms - rebalance_ms, 0);
    printf("%.4f, %.4f, %" PRId64 ", %.4f, %" PRId64 ", %" PRId64 ", %.4f, %.4f\n", (double)now->bytes / MIB,
           per_second(megabytes, elapsed_ms), now->records, per_second(records, elapsed_ms), rebalance_ms, fetch_ms,
           per_second(megabytes, fetch_ms), per_second(records, fetch_ms));
    fflush(stdout);
}

static void report_interval(Test *test)
{
    print_time(test, test->now.at_ms);
    fputs("0, ", stdout); /* the thread */
    print_figures(&test->now, &test->reported);
    test->reported = test->now;
}

static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t change, rd_kafka_topic_partition_list_t *partitions,
                         void *client)
{
    Test *test = ((Client *)client)->owner;
    bool is_gain = change == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    if (is_gain && test->rebalance_start_ms)
        test->now.rebalance_ms += monotonic_ms() - test->rebalance_start_ms;
    test->rebalance_start_ms = is_gain ? 0 : monotonic_ms();
    if (g_strcmp0(rd_kafka_rebalance_protocol(handle), "COOPERATIVE") == 0)
        rd_kafka_error_destroy(is_gain ? rd_kafka_incremental_assign(handle, partitions)
                                       : rd_kafka_incremental_unassign(handle, partitions));
    else
        rd_kafka_assign(handle, is_gain ? partitions : NULL);
}

static void consume(Test *test)
{
    int64_t last_record_ms = test->now.at_ms, last_poll_ms = test->now.at_ms;
    while (test->now.records < test->record_count && test->now.at_ms - last_record_ms <= test->timeout_ms &&
           !client_is_interrupted()) {
        g_autoptr(rd_kafka_message_t) record = rd_kafka_consumer_poll(test->client.handle, CLIENT_TICK_MS);
        test->now.at_ms = monotonic_ms();
        if (test->now.at_ms - last_poll_ms >= CLIENT_TICK_MS) {
            rd_kafka_poll(test->client.handle, 0);
            last_poll_ms = test->now.at_ms;
        }
        if (record && record->err)
            LOG_LIMITED(LEVEL_WARN, "%s", rd_kafka_message_errstr(record));
        if (!record || record->err)
            continue;
        last_record_ms = test->now.at_ms;
        test->now.records++;
        test->now.bytes += (int64_t)(record->key_len + record->len);
        if (test->is_detailed && test->now.at_ms - test->reported.at_ms >= test->interval_ms)
            report_interval(test);
    }
}

static bool subscribe(Test *test, GError **error)
{
    rd_kafka_topic_t *topic = client_open_topic(&test->client, test->topic, error);
    if (!topic)
        return false;
    g_autoptr(ClusterView) view = client_describe(&test->client, topic, deadline_after(test->timeout_ms));
    rd_kafka_topic_destroy(topic);
    if (!view)
        return client_fail_unreachable(&test->client, error);
    if (view->topic_cnt > 0 && !client_check_topic(view->topics, error))
        return false;
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, test->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t failure = rd_kafka_subscribe(test->client.handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return !failure || fail(error, ERROR_CONFIG,
                            CAUSE("Cannot subscribe to %s: %s", test->topic, rd_kafka_err2str(failure)), NO_REMEDY);
}

static void measure(Test *test, const Options *options)
{
    if (!options_has(options, "hide-header"))
        printf("%s, data.consumed.in.MB, MB.sec, data.consumed.in.nMsg, nMsg.sec, rebalance.time.ms, fetch.time.ms, "
               "fetch.MB.sec, fetch.nMsg.sec\n",
               test->is_detailed ? "time, threadId" : "start.time, end.time");
    fflush(stdout);
    test->start = test->reported = test->now = (Totals){monotonic_ms()};
    test->rebalance_start_ms = test->start.at_ms;
    test->wall_offset_ms = wall_ms() - test->start.at_ms;
    consume(test);
    if (test->now.records < test->record_count && !client_is_interrupted())
        printf("WARNING: Exiting before consuming the expected number of messages: timeout (%" PRId64
               " ms) exceeded. You can use the --timeout option to increase the timeout.\n",
               test->timeout_ms);
    if (!test->is_detailed) {
        print_time(test, test->start.at_ms);
        print_time(test, test->now.at_ms);
        print_figures(&test->now, &test->start);
    } else if (test->now.records > test->reported.records) {
        report_interval(test); /* or a short test would print nothing */
    }
    if (options_has(options, "print-metrics"))
        metrics_print(&test->client);
}

static Properties *gather_settings(const Options *options, GError **error)
{
    static const char *const flag_settings[][2] = {
        {"bootstrap-server", "bootstrap.servers"},
        {"fetch-size", "max.partition.fetch.bytes"},
        {"socket-buffer-size", "receive.buffer.bytes"},
    };
    const char *path = options_get(options, "consumer.config"), *zookeeper = options_get(options, "zookeeper");
    g_autoptr(Properties) settings = path ? properties_load(path, error) : properties_new();
    g_autofree char *found = settings && zookeeper ? connect_find_brokers(options, error) : NULL;
    if (!settings || (zookeeper && !found))
        return NULL;
    if (found)
        properties_set(settings, "bootstrap.servers", found);
    for (size_t i = 0; i < G_N_ELEMENTS(flag_settings); i++)
        if (options_has(options, flag_settings[i][0]))
            properties_set(settings, flag_settings[i][1], options_get(options, flag_settings[i][0]));
    /* Not the file's group: a test must not move an application's offsets unasked. */
    g_autofree char *new_group = g_strdup_printf("perf-consumer-%d", g_random_int_range(0, GROUP_NUMBERS));
    properties_set(settings, "group.id", options_get(options, "group") ?: new_group);
    properties_set(settings, "auto.offset.reset", options_has(options, "from-latest") ? "latest" : "earliest");
    settings_default(settings, "client.id", "perf-consumer-client");
    settings_default(settings, "isolation.level", "read_uncommitted");
    /* librdkafka stops fetching for up to a second when its queue is full, so only the limit on bytes is kept. */
    settings_default(settings, "queued.min.messages", "10000000");
    return g_steal_pointer(&settings);
}

static bool read_terms(Test *test, const Options *options, GError **error)
{
    g_autofree char *trial = date_format(test->date_pattern, wall_ms(), error);
    return trial && (options_has(options, "zookeeper") || options_require(options, "bootstrap-server", error)) &&
           options_require(options, "topic", error) && options_require(options, "messages", error) &&
           options_get_number(options, "messages", 0, INT64_MAX, &test->record_count, error) &&
           options_get_number(options, "reporting-interval", 1, INT64_MAX, &test->interval_ms, error) &&
           (g_strcmp0(options_get(options, "timeout"), "") == 0 ||
            options_get_number(options, "timeout", 0, INT64_MAX, &test->timeout_ms, error));
}

static bool run_consumer_test(const Options *options, GError **error)
{
    Test test = {
        .client.owner = &test,
        .topic = options_get(options, "topic"),
        .date_pattern = options_get(options, "date-format") ?: "yyyy-MM-dd HH:mm:ss:SSS",
        .timeout_ms = 10000,
        .interval_ms = 5000,
        .is_detailed = options_has(options, "show-detailed-stats"),
    };
    g_autoptr(Properties) settings = read_terms(&test, options, error) ? gather_settings(options, error) : NULL;
    if (!settings)
        return false;
    if (options_has(options, "threads") || options_has(options, "num-fetch-threads"))
        puts("WARNING: option [threads] and [num-fetch-threads] have been deprecated and will be ignored by the test");

    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    rd_kafka_conf_set_rebalance_cb(configuration, on_rebalance);
    if (options_has(options, "print-metrics"))
        metrics_enable(settings, configuration);
    bool is_ready =
        client_open(&test.client, RD_KAFKA_CONSUMER, configuration, settings, error) && subscribe(&test, error);
    if (is_ready) {
        measure(&test, options);
        rd_kafka_consumer_close(test.client.handle); /* commits, and leaves the group */
    }
    client_close(&test.client);
    return is_ready;
}

const Command consumer_perf_test_command = {
    "consumer-perf-test",
    "Measures how fast a topic gives records.",
    consumer_options,
    run_consumer_test,
    .examples = "--bootstrap-server localhost:9092 --topic load --messages 1000000",
};
