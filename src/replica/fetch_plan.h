/* fetch_plan.h - the partitions that one fetcher follows, and the fetch session through which it does so.
 *
 * Within a session a request names only the partitions that have changed, and only those are looked at here.
 *
 * Threads  The fetcher's.
 */
#pragma once

#include "config/broker_config.h"
#include "replica/partition_private.h"

typedef enum {
    NEEDS_TRUNCATION, /* its log may hold records that the leader's does not */
    NEEDS_RANGE,      /* the leader said OFFSET_OUT_OF_RANGE */
    NEEDS_RECORDS,
} Need;

typedef struct {
    Uuid topic_id; /* or zero */
    int32_t index;
} PartitionId;

typedef struct {
    Partition *partition;
    PartitionId id;
    int32_t leader_epoch;
    Need need;
    int64_t retry_ms;     /* when to try again, while it is set aside */
    int failures;         /* in a row */
    int64_t leader_start; /* while it needs the range; -1 until the leader has said */
    int64_t told_start;   /* of our log, as the leader last heard it */
    bool is_in_session;
    bool was_out_of_range;    /* and it is being truncated first, to learn whether that was for want of epochs */
    bool leader_lacks_epochs; /* so it refuses a fetch that names one */
    ListLink in_rotation, in_changed, in_set_aside, in_behind;
} Followed;

typedef struct {
    const BrokerConfig *config;
    GHashTable *by_name, *by_id;
    ListLink rotation;  /* all of them; the one that waited longest for records comes first */
    ListLink changed;   /* since the last request */
    ListLink set_aside; /* not being fetched */
    ListLink behind;    /* short of the leader's high watermark, and so out of sync */
    GPtrArray *dropped; /* those that the session holds, and the next request is to forget */
    size_t changed_count, set_aside_count;
    int32_t session_id, session_epoch;
    int16_t session_version;
    bool was_answered;    /* since the session was last lost */
    int64_t next_look_ms; /* for logs whose start has moved */
} FetchPlan;

void fetch_plan_init(FetchPlan *plan, const BrokerConfig *config);
void fetch_plan_clear(FetchPlan *plan);

/* Adds, replaces or removes the partition, by whether it now follows `leader_id`. The session goes on. */
void fetch_plan_review(FetchPlan *plan, Partition *partition, int32_t leader_id);

/* Until its next review, this partition and so all the others are fetched by name. */
void fetch_plan_forget_id(FetchPlan *plan, Followed *followed);

/* By id if the name is the null string. NULL if it is not followed. */
Followed *fetch_plan_find(const FetchPlan *plan, Str topic, Uuid topic_id, int32_t index);

/* Its log has changed, or something else must be done before it is fetched again. */
void fetch_plan_advance(FetchPlan *plan, Followed *followed, Need need);
/* After an append: charges the throttle if it applies, and notes whether the partition has caught up. */
void fetch_plan_note_progress(FetchPlan *plan, Followed *followed, const FetchPartitionResult *fetched);
/* Sets it aside for a while, with the same need, and logs an error that is more than a passing state. */
void fetch_plan_fail(FetchPlan *plan, Followed *followed, KafkaError error);

/* How long to wait after this many failures in a row. */
int64_t fetch_plan_backoff_ms(const FetchPlan *plan, int failures);
/* Whether that is worth a line in the log: not at first, and then only now and again. */
bool is_time_to_warn(int failures);

/* Takes up the partitions whose time has come, and sets aside those that the throttle holds back. Returns when the next
 * one's time comes, or NO_DEADLINE. */
int64_t fetch_plan_resume(FetchPlan *plan);

/* Fills in the session and the partitions, and may shorten the wait. Returns the version to send it at, or -1 if there
 * is nothing to fetch. */
int16_t fetch_plan_request(FetchPlan *plan, Arena *arena, FetchRequest *request);

/* One of these must follow each request. After a failure the next request names every partition. */
void fetch_plan_answered(FetchPlan *plan, int32_t session_id);
void fetch_plan_lost_session(FetchPlan *plan);
