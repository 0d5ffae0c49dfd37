#include "protocol/endpoint.h"

#include "base/error.h"

static const char *const protocol_names[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"};

const char *security_protocol_name(SecurityProtocol protocol)
{
    return protocol_names[protocol];
}

bool security_protocol_parse(const char *name, SecurityProtocol *protocol)
{
    for (size_t i = 0; i < G_N_ELEMENTS(protocol_names); i++) {
        if (g_ascii_strcasecmp(name, protocol_names[i]) == 0) {
            *protocol = i;
            return true;
        }
    }
    return false;
}

bool endpoint_parse(Arena *arena, const char *text, Endpoint *endpoint)
{
    const char *scheme_end = strstr(text, "://");
    const char *colon = strrchr(text, ':');
    guint64 port;
    if (!scheme_end || scheme_end == text || colon == scheme_end ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, &port, NULL))
        return false;

    Str host = {scheme_end + 3, colon - (scheme_end + 3)};
    if (host.size >= 2 && host.data[0] == '[' && host.data[host.size - 1] == ']')
        host = (Str){host.data + 1, host.size - 2};
    if (strspn(host.data, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-%._:") < host.size)
        return false;

    g_autofree char *listener = g_ascii_strup(text, scheme_end - text);
    endpoint->listener = arena_cstr(arena, str_of(listener));
    endpoint->host = arena_cstr(arena, host);
    endpoint->port = (int32_t)port;
    return true;
}

const char *endpoint_format(Arena *arena, const Endpoint *endpoint)
{
    bool is_ipv6 = strchr(endpoint->host, ':') != NULL;
    return arena_printf(arena, is_ipv6 ? "%s://[%s]:%d" : "%s://%s:%d", endpoint->listener, endpoint->host,
                        endpoint->port)
        .data;
}

const Endpoint *endpoints_find(EndpointArray endpoints, const char *listener)
{
    FOR_EACH (endpoint, endpoints)
        if (strcmp(endpoint->listener, listener) == 0)
            return endpoint;
    return NULL;
}

BrokerInfo broker_info_copy(Arena *arena, const BrokerInfo *broker)
{
    BrokerInfo copy = {broker->id, broker->epoch, arena_cstr(arena, str_of(broker->rack))};
    ARENA_ARRAY_RESERVE(arena, &copy.endpoints, broker->endpoints.count);
    FOR_EACH (endpoint, broker->endpoints)
        ARRAY_PUSH(&copy.endpoints,
                   (Endpoint){arena_cstr(arena, str_of(endpoint->listener)), arena_cstr(arena, str_of(endpoint->host)),
                              endpoint->port, endpoint->protocol});
    return copy;
}

static const Endpoint *find_shared_endpoint(const BrokerInfo *ours, const BrokerInfo *theirs)
{
    FOR_EACH (our, ours->endpoints)
        FOR_EACH (their, theirs->endpoints)
            if (our->port == their->port && g_ascii_strcasecmp(our->host, their->host) == 0)
                return our;
    return NULL;
}

bool broker_endpoints_are_free(const BrokerInfo *broker, BrokerInfoArray others, GError **error)
{
    g_auto(Arena) arena = {0};
    FOR_EACH (other, others) {
        const Endpoint *shared = other->id == broker->id ? NULL : find_shared_endpoint(broker, other);
        if (shared)
            return fail(error, ERROR_CONFIG,
                        CAUSE("The advertised listener %s is already registered by broker %d",
                              endpoint_format(&arena, shared), other->id),
                        REMEDY("Give each broker its own address in advertised.listeners."));
    }
    return true;
}
