/* joining.c - JoinGroup: from a newcomer, from a member, or from a static member that has restarted. */
#include "group/step.h"

enum {
    NEWCOMER_TIMEOUT_MS = 5 * 60 * 1000,
    MAX_ID_PREFIX_BYTES = INT16_MAX - 37, /* so that the id fits a string */
};

static void refuse(Step *step, Str member_id, KafkaError error)
{
    step->event->call->joined->member_id = member_id;
    step_answer(step, step->event->call, error);
}

static Str new_member_id(Step *step)
{
    const Joining *joining = step->event->joining;
    Str prefix = joining->request->group_instance_id.data ? joining->request->group_instance_id : joining->client_id;
    if (prefix.size > MAX_ID_PREFIX_BYTES)
        prefix = STR("member");

    /* In the layout that tools expect at the end of a member id. */
    const uint8_t *bytes = joining->random.bytes;
    return arena_printf(step->event->call->arena, "%.*s-%08x-%04x-%04x-%04x-%04x%08x", STR_ARGS(prefix),
                        (uint32_t)load_int32(bytes), (uint16_t)load_int16(bytes + 4), (uint16_t)load_int16(bytes + 6),
                        (uint16_t)load_int16(bytes + 8), (uint16_t)load_int16(bytes + 10),
                        (uint32_t)load_int32(bytes + 12));
}

static void await_generation(Step *step, Member *member)
{
    const JoinGroupRequest *in = step->event->joining->request;
    if (!member_has_protocols(member, in->protocols))
        roster_set_protocols(&step->group->roster, member, in->protocols);
    member->session_timeout_ms = in->session_timeout_ms;
    member->rebalance_timeout_ms = in->rebalance_timeout_ms;
    step_park(step, member, AWAITS_JOIN_ANSWER);
}

static void admit(Step *step, Str id)
{
    Group *group = step->group;
    const Joining *joining = step->event->joining;
    Member *member = roster_add(&group->roster, &(Member){.id = id,
                                                          .instance_id = joining->request->group_instance_id,
                                                          .client_id = joining->client_id,
                                                          .client_host = joining->client_host});
    if (!group->leader) {
        group->leader = member;
        str_free(&group->protocol_type);
        group->protocol_type = str_copy(joining->request->protocol_type);
    }
    member->is_new = true;
    member->expires_ms = step_deadline(step, NEWCOMER_TIMEOUT_MS);
    group->has_newcomer = group->generation == 0;
    await_generation(step, member);
    step_rebalance(step, id, "joined");
}

/* The new instance inherits the place and the assignment of the old one, which is fenced from now on. */
static void replace(Step *step, Member *member, Str id)
{
    Group *group = step->group;
    GroupCall *call = step->event->call;
    if (!step->event->joining->can_skip_assignment)
        call->leader_to_name = arena_str(call->arena, group->leader->id);

    step_turn_away(step, member, KAFKA_FENCED_INSTANCE_ID);
    roster_rename(&group->roster, member, id);
    await_generation(step, member);
    step_renew_session(step, member);
    if (group->state == GROUP_STABLE && str_equal(roster_vote(&group->roster), group->protocol))
        step->actions.stores_group = true;
    else
        step_rebalance(step, id, "replaced an earlier instance");
}

void on_replacement_stored(Step *step)
{
    /* Otherwise a rebalance has begun, and the next generation will be the answer. */
    if (step->group->state != GROUP_STABLE)
        return;
    GroupCall *call = step->event->call;
    Member *member = call->member;
    step_unpark(step, member);
    if (step->event->outcome != KAFKA_NONE) {
        step_answer(step, call, step->event->outcome);
        return;
    }

    /* A stable group takes no new assignment. A leader that cannot be told so is left to think that it follows. */
    bool is_told_to_skip = member == step->group->leader && !call->leader_to_name.data;
    step_answer_join(step, call, member, is_told_to_skip);
    call->joined->skip_assignment = is_told_to_skip;
    if (call->leader_to_name.data)
        call->joined->leader = call->leader_to_name;
}

