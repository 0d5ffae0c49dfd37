/* with_broker.c - kafka-topics --bootstrap-server. */
#include <stdio.h>

#include "base/clock.h"
#include "base/invariant.h"
#include "base/sort.h"
#include "config/describe.h"
#include "protocol/topic.h"
#include "tools/java_errors.h"
#include "tools/leaders.h"
#include "tools/topics/topics.h"

enum { RESOURCE_TYPE_TOPIC = 2 };

static bool check_result(KafkaError code, Str message, GError **error)
{
    if (!message.size)
        message = java_error_message(code, (Str){0});
    return code == KAFKA_NONE || FAIL_WITH(error, "%.*s", STR_ARGS(message));
}

#define FIRST_ERROR_IN(results) ((results).count ? (results).items[0].error_code : KAFKA_NONE)

static KafkaError first_creation_error(const void *response)
{
    return FIRST_ERROR_IN(((const CreateTopicsResponse *)response)->topics);
}

static KafkaError first_growth_error(const void *response)
{
    return FIRST_ERROR_IN(((const CreatePartitionsResponse *)response)->results);
}

static KafkaError first_deletion_error(const void *response)
{
    return FIRST_ERROR_IN(((const DeleteTopicsResponse *)response)->responses);
}

static KafkaError reassignments_error(const void *response)
{
    return ((const ListPartitionReassignmentsResponse *)response)->error_code;
}

static bool shows_change(const TopicsCommand *command, const Leaders *leaders, MetadataTopicResultArray topics)
{
    FOR_EACH (topic, topics) {
        size_t count = leaders_count_partitions(leaders, topic->name);
        if (command->action == TOPICS_DELETE ? count > 0 : count <= topic->partitions.count)
            return false;
    }
    return true;
}

/* The controller has answered, but the broker that the next command asks may not have heard yet. `topics` are as they
 * were before. */
static bool let_settle(const TopicsCommand *command, AdminClient *admin, MetadataTopicResultArray topics)
{
    int64_t deadline_ms = deadline_after(SETTLING_MS);
    Leaders *leaders = leaders_new(admin, command->arena, NULL);
    while (leaders && !shows_change(command, leaders, topics) && admin_client_pause(admin, deadline_ms) &&
           leaders_refresh(leaders, NULL))
        continue;
    return true;
}

static bool create(const TopicsCommand *command, AdminClient *admin, GError **error)
{
    CreatableTopic topic = {.name = str_of(command->topic),
                            .num_partitions = command->partitions,
                            .replication_factor = (int16_t)command->replication_factor,
                            .assignments = command->assignment};
    ARENA_ARRAY_RESERVE(command->arena, &topic.configs, properties_count(command->added_configs));
    FOR_EACH_PROPERTY (setting, command->added_configs)
        ARRAY_PUSH(&topic.configs, (CreatableConfig){str_of(setting->name), str_of(setting->value)});

    CreateTopicsRequest request = {.topics = {&topic, 1}, .timeout_ms = admin_client_timeout_ms(admin)};
    const CreateTopicsResponse *response =
        admin_client_call_controller(admin, API_CREATE_TOPICS, &request, first_creation_error, error);
    if (!response)
        return false;
    FOR_EACH (result, response->topics) {
        if (result->error_code == KAFKA_TOPIC_ALREADY_EXISTS && command->if_not_exists)
            continue;
        if (!check_result(result->error_code, result->error_message, error))
            return false;
        printf("Created topic %s.\n", command->topic);
    }
    return let_settle(command, admin, (MetadataTopicResultArray){&(MetadataTopicResult){.name = topic.name}, 1});
}

static bool list(const TopicsCommand *command, MetadataTopicResultArray topics)
{
    FOR_EACH (topic, topics)
        topics_print_name(command, topic->name, false);
    if (!topics.count && !command->document)
        puts("");
    return true;
}

