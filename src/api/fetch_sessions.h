/* fetch_sessions.h - the sessions that let a client name only the partitions that changed since its last Fetch.
 *
 * Ownership  The cache owns a session, but lends it to one request at a time: take it, use it, give it back.
 *            Free the cache before the replicas, whose partitions its sessions watch.
 * Threads    Any. The cache's lock is a leaf.
 */
#pragma once

#include "protocol/errors.h"

typedef struct FetchSessions FetchSessions;

FetchSessions *fetch_sessions_new(int max_sessions);
void fetch_sessions_free(FetchSessions *cache);
