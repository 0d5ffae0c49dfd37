/* log_dirs.c - kafka-log-dirs. Kafka's output ends in a line of JSON; --json prints a flatter one, and nothing else. */
#include "base/error.h"
#include "protocol/topic.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/java_errors.h"
#include "tools/java_order.h"
#include "tools/json_output.h"
#include "tools/partition_file.h"

static const Option option_table[] = {
    BOOTSTRAP_SERVER_OPTION,
    COMMAND_CONFIG_OPTION,
    {"describe", NULL, "Show each log directory, and the size of the replicas in it."},
    {"broker-list", "id,...", "Only these brokers."},
    {"topic-list", "topic,...", "Only these topics."},
    JSON_OPTION,
    {0},
};

typedef ARRAY_OF(const MetadataBroker *) Brokers;

typedef struct {
    TopicPartition name;
    const DescribeLogDirsPartition *described;
} Replica;

typedef struct {
    Arena *arena;
    const char *const *topics; /* empty for all */
    bool is_plain_json;
} Style;

static const char *format_ids(Arena *arena, Brokers brokers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (broker, brokers)
        g_string_append_printf(text, "%s%d", text->len ? "," : "", (*broker)->node_id);
    return arena_cstr(arena, str_of(text->str));
}

static bool choose_brokers(Arena *arena, const MetadataResponse *cluster, Int32Array wanted, Brokers *chosen,
                           GError **error)
{
    Brokers all;
    ARENA_ARRAY_RESERVE(arena, &all, cluster->brokers.count);
    FOR_EACH (broker, cluster->brokers)
        ARRAY_PUSH(&all, broker);

    g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);
    FOR_EACH (id, wanted)
        g_hash_table_add(missing, GINT_TO_POINTER(*id));
    ARENA_ARRAY_RESERVE(arena, chosen, all.count);
    FOR_EACH (broker, all)
        if (wanted.count == 0 || g_hash_table_remove(missing, GINT_TO_POINTER((*broker)->node_id)))
            ARRAY_PUSH(chosen, *broker);

    g_autoptr(GString) unknown = g_string_new(NULL);
    FOR_EACH (id, wanted)
        if (g_hash_table_remove(missing, GINT_TO_POINTER(*id)))
            g_string_append_printf(unknown, "%s%d", unknown->len ? "," : "", *id);
    if (unknown->len)
        g_set_error(error, ODRADEK_ERROR, ERROR_CONFIG,
                    "ERROR: The given brokers do not exist from --broker-list: %s. Current existent brokers: %s",
                    unknown->str, format_ids(arena, all));
    return unknown->len == 0;
}

static json_t *describe_replicas(const Style *style, const DescribeLogDirsResult *directory)
{
    size_t count = 0;
    FOR_EACH (topic, directory->topics)
        count += topic->partitions.count;
    ARRAY_OF(Replica) replicas;
    ARENA_ARRAY_RESERVE(style->arena, &replicas, count);
    FOR_EACH (topic, directory->topics)
        if (!*style->topics || g_strv_contains(style->topics, arena_cstr(style->arena, topic->name)))
            FOR_EACH (partition, topic->partitions)
                ARRAY_PUSH(&replicas, (Replica){{topic->name, partition->partition_index}, partition});
    if (!style->is_plain_json)
        JAVA_SORT(replicas, java_hash_of_partition);

    json_t *list = json_array();
    FOR_EACH (replica, replicas) {
        json_int_t size = replica->described->partition_size, lag = replica->described->offset_lag;
        bool is_future = replica->described->is_future_key;
        Str label = arena_printf(style->arena, "%.*s-%d", TOPIC_PARTITION_ARGS(replica->name));
        json_array_append_new(list, style->is_plain_json
                                        ? json_pack("{so si sI so sb}", "topic", json_of_text(replica->name.topic),
                                                    "partition", replica->name.partition, "size", size, "offset_lag",
                                                    json_of_count(lag), "is_future", is_future)
                                        : json_pack("{so sI sI sb}", "partition", json_of_text(label), "size", size,
                                                    "offsetLag", lag, "isFuture", is_future));
    }
    return list;
}

