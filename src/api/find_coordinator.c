/* find_coordinator.c - FindCoordinator (key 10), v0-v6. From v4 it asks about several keys at once.
 *
 * This broker coordinates neither groups nor transactions, and says so with the code that clients retry. The request
 * is served all the same, because librdkafka takes its absence to mean a broker too old for lz4. */
#include "api/handlers.h"

enum { NO_NODE = -1 };

void handle_find_coordinator(Request *req, const FindCoordinatorRequest *in, FindCoordinatorResponse *out)
{
    out->error_code = KAFKA_COORDINATOR_NOT_AVAILABLE;
    out->error_message = STR("The coordinator is not available.");
    out->node_id = out->port = NO_NODE;

    ARENA_ARRAY_RESERVE(req->arena, &out->coordinators, in->coordinator_keys.count);
    FOR_EACH (key, in->coordinator_keys)
        ARRAY_PUSH(&out->coordinators, (FindCoordinatorResult){.key = *key,
                                                               .node_id = NO_NODE,
                                                               .port = NO_NODE,
                                                               .error_code = KAFKA_COORDINATOR_NOT_AVAILABLE,
                                                               .error_message = STR("")});
}
