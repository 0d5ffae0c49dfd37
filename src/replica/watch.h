/* watch.h - tells a Fetch which of its partitions have changed, and wakes it once enough bytes have arrived.
 *
 * A fetch session keeps a watch on each partition and reads only those that fired, so idle partitions cost nothing.
 * The count of bytes may be too high, never too low: the fetch reads to find out.
 *
 * Ownership  The session owns the set and its watches, and must partition_unwatch() each before freeing it.
 * Locking    The set's lock is a leaf. `in_partition` and `bytes_seen` are guarded by the partition's lock.
 */
#pragma once

#include "base/buffer.h"
#include "base/list.h"
#include "base/lock.h"
#include "base/wakeup.h"

typedef struct {
    Mutex lock;
    ListLink fired;
    size_t min_bytes;     /* of the whole fetch */
    size_t gained_bytes;  /* since watch_set_begin_pass() */
    size_t missing_bytes; /* while there is a sleeper */
    Wakeup *sleeper;
} WatchSet;

typedef struct {
    WatchSet *set;
    ListLink in_set;
    ListLink in_partition;
    bool sees_uncommitted;
    uint64_t bytes_seen;
} Watch;

void watch_set_init(WatchSet *set);

/* Calls `on_fired` for each watch that has fired, with the set's lock held, and starts counting bytes afresh. */
void watch_set_begin_pass(WatchSet *set, size_t min_bytes, void (*on_fired)(Watch *watch));

/* Asks for a signal once `missing_bytes` have been gained. False if they have been already. */
bool watch_set_await(WatchSet *set, size_t missing_bytes, Wakeup *wakeup);
void watch_set_stop_awaiting(WatchSet *set);

/* Sleepers to wake once a lock has been released. Zeroed, it is empty. */
typedef struct {
    size_t count;
    Wakeup *first[4];
    Buffer rest;
} WakeupList;

void wakeup_list_add(WakeupList *list, Wakeup *wakeup);
void wakeup_list_signal(WakeupList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WakeupList, wakeup_list_signal)

/* For partitions, with their lock held. A change of role gains WATCH_URGENT, which is always enough. */
#define WATCH_URGENT (SIZE_MAX / 2)
void watch_fire(Watch *watch, size_t gained_bytes, WakeupList *wakeups);
void watch_cancel(Watch *watch);
