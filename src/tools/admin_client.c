#include "tools/admin_client.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"
#include "base/sort.h"
#include "client/client.h"
#include "client/security.h"
#include "protocol/endpoint.h"
#include "protocol/topic.h"
#include "tools/wrong_server.h"

enum {
    /* Long enough for a broker that was started a moment ago, and short enough for a mistyped address. */
    BOOTSTRAP_PATIENCE_MS = 4000,
    CONNECT_TIMEOUT_MS = 4000,
    RETRY_PAUSE_MS = 100,
    DEFAULT_TIMEOUT_MS = 60000,
    /* Lets the broker's own timeout come first, since its answer says more. */
    ANSWER_GRACE_MS = 5000,
};

struct AdminClient {
    Arena arena;
    ClientOptions options;
    ClientSecurity *own_security; /* NULL if that of the options is borrowed */
    int32_t timeout_ms;
    Client *bootstrap;
    GHashTable *brokers; /* from an id to its Client */
    MetadataBroker coordinator;
};

static bool apply_setting(AdminClient *admin, const Property *setting, GError **error)
{
    gint64 number;
    if (g_str_equal(setting->name, "client.id")) {
        admin->options.client_id = arena_cstr(&admin->arena, str_of(setting->value));
    } else if (g_str_equal(setting->name, "request.timeout.ms") ||
               g_str_equal(setting->name, "default.api.timeout.ms")) {
        if (!g_ascii_string_to_signed(setting->value, 10, 1, INT32_MAX, &number, NULL))
            return fail(error, ERROR_CONFIG, CAUSE("%s is \"%s\"", setting->name, setting->value),
                        REMEDY("Give it a positive number of milliseconds."));
        admin->timeout_ms = admin->timeout_ms ? MIN(admin->timeout_ms, number) : number;
    } else if (!client_security_reads(admin->options.security, setting->name)) {
        LOG_WARN("The setting %s has no effect on this command.", setting->name);
    }
    return true;
}

static bool parse_servers(Arena *arena, const char *servers, EndpointArray *endpoints, GError **error)
{
    g_auto(GStrv) addresses = g_strsplit(servers, ",", -1);
    ARENA_ARRAY_RESERVE(arena, endpoints, g_strv_length(addresses));
    for (char **address = addresses; *address; address++) {
        if (!*g_strstrip(*address))
            continue;
        const char *url = strstr(*address, "://") ? *address : arena_printf(arena, "PLAINTEXT://%s", *address).data;
        if (!endpoint_parse(arena, url, ARRAY_PUSH(endpoints, (Endpoint){0})))
            return (!strchr(*address, '/') || check_not_zookeeper(servers, error)) &&
                   fail(error, ERROR_CONFIG, CAUSE("\"%s\" is not a server's address", *address),
                        REMEDY("Write it as host:port, such as localhost:9092."));
    }
    return endpoints->count || fail(error, ERROR_CONFIG, CAUSE("The list of bootstrap servers is empty"),
                                    REMEDY("Name one, such as localhost:9092."));
}

/* `is_refused` tells whether a server turned us away, which waiting does not cure. */
static bool try_servers(Client *client, EndpointArray servers, GString *failures, bool *is_refused)
{
    g_string_truncate(failures, 0);
    FOR_EACH (server, servers) {
        g_autoptr(GError) error = NULL;
        client_set_address(client, server->host, server->port);
        if (client_negotiate(client, API_METADATA, api_schema(API_METADATA)->last_version,
                             deadline_after(CONNECT_TIMEOUT_MS), &error) >= 0)
            return true;
        *is_refused |= error->code == ERROR_AUTHENTICATION;
        g_string_append_printf(failures, "%s%s ", error->message, g_str_has_suffix(error->message, ".") ? "" : ".");
    }
    return false;
}

static bool reach_a_server(AdminClient *admin, const char *typed, EndpointArray servers, GError **error)
{
    g_autoptr(GString) failures = g_string_new(NULL);
    int64_t deadline_ms = deadline_after(BOOTSTRAP_PATIENCE_MS);
    bool is_refused = false;
    for (bool is_first = true; !try_servers(admin->bootstrap, servers, failures, &is_refused); is_first = false) {
        if (is_refused)
            return fail(error, ERROR_AUTHENTICATION, CAUSE("%s", g_strchomp(failures->str)), NO_REMEDY);
        if (is_first && !check_not_zookeeper(typed, error))
            return false;
        if (!admin_client_pause(admin, deadline_ms)) {
            g_set_error(error, ODRADEK_ERROR, ERROR_NETWORK, "%sCheck the address, and that the broker is running.",
                        failures->str);
            return false;
        }
    }
    return true;
}

static AdminClient *admin_client_new(void)
{
    AdminClient *admin = g_new0(AdminClient, 1);
    admin->options = (ClientOptions){.client_id = "odradek-admin", .connect_timeout_ms = CONNECT_TIMEOUT_MS};
    admin->brokers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)client_free);
    return admin;
}

