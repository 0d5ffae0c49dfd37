/* offset_requests.c - committing, fetching and deleting offsets. */
#include <stdlib.h>

#include "group/driver.h"
#include "group/transactions.h"
#include "record/marker.h"
#include "shard/partitioning.h"

bool coordinator_accepts_metadata(const Coordinator *coordinator, Str metadata)
{
    int64_t limit = coordinator->config->offset_metadata_max_bytes;
    return (int64_t)metadata.size <= limit || (int64_t)java_string_length(metadata) <= limit;
}

static KafkaError commit(const GroupCaller *caller, Str group_id, MemberClaim claim,
                         const CommitTransaction *transaction, CommitArray commits)
{
    g_auto(Visit) visit = {0};
    KafkaError error = visit_group(caller, group_id, &visit);
    if (error != KAFKA_NONE)
        return error;
    Group *group = visit_find(&visit, group_id);
    if (!group && claim.generation >= 0 && !transaction)
        return KAFKA_ILLEGAL_GENERATION;
    group = group ?: visit_create(&visit, group_id);
    GroupEvent event = {transaction ? GROUP_COMMIT_IN_TRANSACTION : GROUP_COMMIT, .claim = claim};
    error = visit_step(&visit, group, event).error;
    if (error != KAFKA_NONE)
        return error;

    FOR_EACH (each, commits)
        if (!coordinator_accepts_metadata(caller->coordinator, each->value.metadata))
            *each->error_code = KAFKA_OFFSET_METADATA_TOO_LARGE;
    visit_commit(&visit, group, transaction, commits);
    visit_end(&visit);
    return visit_await(&visit, caller, KAFKA_INVALID_COMMIT_OFFSET_SIZE);
}

void coordinator_commit(const GroupCaller *caller, Str group_id, MemberClaim claim,
                        const CommitTransaction *transaction, CommitArray commits)
{
    KafkaError error = commit(caller, group_id, claim, transaction, commits);
    FOR_EACH (each, commits)
        if (*each->error_code == KAFKA_NONE)
            *each->error_code = error;
}

/* The outcome was replicated in the transaction log before any marker was sent, so it need not wait for this one. */
KafkaError coordinator_append_marker(Coordinator *coordinator, Partition *partition, const AppendRequest *request,
                                     Arena *arena, AppendResult *result)
{
    Shard *shard = shards_find(coordinator->shards, (guint)partition_name(partition).partition);
    if (!shard)
        return KAFKA_NOT_LEADER_OR_FOLLOWER;
    g_auto(Visit) visit = visit_begin(shard, arena);
    /* A load that has begun would miss the marker. This error has its sender try again. */
    if (shard->state != SHARD_LOADED)
        return KAFKA_NOT_LEADER_OR_FOLLOWER;

    KafkaError error = partition_append(partition, request, arena, result);
    BatchHeader header;
    Marker marker;
    if (error == KAFKA_NONE && batch_read_header(bytes_of(request->records), &header) == BATCH_OK &&
        marker_read_batch(bytes_of(request->records), &marker))
        transacting_groups_end(&group_shard(shard)->transacting, header.producer_id, marker.commits);
    return error;
}

/* In order, and each once. */
static TopicPartitionArray names_in(OffsetFetchTopicArray topics, Arena *arena)
{
    size_t count = 0;
    FOR_EACH (topic, topics)
        count += topic->partition_indexes.count;
    TopicPartitionArray names;
    ARENA_ARRAY_RESERVE(arena, &names, count);
    FOR_EACH (topic, topics)
        FOR_EACH (index, topic->partition_indexes)
            ARRAY_PUSH(&names, (TopicPartition){topic->name, *index});
    topic_partitions_normalize(&names);
    return names;
}

/* Sorted, since one request may look up millions under the shard's lock. */
static TopicPartitionArray unstable_names(const Group *group, Arena *arena)
{
    TopicPartitionArray names = offsets_staged_names(&group->offsets, arena);
    qsort(names.items, names.count, sizeof *names.items, topic_partition_compare);
    return names;
}

/* The metadata is never null, which some clients cannot decode. */
static FetchedOffset fetch_one(const Group *group, TopicPartition name, TopicPartitionArray unstable, Arena *arena)
{
    FetchedOffset fetched = {name.partition, .committed_offset = -1, .committed_leader_epoch = -1, .metadata = STR("")};
    OffsetCommitValue value;
    if (unstable.count > 0 && bsearch(&name, unstable.items, unstable.count, sizeof name, topic_partition_compare)) {
        fetched.error_code = KAFKA_UNSTABLE_OFFSET_COMMIT;
    } else if (group && offsets_get(&group->offsets, name, &value)) {
        fetched.committed_offset = value.offset;
        fetched.committed_leader_epoch = value.leader_epoch;
        if (value.metadata.size > 0)
            fetched.metadata = arena_str(arena, value.metadata);
    }
    return fetched;
}

static bool starts_topic(TopicPartitionArray names, const TopicPartition *name)
{
    return name == names.items || !str_equal(name[-1].topic, name->topic);
}

FetchedOffsetGroup coordinator_fetch_offsets(const GroupCaller *caller, Str group_id, OffsetFetchTopicArray topics,
                                             bool requires_stable)
{
    TopicPartitionArray names = names_in(topics, caller->arena);
    g_auto(Visit) visit = {0};
    FetchedOffsetGroup fetched = {group_id, .error_code = visit_group(caller, group_id, &visit)};
    if (fetched.error_code != KAFKA_NONE)
        return fetched;
    const Group *group = visit_find(&visit, group_id);
    if (topics.is_null && group)
        names = offsets_names(&group->offsets, false, caller->arena);
    TopicPartitionArray unstable =
        group && requires_stable ? unstable_names(group, caller->arena) : (TopicPartitionArray){0};

    size_t topic_count = 0;
    FOR_EACH (name, names)
        topic_count += starts_topic(names, name);
    ARENA_ARRAY_RESERVE(caller->arena, &fetched.topics, topic_count);
    FetchedOffset *offsets = ARENA_NEW_ARRAY(caller->arena, FetchedOffset, names.count);
    FOR_EACH (name, names) {
        if (starts_topic(names, name))
            ARRAY_PUSH(&fetched.topics, (FetchedOffsetTopic){name->topic, {offsets + (name - names.items)}});
        ARRAY_PUSH(&fetched.topics.items[fetched.topics.count - 1].partitions,
                   fetch_one(group, *name, unstable, caller->arena));
    }
    return fetched;
}

static KafkaError remove_from_group(const GroupCaller *caller, Str group_id, GroupEvent event)
{
    g_auto(Visit) visit = {0};
    KafkaError error = visit_group(caller, group_id, &visit);
    if (error != KAFKA_NONE)
        return error;
    Group *group = visit_find(&visit, group_id);
    error = group ? visit_step(&visit, group, event).error : KAFKA_GROUP_ID_NOT_FOUND;
    visit_end(&visit);
    return error ?: write_error_for_client(visit.write.error, KAFKA_UNKNOWN_SERVER_ERROR);
}

KafkaError coordinator_delete_offsets(const GroupCaller *caller, Str group_id, OffsetTopicResultArray topics)
{
    if (group_id.size == 0)
        return KAFKA_INVALID_GROUP_ID;
    return remove_from_group(caller, group_id, (GroupEvent){GROUP_DELETE_OFFSETS, .unwanted = topics});
}

KafkaError coordinator_delete_group(const GroupCaller *caller, Str group_id)
{
    return remove_from_group(caller, group_id, (GroupEvent){GROUP_DELETE});
}