static bool alter(const TopicsCommand *command, AdminClient *admin, MetadataTopicResultArray topics, GError **error)
{
    CreatePartitionsRequest request = {.timeout_ms = admin_client_timeout_ms(admin)};
    ARENA_ARRAY_RESERVE(command->arena, &request.topics, topics.count);
    FOR_EACH (topic, topics)
        ARRAY_PUSH(&request.topics, (CreatePartitionsTopic){topic->name, command->partitions,
                                                            topics_added_assignment(command, topic->partitions.count)});

    const CreatePartitionsResponse *response =
        admin_client_call_controller(admin, API_CREATE_PARTITIONS, &request, first_growth_error, error);
    if (!response)
        return false;
    FOR_EACH (result, response->results)
        if (!check_result(result->error_code, result->error_message, error))
            return false;
    return let_settle(command, admin, topics);
}

static bool remove_topics(const TopicsCommand *command, AdminClient *admin, MetadataTopicResultArray topics,
                          GError **error)
{
    DeleteTopicsRequest request = {.timeout_ms = admin_client_timeout_ms(admin)};
    ARENA_ARRAY_RESERVE(command->arena, &request.topics, topics.count);
    ARENA_ARRAY_RESERVE(command->arena, &request.topic_names, topics.count);
    FOR_EACH (topic, topics) {
        ARRAY_PUSH(&request.topics, (DeletableTopic){.name = topic->name});
        ARRAY_PUSH(&request.topic_names, topic->name);
    }

    const DeleteTopicsResponse *response =
        admin_client_call_controller(admin, API_DELETE_TOPICS, &request, first_deletion_error, error);
    if (!response)
        return false;
    FOR_EACH (result, response->responses)
        if (!check_result(result->error_code, result->error_message, error))
            return false;
    return let_settle(command, admin, topics);
}

/* Maps each topic's name to its DescribeConfigsResult. */
static bool read_configs(Arena *arena, AdminClient *admin, MetadataTopicResultArray topics, GHashTable *configs,
                         GError **error)
{
    DescribeConfigsRequest request = {0};
    ARENA_ARRAY_RESERVE(arena, &request.resources, topics.count);
    FOR_EACH (topic, topics)
        ARRAY_PUSH(&request.resources, (DescribeConfigsResource){RESOURCE_TYPE_TOPIC, topic->name, {.is_null = true}});

    const DescribeConfigsResponse *response = admin_client_call(admin, API_DESCRIBE_CONFIGS, &request, error);
    if (!response)
        return false;
    FOR_EACH (result, response->results) {
        if (!check_result(result->error_code, result->error_message, error))
            return false;
        g_hash_table_insert(configs, &result->resource_name, result);
    }
    return true;
}

/* Maps each TopicPartition that is moving to its reassignment. A broker that is too old to say, or a user who may not
 * ask, still gets the rest of the description. */
static bool read_reassignments(Arena *arena, AdminClient *admin, GHashTable *reassignments, GError **error)
{
    g_autoptr(GError) failure = NULL;
    const ListPartitionReassignmentsResponse *response =
        admin_client_call_controller(admin, API_LIST_PARTITION_REASSIGNMENTS,
                                     &WITH_DEFAULTS(ListPartitionReassignmentsRequest), reassignments_error, &failure);
    if (!response)
        return failure->code == ERROR_CONFIG || FAIL_WITH(error, "%s", failure->message);
    FOR_EACH (topic, response->topics) {
        FOR_EACH (partition, topic->partitions) {
            TopicPartition name = {topic->name, partition->partition_index};
            g_hash_table_insert(reassignments, arena_copy(arena, &name, sizeof name), partition);
        }
    }
    return response->error_code == KAFKA_CLUSTER_AUTHORIZATION_FAILED ||
           check_result(response->error_code, response->error_message, error);
}

