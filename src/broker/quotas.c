#include "broker/quotas.h"

#include "base/logging.h"
#include "config/connection_limits.h"
#include "net/hosts.h"
#include "quota/quotas.h"
#include "zk/paths.h"

static void apply_connection_rate(Broker *broker, const StoredEntity *stored)
{
    AddressLimits *limits = server_address_limits(broker->server);
    double value;
    int32_t rate = quota_read(stored, QUOTA_CONNECTIONS, &value) ? (int32_t)value : RATE_NOT_SET;
    if (stored->entity.address.kind == NAME_DEFAULT) {
        address_limits_set_rate(limits, NULL, rate);
        return;
    }
    g_auto(GStrv) addresses = host_addresses(stored->entity.address.text.data);
    if (!addresses)
        LOG_LIMITED(LEVEL_WARN, "The settings in ZooKeeper for ips/%s are not applied: that host does not resolve",
                    stored->znode.name);
    for (char **address = addresses; address && *address; address++)
        address_limits_set_rate(limits, *address, rate);
}

static void apply_entity(void *context, const StoredEntity *stored)
{
    Broker *broker = context;
    if (stored->entity.user.kind == NAME_GIVEN && !stored->entity.client.kind)
        scram_store_set(broker->scram_store, stored->entity.user.text, stored->config);
    if (stored->entity.address.kind)
        apply_connection_rate(broker, stored);
    else
        quotas_set(broker->services.quotas, stored);
}

/* Kafka has ignored these lines since 3.0, so a cluster that came from there must not be slowed by a forgotten one. */
static int64_t default_from_file(const Broker *broker, const char *name, int64_t value)
{
    const Ibp *kafka = broker->note.lineage.oldest_release;
    if (value == INT64_MAX || !kafka || MAX(kafka, broker->config->ibp) < ibp_parse("3.0-IV0"))
        return value;
    LOG_WARN("%s has no effect, as it had none on the Apache Kafka that this broker replaced. Set a quota with "
             "kafka-configs --client-defaults instead",
             name);
    return INT64_MAX;
}

bool quotas_load(Broker *broker, GError **error)
{
    const BrokerConfig *config = broker->config;
    broker->services.quotas = quotas_new(&(QuotaOptions){
        .windows = {config->quota_window_num, config->quota_window_size_seconds},
        .mutation_windows = {config->controller_quota_window_num, config->controller_quota_window_size_seconds},
        .produce_default = default_from_file(broker, "quota.producer.default", config->quota_producer_default),
        .fetch_default = default_from_file(broker, "quota.consumer.default", config->quota_consumer_default),
    });
    broker->entity_follower = entity_follower_new(broker->services.zookeeper, apply_entity, broker);
    return zk_check(entity_follower_load_all(broker->entity_follower), "read",
                    "the users, clients and ips under " ZK_CONFIG, error);
}

static GHashTable *resolve_overrides(Arena *arena, const char *text)
{
    GHashTable *counts = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL);
    HostLimits overrides;
    host_limits_parse(arena, text, &overrides);
    FOR_EACH (override, overrides) {
        g_auto(GStrv) addresses = host_addresses(override->host);
        if (!addresses)
            LOG_WARN("max.connections.per.ip.overrides is not applied to %s, which does not resolve", override->host);
        for (char **address = addresses; address && *address; address++)
            g_hash_table_insert(counts, g_strdup(*address), GINT_TO_POINTER(override->count));
    }
    return counts;
}

void quotas_limit_connections(Broker *broker, const BrokerConfig *current)
{
    g_auto(Arena) arena = {0};
    server_limit(broker->server, NULL,
                 (ConnectionQuota){current->max_connections, current->max_connection_creation_rate});
    FOR_EACH (endpoint, current->listeners) {
        ScopedSettings settings = scoped_to_listener(broker->services.dynamic_config, endpoint->listener, &arena);
        server_limit(broker->server, endpoint->listener,
                     (ConnectionQuota){listener_limit(&settings, "max.connections"),
                                       listener_limit(&settings, "max.connection.creation.rate")});
    }
    address_limits_set_counts(server_address_limits(broker->server), current->max_connections_per_ip,
                              resolve_overrides(&arena, current->max_connections_per_ip_overrides));
}
