#include "api/config_admin.h"

#include "api/topic_admin.h"
#include "base/logging.h"
#include "cluster/config_changes.h"
#include "config/broker_rules.h"
#include "config/stored_passwords.h"
#include "config/topic_config.h"
#include "net/server.h"
#include "sasl/authentication.h"
#include "tls/listeners.h"
#include "zk/paths.h"

/* The change is stored by then, so a broker that is slow to apply it must not make the client give up. */
enum { APPLY_WAIT_MS = 5000 };

typedef struct {
    Request *req;
    Zk zk;
    AlterMode mode;
    bool validate_only;
    bool has_written;
    const EditedResource *resource; /* the one at hand */
} Altering;

static Refusal check_edits(Request *req, ConfigEditArray edits)
{
    g_autoptr(GHashTable) names = g_hash_table_new(str_key_hash, str_key_equal);
    g_autoptr(GString) without_value = g_string_new(NULL);
    FOR_EACH (edit, edits) {
        if (!g_hash_table_add(names, &edit->name))
            return (Refusal){KAFKA_INVALID_REQUEST, STR("Error due to duplicate config keys")};
        if (!edit->value.data && edit->config_operation != CONFIG_DELETE)
            g_string_append_printf(without_value, ", %.*s", STR_ARGS(edit->name));
    }
    if (without_value->len > 0)
        return REFUSE(req->arena, KAFKA_INVALID_REQUEST, "Null value not supported for :%.1000s",
                      without_value->str + 1);
    return ACCEPTED;
}

static Refusal write_change(Altering *altering, ZkEntity entity, ConfigEditArray edits, ConfigCheck *check)
{
    Request *req = altering->req;
    ConfigChange change = {.entity = entity,
                           .edits = edits,
                           .starts_empty = altering->mode == REPLACE_CONFIGS,
                           .validate_only = altering->validate_only,
                           .check = check,
                           .context = altering};
    RETURN_IF_REFUSED(config_change(altering->zk, req->arena, &change));
    if (!altering->validate_only) {
        altering->has_written = true;
        LOG_LIMITED(LEVEL_INFO, "Changed the settings of %s/%s for %s", entity.type, entity.name,
                    connection_peer(req->connection));
    }
    return ACCEPTED;
}

static Refusal check_topic(void *context, const Properties *before G_GNUC_UNUSED, const Properties *after)
{
    Altering *altering = context;
    Request *req = altering->req;
    g_autoptr(GError) error = NULL;
    if (topic_config_validate(req->services->dynamic_config, after, &error))
        return ACCEPTED;
    if (error->code != ERROR_MALFORMED)
        return REFUSE(req->arena, KAFKA_INVALID_CONFIG, "%.2000s", error->message);
    return REFUSE(req->arena, KAFKA_INVALID_CONFIG,
                  "Invalid config value for resource ConfigResource(type=TOPIC, name='%.*s'): %.2000s",
                  STR_ARGS(altering->resource->resource_name), error->message);
}

static Refusal alter_topic(Altering *altering, Str name)
{
    Request *req = altering->req;
    if (name.size == 0)
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Default topic resources are not allowed.")};
    g_autoptr(Metadata) metadata = metadata_cache_get(req->services->metadata);
    if (!metadata_topic(metadata, name))
        return REFUSE(req->arena, KAFKA_UNKNOWN_TOPIC_OR_PARTITION, "The topic '%.255s' does not exist.",
                      arena_cstr(req->arena, name));
    return write_change(altering, (ZkEntity){ZK_ENTITY_TOPICS, arena_cstr(req->arena, name)},
                        altering->resource->configs, check_topic);
}

static bool changes_listeners(const Properties *before, const Properties *after)
{
    FOR_EACH (setting, all_settings)
        if (setting->is_per_broker &&
            g_strcmp0(properties_get(before, setting->name), properties_get(after, setting->name)) != 0)
            return true;
    return false;
}

/* Kafka finds these faults only after it has stored the change and answered. */
static bool check_listeners(const Services *services, Arena *arena, const BrokerConfig *wanted, GError **error)
{
    const BrokerConfig *current = dynamic_config_current(services->dynamic_config, arena);
    if (!server_can_rebind(current->listeners, wanted->listeners, error) ||
        !authentication_check(services->authentication, wanted, error))
        return false;
    BrokerInfo broker = {.id = services->broker_id, .endpoints = wanted->advertised_listeners};
    return broker_endpoints_are_free(&broker, metadata_brokers(metadata_cache_borrow(services->metadata, arena)),
                                     error);
}

/* The znode for all brokers may hold no password, so one that is meant for it has not been encrypted. */
static Properties *in_the_clear(const Request *req, DynamicLayer which, const Properties *stored)
{
    return which == DYNAMIC_THIS_BROKER ? stored_passwords_decode(req->services->config->written, stored, NULL, NULL)
                                        : properties_copy(stored);
}

