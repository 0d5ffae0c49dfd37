/* request.h - what a handler is given besides the message itself.
 *
 * A handler maps a generated request struct to a generated response struct, which starts out with the protocol's
 * defaults. Both, and all that is in the arena, live until the answer has been sent, so a handler frees nothing.
 *
 * Threads  The connection's, with no lock held. A handler may block; that stalls only its own client.
 */
#pragma once

#include <stdatomic.h>

#include "api/setbacks.h"
#include "cluster/metadata.h"
#include "config/dynamic_config.h"
#include "net/connection.h"
#include "protocol/errors.h"
#include "shard/sleeper.h"

/* The parts of the broker that handlers use. Filled in before the first connection, and constant from then on. */
typedef struct {
    int32_t broker_id;
    const char *cluster_id;
    const BrokerConfig *config;
    DynamicConfig *dynamic_config;
    struct ZkSession *zookeeper;
    MetadataCache *metadata;
    struct PeerOffers *peer_offers;
    struct Replicas *replicas;
    struct FetchSessions *fetch_sessions;
    struct Controller *controller;
    struct Coordinator *groups;
    struct ProducerIds *producer_ids;
    struct PeerPool *peers;
    struct TlsListeners *tls;
    const struct ClientSecurity *peer_security; /* for the inter-broker listener */
    struct Quotas *quotas;
    struct RequestCounts *request_counts;

    /* Returns once this broker has applied the changes to settings that ZooKeeper holds now, or at the deadline. */
    void (*await_settings)(void *follower, int64_t deadline_ms);
    void *config_follower;
    const _Atomic int64_t *features_epoch; /* -1 while there is none */
    struct TxnCoordinator *transactions;
    const Ibp *oldest_kafka; /* the earliest release that this broker may stand in for, or NULL */

    /* Each is NULL where the settings do not ask for it. */
    struct Authentication *authentication;
    struct Tokens *tokens;
    struct Authorizer *authorizer;
} Services;

typedef struct Request Request;

/* An answer that must wait while later requests are already being read. The frame is gone by then, so neither the
 * response nor `finish` may look into it. */
typedef struct Deferral {
    const atomic_int *outstanding; /* whoever takes this to zero signals request_wakeup() */
    int64_t deadline_ms;
    /* Called once: when nothing is outstanding, at the deadline, or when the connection ends. */
    void (*finish)(struct Deferral *deferral, Request *req);
} Deferral;

struct Request {
    RequestHeader header;
    Arena *arena;
    const Services *services;
    Connection *connection;
    const char *listener; /* the name of the one that the client connected to */
    const Caller *caller;
    Setbacks *setbacks; /* the connection's */
    int64_t began_us;

    /* What a handler may set. */
    bool has_no_answer;
    bool is_from_follower;
    const char *closes_because; /* instead of answering */
    Deferral *deferral;
    int64_t paused_until_ms; /* or 0: see throttling.h */

    Wakeup **wakeup;          /* private: see request_wakeup() */
    int64_t work_deadline_ms; /* private: see request_is_out_of_time() */
};

/* The current snapshot. It lasts as long as the request, so the answer may point into it. */
const Metadata *request_metadata(Request *req);

/* What others signal to end this request's wait. Borrowed. */
Wakeup *request_wakeup(Request *req);

/* Sleeps until request_wakeup() is signalled, though it may return early: check, then sleep.
 * False when waiting is over: the monotonic deadline has passed, the client has hung up, or the broker is stopping. */
bool request_sleep(Request *req, int64_t deadline_ms);

/* Those two, for code that knows no requests. */
Sleeper request_sleeper(Request *req);

/* To ask before each piece of work that a request can have done at length. True once request.timeout.ms has passed
 * since the first call, or the broker is stopping. */
bool request_is_out_of_time(Request *req);

/* A request may name one large thing any number of times. This counts an answer's bytes, and once they are too many,
 * returns false and has the connection closed. */
bool request_answer_fits(Request *req, size_t *total_bytes, size_t more_bytes);
