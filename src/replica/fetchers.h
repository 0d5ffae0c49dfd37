/* fetchers.h - the fetchers of this broker: num.replica.fetchers for each leader, started when first needed.
 *
 * Threads  The one that holds LOCK_CONTROL.
 */
#pragma once

#include "replica/replicas.h"

typedef struct Fetchers Fetchers;

/* Borrows the options. */
Fetchers *fetchers_new(const ReplicasOptions *options);
void fetchers_free(Fetchers *fetchers);

/* True if that is a change. Every fetcher has then stopped, and each follower must be noted again. */
bool fetchers_resize(Fetchers *fetchers, int32_t per_leader);

/* The partition has begun, or ceased, to follow that leader. It takes effect with the next commit. */
void fetchers_note(Fetchers *fetchers, int32_t leader_id, Partition *partition);
void fetchers_commit(Fetchers *fetchers);
