/* delete_topics.c - DeleteTopics (key 20), v0-v6. From v6 a topic may be named by its id. */
#include "api/handlers.h"
#include "api/throttling.h"
#include "api/topic_admin.h"
#include "base/logging.h"
#include "controller/controller.h"

enum { FIRST_VERSION_WITH_DISABLED_ERROR = 3 };

static KafkaError check_request(const Request *req, const DeleteTopicsRequest *in)
{
    if (!controller_is_active(req->services->controller))
        return KAFKA_NOT_CONTROLLER;
    if (!req->services->config->delete_topic_enable)
        return req->header.version >= FIRST_VERSION_WITH_DISABLED_ERROR ? KAFKA_TOPIC_DELETION_DISABLED
                                                                        : KAFKA_INVALID_REQUEST;
    FOR_EACH (topic, in->topics)
        if (topic->name.data && !uuid_is_zero(topic->topic_id))
            return KAFKA_INVALID_REQUEST;
    return KAFKA_NONE;
}

/* Fills in the name of a topic that was asked for by id. */
static KafkaError delete_one(Request *req, TopicEditor *editor, const Metadata *metadata, DeletedTopic *topic)
{
    if (!uuid_is_zero(topic->topic_id)) {
        const TopicMetadata *known = metadata_topic_by_id(metadata, topic->topic_id);
        if (!known)
            return KAFKA_UNKNOWN_TOPIC_ID;
        if (!request_allows(req, ACL_DESCRIBE, RESOURCE_TOPIC, known->name))
            return KAFKA_TOPIC_AUTHORIZATION_FAILED;
        topic->name = known->name;
    }
    if (!topic->name.data)
        return KAFKA_TOPIC_AUTHORIZATION_FAILED; /* Kafka's answer to neither a name nor an id */
    if (!request_allows(req, ACL_DELETE, RESOURCE_TOPIC, topic->name))
        return KAFKA_TOPIC_AUTHORIZATION_FAILED;
    const TopicMetadata *existing = metadata_topic(metadata, topic->name);
    if (!existing)
        return KAFKA_UNKNOWN_TOPIC_OR_PARTITION;

    KafkaError error = throttle_mutation(req, (int32_t)existing->partitions.count).code
                           ?: topic_delete(editor, topic->name, NULL).code;
    if (error == KAFKA_NONE)
        LOG_INFO("Marked topic %.*s for deletion for %s", STR_ARGS(topic->name), connection_peer(req->connection));
    return error;
}

void handle_delete_topics(Request *req, const DeleteTopicsRequest *in, DeleteTopicsResponse *out)
{
    KafkaError error = check_request(req, in);
    ARENA_ARRAY_RESERVE(req->arena, &out->responses, in->topics.count + in->topic_names.count);
    FOR_EACH (name, in->topic_names)
        ARRAY_PUSH(&out->responses, (DeletedTopic){.name = *name, .error_code = error});
    FOR_EACH (topic, in->topics)
        ARRAY_PUSH(&out->responses, (DeletedTopic){topic->name, topic->topic_id, error});
    if (error != KAFKA_NONE)
        return;

    const Metadata *metadata = request_metadata(req);
    TopicEditor editor = request_topic_editor(req, write_timeout_ms(req, in->timeout_ms));
    PendingChanges pending;
    ARENA_ARRAY_RESERVE(req->arena, &pending, out->responses.count);
    FOR_EACH (topic, out->responses) {
        topic->error_code = delete_one(req, &editor, metadata, topic);
        if (topic->error_code == KAFKA_NONE)
            ARRAY_PUSH(&pending, (PendingChange){.topic = topic->name, .error_code = &topic->error_code});
    }
    request_await_changes(req, pending, in->timeout_ms);
}
