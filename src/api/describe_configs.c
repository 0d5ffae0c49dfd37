/* describe_configs.c - DescribeConfigs (key 32), v0-v4. v1 adds sources and synonyms, and v3 types and documentation.
 *
 * v0's is_default is always false, as it is from Kafka 3.9. */
#include "api/config_admin.h"
#include "api/handlers.h"
#include "cluster/topic_rules.h"
#include "config/describe.h"
#include "protocol/config_resource.h"
#include "zk/configs.h"
#include "zk/paths.h"

/* A few bytes of request ask for kilobytes of answer, so one request may describe only so much. */
enum { MAX_TOPICS_PER_REQUEST = 50000, TOPICS_PER_BROKER = 10 };

typedef struct {
    Request *req;
    const DescribeConfigsRequest *in;
    const Metadata *metadata;
    KafkaError *denials;                  /* for each resource */
    const ZkEntityConfig *next_overrides; /* those of the known topics, in the order of the request */
    ZkStatus read_status;
} Describing;

static bool is_wanted(const DescribeConfigsResource *resource, const char *name)
{
    Str wanted = str_of(name);
    FOR_EACH (key, resource->configuration_keys)
        if (str_equal(*key, wanted))
            return true;
    return resource->configuration_keys.count == 0;
}

static DescribedConfig described(Arena *arena, const DescribeConfigsRequest *in, const ConfigEntry *entry)
{
    DescribedConfig config = {
        .name = arena_text(arena, entry->name),
        .value = arena_text(arena, entry->value),
        .read_only = entry->read_only,
        .config_source = entry->source,
        .is_sensitive = entry->is_sensitive,
        .config_type = entry->type,
        .documentation = arena_text(
            arena, in->include_documentation || entry->source == SOURCE_LOGGER ? entry->documentation : NULL),
    };
    if (!in->include_synonyms)
        return config;
    ARENA_ARRAY_RESERVE(arena, &config.synonyms, entry->synonyms.count);
    FOR_EACH (synonym, entry->synonyms)
        ARRAY_PUSH(&config.synonyms, (DescribedSynonym){.name = arena_text(arena, synonym->name),
                                                        .value = arena_text(arena, synonym->value),
                                                        .source = synonym->source});
    return config;
}

static bool is_known_topic(const Metadata *metadata, const DescribeConfigsResource *resource)
{
    return resource->resource_type == CONFIG_RESOURCE_TOPIC && metadata_topic(metadata, resource->resource_name);
}

static KafkaError denial_of(const Describing *describing, const DescribeConfigsResource *resource)
{
    return describing->denials[resource - describing->in->resources.items];
}

static void check_rights(Describing *describing)
{
    DescribeConfigsResourceArray resources = describing->in->resources;
    describing->denials = ARENA_NEW_ARRAY(describing->req->arena, KafkaError, resources.count);
    for (size_t i = 0; i < resources.count; i++)
        describing->denials[i] = request_check_configs(
            describing->req, ACL_DESCRIBE_CONFIGS, resources.items[i].resource_type, resources.items[i].resource_name);
}

static void read_overrides(Describing *describing)
{
    Request *req = describing->req;
    StrArray topics;
    ARENA_ARRAY_RESERVE(req->arena, &topics, describing->in->resources.count);
    FOR_EACH (resource, describing->in->resources)
        if (!denial_of(describing, resource) && is_known_topic(describing->metadata, resource))
            ARRAY_PUSH(&topics, resource->resource_name);
    if (topics.count == 0)
        return;
    ZkEntityConfigs configs = {};
    Zk zk = zk_within(zk_of(req->services->zookeeper), req->services->config->request_timeout_ms);
    describing->read_status = zk_read_configs(zk, req->arena, ZK_ENTITY_TOPICS, topics, &configs);
    describing->next_overrides = configs.items;
}

static Refusal describe_topic(Describing *describing, const DescribeConfigsResource *resource, Arena *scratch,
                              ConfigEntryArray *entries)
{
    Arena *arena = describing->req->arena;
    RETURN_IF_REFUSED(check_topic_name(arena, resource->resource_name));
    if (!is_known_topic(describing->metadata, resource))
        return (Refusal){KAFKA_UNKNOWN_TOPIC_OR_PARTITION, STR("")};
    if (describing->read_status != ZK_OK)
        return REFUSE(arena, KAFKA_REQUEST_TIMED_OUT, "Cannot read the topic's settings from ZooKeeper: %s.",
                      zk_status_text(describing->read_status));
    const Properties *overrides = describing->next_overrides++->config;
    if (!overrides)
        return REFUSE(arena, KAFKA_UNKNOWN_SERVER_ERROR,
                      "The topic's settings in ZooKeeper are unreadable. The broker's log says why.");
    *entries = config_describe_topic(scratch, describing->req->services->dynamic_config, overrides);
    return ACCEPTED;
}

