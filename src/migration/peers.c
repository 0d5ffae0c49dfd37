#include "migration/peers.h"

#include "base/thread.h"
#include "client/client.h"
#include "migration/releases.h"
#include "protocol/errors.h"
#include "zk/brokers.h"
#include "zk/paths.h"

enum { ANSWER_WAIT_MS = 8000, RESOURCE_BROKER = 4 };

#define PROTOCOL_SETTING "inter.broker.protocol.version"
#define MIN_ISR_SETTING "min.insync.replicas"
#define TIERED_STORAGE_SETTING "remote.log.storage.system.enable"
#define KRAFT_MIGRATION_SETTING "zookeeper.metadata.migration.enable"

typedef struct {
    Peer *peer;
    const ClientSecurity *security;
    int64_t deadline_ms;
    GError *error;
    pthread_t thread;
    bool has_thread;
} Inquiry;

static const char *value_in(Arena *arena, const DescribeConfigsResponse *answer, const char *name)
{
    FOR_EACH (result, answer->results)
        FOR_EACH (config, result->configs)
            if (str_equal(config->name, str_of(name)) && config->value.data)
                return arena_cstr(arena, config->value);
    return "";
}

/* The answer holds the values in force, whether or not the broker's file names them. */
static void ask_for_settings(Client *client, Peer *peer, int64_t deadline_ms, Arena *arena)
{
    Str names[] = {STR(PROTOCOL_SETTING), STR(MIN_ISR_SETTING), STR(TIERED_STORAGE_SETTING),
                   STR(KRAFT_MIGRATION_SETTING)};
    DescribeConfigsResource resource = {
        .resource_type = RESOURCE_BROKER,
        .resource_name = arena_printf(arena, "%d", peer->id),
        .configuration_keys = {names, G_N_ELEMENTS(names)},
    };
    const DescribeConfigsResponse *answer =
        client_call(client, API_DESCRIBE_CONFIGS, 0, &(DescribeConfigsRequest){.resources = {&resource, 1}},
                    deadline_ms, arena, NULL);
    if (!answer)
        return;
    FOR_EACH (result, answer->results)
        peer->withholds_settings |= result->error_code == KAFKA_CLUSTER_AUTHORIZATION_FAILED;
    peer->protocol = ibp_parse(value_in(arena, answer, PROTOCOL_SETTING));
    peer->min_insync_replicas = (int32_t)g_ascii_strtoll(value_in(arena, answer, MIN_ISR_SETTING), NULL, 10);
    peer->has_tiered_storage = g_str_equal(value_in(arena, answer, TIERED_STORAGE_SETTING), "true");
    peer->is_migrating_to_kraft = g_str_equal(value_in(arena, answer, KRAFT_MIGRATION_SETTING), "true");
}

static void *inquire(void *argument)
{
    Inquiry *inquiry = argument;
    Peer *peer = inquiry->peer;
    g_auto(Arena) arena = {0};
    int64_t deadline_ms = inquiry->deadline_ms;
    ClientOptions options = {.client_id = "odradek-survey",
                             .host = peer->endpoint->host,
                             .port = peer->endpoint->port,
                             .security = inquiry->security};
    g_autoptr(Client) client = client_new(&options, &inquiry->error);
    const ApiVersionsResponse *versions = client ? client_call(client, API_API_VERSIONS, 0, &(ApiVersionsRequest){0},
                                                               deadline_ms, &arena, &inquiry->error)
                                                 : NULL;
    if (!versions)
        return NULL;

    peer->kind = !peer->note && release_is_kafka(versions) ? PEER_KAFKA : PEER_ODRADEK;
    if (peer->kind == PEER_KAFKA)
        peer->release = release_that_answers(versions);
    /* Before 0.11 a broker cannot be asked, but 0.10.2 is also the only protocol that it can share with us. */
    if (peer->kind == PEER_KAFKA && (!peer->release || peer->release == ibp_parse("0.10.2")))
        peer->protocol = peer->release;
    else
        ask_for_settings(client, peer, deadline_ms, &arena);
    return NULL;
}

