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

/* The partition has begun, or ceased, to follow that leader. It takes effect with the next commit. */
void fetchers_note(Fetchers *fetchers, int32_t leader_id, Partition *partition);
void fetchers_commit(Fetchers *fetchers);
