/* lock.h - mutexes that know their place in the lock order, and condition variables on the monotonic clock.
 *
 * A thread may take a lock only if it ranks after every lock that the thread holds, so never two of one rank.
 * Breaking the order aborts at once, in every build, instead of deadlocking one day.
 */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    LOCK_CONTROL, /* takes the controller's orders one at a time; no client request waits for it */
    LOCK_SHARD,   /* the groups or the transactions of one partition of an internal topic */
    LOCK_REPLICA_TABLE,
    LOCK_PARTITION,
    LOCK_LOG_STORE,
    LOCK_LOG,
    LOCK_FUTURE_LOG, /* the copy of a log that is moving to another directory */
    LOCK_DESCRIPTORS,
    LOCK_ZOOKEEPER, /* held while a watcher posts its event */
    LOCK_LEAF,      /* guards a queue or a pointer, and calls into no other module */
    LOCK_POOL,      /* free lists, which any code may draw on */
} LockRank;

typedef struct {
    pthread_mutex_t handle;
    LockRank rank;
} Mutex;

#define MUTEX_INIT(rank) ((Mutex){PTHREAD_MUTEX_INITIALIZER, (rank)})

void mutex_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);

/* For a lock whose holder may be waiting for a disk. False, without the lock, if the flag is set first. */
G_GNUC_WARN_UNUSED_RESULT
bool mutex_lock_unless(Mutex *mutex, const atomic_bool *gives_up);

/* Aborts unless this thread holds a lock of the mutex's rank. */
void mutex_assert_held(const Mutex *mutex);

static inline void mutex_unlock_scope(Mutex **mutex)
{
    mutex_unlock(*mutex);
}

/* Holds the mutex until the end of the enclosing block. */
#define LOCK_SCOPE(mutex)                                                                           \
    __attribute__((cleanup(mutex_unlock_scope), unused)) Mutex *G_PASTE(held_, __LINE__) = (mutex); \
    mutex_lock(G_PASTE(held_, __LINE__))

typedef struct {
    pthread_cond_t handle;
} Condition;

#define CONDITION_INIT ((Condition){PTHREAD_COND_INITIALIZER})

/* False once `deadline_ms` (monotonic, or NO_DEADLINE) has passed. May also return for no reason. */
bool condition_wait(Condition *condition, Mutex *mutex, int64_t deadline_ms);
void condition_signal(Condition *condition);
void condition_broadcast(Condition *condition);
