/* find_coordinator.c - FindCoordinator (key 10), v0-v6. v1 can ask about a transaction, and v4 about several keys. */
#include "api/auto_create.h"
#include "api/handlers.h"
#include "api/topic_admin.h"
#include "shard/partitioning.h"

enum { NO_NODE = -1, KEY_GROUP = 0, KEY_TRANSACTION = 1, KEY_SHARE = 2 };

static KafkaError check_key(const Request *req, int8_t key_type, Str key)
{
    if (key_type == KEY_GROUP)
        return request_check_group(req, ACL_DESCRIBE, key);
    if (key_type == KEY_TRANSACTION)
        return request_check_transaction(req, ACL_DESCRIBE, key);
    if (key_type == KEY_SHARE && req->header.version >= 6)
        return request_check_cluster(req, ACL_CLUSTER_ACTION) ?: KAFKA_COORDINATOR_NOT_AVAILABLE;
    return KAFKA_INVALID_REQUEST;
}

/* NULL if the topic does not exist yet. It is then created, whatever auto.create.topics.enable says. */
static const TopicMetadata *topic_for(Request *req, const Metadata *metadata, int8_t key_type)
{
    Str name = key_type == KEY_GROUP ? STR(OFFSETS_TOPIC) : STR(TRANSACTION_STATE_TOPIC);
    const TopicMetadata *topic = metadata_topic(metadata, name);
    if (!topic && metadata_brokers(metadata).count > 0) {
        TopicEditor editor = request_topic_editor(req, AUTO_CREATE_TIMEOUT_MS);
        auto_create_topic(&editor, req->services->config, name);
    }
    return topic;
}

static FindCoordinatorResult locate(const Request *req, const Metadata *metadata, const TopicMetadata *topic, Str key)
{
    const PartitionMetadata *partition =
        topic ? topic_metadata_partition(topic, coordinator_partition_of(topic, key)) : NULL;
    const Endpoint *endpoint = partition ? metadata_endpoint(metadata, partition->leader, req->listener) : NULL;
    if (!endpoint)
        return (FindCoordinatorResult){key, NO_NODE, STR(""), NO_NODE, KAFKA_COORDINATOR_NOT_AVAILABLE, STR("")};
    return (FindCoordinatorResult){key, partition->leader, str_of(endpoint->host), endpoint->port, KAFKA_NONE, STR("")};
}

static Str message_for(KafkaError error)
{
    return error == KAFKA_NONE                        ? STR("NONE")
           : error == KAFKA_INVALID_REQUEST           ? STR("The key type is not one that this version knows.")
           : error == KAFKA_COORDINATOR_NOT_AVAILABLE ? STR("The coordinator is not available.")
                                                      : denial_message(error);
}

void handle_find_coordinator(Request *req, const FindCoordinatorRequest *in, FindCoordinatorResponse *out)
{
    Str only_key = in->key;
    StrArray keys = req->header.version >= 4 ? in->coordinator_keys : (StrArray){&only_key, 1};
    const Metadata *metadata = request_metadata(req);
    const TopicMetadata *topic = NULL;
    bool has_looked = false;

    ARENA_ARRAY_RESERVE(req->arena, &out->coordinators, keys.count);
    FOR_EACH (key, keys) {
        KafkaError refusal = check_key(req, in->key_type, *key);
        if (refusal == KAFKA_NONE && !has_looked) {
            topic = topic_for(req, metadata, in->key_type);
            has_looked = true;
        }
        FindCoordinatorResult *found =
            ARRAY_PUSH(&out->coordinators, locate(req, metadata, refusal ? NULL : topic, *key));
        found->error_code = refusal ?: found->error_code;

        /* The older versions have the one answer at the top. */
        out->error_code = found->error_code;
        out->error_message = message_for(found->error_code);
        out->node_id = found->node_id;
        out->host = found->host;
        out->port = found->port;
    }
}
