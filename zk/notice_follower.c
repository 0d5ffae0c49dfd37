#include "zk/notice_follower.h"

#include "base/lock.h"
#include "base/logging.h"
#include "zk/notices.h"

enum { RETRY_PAUSE_MS = 5000, PURGE_INTERVAL_MS = ZK_NOTICE_LIFETIME_MS / 3 };

/* A watch is set by listing the whole queue, so a long one is listed less often, and not for one who waits. */
enum { LONG_QUEUE = 200, NOTICES_WORTH_A_MS = 50, LONGEST_DELAY_MS = 500 };

struct NoticeFollower {
    Zk zk;
    Scheduler *scheduler;
    ZkNoticeQueue queue;
    NoticeReader reader;
    ZkWatcher *watcher;
    atomic_bool may_have_missed_notices;

    Mutex lock;
    Condition round_ended;
    int64_t rounds_begun, rounds_ended; /* of reading the notices */
};

static ZkStatus load(NoticeFollower *follower, Zk zk_for_queue)
{
    ZkStatus status = zk_notices_skip(zk_for_queue, &follower->queue);
    return status == ZK_OK ? follower->reader.load(follower->reader.context, follower->zk) : status;
}

static ZkStatus catch_up(NoticeFollower *follower, bool lists)
{
    Zk watching = zk_watching(follower->zk, follower->watcher);
    if (atomic_exchange(&follower->may_have_missed_notices, false))
        return load(follower, watching);

    g_auto(Arena) arena = {0};
    StrArray notices;
    ZkStatus status = lists ? zk_notices_take(watching, &arena, &follower->queue, &notices)
                            : zk_notices_take_by_name(follower->zk, &arena, &follower->queue, &notices);
    if (status != ZK_OK || notices.count == 0)
        return status;
    return follower->reader.apply(follower->reader.context, follower->zk, notices);
}

static void count_round(NoticeFollower *follower, int64_t *rounds)
{
    LOCK_SCOPE(&follower->lock);
    ++*rounds;
    condition_broadcast(&follower->round_ended);
}

static void follow(void *context);

static void run_round(NoticeFollower *follower, bool lists)
{
    count_round(follower, &follower->rounds_begun);
    ZkStatus status = catch_up(follower, lists);
    count_round(follower, &follower->rounds_ended);
    if (status == ZK_OK || status == ZK_CANCELLED)
        return;
    LOG_LIMITED(LEVEL_WARN, "Cannot follow the changes in %s yet: %s", follower->queue.path, zk_status_text(status));
    if (follower->reader.note_failure)
        follower->reader.note_failure(follower->reader.context, status);
    follower->may_have_missed_notices = true;
    scheduler_after(follower->scheduler, RETRY_PAUSE_MS, follow, follower);
}

static void follow(void *context)
{
    run_round(context, true);
}

static void follow_at_once(void *context)
{
    NoticeFollower *follower = context;
    run_round(follower, follower->queue.length < LONG_QUEUE);
}

/* What one purge fails to delete, the next one does. */
static void purge(void *context)
{
    NoticeFollower *follower = context;
    zk_notices_purge(follower->zk, &follower->queue, wall_ms() - ZK_NOTICE_LIFETIME_MS);
}

static void on_event(void *context, ZkEventKind kind, const char *path G_GNUC_UNUSED)
{
    NoticeFollower *follower = context;
    if (kind == ZK_EVENT_EXPIRED)
        return;
    if (kind != ZK_EVENT_CHILDREN)
        follower->may_have_missed_notices = true;
    size_t length = follower->queue.length;
    int64_t delay_ms = length < LONG_QUEUE ? 0 : (int64_t)MIN(length / NOTICES_WORTH_A_MS, LONGEST_DELAY_MS);
    scheduler_after(follower->scheduler, delay_ms, follow, follower);
}

static void watch(void *context)
{
    NoticeFollower *follower = context;
    follower->watcher = zk_watcher_new(follower->zk.session, on_event, follower);
    follow(follower);
}

NoticeFollower *notice_follower_start(ZkSession *session, Scheduler *scheduler, const char *queue_path,
                                      NoticeReader reader, GError **error)
{
    g_autofree NoticeFollower *follower = g_new(NoticeFollower, 1);
    *follower = (NoticeFollower){
        zk_of(session), scheduler, {queue_path}, reader, .lock = MUTEX_INIT(LOCK_LEAF), .round_ended = CONDITION_INIT};
    if (!zk_check(load(follower, follower->zk), "read the znodes that are announced under", queue_path, error))
        return NULL;
    scheduler_after(scheduler, 0, watch, follower);
    scheduler_every(scheduler, PURGE_INTERVAL_MS, PURGE_INTERVAL_MS, purge, follower);
    return g_steal_pointer(&follower);
}

void notice_follower_free(NoticeFollower *follower)
{
    if (follower->watcher)
        zk_watcher_stop(follower->watcher);
    g_free(follower);
}

void notice_follower_await(NoticeFollower *follower, int64_t deadline_ms)
{
    mutex_lock(&follower->lock);
    int64_t awaited = follower->rounds_begun + 1;
    mutex_unlock(&follower->lock);
    scheduler_after(follower->scheduler, 0, follow_at_once, follower);

    LOCK_SCOPE(&follower->lock);
    while (follower->rounds_ended < awaited && condition_wait(&follower->round_ended, &follower->lock, deadline_ms))
        continue;
}
