/* create_partitions.c - CreatePartitions (key 37), v0-v3. The versions differ only in encoding. */
#include "api/handlers.h"
#include "api/topic_admin.h"
#include "base/logging.h"
#include "controller/controller.h"

static Refusal grow_one(Request *req, TopicEditor *editor, NameTally names, const CreatePartitionsTopic *asked)
{
    if (!controller_is_active(req->services->controller))
        return (Refusal){KAFKA_NOT_CONTROLLER};
    if (name_tally_count(names, &asked->name) > 1)
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Duplicate topic in request.")};
    if (!request_allows(req, ACL_ALTER, RESOURCE_TOPIC, asked->name))
        return (Refusal){KAFKA_TOPIC_AUTHORIZATION_FAILED, STR("The topic authorization is failed.")};
    bool is_marked;
    RETURN_IF_REFUSED(topic_is_marked_for_deletion(editor, asked->name, &is_marked));
    if (is_marked && req->services->config->delete_topic_enable)
        return (Refusal){KAFKA_INVALID_TOPIC_EXCEPTION, STR("The topic is queued for deletion.")};

    RETURN_IF_REFUSED(topic_grow(editor, asked));
    if (!editor->validate_only)
        LOG_INFO("Extended topic %.*s to %d partitions for %s", STR_ARGS(asked->name), asked->count,
                 connection_peer(req->connection));
    return ACCEPTED;
}

void handle_create_partitions(Request *req, const CreatePartitionsRequest *in, CreatePartitionsResponse *out)
{
    NameTally names = name_tally_new(req);
    NameTally answered = name_tally_new(req);
    FOR_EACH (asked, in->topics)
        name_tally_add(names, &asked->name);
    TopicEditor editor = request_topic_editor(req, write_timeout_ms(req, in->timeout_ms));
    editor.validate_only = in->validate_only;
    PendingChanges pending;
    ARENA_ARRAY_RESERVE(req->arena, &pending, in->topics.count);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, in->topics.count);

    FOR_EACH (asked, in->topics) {
        if (name_tally_add(answered, &asked->name) > 1)
            continue;
        Refusal refusal = grow_one(req, &editor, names, asked);
        CreatePartitionsResult *result =
            ARRAY_PUSH(&out->results, (CreatePartitionsResult){asked->name, refusal.code, refusal.message});
        if (refusal.code == KAFKA_NONE && !in->validate_only)
            ARRAY_PUSH(&pending, (PendingChange){asked->name, asked->count, &result->error_code});
    }
    request_await_changes(req, pending, in->timeout_ms);
}
