/* peer_pool.h - short calls to other brokers, made on the thread of the request that needs the answer.
 *
 * Each broker gets a few connections, which are opened when they are needed and then kept.
 *
 * Ownership  Borrows the cache. An answer lives wholly in the arena.
 * Threads    Any, with no lock held. peer_pool_shut_down() may be called during a call.
 */
#pragma once

#include "cluster/metadata.h"

struct ClientSecurity;
typedef struct PeerPool PeerPool;

typedef struct {
    int32_t broker_id;
    int16_t api_key;
    int16_t lowest_version; /* the newest that both ends know is used */
    const void *request;
    int64_t deadline_ms; /* monotonic */
} PeerCall;

/* `listener` is the inter-broker listener's name. Strings are copied. */
PeerPool *peer_pool_new(MetadataCache *cache, const char *listener, const struct ClientSecurity *security,
                        const char *client_id);
void peer_pool_free(PeerPool *pool);

/* Makes one attempt, which is given up if the broker leaves the metadata, and returns the response struct.
 * NULL with ERROR_CONFIG means that the broker is too old for the request. */
void *peer_pool_call(PeerPool *pool, const PeerCall *call, Arena *arena, GError **error);

/* Ends the calls in progress at once, and every later one. */
void peer_pool_shut_down(PeerPool *pool);
