/* fetch_sessions.h - keeps fetch sessions between requests, so that a client need name only what has changed.
 *
 * Ownership  The cache owns a session, but lends it to one request at a time: borrow it, use it, give it back.
 *            Free the cache before the replicas, whose partitions its sessions watch.
 * Threads    Any. The cache's lock is a leaf.
 */
#pragma once

#include "api/fetch_session.h"

typedef struct FetchSessions FetchSessions;

FetchSessions *fetch_sessions_new(int max_sessions);
void fetch_sessions_free(FetchSessions *cache);

/* The session that an incremental request names, or a new one for a full request. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError fetch_sessions_borrow(FetchSessions *cache, const FetchRequest *request, bool uses_topic_ids,
                                 FetchSession **session);

/* Returns the id to answer with: 0 if the session is not kept, because it is not wanted, empty, or finds no room. */
int32_t fetch_sessions_give_back(FetchSessions *cache, FetchSession *session, bool is_wanted);
