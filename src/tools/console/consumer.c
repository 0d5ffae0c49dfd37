/* consumer.c - prints the records of topics. It joins a group only if one is named. */
#include <inttypes.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/console/assignment.h"
#include "tools/console/printer.h"
#include "tools/topic_pattern.h"

enum { RECORDS_AT_ONCE = 1024, LOOK_AGAIN_MS = 30000, DEFAULT_CONNECT_LIMIT_MS = 60000, UNLIMITED = -1 };

static const Option consumer_options[] = {
    {"bootstrap-server", "host:port,...", "Brokers to connect to first. Either this or --zookeeper is required."},
    {"zookeeper", "host:port,.../chroot", "Find the brokers in ZooKeeper, and keep a group's offsets there."},
    ZK_TLS_CONFIG_OPTION,
    {"new-consumer", NULL, "Has no effect: --bootstrap-server means the same."},
    {"topic", "name", "The topic to read. Either this or --include is required."},
    {"include", "pattern", "Read every topic whose whole name matches this regular expression."},
    {"whitelist", "pattern", "The older name of --include."},
    {"blacklist", "pattern", "Read every topic that does not match."},
    {"from-beginning", NULL,
     "Start with the oldest record, not with the next to arrive, unless the group has an offset."},
    {"partition", "number", "Read only this partition."},
    {"offset", "offset", "With --partition, where to start: a number, earliest or latest."},
    {"max-messages", "count", "Exit after this many records."},
    {"timeout-ms", "ms", "Exit when no record has come for this long."},
    {"isolation-level", "level", "read_uncommitted (the default), or read_committed to skip aborted transactions."},
    {"property", "name=value",
     "How a record is printed. The defaults:\n"
     "print.timestamp=false, print.partition=false, print.offset=false, print.headers=false, print.key=false,\n"
     "print.value=true, key.separator=<tab>, line.separator=<newline>, headers.separator=, null.literal=null.\n"
     "key.deserializer, value.deserializer and headers.deserializer name Kafka's StringDeserializer (the\n"
     "default), or its Short, Integer, Long, Float or Double sibling, with its package.",
     .may_repeat = true},
    {"formatter-config", "file", "A file of such properties. --property overrides it."},
    {"formatter", "class",
     "One of org.apache.kafka.tools.consumer, by this or an older name: DefaultMessageFormatter,\n"
     "NoOpMessageFormatter, or for the internal topics OffsetsMessageFormatter,\n"
     "GroupMetadataMessageFormatter or TransactionLogMessageFormatter."},
    {"key-deserializer", "class", "The same as the property key.deserializer."},
    {"value-deserializer", "class", "The same as the property value.deserializer."},
    {"skip-message-on-error", NULL, "Go on after a record that does not suit its deserializer."},
    {"consumer-property", "name=value", "A consumer setting, by its Java or librdkafka name.", .may_repeat = true},
    {"consumer.config", "file", "A file of such settings. --consumer-property overrides it."},
    {"group", "id", "Share the partitions with this group's other members, and go on from its committed offsets."},
    {"delete-consumer-offsets", NULL, "With --zookeeper, delete the group's offsets first."},
    {"enable-systest-events", NULL, "Print shutdown_complete at the end."},
    {0},
};

typedef struct {
    Client client;
    Assignment assignment;
    Printer printer;
    OldGroup *old_group; /* or NULL */
    int64_t max_records, idle_limit_ms, connect_limit_ms;
    bool skips_unprintable, announces_end;
    int64_t record_count;
} Consumer;

static bool refuse(const char *cause, GError **error)
{
    return fail(error, ERROR_CONFIG, g_strdup(cause), NO_REMEDY);
}

static bool check_flags(const Options *options, GError **error)
{
    bool includes = options_has(options, "include") || options_has(options, "whitelist");
    if (options_has(options, "topic") + includes + options_has(options, "blacklist") != 1)
        return refuse("Exactly one of --include/--topic is required", error);
    if (options_has(options, "partition") && !options_has(options, "topic"))
        return refuse("The topic is required when partition is specified", error);
    if (options_has(options, "offset") && !options_has(options, "partition"))
        return refuse("The partition is required when offset is specified", error);
    if (options_has(options, "offset") && options_has(options, "from-beginning"))
        return refuse("Options from-beginning and offset cannot be specified together", error);
    if (options_has(options, "zookeeper"))
        return connect_check_one_way(options, error) &&
               options_forbid_together(options, "new-consumer", "zookeeper", error);
    return options_require(options, "bootstrap-server", error) &&
           options_forbid_together(options, "delete-consumer-offsets", "bootstrap-server", error);
}

