#include "broker/listeners.h"

#include <netdb.h>

#include "base/logging.h"
#include "sasl/authentication.h"
#include "tls/listeners.h"

typedef struct {
    Endpoint endpoint; /* as configured */
    int32_t port;      /* as bound */
} Binding;

struct Listeners {
    Arena arena; /* holds the config and the advertised endpoints, and is replaced at each change */
    const BrokerConfig *config;
    GArray *bindings;
};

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

static bool is_same_endpoint(const Endpoint *a, const Endpoint *b)
{
    return b && g_str_equal(a->listener, b->listener) && g_str_equal(a->host, b->host) && a->port == b->port &&
           a->protocol == b->protocol;
}

static bool are_same_endpoints(EndpointArray a, EndpointArray b)
{
    for (size_t i = 0; i < a.count && a.count == b.count; i++)
        if (!is_same_endpoint(&a.items[i], &b.items[i]))
            return false;
    return a.count == b.count;
}

static Binding *find_binding(const Listeners *listeners, const char *name)
{
    for (guint i = 0; i < listeners->bindings->len; i++)
        if (g_str_equal(g_array_index(listeners->bindings, Binding, i).endpoint.listener, name))
            return &g_array_index(listeners->bindings, Binding, i);
    return NULL;
}

/* Unbinding comes first, since a listener may move to another host at the same port. On success every binding points
 * into `config`. */
static bool bind_exactly(Broker *broker, const BrokerConfig *config, GError **error)
{
    GArray *bindings = broker->listeners->bindings;
    for (guint i = bindings->len; i-- > 0;) {
        const Endpoint *bound = &g_array_index(bindings, Binding, i).endpoint;
        if (!is_same_endpoint(bound, endpoints_find(config->listeners, bound->listener))) {
            server_unbind(broker->server, bound->listener);
            g_array_remove_index(bindings, i);
        }
    }
    bool is_complete = true;
    FOR_EACH (listener, config->listeners) {
        bool reserves = is_reserved(config, listener->listener);
        Binding *kept = find_binding(broker->listeners, listener->listener);
        if (kept) {
            kept->endpoint = *listener;
            server_set_reserved(broker->server, listener->listener, reserves);
            continue;
        }
        TlsContext *tls = tls_listeners_context(broker->services.tls, listener);
        Binding added = {*listener, server_bind(broker->server, listener, reserves, tls, is_complete ? error : NULL)};
        if (added.port >= 0)
            g_array_append_val(bindings, added);
        is_complete &= added.port >= 0;
    }
    return is_complete;
}

/* The order of advertised.listeners is kept, since old tools see only the first plaintext endpoint. */
static void advertise(Broker *broker)
{
    Listeners *listeners = broker->listeners;
    EndpointArray configured = listeners->config->advertised_listeners;
    broker->advertised.endpoints = (EndpointArray){
        arena_copy(&listeners->arena, configured.items, configured.count * sizeof(Endpoint)), configured.count};
    FOR_EACH (listener, listeners->config->listeners) {
        Endpoint bound = *listener;
        bound.port = find_binding(listeners, bound.listener)->port;
        const char *description = endpoint_format(&listeners->arena, &bound);
        Endpoint *endpoint = (Endpoint *)endpoints_find(broker->advertised.endpoints, bound.listener);
        if (!endpoint) {
            LOG_INFO("Bound %s, which is not advertised", description);
            continue;
        }
        if (endpoint->port == 0)
            endpoint->port = bound.port;
        if (!*endpoint->host)
            endpoint->host = canonical_host_name(&listeners->arena);
        LOG_INFO("Bound %s; clients and brokers are told to connect to %s", description,
                 endpoint_format(&listeners->arena, endpoint));
    }
}

static void release_listeners(void *object)
{
    Listeners *listeners = object;
    g_array_unref(listeners->bindings);
    arena_release(&listeners->arena);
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
        .rate_windows = {config->quota_window_num, config->quota_window_size_seconds},
    });
    broker->services.tls = tls_listeners_new();
    arena_defer(&broker->arena, (GDestroyNotify)tls_listeners_free, broker->services.tls);
    broker->listeners = ARENA_NEW(&broker->arena, Listeners);
    *broker->listeners = (Listeners){.config = config, .bindings = g_array_new(false, false, sizeof(Binding))};
    arena_defer(&broker->arena, release_listeners, broker->listeners);
    if (!bind_exactly(broker, config, error))
        return false;
    advertise(broker);
    return true;
}

static bool switch_to(Broker *broker, const BrokerConfig *config, GError **error)
{
    return authentication_apply(broker->services.authentication, config, error) && bind_exactly(broker, config, error);
}

static void go_back(Broker *broker, const GError *cause)
{
    g_autoptr(GError) error = NULL;
    bool is_back = switch_to(broker, broker->listeners->config, &error);
    if (cause->code == ERROR_CANCELLED)
        return;
    LOG_ERROR("The listeners set in ZooKeeper for this broker are not applied: %s", cause->message);
    if (!is_back && error->code != ERROR_CANCELLED) {
        LOG_ERROR("Stopping, because an earlier listener cannot be opened again either: %s", error->message);
        lifecycle_fail(broker->lifecycle);
    }
}

bool listeners_follow(Broker *broker)
{
    Listeners *listeners = broker->listeners;
    g_auto(Arena) arena = {0};
    const BrokerConfig *before = listeners->config;
    const BrokerConfig *wanted = dynamic_config_current(broker->services.dynamic_config, &arena);
    if (are_same_endpoints(before->listeners, wanted->listeners) &&
        are_same_endpoints(before->advertised_listeners, wanted->advertised_listeners))
        return false;

    g_autoptr(GError) error = NULL;
    if (!server_can_rebind(before->listeners, wanted->listeners, &error) || !switch_to(broker, wanted, &error)) {
        go_back(broker, error);
        return false;
    }
    FOR_EACH (listener, before->listeners) {
        const Endpoint *successor = endpoints_find(wanted->listeners, listener->listener);
        if (!successor || successor->protocol != listener->protocol) {
            LOG_INFO("Closing the listener %s and its connections", listener->listener);
            server_hang_up(broker->server, listener->listener);
        }
    }
    Arena replaced = listeners->arena;
    listeners->arena = arena;
    arena = replaced;
    listeners->config = wanted;
    advertise(broker);
    return true;
}
