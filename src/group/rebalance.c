/* rebalance.c - the two phases of a rebalance: the members join, and then the leader assigns.
 *
 * Eager and cooperative consumers look alike from here, as do groups that are not consumers: metadata and assignments
 * pass through unread. */
#include "group/step.h"

/* Keeps a group whose members ask for no time at all from spinning while it waits for one of them to come back. */
enum { LEAST_WAIT_FOR_A_LEADER_MS = 1000 };

static int32_t rebalance_timeout_ms(const Group *group)
{
    int32_t longest = 0;
    FOR_EACH_MEMBER (member, &group->roster)
        longest = MAX(longest, member->rebalance_timeout_ms);
    return longest;
}

static void drop_assignment(Step *step, KafkaError error)
{
    FOR_EACH_MEMBER (member, &step->group->roster) {
        member_set_assignment(member, (Bytes){0});
        if (member->awaits == AWAITS_SYNC_ANSWER)
            step_turn_away(step, member, error);
    }
}

void step_rebalance(Step *step, Str member_id, const char *cause)
{
    Group *group = step->group;
    if (group->state == GROUP_PREPARING)
        return;
    if (group->state == GROUP_COMPLETING)
        drop_assignment(step, KAFKA_REBALANCE_IN_PROGRESS);

    int32_t timeout_ms = rebalance_timeout_ms(group);
    group->is_gathering = group->state == GROUP_EMPTY;
    group->has_newcomer = false;
    group->gathers_until_ms = step->event->now_ms + timeout_ms;
    group->deadline_ms = step_deadline(step, group->is_gathering ? group->rules->initial_delay_ms : timeout_ms);
    step_move(step, GROUP_PREPARING);
    step->actions.rebalance_cause = arena_printf(step->event->arena, "member %.*s %s", STR_ARGS(member_id), cause);
}

/* False if nobody has joined. */
static bool choose_leader(Group *group)
{
    if (group->leader->awaits == AWAITS_JOIN_ANSWER)
        return true;
    FOR_EACH_MEMBER (member, &group->roster) {
        if (member->awaits == AWAITS_JOIN_ANSWER) {
            group->leader = member;
            return true;
        }
    }
    return false;
}

static void begin_generation(Step *step)
{
    Group *group = step->group;
    group->generation = group->generation == INT32_MAX ? 1 : group->generation + 1;
    str_free(&group->protocol);
    step->actions.has_new_generation = true;
    if (group->roster.count == 0) {
        group->deadline_ms = NO_DEADLINE;
        step_move(step, GROUP_EMPTY);
        step->actions.stores_group = true;
        return;
    }

    group->protocol = str_copy(roster_vote(&group->roster));
    group->deadline_ms = step_deadline(step, MAX(rebalance_timeout_ms(group), 1));
    step_move(step, GROUP_COMPLETING);
    FOR_EACH_MEMBER (member, &group->roster) {
        step_answer_join(step, step_unpark(step, member), member, member == group->leader);
        step_renew_session(step, member);
        member->is_new = false;
        member->owes_sync = true;
    }
}

/* A static member that has not joined keeps its place until its session ends. */
static void end_joining(Step *step)
{
    Group *group = step->group;
    group->is_gathering = false;
    FOR_EACH_MEMBER (member, &group->roster)
        if (member->awaits != AWAITS_JOIN_ANSWER && !member->instance_id.data)
            step_remove_member(step, member);

    if (group->roster.count == 0 || choose_leader(group))
        begin_generation(step);
    else
        group->deadline_ms = step_deadline(step, MAX(rebalance_timeout_ms(group), LEAST_WAIT_FOR_A_LEADER_MS));
}

static void advance_joining(Step *step)
{
    Group *group = step->group;
    int64_t now_ms = step->event->now_ms;
    bool all_have_joined = group->joined_count == group->roster.count && !roster_has_offers(&group->roster);
    if (now_ms < group->deadline_ms && (group->is_gathering || !all_have_joined))
        return;

    int64_t extension_ms = MIN(group->rules->initial_delay_ms, group->gathers_until_ms - now_ms);
    if (group->is_gathering && group->has_newcomer && extension_ms > 0) {
        group->has_newcomer = false;
        group->deadline_ms = step_deadline(step, extension_ms);
    } else {
        end_joining(step);
    }
}

/* Heartbeats alone must not let a member hold partitions that it never learns of, or a leader hold up the rest. */
static void end_syncing(Step *step)
{
    Group *group = step->group;
    group->deadline_ms = NO_DEADLINE;
    Str culprit = {0};
    FOR_EACH_MEMBER (member, &group->roster) {
        if (member->owes_sync) {
            culprit = arena_str(step->event->arena, member->id);
            step_remove_member(step, member);
        }
    }
    if (culprit.data)
        step_rebalance(step, culprit, "sent no SyncGroup within the rebalance timeout");
}

void step_advance(Step *step)
{
    Group *group = step->group;
    bool is_assigning = group->state == GROUP_COMPLETING || group->state == GROUP_STABLE;
    if (is_assigning && step->event->now_ms >= group->deadline_ms && step->event->kind == GROUP_TICK)
        end_syncing(step);
    if (group->state == GROUP_PREPARING)
        advance_joining(step);
}

static KafkaError check_sync(Step *step, const SyncGroupRequest *in, Member **member)
{
    const Group *group = step->group;
    KafkaError error =
        step_check_claim(step, (MemberClaim){in->member_id, in->group_instance_id, in->generation_id}, member);
    if (error != KAFKA_NONE)
        return error;
    if ((in->protocol_type.data && !str_equal(in->protocol_type, group->protocol_type)) ||
        (in->protocol_name.data && !str_equal(in->protocol_name, group->protocol)))
        return KAFKA_INCONSISTENT_GROUP_PROTOCOL;
    return group->state == GROUP_PREPARING ? KAFKA_REBALANCE_IN_PROGRESS : KAFKA_NONE;
}

/* No member sees its share before the group is stable. One that the leader leaves out gets an empty one. */
static void take_assignment(Step *step, SyncGroupAssignmentArray shares)
{
    Roster *roster = &step->group->roster;
    FOR_EACH_MEMBER (member, roster)
        member_set_assignment(member, (Bytes){0});
    FOR_EACH (share, shares) {
        Member *member = roster_find(roster, share->member_id);
        if (member)
            member_set_assignment(member, share->assignment);
    }
    step->actions.stores_group = true;
}

void on_sync(Step *step)
{
    Member *member;
    KafkaError error = check_sync(step, step->event->sync, &member);
    if (error != KAFKA_NONE) {
        step_answer(step, step->event->call, error);
        return;
    }
    member->owes_sync = false;
    if (step->group->state == GROUP_STABLE) {
        step_renew_session(step, member);
        step_answer_sync(step, step->event->call, member);
        return;
    }
    step_park(step, member, AWAITS_SYNC_ANSWER);
    if (member == step->group->leader)
        take_assignment(step, step->event->sync->assignments);
}

/* Any change to the group would have answered the leader's call, so this is about the current assignment. */
void on_assignment_stored(Step *step)
{
    Group *group = step->group;
    if (step->event->outcome != KAFKA_NONE) {
        drop_assignment(step, step->event->outcome);
        step_rebalance(step, group->leader->id, "made an assignment that could not be stored");
        return;
    }
    step_move(step, GROUP_STABLE);
    FOR_EACH_MEMBER (member, &group->roster)
        step_answer_sync(step, step_unpark(step, member), member);
}
