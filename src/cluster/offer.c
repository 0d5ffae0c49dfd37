#include "cluster/offer.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/thread.h"
#include "client/client.h"

enum {
    ANSWER_WAIT_MS = 2000,
    FIRST_RETRY_MS = 100,
    /* A broker may be replaced without ever being seen to leave, so any news is a reason to ask again, but not often.
     */
    LONGEST_PAUSE_MS = 30000,
};

/* A client uses a feature once it is offered the request that brought it. These need more than old versions carry. */
static const struct {
    int16_t api_key;
    const char *carried_since;
    int16_t newest_before;
} limits[] = {
    /* Headers, producer ids and transactions need message format 2. */
    {API_PRODUCE, "0.11.0-IV0", 2},
    {API_INIT_PRODUCER_ID, "0.11.0-IV0", NOT_OFFERED},
    {API_ADD_PARTITIONS_TO_TXN, "0.11.0-IV0", NOT_OFFERED},
    {API_ADD_OFFSETS_TO_TXN, "0.11.0-IV0", NOT_OFFERED},
    {API_END_TXN, "0.11.0-IV0", NOT_OFFERED},
    {API_WRITE_TXN_MARKERS, "0.11.0-IV0", NOT_OFFERED},
    {API_TXN_OFFSET_COMMIT, "0.11.0-IV0", NOT_OFFERED},
    /* Followers learn where a log starts from Fetch v5. */
    {API_DELETE_RECORDS, "0.11.0-IV1", NOT_OFFERED},
    /* An older Kafka does not start on a directory with a replica on its way there. */
    {API_ALTER_REPLICA_LOG_DIRS, "1.1-IV0", NOT_OFFERED},
    /* zstd */
    {API_PRODUCE, "2.1-IV0", 6},
    /* Static members */
    {API_JOIN_GROUP, "2.3-IV0", 4},
    {API_SYNC_GROUP, "2.3-IV0", 2},
    {API_HEARTBEAT, "2.3-IV0", 2},
    {API_OFFSET_COMMIT, "2.3-IV0", 6},
    /* From these on, clients rely on the leader epochs that they are told. Older brokers tell none, or stale ones. */
    {API_METADATA, "2.4-IV0", 8},
    {API_FETCH, "2.4-IV0", 11},
};

void offer_fit_to_protocol(Offer *offer, const Ibp *ibp)
{
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (ibp < ibp_parse(limits[i].carried_since))
            offer->versions[limits[i].api_key] = MIN(offer->versions[limits[i].api_key], limits[i].newest_before);
}

typedef struct {
    Offer offer; /* its latest answer */
    int64_t due_ms;
    int64_t pause_ms; /* between this question and the next */
    bool wants_asking;
} Peer;

struct PeerOffers {
    MetadataCache *cache;
    MetadataWatch watch;
    int32_t broker_id;
    char *listener;
    pthread_t thread;
    atomic_bool is_stopping;

    /* The thread's. */
    Client *client;
    GHashTable *peers; /* by id */

    Mutex lock;
    Offer common;
};

static Offer uniform_offer(int16_t version)
{
    Offer offer;
    for (int key = 0; key < API_KEY_LIMIT; key++)
        offer.versions[key] = version;
    return offer;
}

static void narrow(Offer *offer, const Offer *other)
{
    for (int key = 0; key < API_KEY_LIMIT; key++)
        offer->versions[key] = MIN(offer->versions[key], other->versions[key]);
}

static void publish(PeerOffers *offers)
{
    Offer common = uniform_offer(INT16_MAX);
    GHashTableIter each;
    g_hash_table_iter_init(&each, offers->peers);
    for (void *peer; g_hash_table_iter_next(&each, NULL, &peer);)
        narrow(&common, &((Peer *)peer)->offer);
    LOCK_SCOPE(&offers->lock);
    offers->common = common;
}

static void ask(PeerOffers *offers, Peer *peer, const Endpoint *endpoint, int64_t deadline_ms)
{
    g_auto(Arena) arena = {0};
    client_set_address(offers->client, endpoint->host, endpoint->port);
    const ApiVersionsResponse *answer =
        client_call(offers->client, API_API_VERSIONS, 0, &(ApiVersionsRequest){0}, deadline_ms, &arena, NULL);
    peer->wants_asking = !answer || answer->error_code != KAFKA_NONE;
    if (!peer->wants_asking) {
        peer->offer = uniform_offer(NOT_OFFERED);
        FOR_EACH (range, answer->api_keys)
            if (range->api_key >= 0 && range->api_key < API_KEY_LIMIT)
                peer->offer.versions[range->api_key] = range->max_version;
        publish(offers);
    }
    client_disconnect(offers->client);
    peer->pause_ms = peer->wants_asking ? CLAMP(2 * peer->pause_ms, FIRST_RETRY_MS, LONGEST_PAUSE_MS) : 0;
    peer->due_ms = deadline_after(peer->wants_asking ? peer->pause_ms : LONGEST_PAUSE_MS);
}

