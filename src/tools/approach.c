#include "tools/approach.h"

#include <stdio.h>

#include "base/logging.h"
#include "config/overlay.h"
#include "migration/stored_settings.h"
#include "zk/cluster.h"

/* Has zookeeper.connect, and how to get there. NULL on error. */
static Properties *read_settings(const Options *options, const char *path, GError **error)
{
    const char *address = options_get(options, "zookeeper");
    if (path && options_has(options, "zk-tls-config-file")) {
        fail(error, ERROR_CONFIG, CAUSE("--zk-tls-config-file is for --zookeeper"),
             REMEDY("Leave it out: %s has those settings.", path));
        return NULL;
    }
    g_autoptr(Properties) file = path ? properties_load(path, error) : connect_read_zookeeper_tls(options, error);
    if (file && address)
        properties_set(file, "zookeeper.connect", address);
    if (file && !properties_find(file, "zookeeper.connect")) {
        fail(error, ERROR_CONFIG, CAUSE("%s does not set zookeeper.connect", path), REMEDY("Name a broker's file."));
        return NULL;
    }
    return g_steal_pointer(&file);
}

/* An empty place would pass for a cluster in perfect health. */
static bool check_is_cluster(Approach *approach, const char *address, GError **error)
{
    return zk_read_cluster_id(approach_zookeeper(approach), &approach->arena, &approach->cluster_id, error) &&
           (approach->cluster_id || fail(error, ERROR_ZOOKEEPER, CAUSE("ZooKeeper has no Kafka cluster at %s", address),
                                         REMEDY("Use the brokers' zookeeper.connect, with its /chroot.")));
}

bool approach_open(Approach *approach, GError **error)
{
    /* Malformed znodes are part of the answer. */
    logging_configure(fileno(stderr), LEVEL_ERROR);
    if (!(approach->file = read_settings(approach->options, approach->path, error)))
        return false;
    ZkSettings settings =
        connect_zookeeper_settings(properties_get(approach->file, "zookeeper.connect"), approach->file);
    approach->session = connect_to_zookeeper_as(&settings, error);
    return approach->session && check_is_cluster(approach, settings.connect, error);
}

void approach_clear(Approach *approach)
{
    arena_release(&approach->arena);
    g_clear_pointer(&approach->session, zk_session_close);
    g_clear_pointer(&approach->file, properties_free);
}

static bool route_as_client(Approach *approach, const char *path, GError **error)
{
    g_autoptr(Properties) settings = properties_load(path, error);
    ClientSecurity *security = settings ? client_security_for_command(settings, error) : NULL;
    if (security)
        arena_defer(&approach->arena, (GDestroyNotify)client_security_free, security);
    approach->route.security = security;
    return security != NULL;
}

static bool route_as_broker(Approach *approach, Zk zk, GError **error)
{
    Arena *arena = &approach->arena;
    BrokerConfig *file = broker_config_new(approach->path, approach->file, error);
    if (!file)
        return false;
    arena_defer(arena, (GDestroyNotify)broker_config_free, file);
    BrokerLayers layers;
    return stored_settings_read(zk, arena, file, file->broker_id, &layers, error) &&
           peer_route_of_broker(arena, config_overlay(arena, &layers, NULL) ?: file, &approach->route, error);
}

static bool settle_route(Approach *approach, Zk zk, Peers brokers, GError **error)
{
    const char *client_file = options_get(approach->options, "command-config");
    if (approach->route.security)
        return true;
    if (client_file)
        return route_as_client(approach, client_file, error);
    return !approach->path || !peers_use_security(brokers) || route_as_broker(approach, zk, error);
}

bool approach_look(Approach *approach, Arena *arena, ClusterState *state, GError **error)
{
    Zk zk = approach_zookeeper(approach);
    PeerSearch search = {.skipped_id = NO_BROKER_ID, .asks_everyone = true};
    Peers brokers;
    if (!peers_read(zk, arena, search, &brokers, &(BrokerNotes){0}, error) ||
        !settle_route(approach, zk, brokers, error))
        return false;
    peers_ask(arena, brokers, approach->route);
    return cluster_state_read(zk, arena, brokers, state, error);
}
