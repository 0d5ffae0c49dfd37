/* group.c - the machine's states, its dispatch and its invariant. */
#include "base/invariant.h"
#include "group/step.h"

#define TO(state) (1U << (state))

static const struct {
    const char *name;
    unsigned moves;
} states[] = {
    [GROUP_EMPTY] = {"Empty", TO(GROUP_PREPARING) | TO(GROUP_DEAD)},
    [GROUP_PREPARING] = {"PreparingRebalance", TO(GROUP_COMPLETING) | TO(GROUP_EMPTY) | TO(GROUP_DEAD)},
    [GROUP_COMPLETING] = {"CompletingRebalance", TO(GROUP_STABLE) | TO(GROUP_PREPARING) | TO(GROUP_DEAD)},
    [GROUP_STABLE] = {"Stable", TO(GROUP_PREPARING) | TO(GROUP_DEAD)},
    [GROUP_DEAD] = {"Dead"},
};

Str group_state_name(GroupState state)
{
    return str_of(states[state].name);
}

Group *group_new(Str id, const GroupRules *rules, int64_t wall_ms)
{
    Group *group = g_new(Group, 1);
    *group = (Group){.id = str_copy(id),
                     .rules = rules,
                     .state_timestamp = wall_ms,
                     .deadline_ms = NO_DEADLINE,
                     .wake_ms = NO_DEADLINE};
    roster_init(&group->roster);
    offsets_init(&group->offsets);
    return group;
}

void group_free(Group *group)
{
    list_unlink(&group->in_transacting);
    roster_clear(&group->roster);
    offsets_clear(&group->offsets);
    str_free(&group->id);
    str_free(&group->protocol_type);
    str_free(&group->protocol);
    g_free(group);
}

void step_move(Step *step, GroupState state)
{
    Group *group = step->group;
    INVARIANT(states[group->state].moves & TO(state));
    group->state = state;
    group->state_timestamp = step->event->wall_ms;
}

int64_t step_deadline(Step *step, int64_t delay_ms)
{
    int64_t deadline_ms = step->event->now_ms + delay_ms;
    step->group->wake_ms = MIN(step->group->wake_ms, deadline_ms);
    return deadline_ms;
}

/* Takes no longer for a large group, since it runs after every heartbeat. */
static void assert_invariants(const Group *group)
{
    size_t member_count = group->roster.count;
    INVARIANT((group->leader != NULL) == (member_count > 0));
    INVARIANT(group->joined_count <= member_count);
    INVARIANT(group->wake_ms <= group->deadline_ms);
    INVARIANT(!group->is_gathering || group->state == GROUP_PREPARING || group->state == GROUP_DEAD);
    switch (group->state) {
    case GROUP_EMPTY:
        INVARIANT(member_count == 0 && group->deadline_ms == NO_DEADLINE);
        break;
    case GROUP_PREPARING:
        INVARIANT(group->deadline_ms != NO_DEADLINE);
        break;
    case GROUP_COMPLETING:
        INVARIANT(member_count > 0 && group->protocol.data && group->joined_count == 0);
        break;
    case GROUP_STABLE:
        INVARIANT(member_count > 0 && group->protocol.data);
        break;
    case GROUP_DEAD:
        INVARIANT(group->joined_count == 0);
        break;
    }
}

static void dispatch(Step *step)
{
    const GroupEvent *event = step->event;
    switch (event->kind) {
    case GROUP_JOIN:
        return on_join(step);
    case GROUP_SYNC:
        return on_sync(step);
    case GROUP_STORED:
        return event->call->synced ? on_assignment_stored(step) : on_replacement_stored(step);
    case GROUP_ABANDONED:
        event->call->member->call = NULL;
        return;
    case GROUP_HEARTBEAT:
        return on_heartbeat(step);
    case GROUP_COMMIT:
        return on_commit(step);
    case GROUP_COMMIT_IN_TRANSACTION:
        return on_commit_in_transaction(step);
    case GROUP_LEAVE:
        return on_leave(step);
    case GROUP_TICK:
        return on_tick(step);
    case GROUP_LOADED:
        return on_loaded(step);
    case GROUP_UNLOADED:
        return on_unloaded(step);
    case GROUP_DELETE:
        return on_delete(step);
    case GROUP_DELETE_OFFSETS:
        return on_delete_offsets(step);
    case GROUP_FORGET_TOPICS:
        return on_forget_topics(step);
    case GROUP_EXPIRE_OFFSETS:
        return on_expire_offsets(step);
    }
}

GroupActions group_step(Group *group, const GroupEvent *event)
{
    INVARIANT(group->state != GROUP_DEAD);
    Step step = {group, event};
    dispatch(&step);
    step_advance(&step);
    assert_invariants(group);
    return step.actions;
}
