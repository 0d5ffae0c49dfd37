#include "zk/cluster_znodes.h"

#include "zk/json.h"

enum {
    FIRST_REGISTRATION_WITH_FEATURES = 5,
    LOG_DIR_FAILURE_EVENT = 1,
    NO_JMX_PORT = -1,
};

/* Kafka 0.10.2 cannot read a number of over 32 bits, so such numbers are written as strings. */
static json_t *quoted(int64_t number)
{
    return json_sprintf("%" G_GINT64_FORMAT, number);
}

Str znode_encode_broker(Arena *arena, const BrokerInfo *broker, const Ibp *ibp, int64_t now_ms)
{
    json_t *endpoints = json_array(), *protocols = json_object();
    const Endpoint *plain = NULL; /* all that the oldest tools look at */
    FOR_EACH (endpoint, broker->endpoints) {
        json_array_append_new(endpoints, znode_text(endpoint_format(arena, endpoint)));
        json_object_set_new(protocols, endpoint->listener, json_string(security_protocol_name(endpoint->protocol)));
        if (!plain && endpoint->protocol == SECURITY_PLAINTEXT)
            plain = endpoint;
    }
    json_t *root = json_object();
    json_object_set_new(root, "listener_security_protocol_map", protocols);
    json_object_set_new(root, "endpoints", endpoints);
    if (broker->rack)
        json_object_set_new(root, "rack", znode_text(broker->rack));
    json_object_set_new(root, "jmx_port", json_integer(NO_JMX_PORT));
    if (ibp->registration >= FIRST_REGISTRATION_WITH_FEATURES)
        json_object_set_new(root, "features", json_object());
    json_object_set_new(root, "host", plain ? znode_text(plain->host) : json_null());
    json_object_set_new(root, "timestamp", quoted(now_ms));
    json_object_set_new(root, "port", json_integer(plain ? plain->port : -1));
    json_object_set_new(root, "version", json_integer(ibp->registration));
    return znode_format(arena, root);
}

static bool decode_host_and_port(Arena *arena, const json_t *root, EndpointArray *endpoints, GError **error)
{
    Endpoint endpoint = {.listener = "PLAINTEXT", .protocol = SECURITY_PLAINTEXT};
    if (!znode_string(root, "host", &endpoint.host, error) || !znode_int32(root, "port", &endpoint.port, error))
        return false;
    if (endpoint.port < 0 || endpoint.port > UINT16_MAX)
        return MALFORMED(error, "%d is not a port", endpoint.port);
    if (!endpoint_parse(arena, endpoint_format(arena, &endpoint), &endpoint))
        return MALFORMED(error, "\"%s\" is not a host", endpoint.host);
    *endpoints = (EndpointArray){arena_copy(arena, &endpoint, sizeof endpoint), 1};
    return true;
}

/* Before there was a map, a listener was named after its protocol. */
static const char *protocol_of(json_t *protocols, const char *listener)
{
    const char *name;
    json_t *protocol;
    json_object_foreach (protocols, name, protocol)
        if (g_ascii_strcasecmp(name, listener) == 0)
            return json_string_value(protocol);
    return listener;
}

static bool decode_endpoints(Arena *arena, const json_t *root, EndpointArray *endpoints, GError **error)
{
    const json_t *list = json_object_get(root, "endpoints");
    if (json_array_size(list) == 0)
        return MALFORMED(error, "\"endpoints\" is missing or empty");
    ARENA_ARRAY_INIT(arena, endpoints, json_array_size(list));
    for (size_t i = 0; i < endpoints->count; i++) {
        Endpoint *endpoint = &endpoints->items[i];
        const char *text = json_string_value(json_array_get(list, i));
        if (!text || !endpoint_parse(arena, text, endpoint))
            return MALFORMED(error, "endpoint %zu is not of the form NAME://host:port", i + 1);
        const char *protocol = protocol_of(json_object_get(root, "listener_security_protocol_map"), endpoint->listener);
        if (!protocol || !security_protocol_parse(protocol, &endpoint->protocol))
            return MALFORMED(error, "the listener %s has no known security protocol", endpoint->listener);
    }
    return true;
}

