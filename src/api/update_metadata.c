/* update_metadata.c - UpdateMetadata (key 6), v0-v8. The metadata cache reads every version's layout. */
#include "api/handlers.h"

#include "api/order_request.h"
#include "group/coordinator.h"

void handle_update_metadata(Request *req, const UpdateMetadataRequest *in, UpdateMetadataResponse *out)
{
    OrderSource source = ORDER_SOURCE(req, in);
    out->error_code = hang_up_if_overtaken(req, replicas_update_metadata(req->services->replicas, source, in));
    if (!req->closes_because && out->error_code != KAFKA_STALE_CONTROLLER_EPOCH &&
        out->error_code != KAFKA_STALE_BROKER_EPOCH)
        coordinator_note_metadata(req->services->groups, in);
}
