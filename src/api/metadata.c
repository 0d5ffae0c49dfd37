/* metadata.c - Metadata (key 3), v0-v12.
 *
 * In v0 an empty list means every topic, and dead replicas are left out. From v4 a client may forbid auto-creation,
 * from v6 it understands LISTENER_NOT_FOUND, and from v12 it may name topics by id.
 */
#include "api/auto_create.h"
#include "api/handlers.h"
#include "api/topic_admin.h"
#include "base/logging.h"

enum { FIRST_VERSION_WITH_LISTENER_ERROR = 6, FIRST_VERSION_BY_ID = 12 };

typedef struct {
    Request *req;
    const MetadataRequest *in;
    MetadataResponse *out;
    const Metadata *metadata;
} Answer;

static bool is_reachable(const Answer *answer, int32_t broker_id)
{
    return metadata_endpoint(answer->metadata, broker_id, answer->req->listener) != NULL;
}

/* True if any was dropped. */
static bool drop_unreachable(const Answer *answer, Int32Array *ids)
{
    Int32Array all = *ids;
    ARENA_ARRAY_RESERVE(answer->req->arena, ids, all.count);
    FOR_EACH (id, all)
        if (is_reachable(answer, *id))
            ARRAY_PUSH(ids, *id);
    return ids->count < all.count;
}

static MetadataPartitionResult describe_partition(const Answer *answer, const PartitionMetadata *partition)
{
    int16_t version = answer->req->header.version;
    MetadataPartitionResult result = {.partition_index = partition->index,
                                      .leader_id = partition->leader,
                                      .leader_epoch = partition->leader_epoch,
                                      .replica_nodes = partition_metadata_replicas(partition),
                                      .isr_nodes = partition_metadata_isr(partition),
                                      .offline_replicas = partition_metadata_offline(partition)};
    if (version == 0 && drop_unreachable(answer, &result.replica_nodes))
        result.error_code = KAFKA_REPLICA_NOT_AVAILABLE;
    if (version == 0 && drop_unreachable(answer, &result.isr_nodes))
        result.error_code = KAFKA_REPLICA_NOT_AVAILABLE;

    if (!is_reachable(answer, partition->leader)) {
        bool lacks_listener = metadata_broker(answer->metadata, partition->leader) != NULL;
        result.leader_id = NO_LEADER;
        result.error_code = lacks_listener && version >= FIRST_VERSION_WITH_LISTENER_ERROR ? KAFKA_LISTENER_NOT_FOUND
                                                                                           : KAFKA_LEADER_NOT_AVAILABLE;
    }
    return result;
}

static MetadataTopicResult *add_topic(const Answer *answer, Str name, KafkaError error)
{
    MetadataTopicResult *result =
        ARRAY_PUSH(&answer->out->topics, WITH_DEFAULTS(MetadataTopicResult, .error_code = error, .name = name,
                                                       .is_internal = topic_is_internal(name)));
    if (answer->in->include_topic_authorized_operations)
        result->topic_authorized_operations = request_operations(answer->req, RESOURCE_TOPIC, name);
    return result;
}

static MetadataTopicResult *add_denied_topic(const Answer *answer, Str name)
{
    return ARRAY_PUSH(&answer->out->topics,
                      WITH_DEFAULTS(MetadataTopicResult, .error_code = KAFKA_TOPIC_AUTHORIZATION_FAILED, .name = name));
}

static void add_known_topic(const Answer *answer, const TopicMetadata *topic)
{
    MetadataTopicResult *result = add_topic(answer, topic->name, KAFKA_NONE);
    result->topic_id = topic->id;
    ARENA_ARRAY_RESERVE(answer->req->arena, &result->partitions, topic->partitions.count);
    FOR_EACH (partition, topic->partitions)
        ARRAY_PUSH(&result->partitions, describe_partition(answer, partition));
}

static void add_all_topics(const Answer *answer)
{
    TopicMetadataArray topics = metadata_topics(answer->metadata);
    ARENA_ARRAY_RESERVE(answer->req->arena, &answer->out->topics, topics.count);
    FOR_EACH (topic, topics)
        if (request_allows_quietly(answer->req, ACL_DESCRIBE, RESOURCE_TOPIC, (*topic)->name))
            add_known_topic(answer, *topic);
}

static void add_missing_topics(const Answer *answer, StrArray names)
{
    const BrokerConfig *config = answer->req->services->config;
    bool may_create = config->auto_create_topics_enable && answer->in->allow_auto_topic_creation;
    TopicEditor editor = request_topic_editor(answer->req, AUTO_CREATE_TIMEOUT_MS);
    FOR_EACH (name, names) {
        if (may_create && request_check_new_topic(answer->req, *name) != KAFKA_NONE)
            add_denied_topic(answer, *name)->is_internal = topic_is_internal(*name);
        else if (!topic_name_is_legal(*name))
            add_topic(answer, *name, KAFKA_INVALID_TOPIC_EXCEPTION);
        else if (!may_create)
            add_topic(answer, *name, KAFKA_UNKNOWN_TOPIC_OR_PARTITION);
        else
            add_topic(answer, *name, auto_create_topic(&editor, config, *name));
    }
}