static void join_without_id(Step *step)
{
    const Joining *joining = step->event->joining;
    Str instance_id = joining->request->group_instance_id;
    Str id = new_member_id(step);
    Member *earlier = roster_find_instance(&step->group->roster, instance_id);
    if (earlier) {
        replace(step, earlier, id);
    } else if (instance_id.data || !joining->needs_id_first) {
        admit(step, id);
    } else {
        /* So that a client which retries a join that timed out does not leave a trail of members behind. */
        roster_offer(&step->group->roster, id, step_deadline(step, joining->request->session_timeout_ms));
        refuse(step, id, KAFKA_MEMBER_ID_REQUIRED);
    }
}

static void rejoin(Step *step, Member *member)
{
    const Group *group = step->group;
    bool leads = member == group->leader;
    bool is_unchanged = member_has_protocols(member, step->event->joining->request->protocols);
    /* Such a member has only missed its answer. The leader of a stable group joins to get a new assignment made. */
    if (is_unchanged && (group->state == GROUP_COMPLETING || (group->state == GROUP_STABLE && !leads))) {
        step_answer_join(step, step->event->call, member, leads);
        return;
    }
    await_generation(step, member);
    step_rebalance(step, member->id, is_unchanged ? "asked for it as the leader" : "changed its metadata");
}

static void join_with_id(Step *step, const JoinGroupRequest *in)
{
    Roster *roster = &step->group->roster;
    Member *member;
    KafkaError error = step_identify(step, in->member_id, in->group_instance_id, &member);
    if (error == KAFKA_NONE)
        rejoin(step, member);
    else if (!roster_has_offered(roster, in->member_id))
        refuse(step, in->member_id, error);
    else if (in->group_instance_id.data) /* ids are offered to dynamic members only; the code is Kafka's */
        refuse(step, STR(""), KAFKA_UNKNOWN_SERVER_ERROR);
    else if (roster_withdraw_offer(roster, in->member_id))
        admit(step, in->member_id);
}

/* During a rebalance the places go to whoever joins first, member or not. */
static bool has_room(const Group *group, const Member *member)
{
    size_t max_size = (size_t)group->rules->max_size;
    if (group->state == GROUP_PREPARING)
        return (member && member->awaits == AWAITS_JOIN_ANSWER) || group->joined_count < max_size;
    return member || group->roster.count < max_size;
}

static bool can_hold(const Group *group, const Member *member, JoinGroupProtocolArray protocols)
{
    return group->roster.bytes < MAX_ROSTER_BYTES || (member && member_has_protocols(member, protocols));
}

static bool is_compatible(const Group *group, const JoinGroupRequest *in)
{
    bool type_fits =
        group->state == GROUP_EMPTY ? in->protocol_type.size > 0 : str_equal(in->protocol_type, group->protocol_type);
    return type_fits && roster_shares_any(&group->roster, in->protocols);
}

void on_join(Step *step)
{
    Group *group = step->group;
    const JoinGroupRequest *in = step->event->joining->request;
    Member *member = roster_find(&group->roster, in->member_id);
    const Member *holder =
        in->member_id.size > 0 ? member : roster_find_instance(&group->roster, in->group_instance_id);
    if (!has_room(group, holder) || !can_hold(group, holder, in->protocols)) {
        roster_withdraw_offer(&group->roster, in->member_id);
        if (member)
            step_expel(step, member, "found no room");
        refuse(step, STR(""), KAFKA_GROUP_MAX_SIZE_REACHED);
    } else if (!is_compatible(group, in)) {
        refuse(step, in->member_id, KAFKA_INCONSISTENT_GROUP_PROTOCOL);
    } else if (in->member_id.size == 0) {
        join_without_id(step);
    } else {
        join_with_id(step, in);
    }
}
