/* member_requests.c - what members ask of their coordinator. */
#include "base/clock.h"
#include "group/driver.h"

/* The stateless requests take an empty id, because the oldest clients used that by default. */
static KafkaError visit_named_group(const GroupCaller *caller, Str group_id, Visit *visit)
{
    return group_id.size == 0 ? KAFKA_INVALID_GROUP_ID : visit_group(caller, group_id, visit);
}

/* Steps the group that holds the call, if one still does. Returns whether the call has been answered. */
static bool follow_up(Shard *shard, const GroupCaller *caller, Str group_id, GroupEvent event)
{
    g_auto(Visit) visit = visit_begin(shard, caller->arena);
    if (!event.call->is_answered)
        visit_step(&visit, visit_find(&visit, group_id), event);
    return event.call->is_answered;
}

static bool is_answered(Shard *shard, const GroupCall *call)
{
    LOCK_SCOPE(&shard->lock);
    return call->is_answered;
}

/* Ends the visit. Until the call is answered or abandoned, other threads may write to the caller's arena, so this one
 * uses it only under the shard's lock. False if there is no answer. */
static bool converse(const GroupCaller *caller, Visit *visit, Group *group, Str group_id, GroupEvent event)
{
    Shard *shard = visit->shard;
    GroupCall *call = event.call;
    GroupActions actions = visit_step(visit, group, event);
    if (call->is_answered)
        return true;
    call->wakeup = caller->sleeper.wakeup(caller->sleeper.context);
    visit_end(visit);

    if (actions.stores_group) {
        KafkaError error = visit_await(visit, caller, KAFKA_UNKNOWN_SERVER_ERROR);
        error = error == KAFKA_REQUEST_TIMED_OUT ? KAFKA_REBALANCE_IN_PROGRESS : error;
        follow_up(shard, caller, group_id, (GroupEvent){GROUP_STORED, .call = call, .outcome = error});
    }
    while (!is_answered(shard, call))
        if (!caller->sleeper.sleep(caller->sleeper.context, NO_DEADLINE))
            return follow_up(shard, caller, group_id, (GroupEvent){GROUP_ABANDONED, .call = call});
    return true;
}

static KafkaError join(const GroupCaller *caller, const Joining *joining, JoinGroupResponse *out)
{
    const JoinGroupRequest *in = joining->request;
    const BrokerConfig *config = caller->coordinator->config;
    g_auto(Visit) visit = {0};
    KafkaError error = visit_named_group(caller, in->group_id, &visit);
    if (error != KAFKA_NONE)
        return error;
    if (in->session_timeout_ms < config->group_min_session_timeout_ms ||
        in->session_timeout_ms > config->group_max_session_timeout_ms)
        return KAFKA_INVALID_SESSION_TIMEOUT;
    Group *group = visit_find(&visit, in->group_id);
    if (!group && in->member_id.size > 0)
        return KAFKA_UNKNOWN_MEMBER_ID;

    GroupCall call = {caller->arena, .joined = out};
    GroupEvent event = {GROUP_JOIN, .call = &call, .joining = joining};
    group = group ?: visit_create(&visit, in->group_id);
    return converse(caller, &visit, group, in->group_id, event) ? KAFKA_NONE : KAFKA_COORDINATOR_NOT_AVAILABLE;
}

void coordinator_join(const GroupCaller *caller, const Joining *joining, JoinGroupResponse *out)
{
    KafkaError error = join(caller, joining, out);
    if (error == KAFKA_NONE)
        return;
    out->error_code = error;
    out->member_id = joining->request->member_id;
}

void coordinator_sync(const GroupCaller *caller, const SyncGroupRequest *in, SyncGroupResponse *out)
{
    g_auto(Visit) visit = {0};
    KafkaError error = visit_named_group(caller, in->group_id, &visit);
    Group *group = error == KAFKA_NONE ? visit_find(&visit, in->group_id) : NULL;
    GroupCall call = {caller->arena, .synced = out};
    if (error == KAFKA_COORDINATOR_LOAD_IN_PROGRESS) /* old clients expect that from JoinGroup only */
        out->error_code = KAFKA_REBALANCE_IN_PROGRESS;
    else if (!group)
        out->error_code = error ?: KAFKA_UNKNOWN_MEMBER_ID;
    else if (!converse(caller, &visit, group, in->group_id, (GroupEvent){GROUP_SYNC, .call = &call, .sync = in}))
        out->error_code = KAFKA_COORDINATOR_NOT_AVAILABLE;
}

KafkaError coordinator_heartbeat(const GroupCaller *caller, Str group_id, MemberClaim claim)
{
    g_auto(Visit) visit = {0};
    KafkaError error = visit_named_group(caller, group_id, &visit);
    /* The member's session starts afresh after the load, so it may carry on. */
    if (error != KAFKA_NONE)
        return error == KAFKA_COORDINATOR_LOAD_IN_PROGRESS ? KAFKA_NONE : error;
    Group *group = visit_find(&visit, group_id);
    return group ? visit_step(&visit, group, (GroupEvent){GROUP_HEARTBEAT, .claim = claim}).error
                 : KAFKA_UNKNOWN_MEMBER_ID;
}

KafkaError coordinator_leave(const GroupCaller *caller, Str group_id, LeftMemberArray leavers)
{
    g_auto(Visit) visit = {0};
    KafkaError error = visit_named_group(caller, group_id, &visit);
    if (error != KAFKA_NONE)
        return error;
    FOR_EACH (leaver, leavers)
        leaver->error_code = KAFKA_UNKNOWN_MEMBER_ID;
    Group *group = visit_find(&visit, group_id);
    if (group)
        visit_step(&visit, group, (GroupEvent){GROUP_LEAVE, .leavers = leavers});
    return KAFKA_NONE;
}
