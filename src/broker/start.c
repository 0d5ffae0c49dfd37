/* start.c - the order in which a broker comes up. What can fail quickly comes before what takes long. */
#include "acl/authorizer.h"
#include "api/fetch_sessions.h"
#include "api/request_counts.h"
#include "api/serve.h"
#include "base/logging.h"
#include "base/pool.h"
#include "broker/broker.h"
#include "broker/certificates.h"
#include "broker/features.h"
#include "broker/identity.h"
#include "broker/listeners.h"
#include "broker/logins.h"
#include "broker/logs.h"
#include "broker/outage.h"
#include "broker/quotas.h"
#include "broker/reconfigure.h"
#include "broker/registration.h"
#include "broker/service_manager.h"
#include "broker/takeover.h"
#include "broker/topic_ids.h"
#include "cluster/offer.h"
#include "cluster/peer_pool.h"
#include "config/authorizer_settings.h"
#include "config/listeners.h"
#include "config/server_file.h"
#include "config/topic_config.h"
#include "controller/controller.h"
#include "group/coordinator.h"
#include "replica/replicas.h"
#include "txn/coordinator.h"
#include "zk/address.h"
#include "zk/broker_settings.h"
#include "zk/brokers.h"
#include "zk/paths.h"

enum { POOL_TRIM_INTERVAL_MS = 10000, FIRST_METADATA_WAIT_MS = 3000 };

static bool check_zookeeper_address(Broker *broker, GError **error)
{
    return zk_address_parse(&broker->arena, broker->config->zookeeper_connect, &(ZkAddress){0}, error) ||
           server_file_blame(broker->config, "zookeeper.connect", error);
}

static bool open_monitor(Broker *broker, GError **error)
{
    broker->monitor = monitor_new(broker->config, error);
    return broker->monitor != NULL;
}

static bool connect_to_zookeeper(Broker *broker, GError **error)
{
    ZkSettings settings = zk_settings_of_broker(broker->config);
    settings.creates_chroot = true;
    broker->services.zookeeper = zk_session_new(&settings);
    lifecycle_interrupt_on_stop(broker->lifecycle, broker->services.zookeeper);
    return zk_session_connect(broker->services.zookeeper, error);
}

static bool read_dynamic_config(Broker *broker, GError **error)
{
    Services *services = &broker->services;
    services->dynamic_config = dynamic_config_new(broker->config);
    broker->config_follower = config_follower_new(services->zookeeper, services->broker_id, services->dynamic_config);
    services->await_settings = config_follower_await;
    services->config_follower = broker->config_follower;
    if (!config_follower_load(broker->config_follower, error))
        return false;
    g_auto(Arena) arena = {0};
    listeners_warn_of_stray_settings(dynamic_config_current(services->dynamic_config, &arena));
    return true;
}

static bool load_acls(Broker *broker, GError **error)
{
    if (!authorizer_is_wanted(broker->config))
        return true;
    broker->services.authorizer = authorizer_new(broker->config, broker->services.zookeeper);
    return authorizer_start(broker->services.authorizer, error);
}

static Controller *new_controller(Broker *broker)
{
    const BrokerConfig *config = broker->config;
    g_autoptr(DynamicConfig) file_only = dynamic_config_new(config);
    ControllerOptions options = {
        .broker_id = broker->services.broker_id,
        .ibp = config->ibp,
        .metadata = broker->services.metadata,
        .abstains = !config->odradek_controller_eligible,
        .inter_broker_listener = config->inter_broker_listener_name,
        .control_plane_listener = config->control_plane_listener_name,
        .security = broker->controller_security,
        .socket_timeout_ms = config->controller_socket_timeout_ms,
        .allows_unclean_election = topic_config_resolve(file_only, "", NULL).unclean_leader_election_enable,
        .allows_topic_deletion = config->delete_topic_enable,
        .balances_leaders = config->auto_leader_rebalance_enable,
        .imbalance_check_interval_ms = MIN(config->leader_imbalance_check_interval_seconds, INT64_MAX / 1000) * 1000,
        .imbalance_per_broker_percentage = config->leader_imbalance_per_broker_percentage,
    };
    return controller_new(&options, broker->services.zookeeper);
}

static void note_role(void *context, Partition *partition, bool leads)
{
    const Services *services = context;
    coordinator_note_role(services->groups, partition, leads);
    txn_coordinator_note_role(services->transactions, partition, leads);
}

