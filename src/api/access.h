/* access.h - asks whether the client of a request may do something. With no authorizer it may, and that costs nothing.
 *
 * Ask before looking whether the resource exists, so that a refusal does not tell.
 */
#pragma once

#include "api/request.h"
#include "protocol/acl.h"

typedef enum {
    LOG_DENIAL,
    HIDE_DENIAL, /* for a list that is filtered, or where another right would do as well */
} DenialLogging;

/* For the functions below, once there is an authorizer. */
bool request_is_authorized(const Request *req, AclOperation operation, ResourceType type, Str name,
                           DenialLogging logging);

static inline bool request_allows(const Request *req, AclOperation operation, ResourceType type, Str name)
{
    return !req->services->authorizer || request_is_authorized(req, operation, type, name, LOG_DENIAL);
}

static inline bool request_allows_quietly(const Request *req, AclOperation operation, ResourceType type, Str name)
{
    return !req->services->authorizer || request_is_authorized(req, operation, type, name, HIDE_DENIAL);
}

/* Each of these returns KAFKA_NONE, or logs a denial and returns the error for its type of resource. */
static inline KafkaError request_check_topic(const Request *req, AclOperation operation, Str name)
{
    return request_allows(req, operation, RESOURCE_TOPIC, name) ? KAFKA_NONE : KAFKA_TOPIC_AUTHORIZATION_FAILED;
}

static inline KafkaError request_check_group(const Request *req, AclOperation operation, Str id)
{
    return request_allows(req, operation, RESOURCE_GROUP, id) ? KAFKA_NONE : KAFKA_GROUP_AUTHORIZATION_FAILED;
}

static inline KafkaError request_check_transaction(const Request *req, AclOperation operation, Str id)
{
    return request_allows(req, operation, RESOURCE_TRANSACTIONAL_ID, id) ? KAFKA_NONE
                                                                         : KAFKA_TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
}

static inline KafkaError request_check_cluster(const Request *req, AclOperation operation)
{
    return request_allows(req, operation, RESOURCE_CLUSTER, ACL_CLUSTER_NAME) ? KAFKA_NONE
                                                                              : KAFKA_CLUSTER_AUTHORIZATION_FAILED;
}

/* For a right on the cluster that stands in for a narrower one, and so is not logged if it is lacking. */
static inline bool request_has_cluster_right(const Request *req, AclOperation operation)
{
    return request_allows_quietly(req, operation, RESOURCE_CLUSTER, ACL_CLUSTER_NAME);
}

/* Create on the cluster or on the topic. */
KafkaError request_check_new_topic(const Request *req, Str name);
/* IdempotentWrite on the cluster, or Write on any topic. */
KafkaError request_check_idempotence(const Request *req);

/* For the fields that tell a client what it may do. Of the cluster, it learns nothing unless it may describe it. */
AclOperations request_operations(const Request *req, ResourceType type, Str name);
AclOperations request_cluster_operations(const Request *req);

/* Kafka's words for one of the errors above. */
Str denial_message(KafkaError error);
