/* create_topics.c - CreateTopics (key 19), v0-v7. From v5 the answer describes each new topic, and from v7 has its id.
 */
#include "api/handlers.h"
#include "api/topic_admin.h"
#include "base/logging.h"
#include "config/describe.h"
#include "controller/controller.h"

enum { USE_DEFAULT = -1, FIRST_VERSION_WITH_CONFIGS = 5 };

/* The description of a topic is a hundred times the size of the request for it. */
enum { MAX_DESCRIBED_TOPICS = 10000 };

#define KRAFT_METADATA_TOPIC "__cluster_metadata"

static Refusal read_configs(Arena *arena, CreatableConfigArray asked, Properties *config)
{
    g_autoptr(GString) null_names = g_string_new(NULL);
    bool has_null = false;
    FOR_EACH (entry, asked) {
        /* A NUL would cut the text short, and JSON takes only UTF-8. */
        g_autofree char *name = g_utf8_make_valid(entry->name.data, (gssize)entry->name.size);
        if (entry->value.data) {
            g_autofree char *value = g_utf8_make_valid(entry->value.data, (gssize)entry->value.size);
            properties_set(config, name, value);
        } else {
            g_string_append_printf(null_names, "%s%s", has_null ? "," : "", name);
            has_null = true;
        }
    }
    if (has_null)
        return REFUSE(arena, KAFKA_INVALID_CONFIG, "Null value not supported for topic configs: %s", null_names->str);
    return ACCEPTED;
}

static CreatedTopicConfigArray describe_configs(Request *req, const Properties *config)
{
    ConfigEntryArray entries = config_describe_topic(req->arena, req->services->dynamic_config, config);
    CreatedTopicConfigArray described;
    ARENA_ARRAY_RESERVE(req->arena, &described, entries.count);
    FOR_EACH (entry, entries)
        ARRAY_PUSH(&described, (CreatedTopicConfig){.name = str_of(entry->name),
                                                    .value = str_of(entry->value),
                                                    .read_only = entry->read_only,
                                                    .config_source = entry->source,
                                                    .is_sensitive = entry->is_sensitive});
    return described;
}

static Refusal check_entry(Request *req, NameTally names, const CreatableTopic *asked)
{
    if (str_equal(asked->name, STR(KRAFT_METADATA_TOPIC)))
        return (Refusal){KAFKA_INVALID_REQUEST,
                         STR("Creation of internal topic " KRAFT_METADATA_TOPIC " is prohibited.")};
    if (name_tally_count(names, &asked->name) > 1)
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Found multiple entries for this topic.")};
    if (request_check_new_topic(req, asked->name) != KAFKA_NONE)
        return (Refusal){KAFKA_TOPIC_AUTHORIZATION_FAILED, STR("Authorization failed.")};
    return ACCEPTED;
}

static Refusal create_one(Request *req, TopicEditor *editor, const CreatableTopic *asked, bool describes,
                          CreatedTopic *result)
{
    g_autoptr(Properties) config = properties_new();
    g_autoptr(Metadata) metadata = metadata_cache_get(req->services->metadata);
    if (metadata_topic(metadata, asked->name))
        return REFUSE(req->arena, KAFKA_TOPIC_ALREADY_EXISTS, "Topic '%.*s' already exists.", STR_ARGS(asked->name));
    RETURN_IF_REFUSED(read_configs(req->arena, asked->configs, config));
    if (asked->assignments.count && (asked->num_partitions != USE_DEFAULT || asked->replication_factor != USE_DEFAULT))
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Both numPartitions or replicationFactor and replicasAssignments "
                                                    "were set. Both cannot be used at the same time.")};

    const BrokerConfig *defaults = req->services->config;
    NewTopic topic = {
        .name = asked->name,
        .partition_count = asked->num_partitions == USE_DEFAULT ? defaults->num_partitions : asked->num_partitions,
        .replication_factor =
            asked->replication_factor == USE_DEFAULT ? defaults->default_replication_factor : asked->replication_factor,
        .assignment = asked->assignments,
        .config = config,
    };
    RETURN_IF_REFUSED(topic_create(editor, &topic));
    if (!editor->validate_only)
        LOG_INFO("Created topic %.*s with %d partitions for %s", STR_ARGS(topic.name), topic.partition_count,
                 connection_peer(req->connection));

    result->topic_id = topic.id;
    result->num_partitions = topic.partition_count;
    result->replication_factor = (int16_t)topic.replication_factor;
    if (describes)
        result->configs = describe_configs(req, config);
    return ACCEPTED;
}

static void withhold_description(CreatedTopic *result)
{
    if (result->error_code != KAFKA_REQUEST_TIMED_OUT && result->topic_config_error_code == KAFKA_NONE)
        return;
    result->num_partitions = result->replication_factor = -1;
    result->configs.count = 0;
    if (result->topic_config_error_code != KAFKA_NONE)
        result->topic_id = (Uuid){0};
    if (result->error_code == KAFKA_REQUEST_TIMED_OUT)
        result->topic_config_error_code = KAFKA_NONE;
}

void handle_create_topics(Request *req, const CreateTopicsRequest *in, CreateTopicsResponse *out)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->topics, in->topics.count);
    if (!controller_is_active(req->services->controller)) {
        FOR_EACH (asked, in->topics)
            ARRAY_PUSH(&out->topics, WITH_DEFAULTS(CreatedTopic, .name = asked->name,
                                                   .error_code = KAFKA_NOT_CONTROLLER, .error_message = STR("")));
        return;
    }

    NameTally names = name_tally_new(req);
    FOR_EACH (asked, in->topics)
        name_tally_add(names, &asked->name);
    TopicEditor editor = request_topic_editor(req, write_timeout_ms(req, in->timeout_ms));
    editor.validate_only = in->validate_only;
    PendingChanges pending;
    ARENA_ARRAY_RESERVE(req->arena, &pending, in->topics.count);

    FOR_EACH (asked, in->topics) {
        CreatedTopic *result = ARRAY_PUSH(&out->topics, WITH_DEFAULTS(CreatedTopic, .name = asked->name));
        bool describes = req->header.version >= FIRST_VERSION_WITH_CONFIGS && out->topics.count <= MAX_DESCRIBED_TOPICS;
        bool is_hidden = !request_allows_quietly(req, ACL_DESCRIBE_CONFIGS, RESOURCE_TOPIC, asked->name);
        Refusal refusal = check_entry(req, names, asked);
        if (refusal.code == KAFKA_NONE) {
            refusal = create_one(req, &editor, asked, describes, result);
            is_hidden &= refusal.code == KAFKA_NONE;
        }
        if (is_hidden && !str_equal(asked->name, STR(KRAFT_METADATA_TOPIC)))
            result->topic_config_error_code = KAFKA_TOPIC_AUTHORIZATION_FAILED;
        result->error_code = refusal.code;
        result->error_message = refusal.message;
        if (refusal.code == KAFKA_NONE && !in->validate_only)
            ARRAY_PUSH(&pending, (PendingChange){asked->name, result->num_partitions, &result->error_code});
    }
    request_await_changes(req, pending, in->timeout_ms);

    FOR_EACH (result, out->topics)
        withhold_description(result);
}
