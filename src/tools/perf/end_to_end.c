/* end_to_end.c - kafka-e2e-latency: the time from sending one record to reading it. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/command.h"
#include "tools/console/sending.h"
#include "tools/perf/latencies.h"
#include "tools/perf/payloads.h"

enum { PATIENCE_MS = 60000, RECORDS_BETWEEN_SAMPLES = 1000 };
enum { SERVERS_WORD, TOPIC_WORD, COUNT_WORD, ACKS_WORD, SIZE_WORD, FILE_WORD, MOST_WORDS };

#define WORDS "BROKERS TOPIC COUNT ACKS BYTES [PROPERTIES_FILE]"

typedef struct {
    Client producer, consumer;
    const char *topic_name;
    rd_kafka_topic_t *topic;
    rd_kafka_resp_err_t failure; /* of the latest delivery */
} Test;

static void on_delivery(rd_kafka_t *handle G_GNUC_UNUSED, const rd_kafka_message_t *record, void *client)
{
    Test *test = ((Client *)client)->owner;
    test->failure = record->err;
}

static bool open_producer(Test *test, const Properties *common, const char *acks, GError **error)
{
    g_autoptr(Properties) settings = properties_copy(common);
    properties_set(settings, "acks", acks);
    properties_set(settings, "linger.ms", "0");
    properties_set(settings, "delivery.report.only.error", "false");
    sending_add_defaults(settings);
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(configuration, on_delivery);
    return client_open(&test->producer, RD_KAFKA_PRODUCER, configuration, settings, error);
}

static bool open_consumer(Test *test, const Properties *common, GError **error)
{
    g_autoptr(Properties) settings = properties_copy(common);
    properties_set(settings, "group.id",
                   "e2e-latency"); /* librdkafka needs one, though nothing is joined or committed */
    properties_set(settings, "enable.auto.commit", "false");
    properties_set(settings, "enable.partition.eof", "true");
    properties_set(settings, "fetch.min.bytes", "1");
    properties_set(settings, "fetch.max.wait.ms", "100");
    settings_default(settings, "isolation.level", "read_uncommitted");
    return client_open(&test->consumer, RD_KAFKA_CONSUMER, rd_kafka_conf_new(), settings, error);
}

static bool create_topic(Test *test, GError **error)
{
    printf("Topic \"%s\" does not exist. Will create topic with 1 partition(s) and replication factor = 1\n",
           test->topic_name);
    rd_kafka_NewTopic_t *wanted = rd_kafka_NewTopic_new(test->topic_name, 1, 1, NULL, 0);
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(test->producer.handle);
    rd_kafka_CreateTopics(test->producer.handle, &wanted, 1, NULL, answers);
    rd_kafka_NewTopic_destroy(wanted);
    g_autoptr(rd_kafka_event_t) answer = rd_kafka_queue_poll(answers, -1); /* the request has a timeout of its own */
    const char *cause = rd_kafka_event_error(answer) ? rd_kafka_event_error_string(answer) : NULL;
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        cause ? NULL : rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer), &count);
    if (count > 0 && rd_kafka_topic_result_error(results[0]))
        cause = rd_kafka_topic_result_error_string(results[0]);
    return !cause ||
           fail(error, ERROR_CONFIG, CAUSE("Creation of topic %s failed: %s", test->topic_name, cause), NO_REMEDY);
}

static bool find_topic(Test *test, GError **error)
{
    g_autoptr(ClusterView) view = client_describe(&test->producer, NULL, deadline_after(PATIENCE_MS));
    if (!view)
        return client_fail_unreachable(&test->producer, error);
    bool exists = false;
    for (int i = 0; i < view->topic_cnt; i++)
        exists |= g_str_equal(view->topics[i].topic, test->topic_name);
    return (exists || create_topic(test, error)) &&
           (test->topic = client_open_topic(&test->producer, test->topic_name, error)) &&
           sending_await_topic(&test->producer, test->topic, PATIENCE_MS, error);
}

/* A record, or the end of a partition. NULL on error. */
static rd_kafka_message_t *receive(Test *test, GError **error)
{
    const char *cause = "nothing came for a minute";
    for (int64_t deadline_ms = deadline_after(PATIENCE_MS); monotonic_ms() < deadline_ms && !client_is_interrupted();) {
        g_autoptr(rd_kafka_message_t) record = rd_kafka_consumer_poll(test->consumer.handle, CLIENT_TICK_MS);
        if (record && (!record->err || record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF))
            return g_steal_pointer(&record);
        if (record)
            cause = rd_kafka_err2str(record->err);
    }
    fail(error, ERROR_NETWORK, CAUSE("Cannot read %s: %s", test->topic_name, cause), NO_REMEDY);
    return NULL;
}

static bool refuse_stranger(const Test *test, GError **error)
{
    return fail(error, ERROR_CONFIG, CAUSE("The record read from %s is not the one that was sent", test->topic_name),
                REMEDY("Use a topic that nobody else writes to."));
}