static Peer *peer_with_id(PeerOffers *offers, int32_t id)
{
    Peer *peer = g_hash_table_lookup(offers->peers, GINT_TO_POINTER(id));
    if (!peer) {
        peer = g_new(Peer, 1);
        *peer = (Peer){uniform_offer(INT16_MAX), .wants_asking = true};
        g_hash_table_insert(offers->peers, GINT_TO_POINTER(id), peer);
    }
    return peer;
}

/* Returns when the next one is due. */
static int64_t ask_those_due(PeerOffers *offers, BrokerInfoArray brokers, int64_t deadline_ms)
{
    int64_t next_ms = NO_DEADLINE;
    FOR_EACH (broker, brokers) {
        const Endpoint *endpoint = endpoints_find(broker->endpoints, offers->listener);
        if (broker->id == offers->broker_id || !endpoint)
            continue;
        Peer *peer = peer_with_id(offers, broker->id);
        if (peer->wants_asking && peer->due_ms <= monotonic_ms())
            ask(offers, peer, endpoint, MIN(deadline_ms, deadline_after(ANSWER_WAIT_MS)));
        if (peer->wants_asking)
            next_ms = MIN(next_ms, peer->due_ms);
    }
    return next_ms;
}

static void take_news(PeerOffers *offers, const Metadata *metadata)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, offers->peers);
    for (void *id, *peer; g_hash_table_iter_next(&each, &id, &peer);) {
        if (metadata_broker(metadata, GPOINTER_TO_INT(id)))
            ((Peer *)peer)->wants_asking = true;
        else
            g_hash_table_iter_remove(&each);
    }
    publish(offers);
}

static void *follow_peers(void *argument)
{
    PeerOffers *offers = argument;
    g_autoptr(Metadata) seen = NULL;
    while (!offers->is_stopping) {
        g_autoptr(Metadata) metadata = metadata_cache_get(offers->cache);
        bool is_news = metadata != seen && metadata_brokers(metadata).count > 0;
        if (is_news)
            take_news(offers, metadata);
        g_clear_pointer(&seen, metadata_unref);
        seen = g_steal_pointer(&metadata);
        int64_t next_ms = ask_those_due(offers, metadata_brokers(seen), NO_DEADLINE);

        /* A call sleeps on the same wakeup, and may have taken its signal. */
        metadata = metadata_cache_get(offers->cache);
        if (metadata == seen && !offers->is_stopping)
            wakeup_sleep(client_wakeup(offers->client), -1, 0, next_ms);
    }
    return NULL;
}

PeerOffers *peer_offers_new(MetadataCache *cache, int32_t broker_id, const char *listener,
                            const struct ClientSecurity *security, BrokerInfoArray registered, GError **error)
{
    Client *client =
        client_new(&(ClientOptions){.client_id = OWN_CLIENT_ID_PREFIX "peer", .security = security}, error);
    if (!client)
        return NULL;
    PeerOffers *offers = g_new(PeerOffers, 1);
    *offers = (PeerOffers){.cache = cache,
                           .broker_id = broker_id,
                           .listener = g_strdup(listener),
                           .client = client,
                           .peers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .lock = MUTEX_INIT(LOCK_LEAF),
                           .common = uniform_offer(INT16_MAX)};
    ask_those_due(offers, registered, deadline_after(ANSWER_WAIT_MS));
    metadata_cache_watch(cache, &offers->watch, client_wakeup(client));
    offers->thread = thread_start("peer-offers", follow_peers, offers);
    return offers;
}

void peer_offers_free(PeerOffers *offers)
{
    offers->is_stopping = true;
    client_shut_down(offers->client);
    pthread_join(offers->thread, NULL);
    metadata_cache_unwatch(offers->cache, &offers->watch);
    client_free(offers->client);
    g_hash_table_unref(offers->peers);
    g_free(offers->listener);
    g_free(offers);
}

void peer_offers_narrow(PeerOffers *offers, Offer *offer)
{
    LOCK_SCOPE(&offers->lock);
    narrow(offer, &offers->common);
}
