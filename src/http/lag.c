#include "http/lag.h"

#include "base/clock.h"
#include "group/coordinator.h"

/* One silent broker leaves time for the others. */
enum { CALL_MS = 1000, COORDINATORS_MS = 1500, SURVEY_MS = 3000 };

typedef struct {
    const Observed *observed;
    const Metadata *metadata;
    Arena *arena;
    int64_t deadline_ms;
    GArray *groups; /* of GroupLag */
    size_t offset_count;
    LagSurvey survey;
} Surveying;

static void *ask(const Surveying *surveying, int32_t broker_id, int16_t api_key, int16_t lowest_version,
                 const void *request, Arena *arena)
{
    PeerCall call = {broker_id, api_key, lowest_version, request, MIN(deadline_after(CALL_MS), surveying->deadline_ms)};
    return monotonic_ms() < call.deadline_ms ? peer_pool_call(surveying->observed->peers, &call, arena, NULL) : NULL;
}

/* The three questions to a coordinator. This broker's own needs no connection, and no right to describe groups. */

static bool is_own(const Surveying *surveying, int32_t broker_id)
{
    return broker_id == surveying->observed->services->broker_id;
}

static GroupCaller own_caller(const Surveying *surveying, Arena *arena)
{
    return (GroupCaller){surveying->observed->services->groups, arena, surveying->metadata};
}

static bool list_groups(const Surveying *surveying, int32_t broker_id, Arena *arena, ListedGroupArray *groups)
{
    GroupCaller caller = own_caller(surveying, arena);
    if (is_own(surveying, broker_id))
        return coordinator_list(&caller, groups) == KAFKA_NONE;
    const ListGroupsResponse *answer = ask(surveying, broker_id, API_LIST_GROUPS, 0, &(ListGroupsRequest){0}, arena);
    *groups = answer ? answer->groups : (ListedGroupArray){0};
    return answer && answer->error_code == KAFKA_NONE;
}

static DescribedGroup describe_group(const Surveying *surveying, int32_t broker_id, Str id, Arena *arena)
{
    GroupCaller caller = own_caller(surveying, arena);
    if (is_own(surveying, broker_id))
        return coordinator_describe(&caller, id);
    const DescribeGroupsResponse *answer =
        ask(surveying, broker_id, API_DESCRIBE_GROUPS, 0, &(DescribeGroupsRequest){{&id, 1}}, arena);
    return answer && answer->groups.count == 1 ? answer->groups.items[0] : (DescribedGroup){KAFKA_NETWORK_EXCEPTION};
}

static FetchedOffsetGroup fetch_offsets(const Surveying *surveying, int32_t broker_id, Str id, Arena *arena)
{
    GroupCaller caller = own_caller(surveying, arena);
    OffsetFetchTopicArray all = {.is_null = true};
    if (is_own(surveying, broker_id))
        return coordinator_fetch_offsets(&caller, id, all, false);
    OffsetFetchGroup group = WITH_DEFAULTS(OffsetFetchGroup, .group_id = id, .topics = all);
    const OffsetFetchResponse *answer =
        ask(surveying, broker_id, API_OFFSET_FETCH, 2, &(OffsetFetchRequest){id, all, {&group, 1}}, arena);
    if (!answer)
        return (FetchedOffsetGroup){.error_code = KAFKA_NETWORK_EXCEPTION};
    return answer->groups.count == 1 ? answer->groups.items[0]
                                     : (FetchedOffsetGroup){id, answer->topics, answer->error_code};
}

static StrArray first_client_ids(DescribedMemberArray members, Arena *arena)
{
    StrArray ids;
    ARENA_ARRAY_RESERVE(arena, &ids, MAX_SHOWN_CLIENTS);
    FOR_EACH (member, members) {
        bool is_new = ids.count < MAX_SHOWN_CLIENTS;
        FOR_EACH (id, ids)
            is_new &= !str_equal(*id, member->client_id);
        if (is_new)
            ARRAY_PUSH(&ids, arena_str(arena, member->client_id));
    }
    return ids;
}

static bool add_group(Surveying *surveying, int32_t broker_id, Str id)
{
    Arena *arena = surveying->arena;
    g_auto(Arena) scratch = {0};
    if (surveying->groups->len == MAX_SURVEYED_GROUPS || surveying->offset_count >= MAX_SURVEYED_OFFSETS)
        return false;
    DescribedGroup described = describe_group(surveying, broker_id, id, &scratch);
    FetchedOffsetGroup fetched = fetch_offsets(surveying, broker_id, id, &scratch);
    if (described.error_code || fetched.error_code)
        return false;

    GroupLag group = {arena_str(arena, id), arena_str(arena, described.group_state), broker_id, described.members.count,
                      first_client_ids(described.members, arena)};
    size_t count = 0;
    FOR_EACH (topic, fetched.topics)
        count += topic->partitions.count;
    ARENA_ARRAY_RESERVE(arena, &group.positions, count);
    FOR_EACH (topic, fetched.topics) {
        const TopicMetadata *known = metadata_topic(surveying->metadata, topic->name);
        FOR_EACH (committed, topic->partitions)
            if (known && committed->committed_offset >= 0)
                ARRAY_PUSH(&group.positions, (GroupPosition){{known->name, committed->partition_index},
                                                             committed->committed_offset,
                                                             UNKNOWN_LAG});
    }
    surveying->offset_count += count;
    g_array_append_val(surveying->groups, group);
    return true;
}