static bool bootstrap(AdminClient *admin, const char *servers, GError **error)
{
    admin->timeout_ms = admin->timeout_ms ?: DEFAULT_TIMEOUT_MS;
    EndpointArray endpoints;
    return parse_servers(&admin->arena, servers, &endpoints, error) &&
           (admin->bootstrap = client_new(&admin->options, error)) && reach_a_server(admin, servers, endpoints, error);
}

AdminClient *admin_client_connect(const char *servers, const Properties *settings, GError **error)
{
    g_autoptr(AdminClient) admin = admin_client_new();
    if (!(admin->options.security = admin->own_security = client_security_for_command(settings, error)))
        return NULL;
    FOR_EACH_PROPERTY (setting, settings)
        if (!g_str_equal(setting->name, "bootstrap.servers") && !apply_setting(admin, setting, error))
            return NULL;
    return bootstrap(admin, servers, error) ? g_steal_pointer(&admin) : NULL;
}

AdminClient *admin_client_connect_as(const char *servers, const ClientSecurity *security, GError **error)
{
    static const ClientSecurity none = {SECURITY_PLAINTEXT};
    g_autoptr(AdminClient) admin = admin_client_new();
    admin->options.security = security ?: &none;
    return bootstrap(admin, servers, error) ? g_steal_pointer(&admin) : NULL;
}

void admin_client_free(AdminClient *admin)
{
    g_clear_pointer(&admin->bootstrap, client_free);
    g_hash_table_unref(admin->brokers);
    g_clear_pointer(&admin->own_security, client_security_free);
    arena_release(&admin->arena);
    g_free(admin);
}

const ClientSecurity *admin_client_security(const AdminClient *admin)
{
    return admin->options.security;
}

int32_t admin_client_timeout_ms(const AdminClient *admin)
{
    return admin->timeout_ms;
}

bool admin_client_pause(AdminClient *admin, int64_t deadline_ms)
{
    return monotonic_ms() < deadline_ms && client_pause(admin->bootstrap, deadline_after(RETRY_PAUSE_MS));
}

static void *call(AdminClient *admin, Client *client, int16_t api_key, const void *request, GError **error)
{
    int64_t deadline_ms = deadline_after((int64_t)admin->timeout_ms + ANSWER_GRACE_MS);
    int16_t version = client_negotiate(client, api_key, api_schema(api_key)->last_version, deadline_ms, error);
    if (version < 0)
        return NULL;
    g_autoptr(GError) cause = NULL;
    void *response = client_call(client, api_key, version, request, deadline_ms, &admin->arena, &cause);
    client_keep_answer(client, &admin->arena);
    /* A listener with SASL tells anyone its versions, and then hangs up without a word. */
    bool may_lack_login = !response && !admin->options.security->login && monotonic_ms() < deadline_ms;
    if (!response && (!may_lack_login || check_not_refused(client_address(client), admin->options.security, error)))
        g_propagate_error(error, g_steal_pointer(&cause));
    return response;
}

int16_t admin_client_version(AdminClient *admin, int16_t api_key, GError **error)
{
    return client_negotiate(admin->bootstrap, api_key, api_schema(api_key)->last_version,
                            deadline_after(admin->timeout_ms), error);
}

void *admin_client_call(AdminClient *admin, int16_t api_key, const void *request, GError **error)
{
    return call(admin, admin->bootstrap, api_key, request, error);
}

void *admin_client_call_broker(AdminClient *admin, const MetadataBroker *broker, int16_t api_key, const void *request,
                               GError **error)
{
    Client *client = g_hash_table_lookup(admin->brokers, GINT_TO_POINTER(broker->node_id));
    if (!client) {
        if (!(client = client_new(&admin->options, error)))
            return NULL;
        g_hash_table_insert(admin->brokers, GINT_TO_POINTER(broker->node_id), client);
    }
    g_autofree char *host = str_dup(broker->host);
    client_set_address(client, host, broker->port);
    return call(admin, client, api_key, request, error);
}

static int compare_brokers(const void *a, const void *b)
{
    return compare_numbers(((const MetadataBroker *)a)->node_id, ((const MetadataBroker *)b)->node_id);
}

MetadataResponse *admin_client_describe_cluster(AdminClient *admin, bool with_topics, GError **error)
{
    MetadataResponse *cluster =
        admin_client_call(admin, API_METADATA, &(MetadataRequest){.topics.is_null = with_topics}, error);
    if (cluster && cluster->brokers.count > 1)
        qsort(cluster->brokers.items, cluster->brokers.count, sizeof *cluster->brokers.items, compare_brokers);
    return cluster;
}

static const MetadataBroker *find_controller(const MetadataResponse *cluster)
{
    FOR_EACH (broker, cluster->brokers)
        if (broker->node_id == cluster->controller_id)
            return broker;
    return NULL;
}

