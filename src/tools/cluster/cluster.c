/* cluster.c - kafka-cluster. */
#include "base/error.h"
#include "tools/cluster/versions.h"
#include "tools/command.h"
#include "tools/json_output.h"

enum { UNREGISTER_BROKER_KEY = 64 };

static const Option cluster_options[] = {
    {"bootstrap-server", "host:port,...", "Required. The brokers to ask.", .alias = "b"},
    {"bootstrap-controller", "host:port,...", "Refused: it is for KRaft.", .alias = "C"},
    {"config", "file", "Client settings.", .alias = "c"},
    {0},
};

static AdminClient *reach_cluster(const Options *options, GError **error)
{
    if (options_has(options, "bootstrap-controller")) {
        fail(error, ERROR_CONFIG, CAUSE("--bootstrap-controller is for KRaft, and this broker runs with ZooKeeper"),
             REMEDY("Name a broker with --bootstrap-server."));
        return NULL;
    }
    const char *path = options_get(options, "config");
    g_autoptr(Properties) settings = NULL;
    if (!options_require(options, "bootstrap-server", error) || (path && !(settings = properties_load(path, error))))
        return NULL;
    return admin_client_connect(options_get(options, "bootstrap-server"), settings, error);
}

static bool run_cluster_id(const Options *options, GError **error)
{
    g_autoptr(AdminClient) admin = reach_cluster(options, error);
    const MetadataResponse *cluster = admin ? admin_client_describe_cluster(admin, false, error) : NULL;
    if (!cluster)
        return false;
    if (options_has(options, "json"))
        json_print(json_pack("{so}", "cluster_id", json_of_text(cluster->cluster_id)));
    else if (cluster->cluster_id.data)
        printf("Cluster ID: %.*s\n", STR_ARGS(cluster->cluster_id));
    else
        puts("No cluster ID found. The Kafka version is probably too old.");
    return true;
}

static bool run_unregister(const Options *options, GError **error)
{
    int64_t id;
    if (!options_require(options, "id", error) || !options_get_number(options, "id", 0, INT32_MAX, &id, error))
        return false;
    g_autoptr(AdminClient) admin = reach_cluster(options, error);
    const ApiVersionsResponse *versions = admin ? versions_ask(admin, NULL, error) : NULL;
    if (!versions)
        return false;
    if (versions_find(versions, UNREGISTER_BROKER_KEY))
        return fail(error, ERROR_CONFIG,
                    CAUSE("This cluster runs with KRaft, where this command cannot unregister a broker"),
                    REMEDY("Use Apache Kafka's."));
    puts("The target cluster does not support the broker unregistration API.");
    return true;
}

static const Command cluster_id_command = {
    "cluster-id",
    "Prints the cluster's id.",
    (const Option[]){JSON_OPTION, {0}},
    run_cluster_id,
};

static const Command unregister_command = {
    "unregister",
    "Not needed with ZooKeeper, where a broker that stops is unregistered.",
    (const Option[]){{"id", "number", "Required. The broker's id.", .alias = "i"}, {0}},
    run_unregister,
    .examples = "unregister --bootstrap-server localhost:9092 --id 3",
};

const Command cluster_command = {
    "cluster",
    "Prints the cluster's id.",
    cluster_options,
    .examples = "cluster-id --bootstrap-server localhost:9092",
    .subcommands = (const Command *const[]){&cluster_id_command, &unregister_command, NULL},
};
