#include "tools/connect.h"

#include "tools/wrong_server.h"
#include "zk/brokers.h"
#include "zk/paths.h"

enum { CONNECTION_TIMEOUT_MS = 5000 };

AdminClient *connect_to_brokers(const Options *options, GError **error)
{
    const char *path = options_get(options, "command-config");
    g_autoptr(Properties) settings = NULL;
    if (!options_require(options, "bootstrap-server", error) || (path && !(settings = properties_load(path, error))))
        return NULL;
    return admin_client_connect(options_get(options, "bootstrap-server"), settings, error);
}

Properties *connect_read_zookeeper_tls(const Options *options, GError **error)
{
    const char *path = options_get(options, "zk-tls-config-file");
    return path ? properties_load(path, error) : properties_new();
}

ZkSettings connect_zookeeper_settings(const char *address, const Properties *tls)
{
    return (ZkSettings){.connect = address,
                        .session_timeout_ms = ZOOKEEPER_PATIENCE_MS,
                        .connection_timeout_ms = CONNECTION_TIMEOUT_MS,
                        .tls = tls,
                        .node_access = ZK_NODES_CLOSED_IF_IDENTIFIED};
}

ZkSession *connect_to_zookeeper_as(const ZkSettings *settings, GError **error)
{
    g_autoptr(ZkSession) session = zk_session_new(settings);
    g_autoptr(GError) failure = NULL;
    if (zk_session_connect(session, &failure))
        return g_steal_pointer(&session);
    if (failure->code == ERROR_CONFIG || zk_session_is_connected(session) || check_not_broker(settings->connect, error))
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

ZkSession *connect_to_zookeeper(const Options *options, GError **error)
{
    g_autoptr(Properties) tls = connect_read_zookeeper_tls(options, error);
    ZkSettings settings = connect_zookeeper_settings(options_get(options, "zookeeper"), tls);
    return tls ? connect_to_zookeeper_as(&settings, error) : NULL;
}

static const Endpoint *plaintext_endpoint(const BrokerInfo *broker)
{
    FOR_EACH (endpoint, broker->endpoints)
        if (endpoint->protocol == SECURITY_PLAINTEXT)
            return endpoint;
    return NULL;
}

char *connect_find_brokers(const Options *options, GError **error)
{
    g_autoptr(ZkSession) session = connect_to_zookeeper(options, error);
    if (!session)
        return NULL;
    g_auto(Arena) arena = {0};
    BrokerInfoArray brokers = {0};
    ZkStatus status = zk_read_brokers(zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS), &arena, &brokers);
    if (status != ZK_NO_NODE && !zk_check(status, "list", ZK_BROKER_IDS, error))
        return NULL;
    g_autoptr(GString) servers = g_string_new(NULL);
    FOR_EACH (broker, brokers) {
        const Endpoint *endpoint = plaintext_endpoint(broker);
        if (endpoint)
            g_string_append_printf(servers, strchr(endpoint->host, ':') ? "%s[%s]:%d" : "%s%s:%d",
                                   servers->len ? "," : "", endpoint->host, endpoint->port);
    }
    if (servers->len)
        return g_strdup(servers->str);
    fail(error, ERROR_NETWORK, CAUSE("No brokers found in ZooKeeper at %s", options_get(options, "zookeeper")),
         REMEDY("Start one with a PLAINTEXT listener, or add the /chroot of its zookeeper.connect."));
    return NULL;
}

bool connect_check_one_way(const Options *options, GError **error)
{
    return options_has(options, "bootstrap-server") != options_has(options, "zookeeper") ||
           FAIL_WITH(error, "Only one of --bootstrap-server or --zookeeper must be specified");
}
