#include "config/listeners.h"

#include <arpa/inet.h>

#include "base/logging.h"
#include "config/server_file.h"
#include "config/setting_reach.h"

#define PROTOCOL_MAP "listener.security.protocol.map"

static const char *text_of(BrokerConfig *config, const char *name)
{
    return server_file_value(config, name).text;
}

/* Maps each listener's name to its protocol's, both in upper case. */
static Properties *read_protocol_map(BrokerConfig *config, GError **error)
{
    g_autoptr(Properties) protocols = properties_new();
    g_autofree char *text = g_ascii_strup(text_of(config, PROTOCOL_MAP), -1);
    g_auto(GStrv) pairs = setting_split_list(text);
    for (char **pair = pairs; *pair; pair++) {
        if (!**pair)
            continue;
        char *colon = strrchr(*pair, ':');
        SecurityProtocol protocol;
        if (!colon || !security_protocol_parse(g_strchug(colon + 1), &protocol)) {
            server_file_refuse(config, PROTOCOL_MAP, error, CAUSE("\"%s\" does not name a security protocol", *pair),
                               REMEDY("Write pairs such as INTERNAL:PLAINTEXT, separated by commas."));
            return NULL;
        }
        *colon = '\0';
        properties_set(protocols, g_strchomp(*pair), colon + 1);
    }
    return g_steal_pointer(&protocols);
}

/* A list of endpoints, and the setting to blame for it. */
typedef struct {
    const char *setting;
    const char *text;
} EndpointList;

static EndpointList old_style_list(BrokerConfig *config, const char *host_setting, const char *port_setting)
{
    Endpoint endpoint = {"PLAINTEXT", text_of(config, host_setting), server_file_value(config, port_setting).number};
    return (EndpointList){host_setting, endpoint_format(&config->arena, &endpoint)};
}

static EndpointList bound_list(BrokerConfig *config)
{
    if (!server_file_has(config, "listeners"))
        return old_style_list(config, "host.name", "port");
    server_file_note_unused(config, "host.name", "listeners says where to listen");
    server_file_note_unused(config, "port", "listeners says where to listen");
    return (EndpointList){"listeners", text_of(config, "listeners")};
}

static EndpointList advertised_list(BrokerConfig *config, EndpointList bound)
{
    if (server_file_has(config, "advertised.listeners")) {
        server_file_note_unused(config, "advertised.host.name", "advertised.listeners is set");
        server_file_note_unused(config, "advertised.port", "advertised.listeners is set");
        return (EndpointList){"advertised.listeners", text_of(config, "advertised.listeners")};
    }
    bool has_host = server_file_has(config, "advertised.host.name");
    bool has_port = server_file_has(config, "advertised.port");
    if (!has_host && !has_port)
        return bound;
    return old_style_list(config, has_host ? "advertised.host.name" : "host.name",
                          has_port ? "advertised.port" : "port");
}

static bool read_endpoint(BrokerConfig *config, const Properties *protocols, EndpointList item, Endpoint *endpoint,
                          GError **error)
{
    if (!endpoint_parse(&config->arena, item.text, endpoint))
        return server_file_refuse(config, item.setting, error, CAUSE("\"%s\" is not an endpoint", item.text),
                                  REMEDY("Write NAME://host:port, such as PLAINTEXT://localhost:9092."));
    const char *protocol = properties_get(protocols, endpoint->listener);
    if (!protocol || !security_protocol_parse(protocol, &endpoint->protocol))
        return server_file_refuse(config, item.setting, error,
                                  CAUSE("listener %s has no security protocol", endpoint->listener),
                                  REMEDY("Add %s:PLAINTEXT to " PROTOCOL_MAP ".", endpoint->listener));
    return true;
}

static bool read_endpoints(BrokerConfig *config, const Properties *protocols, EndpointList list,
                           EndpointArray *endpoints, GError **error)
{
    g_auto(GStrv) items = setting_split_list(list.text);
    ARENA_ARRAY_RESERVE(&config->arena, endpoints, g_strv_length(items));
    for (char **item = items; *item; item++) {
        if (!**item)
            continue;
        Endpoint endpoint = {};
        if (!read_endpoint(config, protocols, (EndpointList){list.setting, *item}, &endpoint, error))
            return false;
        if (endpoints_find(*endpoints, endpoint.listener))
            return server_file_refuse(config, list.setting, error,
                                      CAUSE("two listeners are named %s", endpoint.listener),
                                      REMEDY("Give each its own name, and list the names in " PROTOCOL_MAP "."));
        ARRAY_PUSH(endpoints, endpoint);
    }
    if (endpoints->count == 0)
        return server_file_refuse(config, list.setting, error, CAUSE("it names no endpoint"),
                                  REMEDY("Write one, such as PLAINTEXT://localhost:9092, or remove the setting."));
    return true;
}

