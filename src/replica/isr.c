#include "replica/isr.h"

#include "base/invariant.h"

/* Long ago, yet safe to subtract from. */
#define NEVER_MS (INT64_MIN / 2)

static void set_min_size(Isr *isr, int32_t min_insync_replicas)
{
    isr->min_size = MIN(min_insync_replicas, (int32_t)isr->followers.count + 1);
}

void isr_init(Isr *isr, const IsrTerms *terms)
{
    *isr = (Isr){
        .committed = *terms->state,
        .proposed = terms->state->isr,
        .max_lag_ms = terms->max_lag_ms,
        .epoch_start = terms->end_offset,
        .end_offset = terms->end_offset,
        .high_watermark = terms->high_watermark,
    };
    ReplicaList followers = *terms->replicas;
    replica_list_remove(&followers, terms->state->leader);
    isr->followers.items = g_new(IsrFollower, followers.count);
    FOR_EACH (id, followers) {
        /* Members get a full interval to find their new leader. */
        bool is_member = replica_list_contains(&terms->state->isr, *id);
        ARRAY_PUSH(&isr->followers, (IsrFollower){.id = *id,
                                                  .start_offset = -1,
                                                  .end_offset = -1,
                                                  .caught_up_ms = is_member ? terms->now_ms : NEVER_MS,
                                                  .last_fetch_ms = NEVER_MS,
                                                  .leader_end_at_last_fetch = terms->end_offset});
    }
    set_min_size(isr, terms->min_insync_replicas);
}

void isr_clear(Isr *isr)
{
    g_free(isr->followers.items);
    *isr = (Isr){0};
}

static IsrFollower *find_follower(const Isr *isr, int32_t id)
{
    FOR_EACH (follower, isr->followers)
        if (follower->id == id)
            return follower;
    return NULL;
}

const IsrFollower *isr_follower(const Isr *isr, int32_t id)
{
    return find_follower(isr, id);
}

static bool is_in_maximal_isr(const Isr *isr, int32_t id)
{
    return replica_list_contains(&isr->committed.isr, id) || replica_list_contains(&isr->proposed, id);
}

bool isr_is_settled(const Isr *isr, int32_t id, int64_t fetch_offset)
{
    return find_follower(isr, id)->end_offset == fetch_offset && replica_list_contains(&isr->committed.isr, id) &&
           replica_list_contains(&isr->proposed, id) && !isr->misses_zookeeper;
}

bool isr_has_quorum(const Isr *isr)
{
    return isr->committed.isr.count >= isr->min_size;
}

bool isr_maximal_has_quorum(const Isr *isr)
{
    /* A proposal only adds or only removes, so the larger list is the union. */
    return MAX(isr->committed.isr.count, isr->proposed.count) >= isr->min_size;
}

static bool is_lagging(const Isr *isr, const IsrFollower *follower, int64_t now_ms)
{
    return follower->end_offset != isr->end_offset && now_ms - follower->caught_up_ms > isr->max_lag_ms;
}

bool isr_awaits(const Isr *isr, const IsrFollower *follower, int64_t now_ms)
{
    /* A follower that keeps pace is waited for too, or it might never reach the high watermark and join. */
    return is_in_maximal_isr(isr, follower->id) || (follower->is_alive && !is_lagging(isr, follower, now_ms));
}

static bool advance_high_watermark(Isr *isr, int64_t now_ms)
{
    /* Below the minimum, records would count as committed on too few disks. */
    if (!isr_has_quorum(isr))
        return false;

    int64_t lowest = isr->end_offset;
    FOR_EACH (follower, isr->followers)
        if (isr_awaits(isr, follower, now_ms))
            lowest = MIN(lowest, follower->end_offset);
    if (lowest <= isr->high_watermark)
        return false;
    isr->high_watermark = lowest;
    return true;
}

static void on_appended(Isr *isr, const IsrEvent *event)
{
    /* The fetches of an idle partition never reach this machine, so a follower's clock starts when it falls behind. */
    FOR_EACH (follower, isr->followers)
        if (follower->end_offset == isr->end_offset && is_in_maximal_isr(isr, follower->id))
            follower->caught_up_ms = event->now_ms;
    isr->end_offset = event->end_offset;
}

static bool may_join(const Isr *isr, const IsrFollower *follower)
{
    /* A new leader's high watermark may trail what its predecessor committed; the start of its epoch cannot. */
    return follower->is_alive && follower->end_offset >= isr->high_watermark &&
           follower->end_offset >= isr->epoch_start;
}

