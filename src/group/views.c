/* views.c - groups as tools see them. */
#include "group/driver.h"

DescribedGroup coordinator_describe(const GroupCaller *caller, Str group_id)
{
    Arena *arena = caller->arena;
    g_auto(Visit) visit = {0};
    DescribedGroup described = WITH_DEFAULTS(DescribedGroup, .group_id = group_id);
    described.error_code = visit_group(caller, group_id, &visit);
    if (described.error_code != KAFKA_NONE)
        return described;
    const Group *group = visit_find(&visit, group_id);
    described.group_state = group_state_name(group ? group->state : GROUP_DEAD);
    if (!group)
        return described;

    /* During a rebalance the members may not agree on a protocol, so nothing is shown that only it could explain. */
    bool is_stable = group->state == GROUP_STABLE;
    described.protocol_type = arena_str(arena, group->protocol_type);
    described.protocol_data = is_stable ? arena_str(arena, group->protocol) : STR("");
    ARENA_ARRAY_RESERVE(arena, &described.members, group->roster.count);
    FOR_EACH_MEMBER (member, &group->roster) {
        DescribedMember *shown =
            ARRAY_PUSH(&described.members,
                       (DescribedMember){arena_str(arena, member->id), arena_str(arena, member->instance_id),
                                         arena_str(arena, member->client_id), arena_str(arena, member->client_host)});
        if (is_stable) {
            shown->member_metadata = arena_bytes(arena, member_metadata(member, group->protocol));
            shown->member_assignment = arena_bytes(arena, member->assignment);
        }
    }
    return described;
}

static void list_shard(const Shard *shard, Arena *arena, Buffer *listed)
{
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, shard->entries);
    for (const Group *group; g_hash_table_iter_next(&groups, NULL, (void **)&group);) {
        ListedGroup item = {arena_str(arena, group->id), arena_str(arena, group->protocol_type),
                            group_state_name(group->state), STR("classic")};
        buffer_append(listed, &item, sizeof item);
    }
}

KafkaError coordinator_list(const GroupCaller *caller, ListedGroupArray *groups)
{
    KafkaError error = KAFKA_NONE;
    g_auto(Buffer) listed = {0};
    guint next = 0;
    for (Shard *shard; (shard = shards_next(caller->coordinator->shards, &next));) {
        LOCK_SCOPE(&shard->lock);
        if (shard->state == SHARD_LOADED)
            list_shard(shard, caller->arena, &listed);
        else if (shard->state == SHARD_LOADING)
            error = KAFKA_COORDINATOR_LOAD_IN_PROGRESS;
    }
    *groups =
        (ListedGroupArray){arena_copy(caller->arena, listed.data, listed.size), listed.size / sizeof(ListedGroup)};
    return error;
}
