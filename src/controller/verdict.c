#include "controller/verdict.h"

#define FOR_EACH_HEARD(witness, witnesses) \
    FOR_EACH (witness, witnesses)          \
        if (witness->presence == WITNESS_HEARD)

static int32_t last_epoch(const Testimony *log)
{
    return log->epochs.count > 0 ? log->epochs.items[log->epochs.count - 1].epoch : NO_EPOCH;
}

/* Two logs that have the same epoch at an offset agree up to that offset. Without epochs, they may. */
static bool may_continue(const Testimony *log, const Testimony *beginning)
{
    int32_t epoch = last_epoch(beginning), found = epoch;
    int64_t end = log->end_offset;
    if (epoch == NO_EPOCH)
        return end >= beginning->end_offset;
    FOR_EACH (each, log->epochs) {
        if (each->epoch > epoch) {
            end = each->start_offset;
            break;
        }
        found = each->epoch;
    }
    return found == epoch && end >= beginning->end_offset;
}

static bool continues(const Testimony *log, const Testimony *beginning)
{
    return may_continue(log, beginning) && (beginning->end_offset == 0 || last_epoch(beginning) != NO_EPOCH);
}

static bool is_later(const Testimony *log, const Testimony *other)
{
    return last_epoch(log) != last_epoch(other) ? last_epoch(log) > last_epoch(other)
                                                : log->end_offset > other->end_offset;
}

static const Witness *longest_member(Witnesses witnesses)
{
    const Witness *longest = NULL;
    FOR_EACH_HEARD (witness, witnesses)
        if (witness->is_member && (!longest || witness->testimony->end_offset > longest->testimony->end_offset))
            longest = witness;
    return longest;
}

static bool is_candidate(const Witness *witness, const Witness *member)
{
    return !member || (witness->testimony->end_offset > member->testimony->end_offset &&
                       may_continue(witness->testimony, member->testimony));
}

/* Sets `is_sure` if it has every committed record that any of those who were heard has. */
static const Witness *most_complete(Witnesses witnesses, const Witness *member, bool *is_sure)
{
    const Witness *best = member;
    FOR_EACH_HEARD (witness, witnesses)
        if (is_candidate(witness, member) && (best == member || is_later(witness->testimony, best->testimony)))
            best = witness;
    *is_sure = member && (best == member || continues(best->testimony, member->testimony));
    FOR_EACH_HEARD (witness, witnesses)
        if (*is_sure && witness != best && is_candidate(witness, member))
            *is_sure = continues(best->testimony, witness->testimony);
    return best;
}

static const Witness *find_member(Witnesses witnesses, Standing standing)
{
    FOR_EACH_HEARD (witness, witnesses)
        if (witness->is_member && witness->testimony->standing == (int8_t)standing)
            return witness;
    return NULL;
}

/* A Java broker cannot tell what it has lost, and is trusted as a Java controller would trust it. */
static const Witness *find_mute_member(Witnesses witnesses)
{
    FOR_EACH (witness, witnesses)
        if (witness->is_member && witness->presence == WITNESS_MUTE)
            return witness;
    return NULL;
}

static Finding check_attendance(Witnesses witnesses)
{
    Finding finding = FINDING_PROVEN;
    FOR_EACH (witness, witnesses) {
        if (witness->presence == WITNESS_AWAITED)
            return FINDING_UNANSWERED;
        if (witness->presence != WITNESS_HEARD)
            finding = FINDING_INCOMPLETE;
    }
    return finding;
}

/* Once all are heard, nothing better can turn up. What is left to ask is whether the best is known to be too little. */
static Finding check_for_loss(Witnesses witnesses, const Testimony *best)
{
    int32_t missing_count = 0;
    bool has_member_log = false;
    FOR_EACH (witness, witnesses) {
        if (witness->is_member && witness->testimony->committed_offset > best->end_offset)
            return FINDING_LOST;
        missing_count += witness->testimony->standing == STANDING_MISSING;
        has_member_log |= witness->is_member && witness->testimony->standing != STANDING_MISSING;
    }
    /* A partition that is empty everywhere was cut short in its creation. */
    bool is_backed = missing_count < MIN(best->min_insync_replicas, (int32_t)witnesses.count);
    return has_member_log || is_backed || best->end_offset == 0 ? FINDING_PROVEN : FINDING_UNBACKED;
}

/* A log that nobody has seen is a better guess than one that is known to have lost records. */
static int32_t best_guess(Witnesses witnesses, const Witness *best)
{
    if (!best || standing_shows_loss(best->testimony->standing))
        FOR_EACH (witness, witnesses)
            if (witness->presence == WITNESS_AWAITED || witness->presence == WITNESS_MUTE)
                return witness->id;
    return best ? best->id : NO_LEADER;
}

Verdict verdict_reach(Witnesses witnesses, bool is_patient)
{
    const Witness *intact = find_member(witnesses, STANDING_INTACT) ?: find_mute_member(witnesses);
    if (intact)
        return (Verdict){FINDING_PROVEN, intact->id};

    bool is_sure;
    const Witness *member = longest_member(witnesses), *best = most_complete(witnesses, member, &is_sure);
    Finding finding = check_attendance(witnesses);
    if (find_member(witnesses, STANDING_KILLED) && (finding == FINDING_PROVEN || !is_patient))
        return (Verdict){FINDING_PROVEN, is_sure ? best->id : member->id};
    if (finding == FINDING_PROVEN)
        finding = is_sure ? check_for_loss(witnesses, best->testimony) : FINDING_DIVERGED;
    return (Verdict){finding, best_guess(witnesses, best)};
}
