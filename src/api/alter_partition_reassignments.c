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
