/* producer.c - sends each line of standard input as a record. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/logging.h"
#include "tools/command.h"
#include "tools/console/line_format.h"
#include "tools/console/line_reader.h"
#include "tools/console/sending.h"

enum { FIRST_BATCH_BYTES = 16384, BULK_INPUT_BYTES = MIB };

static const Option producer_options[] = {
    {"bootstrap-server", "host:port,...", "Required. Brokers to connect to first."},
    {"broker-list", "host:port,...", "The older name of --bootstrap-server."},
    {"topic", "name", "Required. The topic to write to."},
    {"property", "name=value",
     "How a line, of the form [HEADERS<tab>][KEY<tab>]VALUE, is read. The defaults:\n"
     "parse.key=false, key.separator=<tab>, parse.headers=false, headers.delimiter=<tab>,\n"
     "headers.separator=, (a regular expression), headers.key.separator=:, ignore.error=false.\n"
     "null.marker names the text that stands for null.",
     .may_repeat = true},
    {"reader-config", "file", "A file of such properties. --property overrides it."},
    {"producer-property", "name=value", "A producer setting, by its Java or librdkafka name.", .may_repeat = true},
    {"producer.config", "file", "A file of such settings. --producer-property and the flags below override it."},
    {"compression-codec", "codec", "none, gzip, snappy, lz4 or zstd. Without a value, gzip.",
     .may_omit_argument = true},
    {"sync", NULL, "Wait for each record to be acknowledged, and stop at the first that is not."},
    {"request-required-acks", "acks", "acks: 0, 1 or -1 for all. Default: -1."},
    {"request-timeout-ms", "ms", "request.timeout.ms: how long a broker waits for its followers. Default: 1500."},
    {"message-send-max-retries", "count", "retries. Default: 3."},
    {"retry-backoff-ms", "ms", "retry.backoff.ms. Default: 100."},
    {"timeout", "ms", "linger.ms: how long a record waits for others to share its batch. Default: 5."},
    {"batch-size", "bytes", "batch.size. Default: 16384, and for a long input more if the topic allows."},
    {"max-partition-memory-bytes", "bytes", "The same as --batch-size."},
    {"max-memory-bytes", "bytes", "buffer.memory: room for unacknowledged records. Default: 33554432."},
    {"max-block-ms", "ms", "max.block.ms: how long to wait for a broker and the topic. Default: 6000 and 60000."},
    {"metadata-expiry-ms", "ms", "metadata.max.age.ms. Default: 300000."},
    {"socket-buffer-size", "bytes", "send.buffer.bytes. Default: the system's."},
    {"line-reader", "class", "Only Kafka's LineMessageReader, which is the default."},
    {"queue-size", "count", "Has no effect: only the old producer had it."},
    {"queue-enqueuetimeout-ms", "ms", "Has no effect: only the old producer had it."},
    {"key-serializer", "class", "Has no effect: only the old producer had it."},
    {"value-serializer", "class", "Has no effect: only the old producer had it."},
    {"new-producer", NULL, "Has no effect: there is one kind of producer.", .alias = "old-producer"},
    {0},
};

static const struct {
    const char *flag, *setting, *otherwise;
} flag_settings[] = {
    {"broker-list", "bootstrap.servers"},
    {"bootstrap-server", "bootstrap.servers"},
    {"compression-codec", "compression.type"},
    {"request-required-acks", "acks", "-1"},
    {"request-timeout-ms", "request.timeout.ms", "1500"},
    {"message-send-max-retries", "retries", "3"},
    {"retry-backoff-ms", "retry.backoff.ms"},
    {"timeout", "linger.ms"},
    {"batch-size", "batch.size"},
    {"max-partition-memory-bytes", "batch.size"},
    {"max-memory-bytes", "buffer.memory"},
    {"max-block-ms", "max.block.ms"},
    {"metadata-expiry-ms", "metadata.max.age.ms"},
    {"socket-buffer-size", "send.buffer.bytes"},
};

typedef struct {
    Client client;
    Properties *settings;
    const char *topic_name;
    rd_kafka_topic_t *topic;
    int64_t bytes_until_bulk; /* not positive once batches have their final size */
    int64_t max_block_ms;
    bool is_synchronous, has_found_topic;
    bool has_given_up; /* reading on would only lose more */
    int64_t failure_count;
    rd_kafka_resp_err_t last_failure;
} Producer;

