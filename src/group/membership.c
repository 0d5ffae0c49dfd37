/* membership.c - who is a member, and for how long. */
#include "group/step.h"

/* A sweep looks at every offered id, and a client that joins in a loop has some fall due each millisecond. */
enum { LEAST_MS_BETWEEN_OFFER_SWEEPS = 1000 };

KafkaError step_identify(Step *step, Str member_id, Str instance_id, Member **member)
{
    const Roster *roster = &step->group->roster;
    *member = instance_id.data ? roster_find_instance(roster, instance_id) : roster_find(roster, member_id);
    if (!*member)
        return KAFKA_UNKNOWN_MEMBER_ID;
    return str_equal((*member)->id, member_id) ? KAFKA_NONE : KAFKA_FENCED_INSTANCE_ID;
}

KafkaError step_check_claim(Step *step, MemberClaim claim, Member **member)
{
    KafkaError error = step_identify(step, claim.member_id, claim.instance_id, member);
    return error == KAFKA_NONE && claim.generation != step->group->generation ? KAFKA_ILLEGAL_GENERATION : error;
}

void step_renew_session(Step *step, Member *member)
{
    member->expires_ms = step_deadline(step, member->session_timeout_ms);
}

void step_remove_member(Step *step, Member *member)
{
    Group *group = step->group;
    step_turn_away(step, member, KAFKA_UNKNOWN_MEMBER_ID);
    bool was_leader = member == group->leader;
    roster_remove(&group->roster, member);
    if (was_leader)
        group->leader = roster_oldest(&group->roster);
}

/* In this order, so that the rebalance is timed by the members that remain. */
void step_expel(Step *step, Member *member, const char *cause)
{
    Str id = arena_str(step->event->arena, member->id);
    step_remove_member(step, member);
    step_rebalance(step, id, cause);
}

void on_heartbeat(Step *step)
{
    Member *member;
    step->actions.error = step_check_claim(step, step->event->claim, &member);
    if (step->actions.error != KAFKA_NONE)
        return;
    step_renew_session(step, member);
    if (step->group->state == GROUP_PREPARING)
        step->actions.error = KAFKA_REBALANCE_IN_PROGRESS;
}

void on_commit(Step *step)
{
    MemberClaim claim = step->event->claim;
    /* A client that assigns its own partitions, or a tool that resets offsets. */
    if (claim.generation < 0 && step->group->state == GROUP_EMPTY)
        return;

    Member *member;
    step->actions.error = step_check_claim(step, claim, &member);
    if (step->actions.error != KAFKA_NONE)
        return;
    /* It knows the new generation, but not yet which partitions are its own. */
    if (step->group->state == GROUP_COMPLETING)
        step->actions.error = KAFKA_REBALANCE_IN_PROGRESS;
    else
        step_renew_session(step, member);
}

/* Older producers cannot say whose offsets they commit, and rely on their transactional id to fence them. */
void on_commit_in_transaction(Step *step)
{
    MemberClaim claim = step->event->claim;
    bool is_anonymous = claim.member_id.size == 0 && !claim.instance_id.data;
    Member *member;
    if (claim.generation >= 0 || (!is_anonymous && step->group->state != GROUP_EMPTY))
        step->actions.error = step_check_claim(step, claim, &member);
}

static KafkaError leave(Step *step, const LeftMember *leaver)
{
    Roster *roster = &step->group->roster;
    if (roster_withdraw_offer(roster, leaver->member_id))
        return KAFKA_NONE;

    Member *member;
    KafkaError error = step_identify(step, leaver->member_id, leaver->group_instance_id, &member);
    /* An operator names a static member by its instance alone. */
    if (error != KAFKA_NONE && !(member && leaver->member_id.size == 0))
        return error;
    step_expel(step, member, "left");
    return KAFKA_NONE;
}

void on_leave(Step *step)
{
    FOR_EACH (leaver, step->event->leavers)
        leaver->error_code = leave(step, leaver);
}

void on_tick(Step *step)
{
    Group *group = step->group;
    int64_t now_ms = step->event->now_ms;
    int64_t next_offer_ms = roster_expire_offers(&group->roster, now_ms);
    next_offer_ms = MAX(next_offer_ms, now_ms + LEAST_MS_BETWEEN_OFFER_SWEEPS);
    group->wake_ms = MIN(next_offer_ms, group->deadline_ms > now_ms ? group->deadline_ms : NO_DEADLINE);
    FOR_EACH_MEMBER (member, &group->roster) {
        /* Whoever is waiting for us cannot be blamed for silence, but a newcomer may have gone unnoticed. */
        if (member->awaits != AWAITS_NOTHING && !member->is_new)
            continue;
        if (member->expires_ms <= now_ms)
            step_expel(step, member, "sent no heartbeat within its session timeout");
        else
            group->wake_ms = MIN(group->wake_ms, member->expires_ms);
    }
}

void on_loaded(Step *step)
{
    Group *group = step->group;
    FOR_EACH_MEMBER (member, &group->roster)
        step_renew_session(step, member);
    /* Through a rebalance, so that those who lose their place can commit first. */
    if (group->roster.count > (size_t)group->rules->max_size)
        step_rebalance(step, group->leader->id, "leads more members than group.max.size allows");
}

void on_unloaded(Step *step)
{
    FOR_EACH_MEMBER (member, &step->group->roster)
        step_turn_away(step, member, KAFKA_NOT_COORDINATOR);
    step_move(step, GROUP_DEAD);
}
