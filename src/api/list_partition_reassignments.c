/* list_partition_reassignments.c - ListPartitionReassignments (key 46), v0. */
#include "api/handlers.h"
#include "controller/controller.h"

void handle_list_partition_reassignments(Request *req, const ListPartitionReassignmentsRequest *in,
                                         ListPartitionReassignmentsResponse *out)
{
    KafkaError error = controller_call(req->services->controller, API_LIST_PARTITION_REASSIGNMENTS, req->header.version,
                                       in, out, req->arena);
    if (error != KAFKA_NONE)
        *out = (ListPartitionReassignmentsResponse){
            .error_code = error, .error_message = error == KAFKA_NOT_CONTROLLER ? NOT_CONTROLLER_TEXT : (Str){0}};
}