static Properties *gather_settings(const Options *options, GError **error)
{
    Properties *settings = settings_gather(options, "producer.config", "producer-property", error);
    if (!settings)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(flag_settings); i++) {
        if (options_has(options, flag_settings[i].flag))
            properties_set(settings, flag_settings[i].setting, options_get(options, flag_settings[i].flag));
        if (flag_settings[i].otherwise)
            settings_default(settings, flag_settings[i].setting, flag_settings[i].otherwise);
    }
    if (g_strcmp0(options_get(options, "compression-codec"), "") == 0)
        properties_set(settings, "compression.type", "gzip");
    settings_default(settings, "client.id", "console-producer");
    sending_add_defaults(settings);
    /* Reports of success cost time, but are what wakes a synchronous sender. */
    properties_set(settings, "delivery.report.only.error", options_has(options, "sync") ? "false" : "true");
    return settings;
}

static void count_failure(Producer *producer, rd_kafka_resp_err_t failure)
{
    if (failure != producer->last_failure)
        LOG_AT(LEVEL_ERROR, "Error when sending message to topic %s: %s", producer->topic_name,
               rd_kafka_err2str(failure));
    producer->last_failure = failure;
    producer->failure_count++;
    if (producer->is_synchronous || failure == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT || failure == RD_KAFKA_RESP_ERR__FATAL)
        producer->has_given_up = true;
}

static void on_delivery(G_GNUC_UNUSED rd_kafka_t *handle, const rd_kafka_message_t *record, void *client)
{
    if (record->err)
        count_failure(((Client *)client)->owner, record->err);
}

static bool open_client(Producer *producer, GError **error)
{
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(configuration, on_delivery);
    return client_open(&producer->client, RD_KAFKA_PRODUCER, configuration, producer->settings, error) &&
           (producer->topic = client_open_topic(&producer->client, producer->topic_name, error));
}

static void close_client(Producer *producer)
{
    g_clear_pointer(&producer->topic, rd_kafka_topic_destroy);
    client_close(&producer->client);
}

static bool await_topic(Producer *producer, GError **error)
{
    return producer->has_found_topic =
               sending_await_topic(&producer->client, producer->topic, producer->max_block_ms, error);
}

/* librdkafka cannot split a batch that is refused, nor change their size while it runs. */
static bool enlarge_batches_for_bulk(Producer *producer, Str line, GError **error)
{
    if (producer->bytes_until_bulk <= 0 || (producer->bytes_until_bulk -= (int64_t)line.size + 1) > 0)
        return true;
    int64_t safe_bytes = client_ask_batch_limit(&producer->client, producer->topic_name) / 2;
    if (safe_bytes <= FIRST_BATCH_BYTES)
        return true;
    sending_await_acknowledgements(&producer->client);
    close_client(producer);
    settings_set_number(producer->settings, "batch.size", MIN(safe_bytes, LARGEST_BATCH_BYTES));
    return open_client(producer, error) && await_topic(producer, error);
}

static rd_kafka_resp_err_t enqueue(Producer *producer, const ParsedLine *line)
{
    return rd_kafka_producev(producer->client.handle, RD_KAFKA_V_RKT(producer->topic),
                             RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(line->key.data, line->key.size),
                             RD_KAFKA_V_VALUE((char *)line->value.data, line->value.size),
                             RD_KAFKA_V_HEADERS(line->headers), RD_KAFKA_V_END);
}

static void send_record(Producer *producer, const ParsedLine *line)
{
    rd_kafka_resp_err_t result;
    while ((result = enqueue(producer, line)) == RD_KAFKA_RESP_ERR__QUEUE_FULL && !producer->has_given_up)
        rd_kafka_poll(producer->client.handle, FULL_QUEUE_PAUSE_MS);
    if (result) {
        count_failure(producer, result);
        if (line->headers)
            rd_kafka_headers_destroy(line->headers);
    }
    if (producer->is_synchronous)
        sending_await_acknowledgements(&producer->client);
}

