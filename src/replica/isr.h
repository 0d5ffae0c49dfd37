/* isr.h - a leader's view of its followers: who is in sync, and how far the high watermark may go.
 *
 * A step function, with no I/O, clock or lock inside. One Isr lasts for one leader epoch.
 *
 * The leader only proposes changes; ZooKeeper decides. Until the outcome is known, either ISR may be the one that the
 * next leader is elected from, so the high watermark waits for the members of both: the maximal ISR.
 *
 * Threads  The caller serialises steps; the partition's lock does that.
 */
#pragma once

#include "protocol/errors.h"
#include "protocol/partition_state.h"

typedef struct {
    int32_t id;
    bool is_alive;                    /* registered at its latest fetch, and ever since */
    int64_t start_offset, end_offset; /* -1 until it has fetched in this epoch */
    int64_t caught_up_ms;
    int64_t last_fetch_ms, leader_end_at_last_fetch;
} IsrFollower;

typedef enum {
    ISR_STABLE,
    ISR_PROPOSING, /* one change is in flight */
    ISR_OUTDATED,  /* ZooKeeper has moved on: nothing more is proposed until the controller says how */
} IsrPhase;

typedef struct {
    IsrPhase phase;
    PartitionState committed;
    ReplicaList proposed; /* the same as the committed ISR while stable */
    int32_t min_size;
    int64_t max_lag_ms;
    int64_t epoch_start, end_offset, high_watermark;
    bool misses_zookeeper;
    bool is_cut_off; /* another may lead by now, so whatever is appended would be truncated */
    ARRAY_OF(IsrFollower) followers;
} Isr;

typedef struct {
    const PartitionState *state; /* its leader is this broker */
    const ReplicaList *replicas;
    int32_t min_insync_replicas;
    int64_t max_lag_ms;
    int64_t end_offset, high_watermark;
    int64_t now_ms;
} IsrTerms;

/* Follow it with an ISR_TICK, which moves the high watermark if no follower holds it back. */
void isr_init(Isr *isr, const IsrTerms *terms);
void isr_clear(Isr *isr);

typedef enum {
    ISR_APPENDED,
    ISR_FOLLOWER_FETCHED, /* never for a fetch that showed a divergent log, or was out of range */
    ISR_BROKER_GONE,
    ISR_TICK,
    ISR_ANSWERED,
    ISR_RECONFIGURED,
    ISR_ZOOKEEPER_SILENT, /* while it is, no fetch is settled */
} IsrEventKind;

typedef struct {
    IsrEventKind kind;
    int64_t now_ms;
    union {
        int64_t end_offset; /* ISR_APPENDED */
        struct {
            int32_t id;
            bool is_alive;
            int64_t start_offset, fetch_offset;
        } fetched;
        int32_t gone_id; /* ISR_BROKER_GONE: it need not be a follower */
        struct {
            const PartitionState *proposal; /* an answer to any but the one in flight is ignored */
            KafkaError error;               /* one for which isr_answer_is_final() holds */
            int32_t partition_epoch;        /* the new one, on success */
        } answered;
        int32_t min_insync_replicas; /* ISR_RECONFIGURED */
        struct {
            int64_t length_ms; /* 0 once it is over */
            int64_t session_timeout_ms;
        } silence;
    };
} IsrEvent;

typedef struct {
    bool high_watermark_moved;
    bool proposes; /* send isr_proposal() until it gets a final answer */
} IsrActions;

IsrActions isr_step(Isr *isr, const IsrEvent *event);

/* The state to ask for. Its partition epoch is the one that the change is conditional on. */
PartitionState isr_proposal(const Isr *isr);

/* After any other answer, or none, the same proposal is sent again. */
bool isr_answer_is_final(KafkaError error);

/* NULL for a broker that is not a follower. */
const IsrFollower *isr_follower(const Isr *isr, int32_t id);

/* Whether further fetches at this offset can go unreported. A follower gets into the ISR, or back, only by fetching. */
bool isr_is_settled(const Isr *isr, int32_t id, int64_t fetch_offset);

/* Whether the high watermark waits for this follower: it is in the ISR, or about to be. */
bool isr_awaits(const Isr *isr, const IsrFollower *follower, int64_t now_ms);

/* Whether an acks=all write may begin, and whether one that the high watermark has passed may be called a success. */
bool isr_has_quorum(const Isr *isr);
bool isr_maximal_has_quorum(const Isr *isr);