static bool assemble_services(Broker *broker, GError **error)
{
    const BrokerConfig *config = broker->config;
    Services *services = &broker->services;
    services->config = config;
    services->oldest_kafka = broker->note.lineage.oldest_release;
    services->metadata = metadata_cache_new();
    services->fetch_sessions = fetch_sessions_new(config->max_incremental_fetch_session_cache_slots);
    services->request_counts = g_new0(RequestCounts, 1);
    services->controller = new_controller(broker);
    services->groups = coordinator_new(config);

    const char *client_id = arena_printf(&broker->arena, "%d", services->broker_id).data;
    services->peers =
        peer_pool_new(services->metadata, config->inter_broker_listener_name, services->peer_security, client_id);
    broker->producer_id_link = controller_link_new(services->metadata, config->inter_broker_listener_name,
                                                   services->peer_security, client_id, error);
    if (!broker->producer_id_link)
        return false;
    services->producer_ids = producer_ids_new(services->broker_id, &broker->epoch, config->ibp, services->zookeeper,
                                              broker->producer_id_link);

    ReplicasOptions options = {
        .broker_id = services->broker_id,
        .broker_epoch = &broker->epoch,
        .config = config,
        .dynamic_config = services->dynamic_config,
        .logs = broker->logs,
        .metadata = services->metadata,
        .zookeeper = services->zookeeper,
        .peer_security = services->peer_security,
        .on_role_change = note_role,
        .context = services,
    };
    services->replicas = replicas_new(&options, error);
    if (!services->replicas)
        return false;
    services->transactions =
        txn_coordinator_new(&(TxnOptions){services->broker_id,
                                          config,
                                          services->producer_ids,
                                          {services->replicas, services->metadata, services->groups},
                                          services->peer_security});
    return true;
}

static bool ask_peers_what_they_offer(Broker *broker, GError **error)
{
    Services *services = &broker->services;
    g_auto(Arena) arena = {0};
    BrokerInfoArray registered;
    if (!zk_check(zk_read_brokers(zk_of(services->zookeeper), &arena, &registered), "read", ZK_BROKER_IDS, error))
        return false;
    services->peer_offers =
        peer_offers_new(services->metadata, services->broker_id, broker->config->inter_broker_listener_name,
                        services->peer_security, registered, error);
    return services->peer_offers != NULL;
}

static bool register_and_serve(Broker *broker, GError **error)
{
    broker->advertised.id = broker->services.broker_id;
    broker->advertised.rack = broker->config->broker_rack;
    broker->errands = scheduler_new("errands");
    reconfigure(broker);
    features_follow(broker);
    if (!registration_begin(broker, error))
        return false;
    lifecycle_interrupt_on_stop(broker->lifecycle, NULL);
    return server_start(broker->server, serve_connection, &broker->services, error);
}

static void trim_pool(void *unused G_GNUC_UNUSED)
{
    pool_trim();
}

static void start_background_work(Broker *broker)
{
    controller_start(broker->services.controller);
    config_follower_start(broker->config_follower, broker->errands,
                          (ConfigReaders){broker->services.replicas, broker->entity_follower, reconfigure, broker});
    logs_start(broker);
    broker->timers = scheduler_new("timers");
    scheduler_every(broker->timers, POOL_TRIM_INTERVAL_MS, POOL_TRIM_INTERVAL_MS, trim_pool, NULL);
    outage_watch(broker);
}

static bool is_in_metadata(const Services *services)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(services->metadata);
    return metadata_broker(metadata, services->broker_id) != NULL;
}

/* So that a client which starts as soon as the broker says it is ready finds a cluster. */
static bool await_first_metadata(Broker *broker, GError **error)
{
    const atomic_bool *is_stopping = lifecycle_stop_flag(broker->lifecycle);
    int64_t deadline_ms = deadline_after(FIRST_METADATA_WAIT_MS);
    MetadataWatch watch;
    metadata_cache_watch(broker->services.metadata, &watch, lifecycle_wakeup(broker->lifecycle));
    while (!is_in_metadata(&broker->services) && !*is_stopping && monotonic_ms() < deadline_ms)
        wakeup_sleep(lifecycle_wakeup(broker->lifecycle), -1, 0, deadline_ms);
    metadata_cache_unwatch(broker->services.metadata, &watch);

    if (*is_stopping)
        return fail(error, ERROR_CANCELLED, CAUSE("Stopped before the start was complete"), NO_REMEDY);
    if (!is_in_metadata(&broker->services))
        LOG_WARN("No controller has reached this broker yet, and clients see no topics until one does. If that lasts, "
                 "check that every broker, this one included, can connect to the address in advertised.listeners");
    return true;
}

bool broker_start(Broker *broker, GError **error)
{
    int64_t began_ms = monotonic_ms();
    broker->epoch = NO_BROKER_EPOCH;
    bool is_serving =
        check_zookeeper_address(broker, error) && open_monitor(broker, error) && takeover_prepare(broker, error) &&
        logs_open(broker, error) && listeners_bind(broker, error) && connect_to_zookeeper(broker, error) &&
        identity_settle(broker, error) && read_dynamic_config(broker, error) && logins_prepare(broker, error) &&
        certificates_load(broker, error) && load_acls(broker, error) && quotas_load(broker, error) &&
        logs_load(broker, error) && topic_ids_restore(broker, error) && assemble_services(broker, error) &&
        ask_peers_what_they_offer(broker, error) && register_and_serve(broker, error);
    if (!is_serving)
        return false;
    start_background_work(broker);
    if (!await_first_metadata(broker, error))
        return false;

    monitor_observe(broker->monitor, &broker->services, broker->server);
    service_manager_notify("READY=1");
    /* People and tools wait for these words. */
    LOG_INFO("Kafka Server started in %" G_GINT64_FORMAT " ms", monotonic_ms() - began_ms);
    LOG_INFO("[KafkaServer id=%d] started", broker->services.broker_id);
    return true;
}
