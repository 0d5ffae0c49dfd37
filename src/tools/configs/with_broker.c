/* with_broker.c - kafka-configs --bootstrap-server, which prints what Kafka 3.9's does. */
#include <stdio.h>
#include <stdlib.h>

#include "tools/configs/configs.h"
#include "tools/connect.h"
#include "tools/java_order.h"

enum { TOPICS_PER_REQUEST = 1000 };

typedef struct {
    const ConfigsJob *job;
    AdminClient *admin;
    const MetadataResponse *cluster; /* with topics only if all of them are to be described */
} Session;

/* Only a broker itself can answer for its settings and its loggers. */
static void *call(const Session *session, const char *name, int16_t api_key, const void *request, GError **error)
{
    int32_t id;
    if (session->job->type->resource_type == CONFIG_RESOURCE_TOPIC || !config_resource_broker_id(str_of(name), &id))
        return admin_client_call(session->admin, api_key, request, error);
    FOR_EACH (broker, session->cluster->brokers)
        if (broker->node_id == id)
            return admin_client_call_broker(session->admin, broker, api_key, request, error);
    fail(error, ERROR_NETWORK, CAUSE("Broker %d is not running", id),
         REMEDY("Start it, or use --zookeeper for the settings of a broker that is down."));
    return NULL;
}

static bool check_answer(const ConfigsJob *job, Str name, int16_t code, Str message, GError **error)
{
    if (code == KAFKA_NONE)
        return true;
    if (code == KAFKA_UNKNOWN_TOPIC_OR_PARTITION)
        return FAIL_WITH(error, "Topic '%.*s' does not exist.", STR_ARGS(name));
    if (message.size > 0)
        return FAIL_WITH(error, "%.*s", STR_ARGS(message));
    return FAIL_WITH(error, "The broker answered %s for %s %.*s.", kafka_error_name(code), job->type->singular,
                     STR_ARGS(name));
}

static const DescribeConfigsResult *ask_for(const Session *session, StrArray names, GError **error)
{
    DescribeConfigsRequest request = {.include_synonyms = true};
    ARENA_ARRAY_RESERVE(session->job->arena, &request.resources, names.count);
    FOR_EACH (name, names)
        ARRAY_PUSH(&request.resources,
                   (DescribeConfigsResource){.resource_type = (int8_t)session->job->type->resource_type,
                                             .resource_name = *name,
                                             .configuration_keys = {.is_null = true}});
    const DescribeConfigsResponse *response = call(session, names.items[0].data, API_DESCRIBE_CONFIGS, &request, error);
    if (response && response->results.count != names.count)
        fail(error, ERROR_MALFORMED,
             CAUSE("The broker described %zu entities, not %zu", response->results.count, names.count), NO_REMEDY);
    return response && response->results.count == names.count ? response->results.items : NULL;
}

static int compare_names(const void *a, const void *b)
{
    return str_compare(((const DescribedConfig *)a)->name, ((const DescribedConfig *)b)->name);
}

/* Before Kafka 1.1, an answer says only whether a value is the default. */
static int8_t source_of(const ConfigsJob *job, const DescribedConfig *config)
{
    if (config->config_source >= 0)
        return config->config_source;
    if (config->is_default)
        return SOURCE_DEFAULT;
    return job->type->resource_type == CONFIG_RESOURCE_TOPIC ? SOURCE_TOPIC : SOURCE_FILE;
}

static DescribedConfigArray select_configs(const ConfigsJob *job, const char *name, DescribedConfigArray all,
                                           bool wants_inherited)
{
    DescribedConfigArray selected = {all.items};
    FOR_EACH (config, all) {
        config->config_source = source_of(job, config);
        if (wants_inherited || config->config_source == (int8_t)configs_own_source(job, name))
            ARRAY_PUSH(&selected, *config);
    }
    if (selected.count > 1)
        qsort(selected.items, selected.count, sizeof *selected.items, compare_names);
    return selected;
}

static bool show(const ConfigsJob *job, const DescribeConfigsResult *result, GError **error)
{
    if (!job->name && result->error_code == KAFKA_UNKNOWN_TOPIC_OR_PARTITION)
        return true; /* it was deleted since it was listed */
    const char *name = arena_cstr(job->arena, result->resource_name);
    bool shows_all = options_has(job->options, "all");
    DescribedConfigArray configs = select_configs(job, name, result->configs, shows_all);
    if (job->described) {
        configs_add_json(job, name, configs);
    } else {
        if (*name)
            printf("%s configs for %s %s are:\n", shows_all ? "All" : "Dynamic", job->type->singular, name);
        else
            puts("Default configs for brokers in the cluster are:");
        configs_print(configs);
    }
    return check_answer(job, result->resource_name, result->error_code, result->error_message, error);
}

static StrArray list_brokers(Arena *arena, MetadataBrokerArray brokers)
{
    StrArray names;
    ARENA_ARRAY_RESERVE(arena, &names, brokers.count + 1);
    FOR_EACH (broker, brokers)
        ARRAY_PUSH(&names, arena_printf(arena, "%d", broker->node_id));
    ARRAY_PUSH(&names, STR(""));
    return names;
}

