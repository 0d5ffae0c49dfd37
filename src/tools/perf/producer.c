/* producer.c - kafka-producer-perf-test. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "tools/command.h"
#include "tools/console/sending.h"
#include "tools/perf/latencies.h"
#include "tools/perf/metrics.h"
#include "tools/perf/payloads.h"

enum { WINDOW_US = 5 * G_USEC_PER_SEC, RECORDS_BETWEEN_POLLS = 64 };

static const Option producer_options[] = {
    {"topic", "name", "Required. The topic to write to."},
    {"num-records", "count", "Required. How many records to send."},
    {"throughput", "records", "Required. The most to send in a second, or -1 for no limit."},
    {"record-size", "bytes", "Send random capital letters. One of this and the next two is required."},
    {"payload-file", "file", "Send lines of this file, chosen at random."},
    {"payload-monotonic", NULL, "Send 0, 1, 2 and so on."},
    {"payload-delimiter", "pattern", "What separates the payloads of the file, if not the end of a line."},
    {"producer-props", "name=value", "Producer settings, by their Java or librdkafka names.", .may_repeat = true,
     .takes_several = true},
    {"producer.config", "file", "A file of such settings. --producer-props overrides it."},
    {"bootstrap-server", "host:port,...", "The same as the setting bootstrap.servers.", .alias = "broker-list"},
    {"transaction-duration-ms", "ms", "If positive, write in transactions, and commit each at this age."},
    {"transactional-id", "id", "For those. Default: performance-producer-default-transactional-id."},
    {"print-metrics", NULL, "Print the client's counters at the end."},
    {0},
};

/* What was acknowledged since a moment. */
typedef struct {
    int64_t start_us, bytes;
    Latencies latencies;
} Tally;

typedef struct {
    Client client;
    rd_kafka_topic_t *topic;
    Properties *settings;
    Payloads payloads;
    int64_t record_count, transaction_ms, max_block_ms;
    double throughput;
    bool prints_metrics;

    Tally total, window;
    int64_t transaction_start_us; /* 0 outside one */
    rd_kafka_resp_err_t failure;  /* the first, which ends the test */
} Test;

static double per_second(const Tally *tally, double amount)
{
    return amount * G_USEC_PER_SEC / (double)MAX(g_get_monotonic_time() - tally->start_us, 1);
}

static void end_window(Tally *window)
{
    const Latencies *latencies = &window->latencies;
    printf("%" PRId64 " records sent, %.1f records/sec (%.2f MB/sec), %.1f ms avg latency, %.1f ms max latency.\n",
           latencies->count, per_second(window, (double)latencies->count),
           per_second(window, (double)window->bytes / MIB), latencies_mean_ms(latencies),
           (double)latencies->max_us / 1000);
    fflush(stdout);
    latencies_clear(&window->latencies);
    *window = (Tally){g_get_monotonic_time()};
}

static void print_total(const Tally *total)
{
    const Latencies *latencies = &total->latencies;
    printf("%" PRId64 " records sent, %f records/sec (%.2f MB/sec), %.2f ms avg latency, %.2f ms max latency, "
           "%d ms 50th, %d ms 95th, %d ms 99th, %d ms 99.9th.\n",
           latencies->count, per_second(total, (double)latencies->count), per_second(total, (double)total->bytes / MIB),
           latencies_mean_ms(latencies), (double)latencies->max_us / 1000, latencies_percentile_ms(latencies, 0.5),
           latencies_percentile_ms(latencies, 0.95), latencies_percentile_ms(latencies, 0.99),
           latencies_percentile_ms(latencies, 0.999));
}

static void on_delivery(rd_kafka_t *handle G_GNUC_UNUSED, const rd_kafka_message_t *record, void *client)
{
    Test *test = ((Client *)client)->owner;
    if (record->err) {
        test->failure = test->failure ?: record->err;
        return;
    }
    int64_t latency_us = rd_kafka_message_latency(record);
    latencies_add(&test->total.latencies, latency_us);
    latencies_add(&test->window.latencies, latency_us);
    test->total.bytes += (int64_t)record->len;
    test->window.bytes += (int64_t)record->len;
    if (g_get_monotonic_time() - test->window.start_us >= WINDOW_US)
        end_window(&test->window);
}

static bool is_running(const Test *test)
{
    return !test->failure && !client_is_interrupted();
}

/* Takes `failure`, which is NULL for success. */
static bool check_transaction(const char *verb, rd_kafka_error_t *failure, GError **error)
{
    if (!failure)
        return true;
    fail(error, ERROR_NETWORK, CAUSE("Cannot %s: %s", verb, rd_kafka_error_string(failure)), NO_REMEDY);
    rd_kafka_error_destroy(failure);
    return false;
}