static uint32_t hash_directory(const void *directory)
{
    return java_hash_of_text(&((const DescribeLogDirsResult *)directory)->log_dir);
}

static void add_as_kafka_does(const Style *style, int32_t broker_id, DescribeLogDirsResponse *response, json_t *list)
{
    json_t *directories = json_array();
    JAVA_SORT(response->results, hash_directory);
    FOR_EACH (directory, response->results)
        json_array_append_new(directories,
                              json_pack("{so ss? so}", "partitions", describe_replicas(style, directory), "error",
                                        directory->error_code ? java_error_class(directory->error_code) : NULL,
                                        "logDir", json_of_text(directory->log_dir)));
    json_array_append_new(list, json_pack("{si so}", "broker", broker_id, "logDirs", directories));
}

static void add_plainly(const Style *style, int32_t broker_id, const DescribeLogDirsResponse *response, json_t *list)
{
    FOR_EACH (directory, response->results)
        json_array_append_new(
            list, json_pack("{si so ss? so so so}", "broker", broker_id, "log_dir", json_of_text(directory->log_dir),
                            "error", directory->error_code ? kafka_error_name(directory->error_code) : NULL,
                            "total_bytes", json_of_count(directory->total_bytes), "usable_bytes",
                            json_of_count(directory->usable_bytes), "partitions", describe_replicas(style, directory)));
}

static bool describe(AdminClient *admin, const Style *style, Brokers brokers, json_t *list, GError **error)
{
    FOR_EACH (broker, brokers) {
        DescribeLogDirsResponse *response = admin_client_call_broker(
            admin, *broker, API_DESCRIBE_LOG_DIRS, &(DescribeLogDirsRequest){.topics.is_null = true}, error);
        if (!response)
            return false;
        if (response->error_code)
            return fail(error, ERROR_NETWORK,
                        CAUSE("Broker %d answered %s", (*broker)->node_id, kafka_error_name(response->error_code)),
                        NO_REMEDY);
        if (style->is_plain_json)
            add_plainly(style, (*broker)->node_id, response, list);
        else
            add_as_kafka_does(style, (*broker)->node_id, response, list);
    }
    return true;
}

static const char *const *split_topics(Arena *arena, const char *text)
{
    const char **topics = ARENA_NEW_ARRAY(arena, const char *, strlen(text) + 1);
    char *rest = arena_cstr(arena, str_of(text));
    size_t count = 0;
    for (char *topic; (topic = strsep(&rest, ","));)
        if (*g_strstrip(topic))
            topics[count++] = topic;
    return topics;
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    Int32Array wanted;
    if (!options_require(options, "bootstrap-server", error) || !options_require(options, "describe", error) ||
        !broker_list_parse(&arena, "broker-list", options_get(options, "broker-list") ?: "", &wanted, error))
        return false;
    g_autoptr(AdminClient) admin = connect_to_brokers(options, error);
    const MetadataResponse *cluster = admin ? admin_client_describe_cluster(admin, false, error) : NULL;
    Brokers brokers;
    if (!cluster || !choose_brokers(&arena, cluster, wanted, &brokers, error))
        return false;

    Style style = {&arena, split_topics(&arena, options_get(options, "topic-list") ?: ""),
                   options_has(options, "json")};
    if (!style.is_plain_json)
        puts("Querying brokers for log directories information");
    json_auto_t *list = json_array();
    if (!describe(admin, &style, brokers, list, error))
        return false;
    if (style.is_plain_json) {
        json_print(json_incref(list));
        return true;
    }
    printf("Received log directory information from brokers %s\n", format_ids(&arena, brokers));
    json_auto_t *document = json_pack("{sO si}", "brokers", list, "version", 1);
    json_dumpf(document, stdout, JSON_COMPACT);
    putchar('\n');
    return true;
}

const Command log_dirs_command = {
    "log-dirs",
    "Show what is in the brokers' log directories.",
    option_table,
    run,
    .examples = "--bootstrap-server localhost:9092 --describe --broker-list 0,1 --topic-list orders\n"
                "--bootstrap-server localhost:9092 --describe --json",
};