static bool choose_group(Properties *settings, const Options *options, GError **error)
{
    const char *in_settings = properties_get(settings, "group.id");
    const char *group = options_get(options, "group") ?: in_settings;
    if (!group)
        return true;
    if (in_settings && !g_str_equal(group, in_settings))
        return fail(error, ERROR_CONFIG,
                    CAUSE("The group ids provided in different places do not match: '%s', '%s'", group, in_settings),
                    REMEDY("Leave out --group or group.id."));
    if (options_has(options, "partition"))
        return refuse("Options group and partition cannot be specified together", error);
    if (!*group)
        return refuse("The group id may not be empty", error);
    if (!in_settings)
        properties_set(settings, "group.id", group);
    return true;
}

/* The files of the old consumer, which took --zookeeper, have other words. */
static void translate_old_settings(Properties *settings)
{
    const char *reset = properties_get(settings, "auto.offset.reset");
    if (g_strcmp0(reset, "smallest") == 0 || g_strcmp0(reset, "largest") == 0)
        properties_set(settings, "auto.offset.reset", g_str_equal(reset, "smallest") ? "earliest" : "latest");
    if (!settings_take_switch(settings, "auto.commit.enable", true))
        settings_default(settings, "enable.auto.commit", "false");
    properties_remove(settings, "zookeeper.connect");
}

static bool find_brokers(Properties *settings, const Options *options, GError **error)
{
    const char *zookeeper = options_get(options, "zookeeper");
    g_autofree char *servers =
        zookeeper ? connect_find_brokers(options, error) : g_strdup(options_get(options, "bootstrap-server"));
    if (servers)
        properties_set(settings, "bootstrap.servers", servers);
    return servers != NULL;
}

static bool complete_settings(Properties *settings, const Options *options, GError **error)
{
    translate_old_settings(settings);
    bool from_beginning = options_has(options, "from-beginning");
    settings_default(settings, "auto.offset.reset", from_beginning ? "earliest" : "latest");
    const char *reset = properties_get(settings, "auto.offset.reset");
    if (from_beginning && !g_str_equal(reset, "earliest"))
        return fail(error, ERROR_CONFIG,
                    CAUSE("Can't simultaneously specify --from-beginning and 'auto.offset.reset=%s'", reset),
                    REMEDY("Leave one out."));
    if (options_has(options, "isolation-level"))
        properties_set(settings, "isolation.level", options_get(options, "isolation-level"));
    settings_default(settings, "isolation.level", "read_uncommitted");
    settings_default(settings, "client.id", "console-consumer");
    settings_default(settings, "check.crcs", "true");
    /* librdkafka stops fetching for up to a second when its queue is full, so only the limit on bytes is kept. */
    settings_default(settings, "queued.min.messages", "10000000");
    return true;
}

static bool choose_start(Assignment *assignment, const Options *options, const Properties *settings, GError **error)
{
    bool is_earliest = options_has(options, "partition")
                           ? options_has(options, "from-beginning")
                           : g_str_equal(properties_get(settings, "auto.offset.reset"), "earliest");
    const char *offset = options_get(options, "offset") ?: is_earliest ? "earliest" : "latest";
    if (g_ascii_strcasecmp(offset, "earliest") == 0)
        assignment->start_offset = RD_KAFKA_OFFSET_BEGINNING;
    else if (g_ascii_strcasecmp(offset, "latest") == 0)
        assignment->start_offset = RD_KAFKA_OFFSET_END;
    else if (!g_ascii_string_to_signed(offset, 10, 0, INT64_MAX, &assignment->start_offset, NULL))
        return fail(error, ERROR_CONFIG, CAUSE("The provided offset value '%s' is incorrect", offset),
                    REMEDY("Valid values are 'earliest', 'latest', or a non-negative long."));
    return true;
}