static Refusal check_broker(void *context, const Properties *stored_before, const Properties *stored_after)
{
    Altering *altering = context;
    Request *req = altering->req;
    DynamicLayer which = altering->resource->resource_name.size ? DYNAMIC_THIS_BROKER : DYNAMIC_ALL_BROKERS;
    g_autoptr(Properties) before = in_the_clear(req, which, stored_before),
                          after = in_the_clear(req, which, stored_after);
    g_auto(Arena) scratch = {0};
    g_autoptr(GError) error = NULL;
    const BrokerConfig *wanted =
        broker_settings_try(&scratch, req->services->dynamic_config, which, before, after, &error);
    if (wanted && (!changes_listeners(before, after) || check_listeners(req->services, &scratch, wanted, &error)) &&
        (which == DYNAMIC_ALL_BROKERS || tls_listeners_check(req->services->tls, wanted, after, &error)))
        return ACCEPTED;
    return REFUSE(req->arena, KAFKA_INVALID_REQUEST, "%.2000s", error->message);
}

static Refusal check_node_id(Request *req, Str name)
{
    int32_t id;
    if (!config_resource_broker_id(name, &id))
        return REFUSE(req->arena, KAFKA_INVALID_REQUEST, "Node id must be an integer, but it is: %.255s",
                      arena_cstr(req->arena, name));
    if (id != req->services->broker_id)
        return REFUSE(req->arena, KAFKA_INVALID_REQUEST, "Unexpected broker id, expected %d, but received %d",
                      req->services->broker_id, id);
    return ACCEPTED;
}

static Refusal alter_broker(Altering *altering, Str name)
{
    Request *req = altering->req;
    ZkEntity entity = {ZK_ENTITY_BROKERS, ZK_DEFAULT_ENTITY};
    ConfigEditArray edits = altering->resource->configs;
    if (name.size > 0) {
        RETURN_IF_REFUSED(check_node_id(req, name));
        entity.name = arena_printf(req->arena, "%d", req->services->broker_id).data;
        RETURN_IF_REFUSED(config_edits_encode_passwords(req->arena, req->services->config->written, &edits));
    }
    return write_change(altering, entity, edits, check_broker);
}

KafkaError request_check_configs(const Request *req, AclOperation operation, int8_t resource_type, Str name)
{
    return resource_type == CONFIG_RESOURCE_TOPIC ? request_check_topic(req, operation, name)
                                                  : request_check_cluster(req, operation);
}

static Refusal alter(Altering *altering, const EditedResource *resource)
{
    Request *req = altering->req;
    altering->resource = resource;
    RETURN_IF_REFUSED(check_edits(req, resource->configs));
    int8_t type = resource->resource_type;
    /* Kafka tries a broker's settings out before it asks this, which lets anyone make it open files and ports. */
    RETURN_IF_REFUSED((Refusal){request_check_configs(req, ACL_ALTER_CONFIGS, type, resource->resource_name)});
    if (type == CONFIG_RESOURCE_TOPIC)
        return alter_topic(altering, resource->resource_name);
    if (type == CONFIG_RESOURCE_BROKER)
        return alter_broker(altering, resource->resource_name);
    if (type == CONFIG_RESOURCE_BROKER_LOGGER && altering->mode == EDIT_CONFIGS) {
        RETURN_IF_REFUSED(check_node_id(req, resource->resource_name));
        return request_alter_loggers(req, resource->configs, altering->validate_only);
    }
    if (type == CONFIG_RESOURCE_CLIENT_METRICS)
        return (Refusal){
            KAFKA_INVALID_REQUEST,
            STR("AlterConfigs is only supported for topics and brokers, but resource type is CLIENT_METRICS")};
    return REFUSE(req->arena, KAFKA_INVALID_REQUEST, "Unknown resource type %d", type);
}

/* The type and the name together, since a topic and a broker may both be called "1". */
static Str *identities_of(Arena *arena, EditedResourceArray resources)
{
    Str *identities = ARENA_NEW_ARRAY(arena, Str, resources.count);
    for (size_t i = 0; i < resources.count; i++)
        identities[i] = arena_printf(arena, "%d/%.*s", resources.items[i].resource_type,
                                     STR_ARGS(resources.items[i].resource_name));
    return identities;
}

AlterConfigsResultArray request_alter_configs(Request *req, EditedResourceArray resources, AlterMode mode,
                                              bool validate_only)
{
    const Services *services = req->services;
    Altering altering = {req, zk_within(zk_of(services->zookeeper), services->config->request_timeout_ms), mode,
                         validate_only};
    Str *identities = identities_of(req->arena, resources);
    NameTally tally = name_tally_new(req);
    for (size_t i = 0; i < resources.count; i++)
        name_tally_add(tally, &identities[i]);

    AlterConfigsResultArray results;
    ARENA_ARRAY_RESERVE(req->arena, &results, resources.count);
    FOR_EACH (resource, resources) {
        Refusal refusal = name_tally_count(tally, &identities[results.count]) > 1
                              ? (Refusal){KAFKA_INVALID_REQUEST, STR("Each resource must appear at most once.")}
                              : alter(&altering, resource);
        ARRAY_PUSH(&results, (AlterConfigsResult){.error_code = refusal.code,
                                                  .error_message = refusal.message,
                                                  .resource_type = resource->resource_type,
                                                  .resource_name = resource->resource_name});
    }
    if (altering.has_written)
        services->await_settings(services->config_follower, deadline_after(APPLY_WAIT_MS));
    return results;
}