static void add_topics_by_name(const Answer *answer)
{
    NameTally seen = name_tally_new(answer->req);
    StrArray missing;
    ARENA_ARRAY_RESERVE(answer->req->arena, &missing, answer->in->topics.count);
    FOR_EACH (asked, answer->in->topics) {
        if (name_tally_add(seen, &asked->name) > 1)
            continue;
        const TopicMetadata *topic = metadata_topic(answer->metadata, asked->name);
        if (!request_allows(answer->req, ACL_DESCRIBE, RESOURCE_TOPIC, asked->name))
            add_denied_topic(answer, asked->name);
        else if (topic)
            add_known_topic(answer, topic);
        else
            ARRAY_PUSH(&missing, asked->name);
    }
    if (missing.count)
        add_missing_topics(answer, missing);
}

/* A request that has an id is about ids alone, and its names are ignored. */
static void add_topics_by_id(const Answer *answer)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(uuid_key_hash, uuid_key_equal);
    FOR_EACH (asked, answer->in->topics) {
        if (uuid_is_zero(asked->topic_id) || !g_hash_table_add(seen, &asked->topic_id))
            continue;
        const TopicMetadata *topic = metadata_topic_by_id(answer->metadata, asked->topic_id);
        if (topic && !request_allows(answer->req, ACL_DESCRIBE, RESOURCE_TOPIC, topic->name))
            add_denied_topic(answer, (Str){0})->topic_id = topic->id;
        else if (topic)
            add_known_topic(answer, topic);
        else
            ARRAY_PUSH(&answer->out->topics, WITH_DEFAULTS(MetadataTopicResult, .error_code = KAFKA_UNKNOWN_TOPIC_ID,
                                                           .topic_id = asked->topic_id));
    }
}

static bool is_loopback(const char *host)
{
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1") ||
           (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

static void add_brokers(const Answer *answer)
{
    Request *req = answer->req;
    BrokerInfoArray brokers = metadata_brokers(answer->metadata);
    ARENA_ARRAY_RESERVE(req->arena, &answer->out->brokers, brokers.count);
    FOR_EACH (broker, brokers) {
        const Endpoint *endpoint = endpoints_find(broker->endpoints, req->listener);
        if (!endpoint)
            continue;
        ARRAY_PUSH(&answer->out->brokers,
                   (MetadataBroker){broker->id, str_of(endpoint->host), endpoint->port, str_of(broker->rack)});
        if (!connection_peer_is_loopback(req->connection) && is_loopback(endpoint->host))
            LOG_LIMITED(LEVEL_WARN,
                        "The client at %s is told that broker %d is at %s, which on another machine means that "
                        "machine. If it cannot connect, set advertised.listeners on that broker to a name that "
                        "clients can reach.",
                        connection_peer(req->connection), broker->id, endpoint_format(req->arena, endpoint));
    }
}

static KafkaError check_request(const Request *req, const MetadataRequest *in, bool *is_by_id)
{
    bool lacks_a_name = false;
    *is_by_id = false;
    FOR_EACH (asked, in->topics) {
        lacks_a_name |= !asked->name.data;
        *is_by_id |= !uuid_is_zero(asked->topic_id);
    }
    /* The two versions before have the fields, but no broker ever served them. */
    if (req->header.version < FIRST_VERSION_BY_ID && (lacks_a_name || *is_by_id))
        return KAFKA_INVALID_REQUEST;
    return lacks_a_name && !*is_by_id ? KAFKA_UNKNOWN_SERVER_ERROR : KAFKA_NONE;
}

void handle_metadata(Request *req, const MetadataRequest *in, MetadataResponse *out)
{
    bool is_by_id;
    KafkaError error = check_request(req, in, &is_by_id);
    ARENA_ARRAY_RESERVE(req->arena, &out->topics, in->topics.count);
    if (error != KAFKA_NONE) {
        FOR_EACH (asked, in->topics)
            ARRAY_PUSH(&out->topics,
                       WITH_DEFAULTS(MetadataTopicResult, .error_code = error,
                                     .name = asked->name.data ? asked->name : STR(""), .topic_id = asked->topic_id));
        return;
    }

    Answer answer = {req, in, out, request_metadata(req)};
    out->cluster_id = str_of(req->services->cluster_id);
    out->controller_id = metadata_controller_id(answer.metadata);
    if (in->include_cluster_authorized_operations)
        out->cluster_authorized_operations = request_cluster_operations(req);
    add_brokers(&answer);
    /* Not yet told of the cluster. Clients ask again after an empty answer. Told that a topic is unknown they drop
     * their records, and given any topic, librdkafka believes the list of brokers and forgets them all. */
    if (metadata_brokers(answer.metadata).count == 0)
        return;
    if (in->topics.is_null || (req->header.version == 0 && !in->topics.count))
        add_all_topics(&answer);
    else if (is_by_id)
        add_topics_by_id(&answer);
    else
        add_topics_by_name(&answer);
}