static StrArray list_topics(Arena *arena, const MetadataResponse *cluster)
{
    StrArray names;
    ARENA_ARRAY_RESERVE(arena, &names, cluster->topics.count);
    FOR_EACH (topic, cluster->topics)
        ARRAY_PUSH(&names, arena_printf(arena, "%.*s", STR_ARGS(topic->name)));
    JAVA_SORT(names, java_hash_of_text);
    return names;
}

static bool describe(const Session *session, GError **error)
{
    const ConfigsJob *job = session->job;
    bool is_for_topics = job->type->resource_type == CONFIG_RESOURCE_TOPIC;
    Str only = str_of(job->name);
    StrArray names = job->name       ? (StrArray){&only, 1}
                     : is_for_topics ? list_topics(job->arena, session->cluster)
                                     : list_brokers(job->arena, session->cluster->brokers);
    for (size_t done = 0, count; done < names.count; done += count) {
        count = MIN(names.count - done, is_for_topics ? TOPICS_PER_REQUEST : 1);
        const DescribeConfigsResult *results = ask_for(session, (StrArray){names.items + done, count}, error);
        for (size_t i = 0; i < count; i++)
            if (!results || !show(job, &results[i], error))
                return false;
    }
    return true;
}

/* Before Kafka 2.3, the only way is to send all that the entity should have. */
static const AlterConfigsResultArray *replace(const Session *session, DescribedConfigArray own, GError **error)
{
    const ConfigsJob *job = session->job;
    AlterConfigsResource resource = {.resource_type = (int8_t)job->type->resource_type,
                                     .resource_name = str_of(job->name)};
    ARENA_ARRAY_RESERVE(job->arena, &resource.configs, own.count + job->edits.count);
    FOR_EACH (config, own) {
        if (configs_find_edit(job->edits, arena_cstr(job->arena, config->name)))
            continue;
        if (!config->value.data) {
            fail(error, ERROR_CONFIG,
                 CAUSE("This broker would lose %.*s, which it does not reveal", STR_ARGS(config->name)),
                 REMEDY("Give it again with --add-config."));
            return NULL;
        }
        ARRAY_PUSH(&resource.configs, (AlterableConfig){.name = config->name, .value = config->value});
    }
    FOR_EACH (edit, job->edits)
        if (edit->config_operation == CONFIG_SET)
            ARRAY_PUSH(&resource.configs, (AlterableConfig){.name = edit->name, .value = edit->value});
    const AlterConfigsResponse *response =
        call(session, job->name, API_ALTER_CONFIGS, &(AlterConfigsRequest){.resources = {&resource, 1}}, error);
    return response ? &response->responses : NULL;
}

static bool send_edits(const Session *session, DescribedConfigArray own, GError **error)
{
    const ConfigsJob *job = session->job;
    EditedResource resource = {
        .resource_type = (int8_t)job->type->resource_type, .resource_name = str_of(job->name), .configs = job->edits};
    const IncrementalAlterConfigsResponse *response =
        call(session, job->name, API_INCREMENTAL_ALTER_CONFIGS,
             &(IncrementalAlterConfigsRequest){.resources = {&resource, 1}}, error);
    const AlterConfigsResultArray *results = response ? &response->responses : NULL;
    if (g_error_matches(*error, ODRADEK_ERROR, ERROR_CONFIG)) {
        g_clear_error(error);
        results = replace(session, own, error);
    }
    if (!results)
        return false;
    FOR_EACH (result, *results)
        if (!check_answer(job, result->resource_name, result->error_code, result->error_message, error))
            return false;
    return true;
}

static bool alter(const Session *session, GError **error)
{
    const ConfigsJob *job = session->job;
    const ConfigEdit *format = configs_find_edit(job->edits, "message.format.version");
    if (format && format->value.data)
        printf("WARNING: The configuration message.format.version=%s is specified. This configuration will be ignored "
               "if the version is newer than the inter.broker.protocol.version specified in the broker or if the "
               "inter.broker.protocol.version is 3.0 or newer. This configuration is deprecated and it will be removed "
               "in Apache Kafka 4.0.\n",
               format->value.data);

    Str name = str_of(job->name);
    const DescribeConfigsResult *before = ask_for(session, (StrArray){&name, 1}, error);
    if (!before || !check_answer(job, name, before->error_code, before->error_message, error))
        return false;
    DescribedConfigArray own = select_configs(job, job->name, before->configs, false);
    g_autoptr(Properties) present = properties_new();
    FOR_EACH (config, own)
        properties_set(present, arena_cstr(job->arena, config->name), "");
    if (!configs_check_names(job, present, error) || !send_edits(session, own, error))
        return false;

    if (*job->name)
        printf("Completed updating config for %s %s.\n", job->type->singular, job->name);
    else
        puts("Completed updating default config for brokers in the cluster.");
    return true;
}

bool configs_with_broker(const ConfigsJob *job, GError **error)
{
    g_autoptr(AdminClient) admin = connect_to_brokers(job->options, error);
    if (!admin)
        return false;
    bool lists_topics = job->type->resource_type == CONFIG_RESOURCE_TOPIC && !job->name;
    Session session = {job, admin, admin_client_describe_cluster(admin, lists_topics, error)};
    return session.cluster && (options_has(job->options, "alter") ? alter(&session, error) : describe(&session, error));
}
