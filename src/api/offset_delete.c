/* offset_delete.c - OffsetDelete (key 47), v0. */
#include "api/group_request.h"
#include "api/handlers.h"

void handle_offset_delete(Request *req, const OffsetDeleteRequest *in, OffsetDeleteResponse *out)
{
    GroupCaller caller = request_group_caller(req);
    OffsetTopicResultArray results;
    ARENA_ARRAY_RESERVE(req->arena, &results, in->topics.count);
    FOR_EACH (topic, in->topics) {
        KafkaError denial = request_check_topic(req, ACL_READ, topic->name);
        const TopicMetadata *known = denial ? NULL : metadata_topic(caller.metadata, topic->name);
        if (known && topic->partitions.count == 0)
            continue;
        OffsetTopicResult *result = ARRAY_PUSH(&results, (OffsetTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(req->arena, &result->partitions, topic->partitions.count);
        FOR_EACH (asked, topic->partitions) {
            bool exists = known && topic_metadata_partition(known, asked->partition_index);
            ARRAY_PUSH(&result->partitions,
                       (OffsetPartitionResult){asked->partition_index,
                                               exists ? KAFKA_NONE : denial ?: KAFKA_UNKNOWN_TOPIC_OR_PARTITION});
        }
    }
    out->error_code = coordinator_delete_offsets(&caller, in->group_id, results);
    if (out->error_code == KAFKA_NONE)
        out->topics = results;
}
