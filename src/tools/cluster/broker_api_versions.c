/* broker_api_versions.c - kafka-broker-api-versions. */
#include "tools/cluster/known_apis.h"
#include "tools/cluster/versions.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/json_output.h"

static const Option versions_options[] = {BOOTSTRAP_SERVER_OPTION, COMMAND_CONFIG_OPTION, JSON_OPTION, {0}};

static void print_range(const KnownApi *api, const ApiVersionRange *range)
{
    printf("%d", range->min_version);
    if (range->max_version != range->min_version)
        printf(" to %d", range->max_version);
    if (api && api->last_version < range->min_version)
        fputs(" [unusable: node too new]", stdout);
    else if (api)
        printf(" [usable: %d]", MIN(api->last_version, range->max_version));
}

static void print_versions(const ApiVersionsResponse *versions)
{
    int last_key = 0;
    FOR_EACH (range, versions->api_keys)
        last_key = MAX(last_key, range->api_key);
    const char *separator = "(\n\t";
    for (int key = 0; key <= last_key || known_api(key); key++) {
        const KnownApi *api = known_api(key);
        const ApiVersionRange *range = versions_find(versions, key);
        if (!range && (!api || api->is_for_controllers))
            continue;
        printf("%s%s(%d): ", separator, api ? api->name : "UNKNOWN", key);
        if (range)
            print_range(api, range);
        else
            fputs("UNSUPPORTED", stdout);
        separator = ",\n\t";
    }
    puts("\n)");
}

static void print_broker(const MetadataBroker *broker, const ApiVersionsResponse *versions, const GError *failure)
{
    Str rack = broker->rack.data ? broker->rack : STR("null");
    printf("%.*s:%d (id: %d rack: %.*s) -> ", STR_ARGS(broker->host), broker->port, broker->node_id, STR_ARGS(rack));
    if (versions)
        print_versions(versions);
    else
        printf("ERROR: %s\n", failure->message);
}

static json_t *versions_json(const ApiVersionsResponse *versions)
{
    json_t *apis = json_array();
    FOR_EACH (range, versions->api_keys) {
        const KnownApi *api = known_api(range->api_key);
        json_array_append_new(apis, json_pack("{si ss? si si}", "key", range->api_key, "name", api ? api->name : NULL,
                                              "min_version", range->min_version, "max_version", range->max_version));
    }
    return apis;
}

static json_t *broker_json(const MetadataBroker *broker, const ApiVersionsResponse *versions, const GError *failure)
{
    return json_pack("{si so si so so? so}", "id", broker->node_id, "host", json_of_text(broker->host), "port",
                     broker->port, "rack", json_of_text(broker->rack), "apis",
                     versions ? versions_json(versions) : NULL, "error",
                     json_of_text(str_of(versions ? NULL : failure->message)));
}

static bool run_broker_api_versions(const Options *options, GError **error)
{
    g_autoptr(AdminClient) admin = connect_to_brokers(options, error);
    MetadataResponse *cluster = admin ? admin_client_describe_cluster(admin, false, error) : NULL;
    if (!cluster)
        return false;
    json_t *document = options_has(options, "json") ? json_array() : NULL;
    FOR_EACH (broker, cluster->brokers) {
        g_autoptr(GError) failure = NULL;
        const ApiVersionsResponse *versions = versions_ask(admin, broker, &failure);
        if (document)
            json_array_append_new(document, broker_json(broker, versions, failure));
        else
            print_broker(broker, versions, failure);
    }
    if (document)
        json_print(document);
    return true;
}

const Command broker_api_versions_command = {
    "broker-api-versions",
    "Lists the brokers, and the versions of each request that they serve.",
    versions_options,
    run_broker_api_versions,
    .examples = "--bootstrap-server localhost:9092",
};