static void on_follower_fetched(Isr *isr, const IsrEvent *event)
{
    IsrFollower *follower = find_follower(isr, event->fetched.id);
    INVARIANT(follower && event->fetched.fetch_offset <= isr->end_offset);

    /* Under steady writes a follower is never at the end. It keeps up if it has all there was at its previous fetch. */
    if (event->fetched.fetch_offset == isr->end_offset)
        follower->caught_up_ms = event->now_ms;
    else if (event->fetched.fetch_offset >= follower->leader_end_at_last_fetch)
        follower->caught_up_ms = MAX(follower->caught_up_ms, follower->last_fetch_ms);
    isr->is_cut_off = false;
    follower->is_alive = event->fetched.is_alive;
    follower->start_offset = event->fetched.start_offset;
    follower->end_offset = event->fetched.fetch_offset;
    follower->last_fetch_ms = event->now_ms;
    follower->leader_end_at_last_fetch = isr->end_offset;

    if (isr->phase == ISR_STABLE && may_join(isr, follower))
        replica_list_add(&isr->proposed, follower->id);
}

/* A member of the ISR counts until it is removed. Any other follower has now no hope of joining. */
static void on_broker_gone(Isr *isr, const IsrEvent *event)
{
    IsrFollower *follower = find_follower(isr, event->gone_id);
    if (follower)
        follower->is_alive = false;
}

static void on_tick(Isr *isr, const IsrEvent *event)
{
    if (isr->phase != ISR_STABLE)
        return;
    FOR_EACH (follower, isr->followers)
        if (is_lagging(isr, follower, event->now_ms))
            replica_list_remove(&isr->proposed, follower->id);
}

/* A follower that still fetches shows that the controller has named no successor, and without another member of the ISR
 * it has none to name. */
static void on_zookeeper_silent(Isr *isr, const IsrEvent *event)
{
    int64_t timeout_ms = event->silence.session_timeout_ms;
    isr->misses_zookeeper = event->silence.length_ms > 0;
    isr->is_cut_off = event->silence.length_ms >= timeout_ms && MAX(isr->committed.isr.count, isr->proposed.count) > 1;
    FOR_EACH (follower, isr->followers)
        isr->is_cut_off &= event->now_ms - follower->last_fetch_ms >= timeout_ms;
}

static bool is_refusal(KafkaError error)
{
    return error == KAFKA_INELIGIBLE_REPLICA || error == KAFKA_OPERATION_NOT_ATTEMPTED;
}

/* UNKNOWN_TOPIC_ID is not: the next controller may know the id, and would not raise the epoch to say so. */
bool isr_answer_is_final(KafkaError error)
{
    return error == KAFKA_NONE || is_refusal(error) || error == KAFKA_FENCED_LEADER_EPOCH ||
           error == KAFKA_INVALID_UPDATE_VERSION || error == KAFKA_UNKNOWN_TOPIC_OR_PARTITION ||
           error == KAFKA_INVALID_REQUEST || error == KAFKA_NEW_LEADER_ELECTED;
}

static void on_answered(Isr *isr, const IsrEvent *event)
{
    const PartitionState *proposal = event->answered.proposal;
    if (isr->phase != ISR_PROPOSING || proposal->leader_epoch != isr->committed.leader_epoch ||
        proposal->partition_epoch != isr->committed.partition_epoch ||
        !replica_list_equal(&proposal->isr, &isr->proposed))
        return;

    if (event->answered.error == KAFKA_NONE) {
        isr->committed = *proposal;
        isr->committed.partition_epoch = event->answered.partition_epoch;
        isr->phase = ISR_STABLE;
    } else if (is_refusal(event->answered.error)) {
        /* The controller knows better who is alive. */
        FOR_EACH (follower, isr->followers)
            follower->is_alive = false;
        isr->proposed = isr->committed.isr;
        isr->phase = ISR_STABLE;
    } else {
        /* An earlier attempt may have gone through, so the proposed members still count. */
        isr->phase = ISR_OUTDATED;
    }
}

PartitionState isr_proposal(const Isr *isr)
{
    PartitionState proposal = isr->committed;
    proposal.isr = isr->proposed;
    proposal.is_recovering = false; /* a leader has nothing to do to recover from an unclean election */
    return proposal;
}

IsrActions isr_step(Isr *isr, const IsrEvent *event)
{
    switch (event->kind) {
    case ISR_APPENDED:
        on_appended(isr, event);
        break;
    case ISR_FOLLOWER_FETCHED:
        on_follower_fetched(isr, event);
        break;
    case ISR_BROKER_GONE:
        on_broker_gone(isr, event);
        break;
    case ISR_TICK:
        on_tick(isr, event);
        break;
    case ISR_ANSWERED:
        on_answered(isr, event);
        break;
    case ISR_RECONFIGURED:
        set_min_size(isr, event->min_insync_replicas);
        break;
    case ISR_ZOOKEEPER_SILENT:
        on_zookeeper_silent(isr, event);
        break;
    }

    IsrActions actions = {.proposes = isr->phase == ISR_STABLE && isr->proposed.count != isr->committed.isr.count};
    if (actions.proposes)
        isr->phase = ISR_PROPOSING;
    actions.high_watermark_moved = advance_high_watermark(isr, event->now_ms);

    INVARIANT(isr->high_watermark <= isr->end_offset);
    return actions;
}
