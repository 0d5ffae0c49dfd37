#include "api/group_request.h"

#include "api/access.h"
#include "base/logging.h"

GroupCaller request_group_caller(Request *req)
{
    return (GroupCaller){req->services->groups, req->arena, request_metadata(req), request_sleeper(req)};
}

bool request_cannot_be_static(const Request *req, Str instance_id)
{
    return instance_id.data && !ibp_has_static_members(req->services->config->ibp);
}

static OffsetCommitValue value_of(const OffsetCommitPartition *asked, int64_t retention_ms, int64_t now_ms)
{
    OffsetCommitValue value = {
        .offset = asked->committed_offset,
        .leader_epoch = asked->committed_leader_epoch,
        .metadata = asked->committed_metadata,
        .commit_timestamp = asked->commit_timestamp == -1 ? now_ms : asked->commit_timestamp,
        .expire_timestamp = NO_EXPIRY,
    };
    if (retention_ms != -1 && __builtin_add_overflow(now_ms, retention_ms, &value.expire_timestamp))
        value.expire_timestamp = INT64_MAX;
    return value;
}

CommitArray request_commits(const Request *req, const GroupCaller *caller, OffsetCommitTopicArray topics,
                            int64_t retention_ms, OffsetTopicResultArray *results)
{
    int64_t now_ms = wall_ms();
    size_t count = 0;
    FOR_EACH (topic, topics)
        count += topic->partitions.count;
    CommitArray commits;
    ARENA_ARRAY_RESERVE(caller->arena, &commits, count);

    ARENA_ARRAY_RESERVE(caller->arena, results, topics.count);
    FOR_EACH (topic, topics) {
        KafkaError denial = request_check_topic(req, ACL_READ, topic->name);
        const TopicMetadata *known = denial ? NULL : metadata_topic(caller->metadata, topic->name);
        if (known && topic->partitions.count == 0)
            continue;
        OffsetTopicResult *of_topic = ARRAY_PUSH(results, (OffsetTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(caller->arena, &of_topic->partitions, topic->partitions.count);
        FOR_EACH (asked, topic->partitions) {
            OffsetPartitionResult *result =
                ARRAY_PUSH(&of_topic->partitions, (OffsetPartitionResult){asked->partition_index});
            if (!known || !topic_metadata_partition(known, asked->partition_index))
                result->error_code = denial ?: KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
            else
                ARRAY_PUSH(&commits, (Commit){{topic->name, asked->partition_index},
                                              value_of(asked, retention_ms, now_ms),
                                              &result->error_code});
        }
    }
    return commits;
}

OffsetTopicResultArray refuse_commits(Arena *arena, OffsetCommitTopicArray topics, KafkaError error)
{
    OffsetTopicResultArray results;
    ARENA_ARRAY_RESERVE(arena, &results, topics.count);
    FOR_EACH (topic, topics) {
        OffsetTopicResult *result = ARRAY_PUSH(&results, (OffsetTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(arena, &result->partitions, topic->partitions.count);
        FOR_EACH (asked, topic->partitions)
            ARRAY_PUSH(&result->partitions, (OffsetPartitionResult){asked->partition_index, error});
    }
    return results;
}

Zk request_zookeeper(const Request *req)
{
    return zk_within(zk_of(req->services->zookeeper), req->services->config->request_timeout_ms);
}

KafkaError zookeeper_offset_error(Str group_id, ZkStatus status)
{
    if (status == ZK_OK)
        return KAFKA_NONE;
    LOG_LIMITED(LEVEL_WARN, "Cannot use the offsets of group \"%.*s\" under /consumers in ZooKeeper: %s",
                STR_ARGS(group_id),
                status == ZK_MALFORMED ? "its id is not fit for a node's name, or a node holds no number"
                                       : zk_status_text(status));
    return zk_is_interruption(status) ? KAFKA_REQUEST_TIMED_OUT : KAFKA_UNKNOWN_SERVER_ERROR;
}
