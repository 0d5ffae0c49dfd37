/* notice_follower.h - keeps a copy in memory level with znodes whose changes are announced in a queue of notices.
 *
 * Ownership  Borrows the session and the path. Stop the scheduler before freeing the follower.
 * Threads    The reader is called on the scheduler's thread, except for its first load.
 */
#pragma once

#include "base/arena.h"
#include "base/scheduler.h"
#include "zk/session.h"

/* After any status but ZK_OK, everything is loaded again a little later. */
typedef struct {
    /* Reads all the znodes: at the start, and whenever a notice may have been missed. */
    ZkStatus (*load)(void *context, Zk zk);
    /* Reads those that the notices are about. */
    ZkStatus (*apply)(void *context, Zk zk, StrArray notices);
    void *context;
    /* Hears that the copy has fallen behind, after the first load. May be NULL. */
    void (*note_failure)(void *context, ZkStatus status);
} NoticeReader;

typedef struct NoticeFollower NoticeFollower;

/* Returns once the first load is done, or NULL if that fails. Also deletes old notices from then on. */
NoticeFollower *notice_follower_start(ZkSession *session, Scheduler *scheduler, const char *queue_path,
                                      NoticeReader reader, GError **error);
void notice_follower_free(NoticeFollower *follower);

/* Returns once the notices that are there now have been read, or at the deadline. Not for the scheduler's thread. */
void notice_follower_await(NoticeFollower *follower, int64_t deadline_ms);