static void add_configs(Arena *arena, const DescribeConfigsResult *configs, Properties *overrides, TopicReport *report)
{
    report->setting_count = configs->configs.count;
    FOR_EACH (config, configs->configs) {
        const char *value = arena_cstr(arena, config->value) ?: "null";
        if (!config->is_default && config->config_source != SOURCE_DEFAULT)
            properties_set(overrides, arena_cstr(arena, config->name), value);
        if (str_equal(config->name, STR("min.insync.replicas")))
            report->min_insync_replicas = (int32_t)g_ascii_strtoll(value, NULL, 10);
    }
}

static int compare_partitions(const void *a, const void *b)
{
    return compare_numbers(((const PartitionReport *)a)->index, ((const PartitionReport *)b)->index);
}

static void describe_topic(const TopicsCommand *command, const MetadataTopicResult *topic,
                           const DescribeConfigsResult *configs, GHashTable *reassignments)
{
    g_auto(Arena) scratch = {0};
    g_autoptr(Properties) overrides = properties_new();
    TopicReport report = {.name = topic->name, .id = topic->topic_id, .overrides = overrides};
    if (configs)
        add_configs(&scratch, configs, overrides, &report);

    ARENA_ARRAY_RESERVE(&scratch, &report.partitions, topic->partitions.count);
    FOR_EACH (partition, topic->partitions) {
        TopicPartition name = {topic->name, partition->partition_index};
        ARRAY_PUSH(&report.partitions,
                   (PartitionReport){.index = partition->partition_index,
                                     .leader = partition->leader_id,
                                     .leader_is_live = partition->leader_id >= 0, /* Metadata names no other */
                                     .replicas = partition->replica_nodes,
                                     .isr = partition->isr_nodes,
                                     .reassignment = g_hash_table_lookup(reassignments, &name)});
    }
    qsort(report.partitions.items, report.partitions.count, sizeof(PartitionReport), compare_partitions);
    topics_print_report(command, &report);
}

static bool describe(const TopicsCommand *command, AdminClient *admin, MetadataTopicResultArray topics, GError **error)
{
    g_autoptr(GHashTable) configs = g_hash_table_new(str_key_hash, str_key_equal);
    g_autoptr(GHashTable) reassignments = g_hash_table_new(topic_partition_key_hash, topic_partition_key_equal);
    if (!read_configs(command->arena, admin, topics, configs, error) ||
        !read_reassignments(command->arena, admin, reassignments, error))
        return false;
    FOR_EACH (topic, topics)
        describe_topic(command, topic, g_hash_table_lookup(configs, &topic->name), reassignments);
    return true;
}

static int compare_topics(const void *a, const void *b)
{
    return str_compare(((const MetadataTopicResult *)a)->name, ((const MetadataTopicResult *)b)->name);
}

static bool select_topics(const TopicsCommand *command, AdminClient *admin, MetadataTopicResultArray *selected,
                          GError **error)
{
    const MetadataResponse *cluster = admin_client_describe_cluster(admin, true, error);
    if (!cluster)
        return false;
    ARENA_ARRAY_RESERVE(command->arena, selected, cluster->topics.count);
    FOR_EACH (topic, cluster->topics)
        if (topics_selects(command, topic->name, topic->topic_id))
            ARRAY_PUSH(selected, *topic);
    qsort(selected->items, selected->count, sizeof *selected->items, compare_topics);
    return topics_check_selection(command, selected->count, error);
}

bool topics_run_with_broker(const TopicsCommand *command, GError **error)
{
    g_autoptr(AdminClient) admin = admin_client_connect(command->bootstrap_server, command->client_settings, error);
    MetadataTopicResultArray topics = {0};
    if (!admin || (command->action != TOPICS_CREATE && !select_topics(command, admin, &topics, error)))
        return false;

    switch (command->action) {
    case TOPICS_CREATE:
        return create(command, admin, error);
    case TOPICS_LIST:
        return list(command, topics);
    case TOPICS_DESCRIBE:
        return !topics.count || describe(command, admin, topics, error);
    case TOPICS_ALTER:
        return !topics.count || alter(command, admin, topics, error);
    case TOPICS_DELETE:
        return !topics.count || remove_topics(command, admin, topics, error);
    }
    UNREACHABLE();
}