static bool send_lines(Producer *producer, LineReader *reader, const LineFormat *format, GError **error)
{
    bool is_interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    for (int64_t prompted_line = -1; !producer->has_given_up && !client_is_interrupted();) {
        if (is_interactive && prompted_line < reader->line_number) {
            prompted_line = reader->line_number;
            fputs(">", stdout);
            fflush(stdout);
        }
        Str line;
        ParsedLine parsed = {0};
        switch (line_reader_next(reader, CLIENT_TICK_MS, &line)) {
        case LINE_READ:
            if ((!producer->has_found_topic && !await_topic(producer, error)) ||
                !enlarge_batches_for_bulk(producer, line, error) ||
                !line_format_parse(format, line, reader->line_number, &parsed, error))
                return false;
            send_record(producer, &parsed);
            break;
        case LINE_TOO_LONG:
            LOG_AT(LEVEL_ERROR,
                   "Line %" PRId64
                   " is not sent: it is longer than the %zu bytes that max.request.size and buffer.memory allow.",
                   reader->line_number, reader->max_line_bytes);
            count_failure(producer, producer->last_failure);
            break;
        case LINE_NOT_YET:
            rd_kafka_poll(producer->client.handle, 0);
            break;
        case LINE_END:
            return true;
        case LINE_FAILED:
            return fail(error, ERROR_STORAGE, CAUSE("Cannot read standard input: %s", g_strerror(errno)), NO_REMEDY);
        }
    }
    return true;
}

static bool produce(Producer *producer, LineReader *reader, const LineFormat *format, GError **error)
{
    bool succeeded = send_lines(producer, reader, format, error);
    if (producer->client.handle)
        sending_await_acknowledgements(&producer->client);
    if (!succeeded || producer->failure_count == 0)
        return succeeded;
    return fail(error, ERROR_NETWORK,
                CAUSE("%" PRId64 " of the %" PRId64 " lines read could not be delivered to %s", producer->failure_count,
                      reader->line_number, producer->topic_name),
                NO_REMEDY);
}

static bool check_line_reader(const char *class_name, GError **error)
{
    return !class_name || g_str_has_suffix(class_name, "LineMessageReader") ||
           fail(error, ERROR_CONFIG,
                CAUSE("--line-reader cannot be %s, since this program loads no Java classes", class_name),
                REMEDY("Say how a line is read with --property."));
}

static bool run_producer(const Options *options, GError **error)
{
    if (!options_require(options, "topic", error) || !check_line_reader(options_get(options, "line-reader"), error) ||
        (!options_has(options, "broker-list") && !options_require(options, "bootstrap-server", error)))
        return false;
    g_autoptr(Properties) properties = settings_gather(options, "reader-config", "property", error);
    g_autoptr(Properties) settings = properties ? gather_settings(options, error) : NULL;
    g_auto(LineFormat) format = {0};
    Producer producer = {
        .client.owner = &producer,
        .client.is_patient = properties_get(settings, "max.block.ms") != NULL,
        .settings = settings,
        .max_block_ms = DEFAULT_MAX_BLOCK_MS,
        .topic_name = options_get(options, "topic"),
        .is_synchronous = options_has(options, "sync"),
    };
    int64_t max_request_bytes = 0, memory_bytes = 0;
    if (!settings || !line_format_init(&format, properties, error) ||
        !settings_get_number(settings, "max.block.ms", &producer.max_block_ms, error) ||
        !settings_get_number(settings, "max.request.size", &max_request_bytes, error) ||
        !settings_get_number(settings, "buffer.memory", &memory_bytes, error))
        return false;

    /* A record that is larger than the whole buffer would wait for room for ever. */
    g_auto(LineReader) reader = {.max_line_bytes = (size_t)MIN(max_request_bytes, memory_bytes / 1024 * 1024)};
    if (!properties_get(settings, "batch.size")) {
        settings_set_number(settings, "batch.size", FIRST_BATCH_BYTES);
        producer.bytes_until_bulk = BULK_INPUT_BYTES;
    }
    bool succeeded = open_client(&producer, error) && produce(&producer, &reader, &format, error);
    close_client(&producer);
    return succeeded;
}

const Command console_producer_command = {
    "console-producer",
    "Sends each line of standard input to a topic.",
    producer_options,
    run_producer,
    .examples = "--bootstrap-server localhost:9092 --topic orders\n"
                "--bootstrap-server localhost:9092 --topic orders --property parse.key=true --property key.separator=:",
};
