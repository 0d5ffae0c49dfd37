/* alter_partition_reassignments.c - AlterPartitionReassignments (key 45), v0. */
#include "api/handlers.h"
#include "controller/controller.h"

void handle_alter_partition_reassignments(Request *req, const AlterPartitionReassignmentsRequest *in,
                                          AlterPartitionReassignmentsResponse *out)
{
    KafkaError error = controller_call(req->services->controller, API_ALTER_PARTITION_REASSIGNMENTS,
                                       req->header.version, in, out, req->arena);
    if (error != KAFKA_NONE)
        *out = (AlterPartitionReassignmentsResponse){
            .error_code = error, .error_message = error == KAFKA_NOT_CONTROLLER ? NOT_CONTROLLER_TEXT : (Str){0}};
}

void refuse_alter_partition_reassignments(Request *req, const AlterPartitionReassignmentsRequest *in, KafkaError error,
                                          AlterPartitionReassignmentsResponse *out)
{
    out->error_code = error;
    out->error_message = denial_message(error);
    ARENA_ARRAY_RESERVE(req->arena, &out->responses, in->topics.count);
    FOR_EACH (topic, in->topics) {
        ReassignedTopic *result = ARRAY_PUSH(&out->responses, (ReassignedTopic){topic->name});
        ARENA_ARRAY_RESERVE(req->arena, &result->partitions, topic->partitions.count);
        FOR_EACH (asked, topic->partitions)
            ARRAY_PUSH(&result->partitions, (ReassignedPartition){asked->partition_index, error, out->error_message});
    }
}