bool znode_decode_broker(Arena *arena, Str data, BrokerInfo *broker, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    int32_t version;
    if (!root || !znode_int32(root, "version", &version, error))
        return false;
    if (version < 1)
        return MALFORMED(error, "there is no version %d", version);
    broker->rack = arena_cstr(arena, str_of(json_string_value(json_object_get(root, "rack"))));
    return version == 1 ? decode_host_and_port(arena, root, &broker->endpoints, error)
                        : decode_endpoints(arena, root, &broker->endpoints, error);
}

Str znode_encode_controller(Arena *arena, int32_t broker_id, int64_t now_ms)
{
    return znode_format(arena, json_pack("{s:i, s:i, s:o, s:i}", "version", 2, "brokerid", broker_id, "timestamp",
                                         quoted(now_ms), "kraftControllerEpoch", -1));
}

bool znode_decode_controller(Str data, int32_t *broker_id, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    return root && znode_int32(root, "brokerid", broker_id, error);
}

bool znode_names_kraft_controller(Str data)
{
    g_autoptr(json_t) root = znode_parse(data, NULL);
    int32_t epoch;
    return root && znode_int32(root, "kraftControllerEpoch", &epoch, NULL) && epoch >= 0;
}

bool znode_decode_number(Str data, int32_t *number, GError **error)
{
    g_autofree char *text = str_dup(data);
    guint64 value;
    if (!text || !g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, INT32_MAX, &value, NULL))
        return MALFORMED(error, "\"%.40s\" is not a number from 0 to %d", text ? text : "", INT32_MAX);
    *number = (int32_t)value;
    return true;
}

Str znode_encode_cluster_id(Arena *arena, const char *cluster_id)
{
    return znode_format(arena, json_pack("{s:s, s:o}", "version", "1", "id", znode_text(cluster_id)));
}

bool znode_decode_cluster_id(Arena *arena, Str data, const char **cluster_id, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    const char *text;
    if (!root || !znode_string(root, "id", &text, error))
        return false;
    *cluster_id = arena_cstr(arena, str_of(text));
    return true;
}

Str znode_encode_log_dir_event(Arena *arena, int32_t broker_id)
{
    return znode_format(
        arena, json_pack("{s:i, s:i, s:i}", "version", 1, "broker", broker_id, "event", LOG_DIR_FAILURE_EVENT));
}

bool znode_decode_log_dir_event(Str data, int32_t *broker_id, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    return root && znode_int32(root, "broker", broker_id, error);
}

Str znode_encode_producer_id_block(Arena *arena, int32_t broker_id, ProducerIdBlock block)
{
    return znode_format(arena, json_pack("{s:i, s:i, s:o, s:o}", "version", 1, "broker", broker_id, "block_start",
                                         quoted(block.first), "block_end", quoted(block.first + block.count - 1)));
}

bool znode_decode_producer_id_block(Str data, int64_t *next_id, GError **error)
{
    *next_id = 0;
    if (data.size == 0)
        return true;
    g_autoptr(json_t) root = znode_parse(data, error);
    const char *text;
    if (!root || !znode_string(root, "block_end", &text, error))
        return false;
    gint64 last;
    if (!g_ascii_string_to_signed(text, 10, 0, INT64_MAX - 1, &last, NULL))
        return MALFORMED(error, "\"block_end\" is not a producer id");
    *next_id = last + 1;
    return true;
}

Str znode_encode_feature(Arena *arena, const Ibp *ibp)
{
    bool is_enabled = ibp->feature_znode != IBP_NEVER;
    return znode_format(arena, json_pack("{s:i, s:i, s:{}}", "version", is_enabled ? ibp->feature_znode : 1, "status",
                                         is_enabled, "features"));
}

bool znode_decode_feature(Str data, FeatureZnode *feature, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    int32_t version, status;
    if (!root || !znode_int32(root, "version", &version, error) || !znode_int32(root, "status", &status, error))
        return false;
    if (version < 1 || status < 0)
        return MALFORMED(error, "version %d with status %d is not known", version, status);
    *feature = (FeatureZnode){
        .version = version,
        .is_enabled = status == 1,
        .is_too_new = version > 2 || status > 1 || json_object_size(json_object_get(root, "features")) > 0,
    };
    return true;
}