/* Kafka words the refusal differently for loggers, where the empty name is no choice. */
static Refusal check_broker_id(Request *req, Str name, const char *other_choice)
{
    int32_t id;
    const char *text = arena_cstr(req->arena, name);
    if (!config_resource_broker_id(name, &id))
        return REFUSE(req->arena, KAFKA_INVALID_REQUEST, "Broker id must be an integer, but it is: %.255s", text);
    if (id != req->services->broker_id)
        return REFUSE(req->arena, KAFKA_INVALID_REQUEST, "Unexpected broker id, expected %d%s but received %.255s",
                      req->services->broker_id, other_choice, text);
    return ACCEPTED;
}

static Refusal describe(Describing *describing, const DescribeConfigsResource *resource, Arena *scratch,
                        ConfigEntryArray *entries)
{
    Request *req = describing->req;
    Str name = resource->resource_name;
    KafkaError denial = denial_of(describing, resource);
    if (denial)
        return (Refusal){denial, denial_message(denial)};
    switch (resource->resource_type) {
    case CONFIG_RESOURCE_TOPIC:
        return describe_topic(describing, resource, scratch, entries);
    case CONFIG_RESOURCE_BROKER:
        if (name.size == 0) {
            *entries = config_describe_broker_defaults(scratch, req->services->dynamic_config);
            return ACCEPTED;
        }
        RETURN_IF_REFUSED(check_broker_id(req, name, " or empty string,"));
        *entries = config_describe_broker(scratch, req->services->dynamic_config);
        return ACCEPTED;
    case CONFIG_RESOURCE_BROKER_LOGGER:
        if (name.size == 0)
            return REFUSE(req->arena, KAFKA_INVALID_REQUEST, "Broker id must not be empty");
        RETURN_IF_REFUSED(check_broker_id(req, name, ""));
        *entries = config_describe_loggers(scratch);
        return ACCEPTED;
    default:
        return name.size == 0
                   ? REFUSE(req->arena, KAFKA_INVALID_REQUEST, "Client metrics subscription name must not be empty")
                   : REFUSE(req->arena, KAFKA_INVALID_REQUEST,
                            "Config type client-metrics is only supported on KRaft clusters");
    }
}

static Refusal check_request(Arena *arena, const DescribeConfigsRequest *in)
{
    size_t topics_worth = 0;
    FOR_EACH (resource, in->resources) {
        int8_t type = resource->resource_type;
        if (type != CONFIG_RESOURCE_TOPIC && type != CONFIG_RESOURCE_BROKER && type != CONFIG_RESOURCE_BROKER_LOGGER &&
            type != CONFIG_RESOURCE_CLIENT_METRICS)
            return REFUSE(arena, KAFKA_INVALID_REQUEST,
                          "This most likely occurs because of a request being malformed by the client library or the "
                          "message was sent to an incompatible broker. See the broker logs for more details.");
        topics_worth += type == CONFIG_RESOURCE_BROKER ? TOPICS_PER_BROKER : 1;
    }
    if (topics_worth > MAX_TOPICS_PER_REQUEST)
        return REFUSE(arena, KAFKA_INVALID_REQUEST, "Over the limit of %d topics.", MAX_TOPICS_PER_REQUEST);
    return ACCEPTED;
}

void handle_describe_configs(Request *req, const DescribeConfigsRequest *in, DescribeConfigsResponse *out)
{
    Describing describing = {req, in, request_metadata(req)};
    Refusal of_all = check_request(req->arena, in);
    if (of_all.code == KAFKA_NONE) {
        check_rights(&describing);
        read_overrides(&describing);
    }

    g_auto(Arena) scratch = {};
    ARENA_ARRAY_RESERVE(req->arena, &out->results, in->resources.count);
    FOR_EACH (resource, in->resources) {
        ConfigEntryArray entries = {};
        Refusal refusal = of_all.code != KAFKA_NONE ? of_all : describe(&describing, resource, &scratch, &entries);
        DescribeConfigsResult *result =
            ARRAY_PUSH(&out->results,
                       (DescribeConfigsResult){.error_code = refusal.code,
                                               .error_message = refusal.code == KAFKA_NONE ? STR("") : refusal.message,
                                               .resource_type = resource->resource_type,
                                               .resource_name = resource->resource_name});
        size_t most_wanted = MIN(entries.count, resource->configuration_keys.count ?: entries.count);
        ARENA_ARRAY_RESERVE(req->arena, &result->configs, most_wanted);
        FOR_EACH (entry, entries)
            if (is_wanted(resource, entry->name))
                ARRAY_PUSH(&result->configs, described(req->arena, in, entry));
        arena_reset(&scratch);
    }
}