void *admin_client_call_controller(AdminClient *admin, int16_t api_key, const void *request, FirstError *first_error,
                                   GError **error)
{
    int64_t deadline_ms = deadline_after(admin->timeout_ms);
    do {
        const MetadataResponse *cluster = admin_client_describe_cluster(admin, false, error);
        if (!cluster)
            return NULL;
        const MetadataBroker *controller = find_controller(cluster);
        if (controller) {
            void *response = admin_client_call_broker(admin, controller, api_key, request, error);
            if (!response || first_error(response) != KAFKA_NOT_CONTROLLER)
                return response;
        }
    } while (admin_client_pause(admin, deadline_ms));

    fail(
        error, ERROR_NETWORK,
        CAUSE("The cluster at %s has had no controller for %d ms", client_address(admin->bootstrap), admin->timeout_ms),
        REMEDY("Check that its brokers can reach ZooKeeper."));
    return NULL;
}

void *admin_client_call_once_loaded(AdminClient *admin, const MetadataBroker *broker, int16_t api_key,
                                    const void *request, FirstError *first_error, GError **error)
{
    int64_t deadline_ms = deadline_after(admin->timeout_ms);
    void *response;
    do
        response = admin_client_call_broker(admin, broker, api_key, request, error);
    while (response && first_error(response) == KAFKA_COORDINATOR_LOAD_IN_PROGRESS &&
           admin_client_pause(admin, deadline_ms));
    return response;
}

static bool is_between_coordinators(KafkaError code)
{
    return code == KAFKA_COORDINATOR_NOT_AVAILABLE || code == KAFKA_COORDINATOR_LOAD_IN_PROGRESS ||
           code == KAFKA_NOT_COORDINATOR;
}

typedef struct {
    int8_t key_type;
    const char *noun, *topic, *replication_setting;
} CoordinatorKind;

static const CoordinatorKind OF_GROUPS = {0, "group", OFFSETS_TOPIC, "offsets.topic.replication.factor"};
static const CoordinatorKind OF_TRANSACTIONS = {1, "transactional id", TRANSACTION_STATE_TOPIC,
                                                "transaction.state.log.replication.factor"};

static bool fail_without_coordinator(KafkaError code, const CoordinatorKind *kind, Str key, GError **error)
{
    if (code == KAFKA_GROUP_AUTHORIZATION_FAILED || code == KAFKA_TRANSACTIONAL_ID_AUTHORIZATION_FAILED)
        return fail(error, ERROR_CONFIG, CAUSE("Not authorized to access the %s '%.*s'", kind->noun, STR_ARGS(key)),
                    REMEDY("This user needs an ACL that allows Describe on it."));
    bool may_pass = is_between_coordinators(code);
    return fail(error, may_pass ? ERROR_NETWORK : ERROR_CONFIG,
                CAUSE("No coordinator serves the %s '%.*s': %s", kind->noun, STR_ARGS(key), kafka_error_name(code)),
                may_pass ? REMEDY("Check that %s has leaders, or that there are as many brokers as %s.", kind->topic,
                                  kind->replication_setting)
                         : NO_REMEDY);
}

static bool find_coordinator(AdminClient *admin, const CoordinatorKind *kind, Str key, GError **error)
{
    FindCoordinatorRequest request = {.key = key, .key_type = kind->key_type, .coordinator_keys = {&key, 1}};
    const FindCoordinatorResponse *response = admin_client_call(admin, API_FIND_COORDINATOR, &request, error);
    if (!response)
        return false;
    /* Version 4 moved the answer into a list. */
    FindCoordinatorResult found =
        response->coordinators.count
            ? response->coordinators.items[0]
            : (FindCoordinatorResult){key, response->node_id, response->host, response->port, response->error_code};
    admin->coordinator = (MetadataBroker){found.node_id, found.host, found.port};
    return !found.error_code || fail_without_coordinator(found.error_code, kind, key, error);
}

static void *call_coordinator(AdminClient *admin, const CoordinatorKind *kind, Str key, int16_t api_key,
                              const void *request, FirstError *first_error, GError **error)
{
    int64_t deadline_ms = deadline_after(admin->timeout_ms);
    GError *failure = NULL;
    do {
        g_clear_error(&failure);
        void *response = find_coordinator(admin, kind, key, &failure)
                             ? admin_client_call_broker(admin, &admin->coordinator, api_key, request, &failure)
                             : NULL;
        if (response && !is_between_coordinators(first_error(response)))
            return response;
        if (response)
            fail_without_coordinator(first_error(response), kind, key, &failure);
    } while (g_error_matches(failure, ODRADEK_ERROR, ERROR_NETWORK) && admin_client_pause(admin, deadline_ms));
    g_propagate_error(error, failure);
    return NULL;
}

void *admin_client_call_coordinator(AdminClient *admin, Str group, int16_t api_key, const void *request,
                                    FirstError *first_error, GError **error)
{
    return call_coordinator(admin, &OF_GROUPS, group, api_key, request, first_error, error);
}

void *admin_client_call_transaction_coordinator(AdminClient *admin, Str transactional_id, int16_t api_key,
                                                const void *request, FirstError *first_error, GError **error)
{
    return call_coordinator(admin, &OF_TRANSACTIONS, transactional_id, api_key, request, first_error, error);
}

const MetadataBroker *admin_client_last_coordinator(const AdminClient *admin)
{
    return &admin->coordinator;
}