static bool is_address(int family, const char *host)
{
    struct in6_addr address;
    return inet_pton(family, host, &address) == 1;
}

static bool can_share_port(const Endpoint *a, const Endpoint *b)
{
    return a->port == 0 || (is_address(AF_INET, a->host) && is_address(AF_INET6, b->host)) ||
           (is_address(AF_INET6, a->host) && is_address(AF_INET, b->host));
}

static bool check_ports(const BrokerConfig *config, GError **error)
{
    FOR_EACH (endpoint, config->listeners)
        for (const Endpoint *earlier = config->listeners.items; earlier < endpoint; earlier++)
            if (earlier->port == endpoint->port && !can_share_port(earlier, endpoint))
                return server_file_refuse(
                    config, "listeners", error,
                    CAUSE("%s and %s both use port %d", earlier->listener, endpoint->listener, endpoint->port),
                    REMEDY("Give each its own port, unless one address is IPv4 and the other IPv6."));
    return true;
}

static bool check_advertised(const BrokerConfig *config, const char *setting, GError **error)
{
    FOR_EACH (endpoint, config->advertised_listeners) {
        if (strcmp(endpoint->host, "0.0.0.0") == 0)
            return server_file_refuse(config, setting, error,
                                      CAUSE("advertised.listeners cannot use the nonroutable meta-address 0.0.0.0"),
                                      REMEDY("Set advertised.listeners to a name or address that clients can reach."));
        if (!endpoints_find(config->listeners, endpoint->listener))
            return server_file_refuse(config, setting, error,
                                      CAUSE("%s is advertised, but no listener has that name", endpoint->listener),
                                      REMEDY("Use the same names in listeners and advertised.listeners."));
    }
    return true;
}

/* Sets `name` to the advertised listener that `setting` names. */
static bool read_listener_name(BrokerConfig *config, const char *setting, const char **name, GError **error)
{
    g_autofree char *wanted = g_ascii_strup(text_of(config, setting), -1);
    const Endpoint *endpoint = endpoints_find(config->advertised_listeners, wanted);
    if (!endpoint)
        return server_file_refuse(
            config, setting, error, CAUSE("no advertised listener is named \"%s\"", wanted),
            REMEDY("Set %s to the name of one, such as %s.",
                   name == &config->inter_broker_listener_name ? "inter.broker.listener.name" : setting,
                   config->advertised_listeners.items[0].listener));
    *name = endpoint->listener;
    return true;
}

static bool resolve_roles(BrokerConfig *config, GError **error)
{
    bool is_named = server_file_has(config, "inter.broker.listener.name");
    if (is_named && server_file_has(config, "security.inter.broker.protocol"))
        return server_file_refuse(config, "security.inter.broker.protocol", error,
                                  CAUSE("inter.broker.listener.name is set too"), REMEDY("Keep only one of them."));
    if (!read_listener_name(config, is_named ? "inter.broker.listener.name" : "security.inter.broker.protocol",
                            &config->inter_broker_listener_name, error))
        return false;

    if (!server_file_has(config, "control.plane.listener.name"))
        return true;
    if (!read_listener_name(config, "control.plane.listener.name", &config->control_plane_listener_name, error))
        return false;
    if (strcmp(config->control_plane_listener_name, config->inter_broker_listener_name) == 0)
        return server_file_refuse(config, "control.plane.listener.name", error,
                                  CAUSE("that is the inter-broker listener already"),
                                  REMEDY("Name a different listener, or remove the setting."));
    return true;
}

bool listeners_resolve(BrokerConfig *config, GError **error)
{
    g_autoptr(Properties) protocols = read_protocol_map(config, error);
    EndpointList bound = bound_list(config);
    EndpointList advertised = advertised_list(config, bound);
    return protocols && read_endpoints(config, protocols, bound, &config->listeners, error) &&
           check_ports(config, error) &&
           read_endpoints(config, protocols, advertised, &config->advertised_listeners, error) &&
           check_advertised(config, advertised.setting, error) && resolve_roles(config, error);
}

static bool is_for_any_listener(const BrokerConfig *config, const char *name)
{
    FOR_EACH (endpoint, config->listeners)
        if (setting_is_for_listener(name, endpoint->listener))
            return true;
    return false;
}

void listeners_warn_of_stray_settings(const BrokerConfig *config)
{
    FOR_EACH_PROPERTY (line, config->written) {
        const Setting *setting = setting_find_for_listener(line->name);
        if (!setting || setting->effect != WORKS || !setting_varies_by_listener(setting))
            continue;
        const char *reason =
            is_for_any_listener(config, line->name) ? setting_why_not_dynamic(line->name) : "there is no such listener";
        if (reason)
            LOG_WARN("%s has no effect: %s", line->name, reason);
    }
}
