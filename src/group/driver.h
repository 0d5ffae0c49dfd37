/* driver.h - the driver of the group machine. The entries of its shards are groups.
 *
 * Private to group/.
 */
#pragma once

#include "group/coordinator.h"
#include "group/records.h"
#include "shard/visit.h"

struct Coordinator {
    const BrokerConfig *config;
    GroupRules rules;
    RecordFormat format; /* but for the magic, which is the log's */
    Shards *shards;
};

typedef struct {
    Shard shard;
    GHashTable *deleted_topics; /* while loading: a set of owned names */
    ListLink transacting;       /* once loaded: see transactions.h */
} GroupShard;

static inline GroupShard *group_shard(Shard *shard)
{
    return CONTAINER_OF(shard, GroupShard, shard);
}

static inline const Coordinator *coordinator_of(const Shard *shard)
{
    return shard->shards->coordinator;
}

/* Begins a visit to the group's shard only if that is loaded. `visit` must be zeroed. */
G_GNUC_WARN_UNUSED_RESULT
static inline KafkaError visit_group(const GroupCaller *caller, Str group_id, Visit *visit)
{
    return shards_visit(caller->coordinator->shards, caller->metadata, group_id, caller->arena, visit);
}

/* NULL if there is none. */
Group *visit_find(Visit *visit, Str group_id);
Group *visit_create(Visit *visit, Str group_id);

/* Gives the event its times and arena, steps the group and performs the actions, which may free the group. */
GroupActions visit_step(Visit *visit, Group *group, GroupEvent event);
void visit_step_all(Visit *visit, GroupEvent event);
void visit_tick(Visit *visit);

/* Appends the commits that have no error code, and lets them count as soon as they are replicated, or else their
 * transaction commits. */
void visit_commit(Visit *visit, Group *group, const CommitTransaction *transaction, CommitArray commits);

/* Once the visit has ended: waits for its write, and gives what the client is told of that. */
KafkaError visit_await(const Visit *visit, const GroupCaller *caller, KafkaError if_too_large);