static bool choose_partitions(Assignment *assignment, const Options *options, GError **error)
{
    int64_t partition = ALL_PARTITIONS;
    if (!options_get_number(options, "partition", 0, INT32_MAX, &partition, error))
        return false;
    assignment->partition = (int32_t)partition;
    assignment->topic_name = options_get(options, "topic");
    if (assignment->topic_name)
        return true;
    assignment->is_excluding = options_has(options, "blacklist");
    const char *typed = options_get(options, "include") ?: options_get(options, "whitelist") ?: options_get(options, "blacklist");
    if (options_has(options, "zookeeper"))
        return (assignment->pattern = topic_pattern_new(typed, error));
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", typed);
    return (assignment->pattern = g_regex_new(whole, G_REGEX_RAW, 0, error));
}

static bool set_up_printer(Printer *printer, const Options *options, GError **error)
{
    g_autoptr(Properties) properties = settings_gather(options, "formatter-config", "property", error);
    if (!properties)
        return false;
    if (options_has(options, "key-deserializer"))
        settings_default(properties, "key.deserializer", options_get(options, "key-deserializer"));
    if (options_has(options, "value-deserializer"))
        settings_default(properties, "value.deserializer", options_get(options, "value-deserializer"));
    return printer_init(printer, properties, error) &&
           printer_choose_formatter(printer, options_get(options, "formatter"), error);
}

/* librdkafka retries by itself after the others, which come and go with leaders and connections. */
static bool is_lasting(rd_kafka_resp_err_t trouble)
{
    switch (trouble) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__FATAL:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_INVALID_MSG:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
        return true;
    default:
        return false;
    }
}

static bool handle_trouble(const rd_kafka_message_t *trouble, GError **error)
{
    const char *reason = rd_kafka_message_errstr(trouble);
    g_autofree char *cause =
        trouble->rkt ? CAUSE("Cannot read %s-%d: %s", rd_kafka_topic_name(trouble->rkt), trouble->partition, reason)
                     : g_strdup(reason);
    if (is_lasting(trouble->err))
        return fail(error, ERROR_MALFORMED, g_steal_pointer(&cause), NO_REMEDY);
    LOG_LIMITED(LEVEL_WARN, "%s", cause);
    return true;
}

static bool handle_record(Consumer *consumer, const rd_kafka_message_t *record, GError **error)
{
    if (record->err)
        return handle_trouble(record, error);
    consumer->record_count++;
    g_autoptr(GError) skipped = NULL;
    if (!printer_print(&consumer->printer, record, consumer->skips_unprintable ? &skipped : error) && !skipped)
        return false;
    if (skipped)
        LOG_WARN("%s It is skipped.", skipped->message);
    if (consumer->assignment.membership)
        membership_pass(consumer->assignment.membership, record);
    return true;
}

static bool wants_more(const Consumer *consumer)
{
    return consumer->record_count != consumer->max_records && !ferror_unlocked(stdout) && !client_is_interrupted();
}

/* Prints some of what has arrived. When nothing more has, it flushes the output and waits a little. */
static bool print_arrivals(Consumer *consumer, GError **error)
{
    for (int count = 0; count < RECORDS_AT_ONCE && wants_more(consumer); count++) {
        g_autoptr(rd_kafka_message_t) record = assignment_poll(&consumer->assignment, 0);
        if (!record) {
            fflush(stdout);
            rd_kafka_poll(consumer->client.handle, 0);
            if (count > 0 || !(record = assignment_poll(&consumer->assignment, CLIENT_TICK_MS)))
                break;
        }
        if (!handle_record(consumer, record, error))
            return false;
    }
    return !consumer->assignment.membership || membership_tend(consumer->assignment.membership, error);
}

/* Once the brokers have been reached, an outage is waited out. */
static bool look_again(Consumer *consumer, GError **error)
{
    g_autoptr(GError) trouble = NULL;
    if (assignment_refresh(&consumer->assignment, monotonic_ms(), &trouble) || trouble->code == ERROR_NETWORK)
        return true;
    g_propagate_error(error, g_steal_pointer(&trouble));
    return false;
}

/* Silence is a proper end only if the brokers are there. */
static bool end_in_silence(Consumer *consumer, GError **error)
{
    LOG_WARN("No record came for %" PRId64 " ms, so the consumer ends.", consumer->idle_limit_ms);
    return !consumer->client.last_trouble || assignment_refresh(&consumer->assignment, monotonic_ms(), error);
}

