#include "tools/groups/coordinators.h"

#include <stdlib.h>

#include "base/error.h"

static bool check_answer(KafkaError code, const char *action, Str group, GError **error)
{
    return code == KAFKA_NONE ||
           fail(error, ERROR_NETWORK,
                CAUSE("The coordinator did not %s group '%.*s': %s", action, STR_ARGS(group), kafka_error_name(code)),
                code == KAFKA_UNKNOWN_MEMBER_ID ? REMEDY("Stop the consumer that has joined it meanwhile.")
                                                : NO_REMEDY);
}

/* A group that has only ever committed offsets has no protocol type. */
static bool is_of_consumers(Str protocol_type)
{
    return !protocol_type.size || str_equal(protocol_type, STR("consumer"));
}

static KafkaError listing_error(const void *response)
{
    return ((const ListGroupsResponse *)response)->error_code;
}

static int compare_groups(const void *a, const void *b)
{
    return str_compare(((const ListedGroup *)a)->group_id, ((const ListedGroup *)b)->group_id);
}

bool coordinators_list(AdminClient *admin, Arena *arena, GroupListing *groups, GError **error)
{
    const MetadataResponse *cluster = admin_client_describe_cluster(admin, false, error);
    if (!cluster)
        return false;
    /* While a group moves, two brokers may list it. */
    g_autoptr(GHashTable) by_id = g_hash_table_new(str_key_hash, str_key_equal);
    FOR_EACH (broker, cluster->brokers) {
        const ListGroupsResponse *response = admin_client_call_once_loaded(
            admin, broker, API_LIST_GROUPS, &(ListGroupsRequest){0}, listing_error, error);
        if (!response)
            return false;
        if (response->error_code)
            return fail(
                error, ERROR_NETWORK,
                CAUSE("Broker %d did not list its groups: %s", broker->node_id, kafka_error_name(response->error_code)),
                NO_REMEDY);
        FOR_EACH (group, response->groups)
            if (is_of_consumers(group->protocol_type))
                g_hash_table_insert(by_id, &group->group_id, group);
    }

    ARENA_ARRAY_RESERVE(arena, groups, g_hash_table_size(by_id));
    g_autoptr(GList) found = g_hash_table_get_values(by_id);
    for (const GList *link = found; link; link = link->next)
        ARRAY_PUSH(groups, *(const ListedGroup *)link->data);
    qsort(groups->items, groups->count, sizeof *groups->items, compare_groups);
    return true;
}

static KafkaError description_error(const void *response)
{
    const DescribeGroupsResponse *described = response;
    return described->groups.count ? described->groups.items->error_code : KAFKA_UNKNOWN_SERVER_ERROR;
}

const DescribedGroup *coordinator_describe(AdminClient *admin, Str group, GError **error)
{
    const DescribeGroupsResponse *response = admin_client_call_coordinator(
        admin, group, API_DESCRIBE_GROUPS, &(DescribeGroupsRequest){.groups = {&group, 1}}, description_error, error);
    if (!response || !check_answer(description_error(response), "describe", group, error))
        return NULL;
    const DescribedGroup *described = response->groups.items;
    if (is_of_consumers(described->protocol_type))
        return described;
    fail(error, ERROR_CONFIG,
         CAUSE("GroupId %.*s is not a consumer group (%.*s)", STR_ARGS(group), STR_ARGS(described->protocol_type)),
         NO_REMEDY);
    return NULL;
}

/* Version 8 moved the answer into a list of groups. */
static FetchedOffsetGroup fetched_group(const OffsetFetchResponse *response)
{
    return response->groups.count
               ? response->groups.items[0]
               : (FetchedOffsetGroup){.topics = response->topics, .error_code = response->error_code};
}

static KafkaError fetch_error(const void *response)
{
    return fetched_group(response).error_code;
}

