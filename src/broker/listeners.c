#include "broker/listeners.h"

#include <netdb.h>

#include "base/logging.h"

static const char *canonical_host_name(Arena *arena)
{
    const char *name = g_get_host_name();
    struct addrinfo *found;
    int result = getaddrinfo(name, NULL, &(struct addrinfo){.ai_flags = AI_CANONNAME}, &found);
    if (result != 0) {
        LOG_WARN("This machine's name, %s, does not resolve (%s). Set advertised.listeners to an address that clients "
                 "and brokers can reach",
                 name, gai_strerror(result));
        return name;
    }
    name = arena_cstr(arena, str_of(found->ai_canonname));
    freeaddrinfo(found);
    return name;
}

/* A listener that clients share with brokers cannot be exempt from the limits on clients. */
static bool is_reserved(const BrokerConfig *config, const char *listener)
{
    if (g_strcmp0(listener, config->control_plane_listener_name) == 0)
        return true;
    size_t data_listeners = config->listeners.count - (config->control_plane_listener_name ? 1 : 0);
    return data_listeners > 1 && g_str_equal(listener, config->inter_broker_listener_name);
}

static void advertise(Broker *broker, Endpoint bound)
{
    const Endpoint *configured = endpoints_find(broker->config->advertised_listeners, bound.listener);
    const char *description = endpoint_format(&broker->arena, &bound);
    if (!configured) {
        LOG_INFO("Bound %s, which is not advertised", description);
        return;
    }
    /* The order of advertised.listeners is kept, since old tools see only the first plaintext endpoint. */
    Endpoint *endpoint = &broker->advertised.endpoints.items[configured - broker->config->advertised_listeners.items];
    *endpoint = *configured;
    if (endpoint->port == 0)
        endpoint->port = bound.port;
    if (!*endpoint->host)
        endpoint->host = canonical_host_name(&broker->arena);
    LOG_INFO("Bound %s; clients and brokers are told to connect to %s", description,
             endpoint_format(&broker->arena, endpoint));
}

bool listeners_bind(Broker *broker, GError **error)
{
    const BrokerConfig *config = broker->config;
    broker->server = server_new(&(ServerOptions){
        .send_buffer_bytes = config->socket_send_buffer_bytes,
        .receive_buffer_bytes = config->socket_receive_buffer_bytes,
        .backlog = config->socket_listen_backlog_size,
        .max_request_bytes = config->socket_request_max_bytes,
        .max_queued_request_bytes = config->queued_max_request_bytes,
        .max_idle_ms = config->connections_max_idle_ms,
        .max_connections = config->max_connections,
    });
    ARENA_ARRAY_INIT(&broker->arena, &broker->advertised.endpoints, config->advertised_listeners.count);
    FOR_EACH (listener, config->listeners) {
        Endpoint bound = *listener;
        bound.port = server_bind(broker->server, listener, is_reserved(config, listener->listener), error);
        if (bound.port < 0)
            return false;
        advertise(broker, bound);
    }
    return true;
}
