/* offer.h - the requests that clients are offered: those that the protocol version can carry, and that every live
 * broker offers. The others are still answered.
 *
 * Some clients ask one broker what it serves and assume the same of all, and others change what they write when they
 * meet a newer one. So a broker that joins a cluster of an older release must not look newer than its peers.
 *
 * Ownership  Borrows the metadata cache.
 * Threads    Any. A thread of its own asks the peers, after the metadata has changed.
 */
#pragma once

#include "cluster/metadata.h"
#include "protocol/ibp.h"

/* The newest version of each request. */
struct ClientSecurity;
typedef struct {
    int16_t versions[API_KEY_LIMIT];
} Offer;

enum { NOT_OFFERED = -1 };

/* Takes out of `offer` what brokers at that inter.broker.protocol.version could not replicate or store. */
void offer_fit_to_protocol(Offer *offer, const Ibp *ibp);

/* A client whose id starts with this is one of ours, which asks each broker and must learn what that one can do. */
#define OWN_CLIENT_ID_PREFIX "odradek-"

typedef struct PeerOffers PeerOffers;

/* First asks the `registered` brokers, for two seconds at most, so that the first client already gets a true answer.
 * NULL when the process is out of descriptors. */
PeerOffers *peer_offers_new(MetadataCache *cache, int32_t broker_id, const char *listener,
                            const struct ClientSecurity *security, BrokerInfoArray registered, GError **error);
void peer_offers_free(PeerOffers *offers);

/* Takes out of `offer` what some live broker does not offer. A broker that has never answered has no say. */
void peer_offers_narrow(PeerOffers *offers, Offer *offer);