static int patience_ms(const Test *test)
{
    return (int)MIN(test->max_block_ms, INT32_MAX);
}

static bool end_transaction(Test *test, GError **error)
{
    test->transaction_start_us = 0;
    sending_await_acknowledgements(&test->client);
    if (test->failure) {
        /* If this fails too, the first failure is still the one to tell. */
        rd_kafka_error_destroy(rd_kafka_abort_transaction(test->client.handle, patience_ms(test)));
        return true;
    }
    return check_transaction("commit the transaction",
                             rd_kafka_commit_transaction(test->client.handle, patience_ms(test)), error);
}

static void await_turn(Test *test, int64_t number)
{
    double due_us =
        test->throughput < 0 ? 0 : (double)test->total.start_us + (double)number * G_USEC_PER_SEC / test->throughput;
    for (double left_us; due_us > 0 && is_running(test) && (left_us = due_us - (double)g_get_monotonic_time()) > 0;)
        rd_kafka_poll(test->client.handle, (int)MIN(left_us / 1000 + 1, CLIENT_TICK_MS));
}

static void send_record(Test *test, Str value)
{
    while (rd_kafka_produce(test->topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, (char *)value.data, value.size,
                            NULL, 0, NULL) != 0) {
        /* A record that does not fit an empty buffer never will. */
        if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL || rd_kafka_outq_len(test->client.handle) == 0)
            test->failure = test->failure ?: rd_kafka_last_error();
        if (!is_running(test))
            return;
        rd_kafka_poll(test->client.handle, FULL_QUEUE_PAUSE_MS);
    }
}

static bool send_records(Test *test, GError **error)
{
    for (int64_t number = 0; number < test->record_count && is_running(test); number++) {
        await_turn(test, number);
        if (test->transaction_ms > 0 && !test->transaction_start_us) {
            if (!check_transaction("begin a transaction", rd_kafka_begin_transaction(test->client.handle), error))
                return false;
            test->transaction_start_us = g_get_monotonic_time();
        }
        send_record(test, payloads_next(&test->payloads));
        if (number % RECORDS_BETWEEN_POLLS == 0)
            rd_kafka_poll(test->client.handle, 0);
        if (test->transaction_start_us &&
            (g_get_monotonic_time() - test->transaction_start_us) / 1000 >= test->transaction_ms &&
            !end_transaction(test, error))
            return false;
    }
    sending_await_acknowledgements(&test->client);
    return !test->transaction_start_us || end_transaction(test, error);
}

static bool measure(Test *test, GError **error)
{
    if (test->transaction_ms > 0 &&
        !check_transaction("start to use transactions",
                           rd_kafka_init_transactions(test->client.handle, patience_ms(test)), error))
        return false;
    test->total.start_us = test->window.start_us = g_get_monotonic_time();
    if (!send_records(test, error))
        return false;
    print_total(&test->total);
    if (test->prints_metrics)
        metrics_print(&test->client);
    return !test->failure || fail(error, ERROR_NETWORK,
                                  CAUSE("The test ended early, since a record could not be sent to %s: %s",
                                        rd_kafka_topic_name(test->topic), rd_kafka_err2str(test->failure)),
                                  test->failure == RD_KAFKA_RESP_ERR__QUEUE_FULL ? REMEDY("Raise buffer.memory.")
                                  : test->failure == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE
                                      ? REMEDY("Check max.request.size, and the topic's max.message.bytes.")
                                      : NO_REMEDY);
}

static bool open_client(Test *test, const char *topic, GError **error)
{
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(configuration, on_delivery);
    if (test->prints_metrics)
        metrics_enable(test->settings, configuration);
    return client_open(&test->client, RD_KAFKA_PRODUCER, configuration, test->settings, error) &&
           (test->topic = client_open_topic(&test->client, topic, error)) &&
           sending_await_topic(&test->client, test->topic, test->max_block_ms, error);
}

static void close_client(Test *test)
{
    g_clear_pointer(&test->topic, rd_kafka_topic_destroy);
    client_close(&test->client);
}

/* It takes a client to learn what the topic allows, and a new one to change the size. */
static bool open_with_fitting_batches(Test *test, const char *topic, GError **error)
{
    if (properties_get(test->settings, "batch.size"))
        return open_client(test, topic, error);
    settings_set_number(test->settings, "batch.size", LARGEST_BATCH_BYTES);
    if (!open_client(test, topic, error))
        return false;
    int64_t safe_bytes = client_ask_batch_limit(&test->client, topic) / 2;
    if (safe_bytes == 0 || safe_bytes >= LARGEST_BATCH_BYTES)
        return true;
    close_client(test);
    settings_set_number(test->settings, "batch.size", safe_bytes);
    return open_client(test, topic, error);
}

