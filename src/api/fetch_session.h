/* fetch_session.h - the partitions that one client is fetching, and what it has been told of each.
 *
 * Every Fetch has a session; one that is not kept in the cache lasts for that request only. A partition is active while
 * there may be something to tell. The others are parked until the client or a watch says otherwise, and cost nothing.
 *
 * Threads  The request that has it.
 */
#pragma once

#include "replica/partition.h"

typedef struct {
    Uuid topic_id;       /* zero before Fetch v13 */
    TopicPartition name; /* from v13 the topic is left empty: the id is looked up for each read */
} FetchKey;

typedef struct {
    FetchKey key;
    FetchPartition asked;
    int64_t told_high_watermark, told_log_start;
    Partition *partition; /* a reference to the one that it watches, or NULL */
    Watch watch;
    bool has_fired;   /* since it was last read */
    bool is_in_arena; /* the session's */
    ListLink in_active;
} FetchEntry;

typedef struct {
    GHashTable *entries; /* FetchKey -> FetchEntry */
    ListLink active;     /* in the order to read them */
    size_t active_count;
    size_t memory; /* roughly */
    Arena arena;   /* the entries of the full request that began it, which most often is also its last */
    WatchSet watches;
    uint64_t acl_generation; /* under which all entries were last read */

    /* The cache's. */
    int32_t id, next_epoch;
    bool uses_topic_ids, is_for_follower;
    bool is_lent, is_closed;
    int64_t last_used_ms;
    size_t counted_memory;
    ListLink in_cache;
} FetchSession;

/* A full request names every partition, and either opens a session or wants none. Any other is incremental. */
enum { FETCH_OPENS_SESSION = 0, FETCH_WITHOUT_SESSION = -1 };

static inline bool fetch_is_full(const FetchRequest *request)
{
    return request->session_epoch == FETCH_OPENS_SESSION || request->session_epoch == FETCH_WITHOUT_SESSION;
}

/* It moved to a tagged field in v15. Whichever field a version lacks is -1. */
static inline int32_t fetch_replica_id(const FetchRequest *request)
{
    return MAX(request->replica_id, request->replica_state.replica_id);
}

FetchSession *fetch_session_new(void);
void fetch_session_free(FetchSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FetchSession, fetch_session_free)

/* Adds, updates and forgets the partitions that the request names. */
void fetch_session_apply(FetchSession *session, const FetchRequest *request);

/* Activates the partitions whose watches have fired. */
void fetch_session_begin_pass(FetchSession *session, size_t min_bytes);

/* Makes the entry watch this partition, which may be NULL, from its next read on. */
void fetch_entry_attach(FetchEntry *entry, Partition *partition);

void fetch_session_activate_all(FetchSession *session);
void fetch_session_park(FetchSession *session, FetchEntry *entry);
/* So that the others get their turn at a limited answer. */
void fetch_session_move_last(FetchSession *session, FetchEntry *entry);
