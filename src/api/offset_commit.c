/* offset_commit.c - OffsetCommit (key 8), v0-v9.
 *
 * v0 writes to ZooKeeper, and any broker takes it. v1 may give the time of the commit, v2 to v4 a retention time, v6 a
 * leader epoch, and v7 knows static members. */
#include "api/group_request.h"
#include "api/handlers.h"
#include "zk/consumer_offsets.h"

static void commit_to_zookeeper(Request *req, Str group_id, CommitArray commits)
{
    Zk zk = request_zookeeper(req);
    FOR_EACH (commit, commits)
        *commit->error_code =
            coordinator_accepts_metadata(req->services->groups, commit->value.metadata)
                ? zookeeper_offset_error(group_id,
                                         zk_write_consumer_offset(zk, group_id, commit->name, commit->value.offset))
                : KAFKA_OFFSET_METADATA_TOO_LARGE;
}

static OffsetCommitValue value_of(const OffsetCommitRequest *in, const OffsetCommitPartition *asked, int64_t now_ms)
{
    OffsetCommitValue value = {
        .offset = asked->committed_offset,
        .leader_epoch = asked->committed_leader_epoch,
        .metadata = asked->committed_metadata,
        .commit_timestamp = asked->commit_timestamp == -1 ? now_ms : asked->commit_timestamp,
        .expire_timestamp = NO_EXPIRY,
    };
    if (in->retention_time_ms != -1 && __builtin_add_overflow(now_ms, in->retention_time_ms, &value.expire_timestamp))
        value.expire_timestamp = INT64_MAX;
    return value;
}

void handle_offset_commit(Request *req, const OffsetCommitRequest *in, OffsetCommitResponse *out)
{
    GroupCaller caller = request_group_caller(req);
    bool is_unsupported = request_cannot_be_static(req, in->group_instance_id);
    int64_t now_ms = wall_ms();
    size_t count = 0;
    FOR_EACH (topic, in->topics)
        count += topic->partitions.count;
    CommitArray commits;
    ARENA_ARRAY_RESERVE(req->arena, &commits, count);

    ARENA_ARRAY_RESERVE(req->arena, &out->topics, in->topics.count);
    FOR_EACH (topic, in->topics) {
        const TopicMetadata *known = metadata_topic(caller.metadata, topic->name);
        if (known && topic->partitions.count == 0)
            continue;
        OffsetTopicResult *results = ARRAY_PUSH(&out->topics, (OffsetTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(req->arena, &results->partitions, topic->partitions.count);
        FOR_EACH (asked, topic->partitions) {
            OffsetPartitionResult *result =
                ARRAY_PUSH(&results->partitions, (OffsetPartitionResult){asked->partition_index});
            if (is_unsupported)
                result->error_code = KAFKA_UNSUPPORTED_VERSION;
            else if (!known || !topic_metadata_partition(known, asked->partition_index))
                result->error_code = KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
            else
                ARRAY_PUSH(
                    &commits,
                    (Commit){{topic->name, asked->partition_index}, value_of(in, asked, now_ms), &result->error_code});
        }
    }

    if (req->header.version == 0)
        commit_to_zookeeper(req, in->group_id, commits);
    else if (commits.count > 0)
        coordinator_commit(&caller, in->group_id,
                           (MemberClaim){in->member_id, in->group_instance_id, in->generation_id_or_member_epoch},
                           commits);
}
