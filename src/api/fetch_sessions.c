#include "api/fetch_sessions.h"

#include "base/clock.h"

/* A session that has been unused this long gives way to any other. Before that, only a consumer's to a follower's. */
enum { STALE_AFTER_MS = 120000 };
#define MAX_MEMORY (256 * MIB)

struct FetchSessions {
    Mutex lock;
    guint max_sessions;
    GHashTable *by_id;
    ListLink resting; /* those not lent, least recently used first */
    size_t memory;
};

FetchSessions *fetch_sessions_new(int max_sessions)
{
    FetchSessions *cache = g_new(FetchSessions, 1);
    *cache = (FetchSessions){MUTEX_INIT(LOCK_LEAF), max_sessions, g_hash_table_new(g_int_hash, g_int_equal)};
    list_init(&cache->resting);
    return cache;
}

void fetch_sessions_free(FetchSessions *cache)
{
    LIST_FOR_EACH (FetchSession, session, &cache->resting, in_cache)
        fetch_session_free(session);
    g_hash_table_unref(cache->by_id);
    g_free(cache);
}

/* Returns the session for the caller to free once the lock is released; NULL if its borrower will. */
static FetchSession *close_session(FetchSessions *cache, FetchSession *session)
{
    g_hash_table_remove(cache->by_id, &session->id);
    list_unlink(&session->in_cache);
    cache->memory -= session->counted_memory;
    session->is_closed = true;
    return session->is_lent ? NULL : session;
}

static FetchSession *close_by_id(FetchSessions *cache, int32_t id)
{
    LOCK_SCOPE(&cache->lock);
    FetchSession *session = g_hash_table_lookup(cache->by_id, &id);
    return session ? close_session(cache, session) : NULL;
}

static KafkaError lend(FetchSessions *cache, const FetchRequest *request, bool uses_topic_ids, FetchSession **lent)
{
    LOCK_SCOPE(&cache->lock);
    FetchSession *session = g_hash_table_lookup(cache->by_id, &request->session_id);
    if (!session)
        return KAFKA_FETCH_SESSION_ID_NOT_FOUND;
    if (session->is_lent || session->next_epoch != request->session_epoch)
        return KAFKA_INVALID_FETCH_SESSION_EPOCH;
    if (session->uses_topic_ids != uses_topic_ids)
        return KAFKA_FETCH_SESSION_TOPIC_ID_ERROR;
    list_unlink(&session->in_cache);
    session->is_lent = true;
    *lent = session;
    return KAFKA_NONE;
}

KafkaError fetch_sessions_borrow(FetchSessions *cache, const FetchRequest *request, bool uses_topic_ids,
                                 FetchSession **session)
{
    if (!fetch_is_full(request))
        return lend(cache, request, uses_topic_ids, session);

    g_autoptr(FetchSession) replaced = request->session_id ? close_by_id(cache, request->session_id) : NULL;
    *session = fetch_session_new();
    (*session)->uses_topic_ids = uses_topic_ids;
    (*session)->is_for_follower = fetch_replica_id(request) >= 0;
    return KAFKA_NONE;
}

static FetchSession *evict_for(FetchSessions *cache, const FetchSession *newcomer, int64_t now_ms)
{
    LIST_FOR_EACH (FetchSession, session, &cache->resting, in_cache) {
        if (now_ms - session->last_used_ms > STALE_AFTER_MS || (newcomer->is_for_follower && !session->is_for_follower))
            return close_session(cache, session);
        if (!newcomer->is_for_follower)
            break;
    }
    return NULL;
}

static bool has_memory_for(const FetchSessions *cache, const FetchSession *session)
{
    return cache->memory - session->counted_memory + session->memory <= MAX_MEMORY;
}

static bool admit(FetchSessions *cache, FetchSession *session, int64_t now_ms, FetchSession **evicted)
{
    if (g_hash_table_size(cache->by_id) >= cache->max_sessions || !has_memory_for(cache, session))
        *evicted = evict_for(cache, session, now_ms);
    if (g_hash_table_size(cache->by_id) >= cache->max_sessions || !has_memory_for(cache, session))
        return false;
    while (session->id == 0 || g_hash_table_contains(cache->by_id, &session->id))
        session->id = (int32_t)((uint32_t)load_int32(uuid_random().bytes) >> 1);
    g_hash_table_insert(cache->by_id, &session->id, session);
    return true;
}

/* Returns the session's id, or 0 if it is not kept. */
static int32_t keep(FetchSessions *cache, FetchSession *session, FetchSession **evicted)
{
    int64_t now_ms = monotonic_ms();
    LOCK_SCOPE(&cache->lock);
    if (session->is_closed)
        return 0;
    if (session->is_lent && (g_hash_table_size(session->entries) == 0 || !has_memory_for(cache, session))) {
        close_session(cache, session);
        return 0;
    }
    if (!session->is_lent && !admit(cache, session, now_ms, evicted))
        return 0;

    cache->memory += session->memory - session->counted_memory;
    session->counted_memory = session->memory;
    session->next_epoch = session->next_epoch % INT32_MAX + 1;
    session->last_used_ms = now_ms;
    session->is_lent = false;
    list_append(&cache->resting, &session->in_cache);
    return session->id;
}

int32_t fetch_sessions_give_back(FetchSessions *cache, FetchSession *session, bool is_wanted)
{
    g_autoptr(FetchSession) evicted = NULL;
    int32_t id = is_wanted ? keep(cache, session, &evicted) : 0;
    if (id == 0)
        fetch_session_free(session);
    return id;
}
