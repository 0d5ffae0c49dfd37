/* offset_for_leader_epoch.c - OffsetForLeaderEpoch (key 23), v0-v4. v1 answers with the epoch, and v2 is fenced. */
#include "api/handlers.h"

#include "replica/partition.h"
#include "replica/replicas.h"

static EpochQueryPartitionResult look_up(Request *req, const Metadata *metadata, Str topic,
                                         const EpochQueryPartition *asked)
{
    EpochEnd end = {NO_EPOCH, -1};
    Partition *partition;
    KafkaError error = replicas_find(req->services->replicas, metadata, (TopicPartition){topic, asked->partition},
                                     req->arena, &partition);
    if (error == KAFKA_NONE)
        error = partition_end_of_epoch(partition, asked->current_leader_epoch, asked->leader_epoch, &end);
    return (EpochQueryPartitionResult){
        .error_code = error, .partition = asked->partition, .leader_epoch = end.epoch, .end_offset = end.end_offset};
}

void handle_offset_for_leader_epoch(Request *req, const OffsetForLeaderEpochRequest *in,
                                    OffsetForLeaderEpochResponse *out)
{
    const Metadata *metadata = request_metadata(req);
    bool is_broker = request_has_cluster_right(req, ACL_CLUSTER_ACTION);
    ARENA_ARRAY_RESERVE(req->arena, &out->topics, in->topics.count);
    FOR_EACH (topic, in->topics) {
        EpochQueryTopicResult *results = ARRAY_PUSH(&out->topics, (EpochQueryTopicResult){topic->topic});
        ARENA_ARRAY_RESERVE(req->arena, &results->partitions, topic->partitions.count);
        KafkaError denial = is_broker ? KAFKA_NONE : request_check_topic(req, ACL_DESCRIBE, topic->topic);
        FOR_EACH (asked, topic->partitions)
            ARRAY_PUSH(&results->partitions, denial ? WITH_DEFAULTS(EpochQueryPartitionResult, .error_code = denial,
                                                                    .partition = asked->partition)
                                                    : look_up(req, metadata, topic->topic, asked));
    }
}
