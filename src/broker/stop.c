/* stop.c - the order in which a broker goes down, from any point that its start reached. */
#include "acl/authorizer.h"
#include "api/fetch_sessions.h"
#include "base/logging.h"
#include "broker/broker.h"
#include "broker/handover.h"
#include "broker/service_manager.h"
#include "cluster/offer.h"
#include "cluster/peer_pool.h"
#include "controller/controller.h"
#include "group/coordinator.h"
#include "quota/quotas.h"
#include "replica/replicas.h"
#include "sasl/authentication.h"
#include "sasl/tokens.h"
#include "txn/coordinator.h"
#include "zk/election.h"

enum { RESIGNATION_WAIT_MS = 2000 };

static void cancel_zookeeper(void *session)
{
    zk_session_cancel(session);
}

/* Closing the logs can take a while, and the cluster should not be without a controller for that long. */
static void resign(Broker *broker)
{
    ZkSession *session = broker->services.zookeeper;
    scheduler_after(broker->timers, RESIGNATION_WAIT_MS, cancel_zookeeper, session);
    controller_stop(broker->services.controller);
    zk_release_controller(zk_of(session));
}

/* Whatever a thread may be waiting for is cancelled before that thread is joined. */
static void stop_threads(Broker *broker)
{
    Services *services = &broker->services;
    if (broker->monitor)
        monitor_enter(broker->monitor, PHASE_STOPPING);
    if (services->zookeeper)
        zk_session_cancel(services->zookeeper);
    if (broker->producer_id_link)
        controller_link_shut_down(broker->producer_id_link);
    if (services->peers)
        peer_pool_shut_down(services->peers);
    if (services->controller)
        controller_stop(services->controller);
    if (broker->server)
        server_stop(broker->server);
    if (broker->errands)
        scheduler_stop(broker->errands);
    if (broker->timers)
        scheduler_stop(broker->timers);
    if (services->transactions)
        txn_coordinator_stop(services->transactions);
    if (services->groups)
        coordinator_stop(services->groups);
    if (services->replicas)
        replicas_stop(services->replicas);
    if (broker->logs)
        log_store_close(broker->logs);
}

static void free_parts(Broker *broker)
{
    Services *services = &broker->services;
    g_clear_pointer(&broker->monitor, monitor_free);
    g_clear_pointer(&broker->server, server_free);
    g_clear_pointer(&services->request_counts, g_free);
    g_clear_pointer(&broker->session_watcher, zk_watcher_stop);
    g_clear_pointer(&broker->outage.watcher, zk_watcher_stop);
    g_clear_pointer(&broker->feature_watcher, zk_watcher_stop);
    g_clear_pointer(&broker->config_follower, config_follower_free);
    g_clear_pointer(&broker->entity_follower, entity_follower_free);
    g_clear_pointer(&services->quotas, quotas_free);
    g_clear_pointer(&broker->errands, scheduler_free);
    g_clear_pointer(&broker->timers, scheduler_free);
    g_clear_pointer(&services->authorizer, authorizer_free);
    g_clear_pointer(&services->controller, controller_free);
    g_clear_pointer(&services->producer_ids, producer_ids_free);
    g_clear_pointer(&broker->producer_id_link, controller_link_free);
    g_clear_pointer(&services->peers, peer_pool_free);
    g_clear_pointer(&services->fetch_sessions, fetch_sessions_free);
    g_clear_pointer(&services->transactions, txn_coordinator_free);
    g_clear_pointer(&services->groups, coordinator_free);
    g_clear_pointer(&services->replicas, replicas_free);
    g_clear_pointer(&broker->logs, log_store_free);
    g_clear_pointer(&services->peer_offers, peer_offers_free);
    g_clear_pointer(&services->metadata, metadata_cache_free);
    g_clear_pointer(&services->authentication, authentication_free);
    g_clear_pointer(&services->tokens, tokens_free);
    g_clear_pointer(&broker->scram_store, scram_store_free);
    g_clear_pointer(&services->dynamic_config, dynamic_config_free);
    /* Last, so that once the registration is gone, a successor finds the ports and the directories free. */
    g_clear_pointer(&services->zookeeper, zk_session_close);
    arena_release(&broker->arena);
}

void broker_stop(Broker *broker, bool has_started)
{
    int32_t broker_id = broker->services.broker_id;
    lifecycle_interrupt_on_stop(broker->lifecycle, NULL);
    if (has_started) {
        LOG_INFO("[KafkaServer id=%d] shutting down", broker_id);
        service_manager_notify("STOPPING=1");
        monitor_enter(broker->monitor, PHASE_HANDING_OVER);
        if (broker->config->controlled_shutdown_enable && !lifecycle_has_failed(broker->lifecycle))
            hand_over_partitions(&broker->services, &broker->epoch);
        if (zk_session_is_connected(broker->services.zookeeper) && controller_is_active(broker->services.controller))
            resign(broker);
    }
    stop_threads(broker);
    free_parts(broker);
    if (has_started)
        LOG_INFO("[KafkaServer id=%d] shut down completed", broker_id);
}
