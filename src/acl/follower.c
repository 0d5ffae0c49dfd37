#include "acl/follower.h"

#include "acl/load.h"
#include "base/lock.h"
#include "base/logging.h"
#include "zk/notice_follower.h"

enum { RETRY_PAUSE_MS = 2000 };

/* The literal patterns, or the prefixed ones. */
typedef struct {
    AclFollower *follower;
    PatternType pattern_type;
    NoticeFollower *notices;
    bool has_loaded, is_readable;
    GError *first_fault;
} Store;

struct AclFollower {
    ZkSession *session;
    CurrentAcls *current;
    Scheduler *scheduler;

    Mutex lock; /* the second store is first loaded while the thread already follows the other */
    Store literal, prefixed;
    AclSet *set;
    bool is_retry_due;
};

static Task retry_unreadable;

static void publish(AclFollower *follower)
{
    bool is_whole = follower->literal.is_readable && follower->prefixed.is_readable;
    current_acls_replace(follower->current, is_whole ? acl_set_ref(follower->set) : NULL);
    if (acl_set_unreadable_count(follower->set) > 0 && !follower->is_retry_due) {
        follower->is_retry_due = true;
        scheduler_after(follower->scheduler, RETRY_PAUSE_MS, retry_unreadable, follower);
    }
}

/* Whoever mends a node by hand leaves no notice. */
static void retry_unreadable(void *context)
{
    AclFollower *follower = context;
    LOCK_SCOPE(&follower->lock);
    g_auto(Arena) arena = {0};
    AclPatternArray patterns;
    AclResourceArray resources = acl_set_resources(follower->set);
    ARENA_ARRAY_RESERVE(&arena, &patterns, acl_set_unreadable_count(follower->set));
    FOR_EACH (resource, resources)
        if ((*resource)->is_unreadable)
            ARRAY_PUSH(&patterns, (*resource)->pattern);
    acl_set_reload(zk_of(follower->session), patterns, &follower->set);
    follower->is_retry_due = false;
    publish(follower);
}

static ZkStatus load_store(void *context, Zk zk)
{
    Store *store = context;
    AclFollower *follower = store->follower;
    LOCK_SCOPE(&follower->lock);
    ZkStatus status = acl_set_load(zk, store->pattern_type, store->has_loaded ? DENY_IF_UNREADABLE : FAIL_IF_UNREADABLE,
                                   &follower->set, store->has_loaded ? NULL : &store->first_fault);
    if (status == ZK_OK) {
        store->has_loaded = store->is_readable = true;
        publish(follower);
    }
    return status;
}

static ZkStatus apply_notices(void *context, Zk zk, StrArray notices)
{
    Store *store = context;
    g_auto(Arena) arena = {0};
    AclPatternArray patterns;
    ARENA_ARRAY_INIT(&arena, &patterns, notices.count);
    for (size_t i = 0; i < notices.count; i++) {
        g_autoptr(GError) error = NULL;
        if (!znode_decode_acl_change(&arena, store->pattern_type, notices.items[i], &patterns.items[i], &error)) {
            LOG_LIMITED(LEVEL_WARN, "Reading the ACLs anew, because a notice of a change is malformed: %s",
                        error->message);
            return load_store(store, zk);
        }
    }
    LOCK_SCOPE(&store->follower->lock);
    ZkStatus status = acl_set_reload(zk, patterns, &store->follower->set);
    publish(store->follower);
    return status;
}

/* Nobody can know what has been denied meanwhile. */
static void deny_all(void *context, ZkStatus status)
{
    Store *store = context;
    if (zk_is_interruption(status))
        return;
    LOG_LIMITED(LEVEL_ERROR, "Only super users are served until ZooKeeper lets this broker list %s and its notices",
                store->pattern_type == PATTERN_LITERAL ? ZK_LITERAL_ACLS : ZK_PREFIXED_ACLS);
    LOCK_SCOPE(&store->follower->lock);
    store->is_readable = false;
    publish(store->follower);
}

static bool follow_store(Store *store, const char *queue_path, GError **error)
{
    g_autoptr(GError) vaguer = NULL;
    store->notices = notice_follower_start(store->follower->session, store->follower->scheduler, queue_path,
                                           (NoticeReader){load_store, apply_notices, store, deny_all}, &vaguer);
    if (!store->notices)
        g_propagate_error(error, g_steal_pointer(&store->first_fault) ?: g_steal_pointer(&vaguer));
    return store->notices != NULL;
}

AclFollower *acl_follower_new(ZkSession *session, CurrentAcls *current)
{
    AclFollower *follower = g_new(AclFollower, 1);
    *follower = (AclFollower){session,
                              current,
                              scheduler_new("acls"),
                              MUTEX_INIT(LOCK_CONTROL),
                              .literal = {follower, PATTERN_LITERAL},
                              .prefixed = {follower, PATTERN_PREFIXED},
                              .set = acl_set_new(NULL, (AclResourceArray){0})};
    return follower;
}

bool acl_follower_start(AclFollower *follower, GError **error)
{
    if (!zk_check(zk_ensure_acl_roots(zk_of(follower->session)), "create", "the nodes for ACLs", error) ||
        !follow_store(&follower->prefixed, ZK_PREFIXED_ACL_CHANGES, error) ||
        !follow_store(&follower->literal, ZK_LITERAL_ACL_CHANGES, error))
        return false;
    LOCK_SCOPE(&follower->lock);
    LOG_INFO("Loaded the ACLs of %zu resources", acl_set_resources(follower->set).count);
    return true;
}

void acl_follower_free(AclFollower *follower)
{
    scheduler_stop(follower->scheduler);
    g_clear_pointer(&follower->literal.notices, notice_follower_free);
    g_clear_pointer(&follower->prefixed.notices, notice_follower_free);
    scheduler_free(follower->scheduler);
    acl_set_unref(follower->set);
    g_free(follower);
}

void acl_follower_await(AclFollower *follower, int64_t deadline_ms)
{
    notice_follower_await(follower->literal.notices, deadline_ms);
    notice_follower_await(follower->prefixed.notices, deadline_ms);
}
