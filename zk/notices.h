/* notices.h - follows a queue of sequential nodes that every broker reads, such as /config/changes.
 *
 * Threads  One at a time.
 */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "zk/session.h"

/* Nobody owns a notice, so any reader deletes those that every live broker must have seen. */
enum { ZK_NOTICE_LIFETIME_MS = 15 * 60 * 1000 };

typedef struct {
    const char *path;
    int64_t next_sequence;
    /* As of the last listing. */
    atomic_size_t length;
    char stem[32]; /* what a notice's name has before its number */
} ZkNoticeQueue;

/* Passes over the notices that are there now. Call it before reading everything that they could be about. */
ZkStatus zk_notices_skip(Zk zk, ZkNoticeQueue *queue);

/* Gives the content of each notice that is new, in order. Both calls watch the queue if `zk` has a watcher. */
ZkStatus zk_notices_take(Zk zk, Arena *arena, ZkNoticeQueue *queue, StrArray *notices);

/* The same without a listing or a watch. It guesses their names, and so may stop short of the last. */
ZkStatus zk_notices_take_by_name(Zk zk, Arena *arena, ZkNoticeQueue *queue, StrArray *notices);

/* Deletes the notices that were created before `cutoff_ms`, by the wall clock. */
ZkStatus zk_notices_purge(Zk zk, const ZkNoticeQueue *queue, int64_t cutoff_ms);