static const Endpoint *find_endpoint(EndpointArray endpoints, const char *listener, SecurityProtocol protocol)
{
    const Endpoint *named = listener ? endpoints_find(endpoints, listener) : NULL;
    if (named && named->protocol == protocol)
        return named;
    FOR_EACH (endpoint, endpoints)
        if (endpoint->protocol == protocol)
            return endpoint;
    return NULL;
}

static void begin_inquiry(Inquiry *inquiry, PeerRoute route)
{
    Peer *peer = inquiry->peer;
    SecurityProtocol protocol = route.security ? route.security->protocol : SECURITY_PLAINTEXT;
    const Endpoint *endpoint = find_endpoint(peer->endpoints, route.listener, protocol)
                                   ?: find_endpoint(peer->endpoints, NULL, SECURITY_PLAINTEXT);
    if (!endpoint) {
        fail(&inquiry->error, ERROR_CONFIG,
             CAUSE("it has no %s listener, and no settings were given for one that it has",
                   security_protocol_name(protocol)),
             NO_REMEDY);
        return;
    }
    peer->endpoint = endpoint;
    inquiry->security = endpoint->protocol == protocol ? route.security : NULL;
    inquiry->deadline_ms = deadline_after(route.patience_ms ?: ANSWER_WAIT_MS);
    inquiry->has_thread = thread_try_start(&inquiry->thread, "survey", inquire, inquiry) == 0;
    if (!inquiry->has_thread)
        inquire(inquiry);
}

void peers_ask(Arena *arena, Peers peers, PeerRoute route)
{
    ARRAY_OF(Inquiry) inquiries;
    ARENA_ARRAY_RESERVE(arena, &inquiries, peers.count);
    FOR_EACH (peer, peers)
        if (peer->is_to_be_asked)
            begin_inquiry(ARRAY_PUSH(&inquiries, (Inquiry){peer}), route);
    FOR_EACH (inquiry, inquiries) {
        if (inquiry->has_thread)
            pthread_join(inquiry->thread, NULL);
        if (inquiry->error) {
            inquiry->peer->silence = arena_cstr(arena, str_of(inquiry->error->message));
            inquiry->peer->failed_to_authenticate = inquiry->error->code == ERROR_AUTHENTICATION;
        }
        g_clear_error(&inquiry->error);
    }
}

bool peers_use_security(Peers peers)
{
    FOR_EACH (peer, peers)
        FOR_EACH (endpoint, peer->endpoints)
            if (peer->is_to_be_asked && endpoint->protocol != SECURITY_PLAINTEXT)
                return true;
    return false;
}

bool peer_route_of_broker(Arena *arena, const BrokerConfig *config, PeerRoute *route, GError **error)
{
    ClientSecurity *security = client_security_for_broker(config, config->inter_broker_listener_name, NULL, error);
    if (!security)
        return false;
    arena_defer(arena, (GDestroyNotify)client_security_free, security);
    *route = (PeerRoute){config->inter_broker_listener_name, security};
    return true;
}

static Peer peer_of(const BrokerInfo *broker, BrokerNotes notes, bool asks_everyone)
{
    Peer peer = {
        .id = broker->id, .epoch = broker->epoch, .endpoints = broker->endpoints, .endpoint = broker->endpoints.items};
    const BrokerNote *note = broker_notes_find(notes, broker->id);
    if (note && note->written_zxid == broker->epoch) {
        peer.kind = PEER_ODRADEK;
        peer.note = note;
        peer.protocol = note->lineage.protocol;
    }
    peer.is_to_be_asked = asks_everyone || !peer.note;
    return peer;
}

bool peers_read(Zk zk, Arena *arena, PeerSearch search, Peers *peers, BrokerNotes *notes, GError **error)
{
    /* In this order, so that no registration of Odradek's is seen without its note. */
    BrokerInfoArray brokers;
    if (!zk_check(zk_read_brokers(zk, arena, &brokers), "read", ZK_BROKER_IDS, error) ||
        !zk_check(zk_read_broker_notes(zk, arena, notes), "read", ZK_BROKER_NOTES, error))
        return false;
    ARENA_ARRAY_RESERVE(arena, peers, brokers.count);
    FOR_EACH (broker, brokers)
        if (broker->id != search.skipped_id)
            ARRAY_PUSH(peers, peer_of(broker, *notes, search.asks_everyone));
    return true;
}
