/* group.h - one group, as a step function: an event goes in and actions come out, with no I/O, clock or lock.
 *
 * Ownership  A group copies what it keeps of an event, except a GroupCall. What it gives out is in the event's arena,
 *            or the call's.
 * Threads    One at a time.
 */
#pragma once

#include "base/wakeup.h"
#include "group/offsets.h"
#include "group/roster.h"
#include "protocol/errors.h"

typedef struct {
    int32_t initial_delay_ms;
    int32_t max_size;
    int64_t retention_ms; /* of offsets */
} GroupRules;

/* Members are refused once the ids and metadata of those in the group take this much. */
#define MAX_ROSTER_BYTES (256 * MIB)

typedef enum {
    GROUP_EMPTY,
    GROUP_PREPARING,  /* waiting for the members to join */
    GROUP_COMPLETING, /* waiting for the leader's assignment, and then for that to be stored */
    GROUP_STABLE,
    GROUP_DEAD, /* the driver frees it */
} GroupState;

/* As clients know it: "PreparingRebalance". */
Str group_state_name(GroupState state);

typedef struct {
    Str id;
    const GroupRules *rules;
    GroupState state;
    int64_t state_timestamp; /* by the wall clock; -1 if the stored record had none */
    int32_t generation;
    Str protocol_type; /* null if the group has never had a member */
    Str protocol;      /* null if the generation has no members */
    Roster roster;
    Member *leader; /* NULL only if there are no members */
    Offsets offsets;

    size_t joined_count;      /* of members that await the answer to a join */
    int64_t deadline_ms;      /* for the members to join, or to sync */
    bool is_gathering;        /* the initial delay: the deadline passes even if all have joined */
    bool has_newcomer;        /* since that delay was last extended */
    int64_t gathers_until_ms; /* at the latest */

    int64_t wake_ms;                    /* GROUP_TICK has nothing to do before this */
    ListLink in_timers, in_transacting; /* the driver's */
} Group;

Group *group_new(Str id, const GroupRules *rules, int64_t wall_ms);
void group_free(Group *group);

/* A JoinGroup or SyncGroup that may have to wait. The group holds it until it is answered or abandoned, and whichever
 * step answers it writes to its arena. */
typedef struct GroupCall {
    Arena *arena;
    JoinGroupResponse *joined; /* one of these two */
    SyncGroupResponse *synced;
    bool is_answered;

    Member *member;     /* while it waits */
    Str leader_to_name; /* if not null, the leader as it was before this call replaced a static member */
    struct GroupCall *next_answered;
    Wakeup *wakeup; /* the driver's */
} GroupCall;

/* Who a request says that it is from. */
typedef struct {
    Str member_id, instance_id;
    int32_t generation;
} MemberClaim;

typedef struct {
    const JoinGroupRequest *request;
    Str client_id, client_host;
    bool needs_id_first; /* a new dynamic member is told its id, and must ask again */
    bool can_skip_assignment;
    Uuid random; /* for a new member's id */
} Joining;

typedef enum {
    GROUP_JOIN,
    GROUP_SYNC,
    GROUP_STORED,    /* the outcome of `stores_group` in the step of `call`, which is still unanswered */
    GROUP_ABANDONED, /* nobody waits for `call` any more; its member is not affected */
    GROUP_HEARTBEAT,
    GROUP_COMMIT, /* asks whether the claimant may commit offsets */
    GROUP_COMMIT_IN_TRANSACTION,
    GROUP_LEAVE,
    GROUP_TICK,
    GROUP_LOADED,
    GROUP_UNLOADED,
    GROUP_DELETE,
    GROUP_DELETE_OFFSETS,
    GROUP_FORGET_TOPICS,
    GROUP_EXPIRE_OFFSETS,
} GroupEventKind;

typedef struct {
    GroupEventKind kind;
    int64_t now_ms, wall_ms;
    Arena *arena;
    GroupCall *call;
    union {
        const Joining *joining;
        const SyncGroupRequest *sync;
        KafkaError outcome;
        MemberClaim claim;
        LeftMemberArray leavers;         /* each gets its error code */
        OffsetTopicResultArray unwanted; /* so does each of these that has none yet */
        GHashTable *deleted_topics;      /* a set of `const Str *` */
    };
} GroupEvent;

typedef struct {
    KafkaError error;    /* the answer, where the event has no call */
    GroupCall *answered; /* a list */
    bool stores_group;
    TopicPartitionArray removed_offsets; /* each needs a tombstone */
    bool removes_group;                  /* and so does the group */

    /* For the broker's log. */
    Str rebalance_cause;
    bool has_new_generation;
} GroupActions;

GroupActions group_step(Group *group, const GroupEvent *event);