static bool consume(Consumer *consumer, GError **error)
{
    int64_t idle_limit_ms = consumer->idle_limit_ms < 0 ? INT64_MAX : consumer->idle_limit_ms;
    if (!assignment_refresh(&consumer->assignment, deadline_after(MIN(consumer->connect_limit_ms, idle_limit_ms)),
                            error))
        return false;
    int64_t idle_deadline_ms = deadline_after(idle_limit_ms), next_look_ms = deadline_after(LOOK_AGAIN_MS);
    while (wants_more(consumer)) {
        int64_t count_before = consumer->record_count;
        if (!print_arrivals(consumer, error))
            return false;
        if (consumer->record_count > count_before)
            idle_deadline_ms = deadline_after(idle_limit_ms);
        else if (monotonic_ms() >= idle_deadline_ms)
            return end_in_silence(consumer, error);
        if (!consumer->assignment.has_found_any || monotonic_ms() >= next_look_ms) {
            if (!look_again(consumer, error))
                return false;
            next_look_ms = deadline_after(LOOK_AGAIN_MS);
        }
    }
    return true;
}

static bool consume_and_report(Consumer *consumer, GError **error)
{
    static char output_buffer[256 * KIB];
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    bool succeeded = consume(consumer, error);
    if (fflush(stdout) != 0 || ferror(stdout))
        fputs("Unable to write to standard out, closing consumer.\n", stderr);
    if (consumer->assignment.membership)
        succeeded &= membership_leave(consumer->assignment.membership);
    fprintf(stderr, "Processed a total of %" PRId64 " messages\n", consumer->record_count);
    if (consumer->announces_end)
        puts("shutdown_complete");
    return succeeded;
}

static bool open_client(Consumer *consumer, const Options *options, Properties *settings, GError **error)
{
    const char *group = properties_get(settings, "group.id");
    if (!find_brokers(settings, options, error) ||
        (group && options_has(options, "zookeeper") && !(consumer->old_group = old_group_open(options, group, error))))
        return false;
    consumer->client.is_patient = properties_get(settings, "default.api.timeout.ms") != NULL;
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    if (group && !(consumer->assignment.membership =
                       membership_new(&consumer->client, consumer->old_group, settings, configuration, error))) {
        rd_kafka_conf_destroy(configuration);
        return false;
    }
    /* librdkafka would commit records that are not printed yet. */
    properties_set(settings, "enable.auto.commit", "false");
    properties_set(settings, "enable.auto.offset.store", "false");
    return client_open(&consumer->client, RD_KAFKA_CONSUMER, configuration, settings, error);
}

static bool run_consumer(const Options *options, GError **error)
{
    if (!check_flags(options, error))
        return false;
    Consumer consumer = {
        .max_records = UNLIMITED,
        .idle_limit_ms = UNLIMITED,
        .connect_limit_ms = DEFAULT_CONNECT_LIMIT_MS,
        .skips_unprintable = options_has(options, "skip-message-on-error"),
        .announces_end = options_has(options, "enable-systest-events"),
    };
    g_autoptr(Properties) settings = settings_gather(options, "consumer.config", "consumer-property", error);
    bool succeeded =
        settings && choose_group(settings, options, error) && complete_settings(settings, options, error) &&
        settings_get_number(settings, "default.api.timeout.ms", &consumer.connect_limit_ms, error) &&
        options_get_number(options, "max-messages", UNLIMITED, INT64_MAX, &consumer.max_records, error) &&
        options_get_number(options, "timeout-ms", UNLIMITED, INT64_MAX, &consumer.idle_limit_ms, error) &&
        choose_partitions(&consumer.assignment, options, error) &&
        choose_start(&consumer.assignment, options, settings, error) &&
        set_up_printer(&consumer.printer, options, error) && open_client(&consumer, options, settings, error) &&
        assignment_open(&consumer.assignment, &consumer.client, error) && consume_and_report(&consumer, error);
    printer_clear(&consumer.printer);
    assignment_close(&consumer.assignment);
    client_close(&consumer.client);
    g_clear_pointer(&consumer.assignment.membership, membership_free);
    g_clear_pointer(&consumer.old_group, old_group_close);
    return succeeded;
}

const Command console_consumer_command = {
    "console-consumer",
    "Prints the records of a topic on standard output.",
    consumer_options,
    run_consumer,
    .examples = "--bootstrap-server localhost:9092 --topic orders --from-beginning\n"
                "--bootstrap-server localhost:9092 --topic orders --group billing --property print.key=true",
};
