/* describe_producers.c - DescribeProducers (key 61), v0. Any replica answers, from its own log. */
#include "api/handlers.h"
#include "cluster/topic_rules.h"
#include "replica/partition.h"
#include "replica/replicas.h"

static KafkaError list_producers(Request *req, const Metadata *metadata, TopicPartition name,
                                 ActiveProducerArray *producers)
{
    Partition *partition;
    return replicas_find(req->services->replicas, metadata, name, req->arena, &partition)
               ?: log_list_producers(partition_log(partition), req->arena, producers);
}

void handle_describe_producers(Request *req, const DescribeProducersRequest *in, DescribeProducersResponse *out)
{
    const Metadata *metadata = request_metadata(req);
    size_t answer_bytes = 0;
    ARENA_ARRAY_RESERVE(req->arena, &out->topics, in->topics.count);
    FOR_EACH (topic, in->topics) {
        Refusal refusal = check_topic_name(req->arena, topic->name);
        if (!refusal.code && !request_allows(req, ACL_READ, RESOURCE_TOPIC, topic->name))
            refusal = (Refusal){KAFKA_TOPIC_AUTHORIZATION_FAILED, denial_message(KAFKA_TOPIC_AUTHORIZATION_FAILED)};
        if (!refusal.code && !metadata_topic(metadata, topic->name))
            refusal =
                (Refusal){KAFKA_UNKNOWN_TOPIC_OR_PARTITION, STR("This server does not host this topic-partition.")};

        DescribeProducersTopicResult *results = ARRAY_PUSH(&out->topics, (DescribeProducersTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(req->arena, &results->partitions, topic->partition_indexes.count);
        FOR_EACH (index, topic->partition_indexes) {
            DescribeProducersPartitionResult *result = ARRAY_PUSH(
                &results->partitions, (DescribeProducersPartitionResult){*index, refusal.code, refusal.message});
            if (!refusal.code)
                result->error_code =
                    list_producers(req, metadata, (TopicPartition){topic->name, *index}, &result->active_producers);
            if (!request_answer_fits(req, &answer_bytes, result->active_producers.count * sizeof(ActiveProducer)))
                return;
        }
    }
}
