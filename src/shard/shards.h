/* shards.h - the partitions of an internal topic that this broker leads, each with what has been loaded from it.
 *
 * The group coordinator and the transaction coordinator each keep their state so, and differ by a ShardKind.
 *
 * Ownership  Holds the partitions it leads, so free it before the replicas. A shard lasts as long as its table.
 * Threads    Any, with no lock held but LOCK_CONTROL.
 * Locking    One lock for each shard, held across an append but never across a wait or a flush.
 */
#pragma once

#include "base/scheduler.h"
#include "replica/partition.h"
#include "shard/alarm.h"

typedef struct Load Load;
typedef struct Shard Shard;
typedef struct Visit Visit;

typedef struct {
    const char *topic;
    const char *entries_name; /* for the operator: "groups" */
    const char *chores_thread, *alarm_thread;
    size_t shard_size; /* of a struct that starts with a Shard, and is otherwise zeroed */

    /* Builds the entries with load_batches(), and gives NULL if that fails. */
    GHashTable *(*read)(const Shard *shard, Load *load);
    void (*on_loaded)(Visit *visit);
    /* In any state. The entries are freed afterwards. */
    void (*on_unloading)(Visit *visit);
    /* Once `wake_ms` has come, which it sets anew. */
    void (*on_tick)(Visit *visit);
} ShardKind;

typedef struct {
    const ShardKind *kind;
    int32_t load_buffer_size;
    void *coordinator;
    Alarm *alarm;
    Scheduler *chores; /* loading and expiry, which take long enough to hold up a tick */
    atomic_bool is_stopping;

    Mutex lock;          /* a leaf */
    GPtrArray *by_index; /* with NULL for those never led */
} Shards;

typedef enum { SHARD_UNLOADED, SHARD_LOADING, SHARD_LOADED } ShardState;

struct Shard {
    Shards *shards;
    char *label;
    _Atomic uint32_t unload_count; /* by which work done without the lock learns that it is no longer wanted */
    _Atomic int64_t wake_ms;       /* no entry needs a tick before this */

    Mutex lock;
    ShardState state;
    Partition *partition; /* unless unloaded, like the next two */
    int32_t leader_epoch;
    uint32_t leadership;
    GHashTable *entries; /* once loaded: by `const Str *`, and owned */
    ListLink timed;      /* the entries that want a tick at some time */
};

Shards *shards_new(const ShardKind *kind, int32_t load_buffer_size, void *coordinator);
/* Ends loading, chores and ticks. */
void shards_stop(Shards *shards);
void shards_free(Shards *shards);

/* Loads or unloads the partition, if it is one of the topic's. */
void shards_note_role(Shards *shards, Partition *partition, bool leads);

/* NULL if this broker has never led that partition. */
Shard *shards_find(Shards *shards, guint index);
/* NULL if there is none; `next` moves on to the shard after. */
Shard *shards_next(Shards *shards, guint *next);

/* Begins a visit to the key's shard only if that is loaded. `visit` must be zeroed. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError shards_visit(Shards *shards, const Metadata *metadata, Str key, Arena *arena, Visit *visit);

/* With the lock held. Keeps an entry's link in `timed` unless it asks for NO_DEADLINE, and sees to the tick. */
void shard_keep_time(Shard *shard, ListLink *link, int64_t wake_ms);
