/* endpoint.h - where a broker can be reached, as settings, znodes and requests all describe it. */
#pragma once

#include "base/arena.h"

/* The values are those of UpdateMetadata. */
typedef enum { SECURITY_PLAINTEXT, SECURITY_SSL, SECURITY_SASL_PLAINTEXT, SECURITY_SASL_SSL } SecurityProtocol;

const char *security_protocol_name(SecurityProtocol protocol);
/* Ignores letter case. */
bool security_protocol_parse(const char *name, SecurityProtocol *protocol);

static inline bool security_protocol_has_tls(SecurityProtocol protocol)
{
    return protocol == SECURITY_SSL || protocol == SECURITY_SASL_SSL;
}

static inline bool security_protocol_has_sasl(SecurityProtocol protocol)
{
    return protocol == SECURITY_SASL_PLAINTEXT || protocol == SECURITY_SASL_SSL;
}

typedef struct {
    const char *listener; /* in upper case */
    const char *host;     /* an IPv6 address has no brackets; empty for "every interface" */
    int32_t port;
    SecurityProtocol protocol;
} Endpoint;

typedef ARRAY_OF(Endpoint) EndpointArray;

/* Reads "NAME://host:port" or "NAME://[address]:port", and leaves `protocol` alone. */
bool endpoint_parse(Arena *arena, const char *text, Endpoint *endpoint);
const char *endpoint_format(Arena *arena, const Endpoint *endpoint);

/* NULL if there is no such listener. */
const Endpoint *endpoints_find(EndpointArray endpoints, const char *listener);

/* Everything that it points to lives in an arena of its owner's. */
typedef struct {
    int32_t id;
    int64_t epoch;    /* the czxid of its registration, or -1 where that is not known */
    const char *rack; /* or NULL */
    EndpointArray endpoints;
} BrokerInfo;

typedef ARRAY_OF(BrokerInfo) BrokerInfoArray;

BrokerInfo broker_info_copy(Arena *arena, const BrokerInfo *broker);

/* Fails if a broker with a different id has one of the same addresses. */
bool broker_endpoints_are_free(const BrokerInfo *broker, BrokerInfoArray others, GError **error);
