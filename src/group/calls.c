/* calls.c - how JoinGroup and SyncGroup wait, and what they are answered. */
#include "group/step.h"

void step_answer(Step *step, GroupCall *call, KafkaError error)
{
    *(call->joined ? &call->joined->error_code : &call->synced->error_code) = error;
    call->is_answered = true;
    call->next_answered = step->actions.answered;
    step->actions.answered = call;
}

void step_park(Step *step, Member *member, MemberWait awaits)
{
    /* The client has given up on the earlier request, but that still holds a connection. */
    step_turn_away(step, member, KAFKA_REBALANCE_IN_PROGRESS);
    member->awaits = awaits;
    member->call = step->event->call;
    member->call->member = member;
    step->group->joined_count += awaits == AWAITS_JOIN_ANSWER;
}

GroupCall *step_unpark(Step *step, Member *member)
{
    if (member->awaits == AWAITS_NOTHING)
        return NULL;
    step->group->joined_count -= member->awaits == AWAITS_JOIN_ANSWER;
    member->awaits = AWAITS_NOTHING;
    /* It could send no heartbeats while it waited. */
    if (!member->is_new)
        step_renew_session(step, member);
    return g_steal_pointer(&member->call);
}

void step_turn_away(Step *step, Member *member, KafkaError error)
{
    GroupCall *call = step_unpark(step, member);
    if (!call)
        return;
    if (call->joined)
        call->joined->member_id = error == KAFKA_UNKNOWN_MEMBER_ID ? STR("") : arena_str(call->arena, member->id);
    step_answer(step, call, error);
}

void step_answer_join(Step *step, GroupCall *call, const Member *member, bool lists_members)
{
    if (!call)
        return;
    const Group *group = step->group;
    Arena *arena = call->arena;
    JoinGroupResponse *out = call->joined;
    out->generation_id = group->generation;
    out->protocol_type = arena_str(arena, group->protocol_type);
    out->protocol_name = group->protocol.size > 0 ? arena_str(arena, group->protocol) : (Str){0};
    out->leader = arena_str(arena, group->leader->id);
    out->member_id = arena_str(arena, member->id);
    if (lists_members) {
        ARENA_ARRAY_RESERVE(arena, &out->members, group->roster.count);
        FOR_EACH_MEMBER (each, &group->roster)
            ARRAY_PUSH(&out->members, (JoinedMember){arena_str(arena, each->id), arena_str(arena, each->instance_id),
                                                     arena_bytes(arena, member_metadata(each, group->protocol))});
    }
    step_answer(step, call, KAFKA_NONE);
}

void step_answer_sync(Step *step, GroupCall *call, const Member *member)
{
    if (!call)
        return;
    call->synced->protocol_type = arena_str(call->arena, step->group->protocol_type);
    call->synced->protocol_name = arena_str(call->arena, step->group->protocol);
    call->synced->assignment = arena_bytes(call->arena, member->assignment);
    step_answer(step, call, KAFKA_NONE);
}
