#include "tools/java_errors.h"

#include "protocol/errors.h"

#define EXCEPTION(name) "org.apache.kafka.common.errors." name "Exception"

typedef struct {
    KafkaError code;
    const char *class_name, *message;
} JavaError;

static const JavaError known_errors[] = {
    {KAFKA_OFFSET_OUT_OF_RANGE, EXCEPTION("OffsetOutOfRange"),
     "The requested offset is not within the range of offsets maintained by the server."},
    {KAFKA_UNKNOWN_TOPIC_OR_PARTITION, EXCEPTION("UnknownTopicOrPartition"),
     "This server does not host this topic-partition."},
    {KAFKA_LEADER_NOT_AVAILABLE, EXCEPTION("LeaderNotAvailable"),
     "There is no leader for this topic-partition as we are in the middle of a leadership election."},
    {KAFKA_REQUEST_TIMED_OUT, EXCEPTION("Timeout"), "The request timed out."},
    {KAFKA_INVALID_TOPIC_EXCEPTION, EXCEPTION("InvalidTopic"),
     "The request attempted to perform an operation on an invalid topic."},
    {KAFKA_INVALID_GROUP_ID, EXCEPTION("InvalidGroupId"), "The configured groupId is invalid."},
    {KAFKA_TOPIC_AUTHORIZATION_FAILED, EXCEPTION("TopicAuthorization"), "Topic authorization failed."},
    {KAFKA_GROUP_AUTHORIZATION_FAILED, EXCEPTION("GroupAuthorization"), "Group authorization failed."},
    {KAFKA_TRANSACTIONAL_ID_AUTHORIZATION_FAILED, EXCEPTION("TransactionalIdAuthorization"),
     "Transactional Id authorization failed."},
    {KAFKA_SECURITY_DISABLED, EXCEPTION("SecurityDisabled"), "Security features are disabled."},
    {KAFKA_CLUSTER_AUTHORIZATION_FAILED, EXCEPTION("ClusterAuthorization"), "Cluster authorization failed."},
    {KAFKA_INVALID_CONFIG, EXCEPTION("InvalidConfiguration"), "Configuration is invalid."},
    {KAFKA_INVALID_REQUEST, EXCEPTION("InvalidRequest"), "The request is invalid."},
    {KAFKA_RESOURCE_NOT_FOUND, EXCEPTION("ResourceNotFound"),
     "A request illegally referred to a resource that does not exist."},
    {KAFKA_POLICY_VIOLATION, EXCEPTION("PolicyViolation"), "Request parameters do not satisfy the configured policy."},
    {KAFKA_STORAGE_ERROR, EXCEPTION("KafkaStorage"), "Disk error when trying to access log file on the disk."},
    {KAFKA_LOG_DIR_NOT_FOUND, EXCEPTION("LogDirNotFound"),
     "The user-specified log directory is not found in the broker config."},
    {KAFKA_DELEGATION_TOKEN_AUTH_DISABLED, EXCEPTION("DelegationTokenDisabled"),
     "Delegation Token feature is not enabled."},
    {KAFKA_DELEGATION_TOKEN_NOT_FOUND, EXCEPTION("DelegationTokenNotFound"),
     "Delegation Token is not found on server."},
    {KAFKA_DELEGATION_TOKEN_OWNER_MISMATCH, EXCEPTION("DelegationTokenOwnerMismatch"),
     "Specified Principal is not valid Owner/Renewer."},
    {KAFKA_DELEGATION_TOKEN_REQUEST_NOT_ALLOWED, EXCEPTION("UnsupportedByAuthentication"),
     "Delegation Token requests are not allowed on this connection."},
    {KAFKA_DELEGATION_TOKEN_AUTHORIZATION_FAILED, EXCEPTION("DelegationTokenAuthorization"),
     "Delegation Token authorization failed."},
    {KAFKA_DELEGATION_TOKEN_EXPIRED, EXCEPTION("DelegationTokenExpired"), "Delegation Token is expired."},
    {KAFKA_INVALID_PRINCIPAL_TYPE, EXCEPTION("InvalidPrincipalType"), "Supplied principalType is not supported."},
    {KAFKA_NON_EMPTY_GROUP, EXCEPTION("GroupNotEmpty"), "The group is not empty."},
    {KAFKA_GROUP_ID_NOT_FOUND, EXCEPTION("GroupIdNotFound"), "The group id does not exist."},
    {KAFKA_TOPIC_DELETION_DISABLED, EXCEPTION("TopicDeletionDisabled"), "Topic deletion is disabled."},
    {KAFKA_PREFERRED_LEADER_NOT_AVAILABLE, EXCEPTION("PreferredLeaderNotAvailable"),
     "The preferred leader was not available."},
    {KAFKA_ELIGIBLE_LEADERS_NOT_AVAILABLE, EXCEPTION("EligibleLeadersNotAvailable"),
     "Eligible topic partition leaders are not available."},
    {KAFKA_NO_REASSIGNMENT_IN_PROGRESS, EXCEPTION("NoReassignmentInProgress"),
     "No partition reassignment is in progress."},
    {KAFKA_GROUP_SUBSCRIBED_TO_TOPIC, EXCEPTION("GroupSubscribedToTopic"),
     "Deleting offsets of a topic is forbidden while the consumer group is actively subscribed to it."},
    {KAFKA_THROTTLING_QUOTA_EXCEEDED, EXCEPTION("ThrottlingQuotaExceeded"), "The throttling quota has been exceeded."},
};

static JavaError look_up(int code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_errors); i++)
        if (known_errors[i].code == code)
            return known_errors[i];
    return (JavaError){code, EXCEPTION("Api"), kafka_error_name(code)};
}

const char *java_error_class(int code)
{
    return look_up(code).class_name;
}

Str java_error_message(int code, Str message)
{
    return message.data ? message : str_of(look_up(code).message);
}

const char *java_error_text(Arena *arena, int code, Str message)
{
    Str explanation = java_error_message(code, message);
    return arena_printf(arena, "%s: %.*s", java_error_class(code), STR_ARGS(explanation)).data;
}
