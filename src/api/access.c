#include "api/access.h"

#include "acl/authorizer.h"
#include "base/loggers.h"

enum { MAX_LOGGED_NAME_BYTES = 500 };

/* The log escapes control characters, but would take a NUL for the end. */
static Str printable(Str name, char *room)
{
    Str shown = {room, MIN(name.size, MAX_LOGGED_NAME_BYTES)};
    for (size_t i = 0; i < shown.size; i++)
        room[i] = name.data[i] ? name.data[i] : '?';
    return shown;
}

/* In the words of kafka-authorizer.log, which people search for. */
#define DECISION_FORMAT \
    "Principal = %.*s is %s Operation = %s from host = %s on resource = %s:LITERAL:%.*s for request = %s"

static void log_decision(const Request *req, AclOperation operation, ResourceType type, Str name, bool is_allowed)
{
    char room[MAX_LOGGED_NAME_BYTES];
    Str shown = printable(name, room);
    const char *verb = acl_word(acl_operation_words, operation).pascal;
    const char *kind = acl_word(resource_type_words, type).pascal;
    const char *api = api_schema(req->header.api_key)->name;
    const Caller *caller = req->caller;
    /* Whoever asks for every decision wants an audit, with none left out. */
    if (logger_is_enabled(__FILE__, LEVEL_DEBUG))
        LOG_AT(is_allowed ? LEVEL_DEBUG : LEVEL_INFO, DECISION_FORMAT, STR_ARGS(caller->principal),
               is_allowed ? "Allowed" : "Denied", verb, caller->address, kind, STR_ARGS(shown), api);
    else if (!is_allowed)
        LOG_LIMITED(LEVEL_INFO, DECISION_FORMAT, STR_ARGS(caller->principal), "Denied", verb, caller->address, kind,
                    STR_ARGS(shown), api);
}

bool request_is_authorized(const Request *req, AclOperation operation, ResourceType type, Str name,
                           DenialLogging logging)
{
    bool is_allowed = authorizer_operations(req->services->authorizer, req->caller, type, name) & ACL_BIT(operation);
    if (is_allowed ? logger_is_enabled(__FILE__, LEVEL_DEBUG) : logging == LOG_DENIAL)
        log_decision(req, operation, type, name, is_allowed);
    return is_allowed;
}

KafkaError request_check_new_topic(const Request *req, Str name)
{
    return request_has_cluster_right(req, ACL_CREATE) ? KAFKA_NONE : request_check_topic(req, ACL_CREATE, name);
}

KafkaError request_check_idempotence(const Request *req)
{
    if (request_has_cluster_right(req, ACL_IDEMPOTENT_WRITE) ||
        authorizer_lets_write_some_topic(req->services->authorizer, req->caller))
        return KAFKA_NONE;
    return request_check_cluster(req, ACL_IDEMPOTENT_WRITE);
}

AclOperations request_operations(const Request *req, ResourceType type, Str name)
{
    Authorizer *authorizer = req->services->authorizer;
    return acl_operations_of(type) &
           (authorizer ? authorizer_operations(authorizer, req->caller, type, name) : ACL_EVERY_OPERATION);
}

AclOperations request_cluster_operations(const Request *req)
{
    return request_check_cluster(req, ACL_DESCRIBE) ? 0 : request_operations(req, RESOURCE_CLUSTER, ACL_CLUSTER_NAME);
}

Str denial_message(KafkaError error)
{
    return error == KAFKA_TOPIC_AUTHORIZATION_FAILED     ? STR("Topic authorization failed.")
           : error == KAFKA_GROUP_AUTHORIZATION_FAILED   ? STR("Group authorization failed.")
           : error == KAFKA_CLUSTER_AUTHORIZATION_FAILED ? STR("Cluster authorization failed.")
                                                         : STR("Transactional Id authorization failed.");
}