static bool complete_settings(Test *test, const Options *options, GError **error)
{
    Properties *settings = test->settings;
    if (options_has(options, "bootstrap-server"))
        properties_set(settings, "bootstrap.servers", options_get(options, "bootstrap-server"));
    if (!properties_get(settings, "bootstrap.servers"))
        return fail(error, ERROR_CONFIG, CAUSE("No broker is named"),
                    REMEDY("Add --producer-props bootstrap.servers=localhost:9092."));
    if (test->transaction_ms > 0 && options_has(options, "transactional-id"))
        properties_set(settings, "transactional.id", options_get(options, "transactional-id"));
    if (test->transaction_ms > 0)
        settings_default(settings, "transactional.id", "performance-producer-default-transactional-id");
    else if (properties_get(settings, "transactional.id"))
        return fail(error, ERROR_CONFIG, CAUSE("transactional.id is set, but the test would begin no transaction"),
                    REMEDY("Add --transaction-duration-ms 100."));
    settings_default(settings, "client.id", "perf-producer-client");
    settings_default(settings, "linger.ms", "0");
    settings_default(settings, "max.in.flight.requests.per.connection", "5");
    properties_set(settings, "delivery.report.only.error", "false");
    sending_add_defaults(settings);
    test->client.is_patient = properties_get(settings, "max.block.ms") != NULL;
    return settings_get_number(settings, "max.block.ms", &test->max_block_ms, error);
}

static bool choose_payloads(Payloads *payloads, const Options *options, Arena *arena, GError **error)
{
    const char *path = options_get(options, "payload-file");
    int64_t size = -1;
    if (!options_get_number(options, "record-size", 0, MAX_PAYLOAD_BYTES, &size, error))
        return false;
    if ((size >= 0) + (path != NULL) + options_has(options, "payload-monotonic") != 1)
        return fail(error, ERROR_CONFIG,
                    CAUSE("Exactly one of --record-size, --payload-file and --payload-monotonic is required"),
                    NO_REMEDY);
    if (!path) {
        *payloads = size >= 0 ? payloads_of_letters((size_t)size, arena) : payloads_of_numbers(arena);
        return true;
    }
    g_autofree char *whole_path = g_canonicalize_filename(path, NULL);
    printf("Reading payloads from: %s\n", whole_path);
    return payloads_of_file(path, options_get(options, "payload-delimiter"), arena, payloads, error) &&
           printf("Number of messages read: %zu\n", payloads->choices.count) > 0;
}

static bool read_throughput(const char *text, double *throughput, GError **error)
{
    char *end;
    *throughput = g_ascii_strtod(text, &end);
    return (!*end && isfinite(*throughput) && *throughput != 0) ||
           fail(error, ERROR_CONFIG, CAUSE("Cannot parse argument '%s' of option throughput", text),
                REMEDY("Give a positive number, or -1 for no limit."));
}

static bool run_producer_test(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Properties) settings = settings_gather(options, "producer.config", "producer-props", error);
    Test test = {.client.owner = &test,
                 .settings = settings,
                 .max_block_ms = DEFAULT_MAX_BLOCK_MS,
                 .prints_metrics = options_has(options, "print-metrics")};
    if (!settings || !options_require(options, "topic", error) || !options_require(options, "num-records", error) ||
        !options_require(options, "throughput", error) ||
        !read_throughput(options_get(options, "throughput"), &test.throughput, error) ||
        !options_get_number(options, "num-records", 1, INT64_MAX, &test.record_count, error) ||
        !options_get_number(options, "transaction-duration-ms", INT64_MIN, INT64_MAX, &test.transaction_ms, error) ||
        !complete_settings(&test, options, error) || !choose_payloads(&test.payloads, options, &arena, error))
        return false;
    bool succeeded = open_with_fitting_batches(&test, options_get(options, "topic"), error) && measure(&test, error);
    close_client(&test);
    latencies_clear(&test.total.latencies);
    latencies_clear(&test.window.latencies);
    return succeeded;
}

const Command producer_perf_test_command = {
    "producer-perf-test",
    "Measures how fast a topic takes records.",
    producer_options,
    run_producer_test,
    .examples = "--topic load --num-records 1000000 --record-size 1000 --throughput -1 "
                "--producer-props bootstrap.servers=localhost:9092 acks=all",
};
