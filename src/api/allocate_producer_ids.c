/* allocate_producer_ids.c - AllocateProducerIds (key 67), v0. */
#include "api/handlers.h"
#include "controller/controller.h"

void handle_allocate_producer_ids(Request *req, const AllocateProducerIdsRequest *in, AllocateProducerIdsResponse *out)
{
    KafkaError error =
        controller_call(req->services->controller, API_ALLOCATE_PRODUCER_IDS, req->header.version, in, out, req->arena);
    if (error != KAFKA_NONE)
        *out = (AllocateProducerIdsResponse){.error_code = error};
}