/* Returns once every partition is being fetched, so that no setting up is measured. */
static bool start_at_ends(Test *test, GError **error)
{
    g_autoptr(ClusterView) view = client_describe(&test->producer, test->topic, deadline_after(PATIENCE_MS));
    if (!view || view->topic_cnt == 0)
        return client_fail_unreachable(&test->producer, error);
    int count = view->topics->partition_cnt;
    rd_kafka_topic_partition_list_t *partitions = rd_kafka_topic_partition_list_new(count);
    for (int i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(partitions, test->topic_name, i)->offset = RD_KAFKA_OFFSET_END;
    rd_kafka_assign(test->consumer.handle, partitions);
    rd_kafka_topic_partition_list_destroy(partitions);
    for (int i = 0; i < count; i++) {
        g_autoptr(rd_kafka_message_t) end = receive(test, error);
        if (!end || !end->err)
            return end && refuse_stranger(test, error);
    }
    return true;
}

static bool go_round(Test *test, Str value, GError **error)
{
    if (rd_kafka_produce(test->topic, RD_KAFKA_PARTITION_UA, 0, (char *)value.data, value.size, NULL, 0, NULL) != 0)
        test->failure = rd_kafka_last_error();
    sending_await_acknowledgements(&test->producer);
    if (test->failure)
        return fail(error, ERROR_NETWORK,
                    CAUSE("Cannot send to %s: %s", test->topic_name, rd_kafka_err2str(test->failure)), NO_REMEDY);
    for (;;) {
        g_autoptr(rd_kafka_message_t) record = receive(test, error);
        if (!record || !record->err)
            return record && (str_equal((Str){record->payload, record->len}, value) || refuse_stranger(test, error));
    }
}

static bool measure(Test *test, int64_t count, size_t size, GError **error)
{
    g_auto(Arena) arena = {0};
    g_auto(Latencies) latencies = {0};
    Payloads payloads = payloads_of_letters(size, &arena);
    for (int64_t number = 0; number < count; number++) {
        Str value = payloads_next(&payloads);
        int64_t start_us = g_get_monotonic_time();
        if (!go_round(test, value, error))
            return false;
        int64_t latency_us = g_get_monotonic_time() - start_us;
        latencies_add(&latencies, latency_us);
        if (number % RECORDS_BETWEEN_SAMPLES == 0) {
            printf("%" PRId64 "\t%.3f\n", number, (double)latency_us / 1000);
            fflush(stdout);
        }
    }
    printf("Avg latency: %.4f ms\nPercentiles: 50th = %d, 99th = %d, 99.9th = %d\n", latencies_mean_ms(&latencies),
           latencies_percentile_ms(&latencies, 0.5), latencies_percentile_ms(&latencies, 0.99),
           latencies_percentile_ms(&latencies, 0.999));
    return true;
}

static bool read_number(const char *text, const char *what, int64_t min, int64_t max, int64_t *number, GError **error)
{
    return g_ascii_string_to_signed(text, 10, min, max, number, NULL) ||
           fail(error, ERROR_CONFIG, CAUSE("\"%s\" is not a %s", text, what),
                REMEDY("Give a whole number from %" PRId64 " to %" PRId64 ".", min, max));
}

static bool run_latency_test(const Options *options, GError **error)
{
    const char *const *words = options_words(options);
    guint word_count = g_strv_length((char **)words);
    if (word_count < FILE_WORD || word_count > MOST_WORDS)
        return fail(error, ERROR_CONFIG, CAUSE("USAGE: kafka-e2e-latency.sh " WORDS), NO_REMEDY);
    const char *acks = words[ACKS_WORD], *path = words[FILE_WORD];
    if (!g_str_equal(acks, "1") && !g_str_equal(acks, "all"))
        return fail(error, ERROR_CONFIG, CAUSE("Latency testing requires synchronous acknowledgement"),
                    REMEDY("Please use 1 or all."));
    int64_t count, size;
    g_autoptr(Properties) settings = path && *path ? properties_load(path, error) : properties_new();
    if (!settings || !read_number(words[COUNT_WORD], "count of records", 1, INT32_MAX, &count, error) ||
        !read_number(words[SIZE_WORD], "size in bytes", 0, MAX_PAYLOAD_BYTES, &size, error))
        return false;
    properties_set(settings, "bootstrap.servers", words[SERVERS_WORD]);

    Test test = {.producer.owner = &test, .topic_name = words[TOPIC_WORD]};
    bool succeeded = open_producer(&test, settings, acks, error) && find_topic(&test, error) &&
                     open_consumer(&test, settings, error) && start_at_ends(&test, error) &&
                     measure(&test, count, (size_t)size, error);
    if (test.consumer.handle)
        rd_kafka_consumer_close(test.consumer.handle);
    g_clear_pointer(&test.topic, rd_kafka_topic_destroy);
    client_close(&test.producer);
    client_close(&test.consumer);
    return succeeded;
}

const Command e2e_latency_command = {
    "e2e-latency",           "Measures the time from sending a record to reading it. ACKS is 1 or all.",
    .run = run_latency_test, .examples = "localhost:9092 latency 10000 all 100",
    .words = WORDS,
};