bool coordinator_fetch_offsets(AdminClient *admin, Arena *arena, Str group, PositionArray *committed, GError **error)
{
    OffsetFetchGroup everything = WITH_DEFAULTS(OffsetFetchGroup, .group_id = group, .topics.is_null = true);
    OffsetFetchRequest request = {.group_id = group, .topics.is_null = true, .groups = {&everything, 1}};
    const OffsetFetchResponse *response =
        admin_client_call_coordinator(admin, group, API_OFFSET_FETCH, &request, fetch_error, error);
    if (!response || !check_answer(fetch_error(response), "read the offsets of", group, error))
        return false;
    *committed = (PositionArray){0};
    FetchedOffsetGroup fetched = fetched_group(response);
    FOR_EACH (topic, fetched.topics)
        FOR_EACH (partition, topic->partitions)
            if (!partition->error_code)
                positions_add(arena, committed, (TopicPartition){topic->name, partition->partition_index},
                              partition->committed_offset);
    positions_sort(committed);
    return true;
}

static KafkaError commit_error(const void *response)
{
    FOR_EACH (topic, ((const OffsetCommitResponse *)response)->topics)
        FOR_EACH (partition, topic->partitions)
            if (partition->error_code)
                return partition->error_code;
    return KAFKA_NONE;
}

bool coordinator_commit_offsets(AdminClient *admin, Arena *arena, Str group, PositionArray offsets, GError **error)
{
    OffsetCommitRequest request = WITH_DEFAULTS(OffsetCommitRequest, .group_id = group);
    PositionsByTopic topics = positions_by_topic(arena, offsets);
    ARENA_ARRAY_RESERVE(arena, &request.topics, topics.count);
    FOR_EACH (slice, topics) {
        OffsetCommitTopic *topic = ARRAY_PUSH(&request.topics, (OffsetCommitTopic){slice->items->name.topic});
        ARENA_ARRAY_RESERVE(arena, &topic->partitions, slice->count);
        FOR_EACH (position, *slice)
            ARRAY_PUSH(&topic->partitions,
                       WITH_DEFAULTS(OffsetCommitPartition, .partition_index = position->name.partition,
                                     .committed_offset = position->offset, .committed_metadata = STR("")));
    }
    const OffsetCommitResponse *response =
        admin_client_call_coordinator(admin, group, API_OFFSET_COMMIT, &request, commit_error, error);
    return response && check_answer(commit_error(response), "store the offsets of", group, error);
}

static KafkaError group_deletion_error(const void *response)
{
    const DeleteGroupsResponse *deleted = response;
    return deleted->results.count ? deleted->results.items->error_code : KAFKA_UNKNOWN_SERVER_ERROR;
}

bool coordinator_delete_group(AdminClient *admin, Str group, KafkaError *answer, GError **error)
{
    DeleteGroupsRequest request = {.groups_names = {&group, 1}};
    const DeleteGroupsResponse *response =
        admin_client_call_coordinator(admin, group, API_DELETE_GROUPS, &request, group_deletion_error, error);
    if (response)
        *answer = group_deletion_error(response);
    return response != NULL;
}

static KafkaError offset_deletion_error(const void *response)
{
    return ((const OffsetDeleteResponse *)response)->error_code;
}

const OffsetDeleteResponse *coordinator_delete_offsets(AdminClient *admin, Arena *arena, Str group,
                                                       PositionArray partitions, GError **error)
{
    OffsetDeleteRequest request = {.group_id = group};
    PositionsByTopic topics = positions_by_topic(arena, partitions);
    ARENA_ARRAY_RESERVE(arena, &request.topics, topics.count);
    FOR_EACH (slice, topics) {
        OffsetDeleteTopic *topic = ARRAY_PUSH(&request.topics, (OffsetDeleteTopic){slice->items->name.topic});
        ARENA_ARRAY_RESERVE(arena, &topic->partitions, slice->count);
        FOR_EACH (position, *slice)
            ARRAY_PUSH(&topic->partitions, (OffsetDeletePartition){position->name.partition});
    }
    return admin_client_call_coordinator(admin, group, API_OFFSET_DELETE, &request, offset_deletion_error, error);
}