static void add_groups_of(Surveying *surveying, int32_t broker_id, Str find)
{
    g_auto(Arena) scratch = {0};
    ListedGroupArray listed;
    surveying->survey.is_incomplete |= !list_groups(surveying, broker_id, &scratch, &listed);
    surveying->survey.listed_count += listed.count;
    FOR_EACH (group, listed)
        if (str_contains(group->group_id, find) && !add_group(surveying, broker_id, group->group_id))
            surveying->survey.left_out_count++;
}

/* The leaders. */

static int32_t leader_of(const Surveying *surveying, TopicPartition name)
{
    const PartitionMetadata *partition = metadata_partition(surveying->metadata, name);
    return partition ? partition->leader : NO_LEADER;
}

/* `ends` is sorted, and each one's offset is to be its high watermark. */
static void ask_leader(const Surveying *surveying, int32_t broker_id, GroupPositions ends)
{
    g_auto(Arena) arena = {0};
    ListOffsetsRequest request = {.replica_id = CONSUMER_REPLICA_ID};
    ARENA_ARRAY_RESERVE(&arena, &request.topics, ends.count);
    ListOffsetsPartition *slots = ARENA_NEW_ARRAY(&arena, ListOffsetsPartition, ends.count);
    ListOffsetsTopic *topic = NULL;
    FOR_EACH (end, ends) {
        if (leader_of(surveying, end->name) != broker_id)
            continue;
        if (!topic || !str_equal(topic->name, end->name.topic))
            topic = ARRAY_PUSH(&request.topics, (ListOffsetsTopic){end->name.topic, {slots + (end - ends.items)}});
        ARRAY_PUSH(&topic->partitions, WITH_DEFAULTS(ListOffsetsPartition, .partition_index = end->name.partition,
                                                     .timestamp = TIMESTAMP_LATEST));
    }
    const ListOffsetsResponse *answer = topic ? ask(surveying, broker_id, API_LIST_OFFSETS, 1, &request, &arena) : NULL;
    if (!answer)
        return;
    FOR_EACH (answered, answer->topics) {
        FOR_EACH (result, answered->partitions) {
            GroupPosition *end = bsearch(&(TopicPartition){answered->name, result->partition_index}, ends.items,
                                         ends.count, sizeof *ends.items, topic_partition_compare);
            if (end && result->error_code == KAFKA_NONE)
                end->offset = result->offset;
        }
    }
}

static GroupPositions find_ends(const Surveying *surveying)
{
    TopicPartitionArray names;
    ARENA_ARRAY_RESERVE(surveying->arena, &names, surveying->offset_count);
    FOR_EACH (group, surveying->survey.groups)
        FOR_EACH (position, group->positions)
            ARRAY_PUSH(&names, position->name);
    topic_partitions_normalize(&names);

    GroupPositions ends;
    ARENA_ARRAY_RESERVE(surveying->arena, &ends, names.count);
    FOR_EACH (name, names)
        ARRAY_PUSH(&ends, (GroupPosition){*name, .offset = -1});
    BrokerInfoArray brokers = metadata_brokers(surveying->metadata);
    FOR_EACH (broker, brokers)
        ask_leader(surveying, broker->id, ends);
    return ends;
}

static void measure(GroupLag *group, GroupPositions ends)
{
    FOR_EACH (position, group->positions) {
        const GroupPosition *end =
            bsearch(position, ends.items, ends.count, sizeof *ends.items, topic_partition_compare);
        if (end->offset >= 0)
            position->lag = MAX(end->offset - position->offset, 0);
        group->has_unknown_lag |= position->lag == UNKNOWN_LAG;
        group->lag += MIN(MAX(position->lag, 0), INT64_MAX - group->lag);
    }
}

LagSurvey lag_survey(const Observed *observed, const Metadata *metadata, LagScope scope, Arena *arena)
{
    int64_t began_ms = monotonic_ms();
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(GroupLag));
    Surveying surveying = {observed, metadata, arena, began_ms + COORDINATORS_MS, groups};
    BrokerInfoArray brokers = metadata_brokers(metadata);
    FOR_EACH (broker, brokers)
        if (scope.of_all_brokers || is_own(&surveying, broker->id))
            add_groups_of(&surveying, broker->id, str_of(scope.find));
    surveying.survey.groups.items = arena_copy(arena, groups->data, groups->len * sizeof(GroupLag));
    surveying.survey.groups.count = groups->len;

    surveying.deadline_ms = began_ms + SURVEY_MS;
    GroupPositions ends = find_ends(&surveying);
    FOR_EACH (group, surveying.survey.groups)
        measure(group, ends);
    return surveying.survey;
}
