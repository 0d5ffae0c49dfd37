/* peers.h - what kind of broker stands behind each registration, and what it speaks. */
#pragma once

#include "client/security.h"
#include "protocol/endpoint.h"
#include "zk/broker_notes.h"

typedef enum {
    PEER_SILENT, /* it has left no note, and did not answer */
    PEER_KAFKA,
    PEER_ODRADEK,
} PeerKind;

typedef struct {
    int32_t id;
    int64_t epoch;
    EndpointArray endpoints;
    const Endpoint *endpoint; /* the one that was asked, or else the first */
    bool is_to_be_asked;
    PeerKind kind;
    const char *silence;         /* why there was no answer, or NULL */
    bool failed_to_authenticate; /* the cause of that is a certificate or a login */
    const Ibp *release;          /* of Kafka; NULL if it is older than 0.10.2 */
    const BrokerNote *note;      /* of Odradek; NULL for the first version, which wrote none */
    const Ibp *protocol;         /* or NULL, if it does not say */
    int32_t min_insync_replicas; /* or 0, likewise */
    bool withholds_settings;     /* by its ACLs */
    bool has_tiered_storage, is_migrating_to_kraft;
} Peer;

typedef ARRAY_OF(Peer) Peers;

enum { NO_BROKER_ID = -1 };

typedef struct {
    int32_t skipped_id; /* or NO_BROKER_ID */
    bool asks_everyone; /* and not only those that have left no note */
} PeerSearch;

/* What ZooKeeper says of the live brokers. peers_ask() adds what they say themselves. */
bool peers_read(Zk zk, Arena *arena, PeerSearch search, Peers *peers, BrokerNotes *notes, GError **error);

/* Whether one that is to be asked has a listener with TLS or SASL. If not, a route needs no security. */
bool peers_use_security(Peers peers);

/* A broker that lacks the listener is asked at its first of the same protocol, or else at its first plain one. */
typedef struct {
    const char *listener;           /* or NULL */
    const ClientSecurity *security; /* or NULL */
    int64_t patience_ms;            /* 0: eight seconds */
} PeerRoute;

/* The way that a broker with this config takes. It lives in the arena, and borrows from the config. */
G_GNUC_WARN_UNUSED_RESULT
bool peer_route_of_broker(Arena *arena, const BrokerConfig *config, PeerRoute *route, GError **error);

/* Asks them all at once. */
void peers_ask(Arena *arena, Peers peers, PeerRoute route);

/* Whether it stands for controller. */
static inline bool peer_is_eligible(const Peer *peer)
{
    return !peer->note || peer->note->is_eligible_as_controller;
}
