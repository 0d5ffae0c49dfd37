/* alter_partition.c - AlterPartition (key 56), v0-v3. v1 adds the recovery state, v2 topic ids, v3 broker epochs. */
#include "api/handlers.h"
#include "controller/controller.h"

void handle_alter_partition(Request *req, const AlterPartitionRequest *in, AlterPartitionResponse *out)
{
    KafkaError error =
        controller_call(req->services->controller, API_ALTER_PARTITION, req->header.version, in, out, req->arena);
    if (error != KAFKA_NONE)
        *out = (AlterPartitionResponse){.error_code = error};
}
