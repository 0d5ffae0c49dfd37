/* shard.h - the driver of the group machine. A shard is one partition of the offsets topic, with its groups.
 *
 * Private to group/.
 */
#pragma once

#include "base/scheduler.h"
#include "group/alarm.h"
#include "group/coordinator.h"
#include "group/records.h"

struct Coordinator {
    const BrokerConfig *config;
    GroupRules rules;
    RecordFormat format; /* but for the magic, which is the log's */
    Alarm *alarm;
    Scheduler *chores; /* loading and expiry, which take long enough to hold up a timeout */
    atomic_bool is_stopping;

    Mutex lock;        /* a leaf */
    GPtrArray *shards; /* by partition, with NULL for those never led. A shard lasts as long as the coordinator. */
};

typedef enum { SHARD_UNLOADED, SHARD_LOADING, SHARD_LOADED } ShardState;

typedef struct {
    Coordinator *coordinator;
    char *label;
    _Atomic uint32_t unload_count; /* by which a load learns that it is no longer wanted */
    _Atomic int64_t wake_ms;       /* no group needs a tick before this */

    Mutex lock;
    ShardState state;
    Partition *partition;       /* unless unloaded */
    GHashTable *groups;         /* once loaded */
    ListLink timed_groups;      /* those that want a tick at some time */
    GHashTable *deleted_topics; /* while loading: a set of owned names */
} Shard;

/* coordinator.c. NULL if there is none; `next` moves on to the shard after. */
Shard *coordinator_next_shard(Coordinator *coordinator, guint *next);

/* loading.c */
void shard_load(Shard *shard, Partition *partition);
void shard_unload(Shard *shard);
void shard_forget_topics(Shard *shard, GHashTable *topics);

/* visit.c */

/* The outcome of an append. */
typedef struct {
    KafkaError error;     /* as a producer would see it */
    Partition *partition; /* held by the arena, if the append has yet to be replicated; otherwise NULL */
    int64_t end_offset;
    uint32_t leadership;
} Write;

/* A shard's lock, and what must be done once that is released. */
typedef struct {
    Shard *shard;
    Arena *arena;
    Write write; /* the latest, or the first that failed */
    WakeupList wakeups;
    Partition *unflushed;
} Visit;

Visit visit_begin(Shard *shard, Arena *arena);
/* May be called again, and then does nothing. A failed flush shows in `write`. */
void visit_end(Visit *visit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_end)

/* coordinator.c. Begins a visit to the group's shard only if that is loaded. `visit` must be zeroed. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError visit_group(const GroupCaller *caller, Str group_id, Visit *visit);

/* NULL if there is none. */
Group *visit_find(Visit *visit, Str group_id);
Group *visit_create(Visit *visit, Str group_id);

/* Gives the event its times and arena, steps the group and performs the actions, which may free the group. */
GroupActions visit_step(Visit *visit, Group *group, GroupEvent event);
void visit_step_all(Visit *visit, GroupEvent event);
void visit_tick(Visit *visit);

/* Appends the commits that have no error code, and lets them count as soon as they are replicated. */
void visit_commit(Visit *visit, Group *group, CommitArray commits);

/* With no lock held. */
KafkaError write_await(const Write *write, const GroupCaller *caller);
/* What the client of a coordinator is told of a failed write. */
KafkaError write_error_for_client(KafkaError error, KafkaError if_too_large);
