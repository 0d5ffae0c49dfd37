/* peers.h - what kind of broker stands behind each registration, and what it speaks. */
#pragma once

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
    const Endpoint *endpoint;
    PeerKind kind;
    const char *silence;         /* why there was no answer, or NULL */
    const Ibp *release;          /* of Kafka; NULL if it is older than 0.10.2 */
    const BrokerNote *note;      /* of Odradek; NULL for the first version, which wrote none */
    const Ibp *protocol;         /* or NULL, if it does not say */
    int32_t min_insync_replicas; /* or 0, likewise */
    bool has_tiered_storage, is_migrating_to_kraft;
} Peer;

typedef ARRAY_OF(Peer) Peers;

enum { NO_BROKER_ID = -1 };

typedef struct {
    const char *listener; /* or NULL. A broker that lacks it is reached at its first plain one */
    int32_t skipped_id;   /* or NO_BROKER_ID */
    bool asks_everyone;   /* and not only those that have left no note */
} PeerSearch;

/* Asks the live brokers all at once, and waits a few seconds at most. */
bool peers_find(Zk zk, Arena *arena, PeerSearch search, Peers *peers, BrokerNotes *notes, GError **error);

/* Whether it stands for controller. */
static inline bool peer_is_eligible(const Peer *peer)
{
    return !peer->note || peer->note->is_eligible_as_controller;
}
