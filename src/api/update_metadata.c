/* update_metadata.c - UpdateMetadata (key 6), v0-v8. The metadata cache reads every version's layout. */
#include "api/handlers.h"

#include "group/coordinator.h"
#include "replica/replicas.h"

void handle_update_metadata(Request *req, const UpdateMetadataRequest *in, UpdateMetadataResponse *out)
{
    OrderSource source = {in->controller_id, in->controller_epoch, in->broker_epoch};
    out->error_code = replicas_update_metadata(req->services->replicas, source, in);
    if (out->error_code != KAFKA_STALE_CONTROLLER_EPOCH && out->error_code != KAFKA_STALE_BROKER_EPOCH)
        coordinator_note_metadata(req->services->groups, in);
}
