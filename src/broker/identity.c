#include "broker/identity.h"

#include "base/logging.h"
#include "migration/survey.h"
#include "zk/cluster.h"
#include "zk/paths.h"

/* `found_id` is ZooKeeper's, or NULL. */
static bool check_cluster_id(const Broker *broker, const char *found_id, GError **error)
{
    const char *stored_id = log_store_identity(broker->logs).cluster_id;
    if (found_id || !stored_id)
        return log_store_check_identity(broker->logs, (LogStoreIdentity){NO_BROKER_ID, found_id}, error);
    return survey_refuse_empty_zookeeper(broker->config, stored_id, error);
}

bool identity_confirm_cluster(const Broker *broker, Zk zk, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *found_id;
    return zk_read_cluster_id(zk, &arena, &found_id, error) && check_cluster_id(broker, found_id, error);
}

static bool settle_cluster_id(Broker *broker, Zk zk, GError **error)
{
    const char **cluster_id = &broker->services.cluster_id;
    return zk_read_cluster_id(zk, &broker->arena, cluster_id, error) && check_cluster_id(broker, *cluster_id, error) &&
           (*cluster_id || zk_create_cluster_id(zk, &broker->arena, cluster_id, error));
}

static bool settle_broker_id(Broker *broker, Zk zk, GError **error)
{
    const BrokerConfig *config = broker->config;
    int32_t *broker_id = &broker->services.broker_id;
    *broker_id = config->broker_id != NO_BROKER_ID ? config->broker_id : log_store_identity(broker->logs).broker_id;
    return *broker_id != NO_BROKER_ID || zk_generate_broker_id(zk, config->reserved_broker_max_id, broker_id, error);
}

bool identity_settle(Broker *broker, GError **error)
{
    const Services *services = &broker->services;
    Zk zk = zk_of(services->zookeeper);
    if (!settle_broker_id(broker, zk, error))
        return false;
    /* The note goes first, because what follows would look like the traces of a later Kafka. */
    broker->note.broker_id = services->broker_id;
    if (!zk_check(zk_create_broker_note(zk, &broker->note), "write under", ZK_BROKER_NOTES, error) ||
        !settle_cluster_id(broker, zk, error) || !zk_check(zk_ensure_base_paths(zk), "create", "the base paths", error))
        return false;
    LOG_INFO("This is broker %d. Cluster ID = %s", services->broker_id, services->cluster_id);
    return log_store_write_identity(broker->logs, (LogStoreIdentity){services->broker_id, services->cluster_id}, error);
}
