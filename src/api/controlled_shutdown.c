/* controlled_shutdown.c - ControlledShutdown (key 7), v0-v3. v2 adds the broker epoch. */
#include "api/handlers.h"
#include "controller/controller.h"

void handle_controlled_shutdown(Request *req, const ControlledShutdownRequest *in, ControlledShutdownResponse *out)
{
    KafkaError error =
        controller_call(req->services->controller, API_CONTROLLED_SHUTDOWN, req->header.version, in, out, req->arena);
    /* This request is older than NOT_CONTROLLER. */
    if (error != KAFKA_NONE)
        *out = (ControlledShutdownResponse){error == KAFKA_NOT_CONTROLLER ? KAFKA_STALE_CONTROLLER_EPOCH : error};
}
