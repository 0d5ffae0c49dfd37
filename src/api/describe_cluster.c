/* describe_cluster.c - DescribeCluster (key 60), v0-v1. From v1 a client says whether it wants a KRaft controller. */
#include "api/handlers.h"

enum { ENDPOINT_BROKER = 1, ENDPOINT_CONTROLLER = 2 };

void handle_describe_cluster(Request *req, const DescribeClusterRequest *in, DescribeClusterResponse *out)
{
    if (in->endpoint_type == ENDPOINT_CONTROLLER) {
        out->error_code = KAFKA_MISMATCHED_ENDPOINT_TYPE;
        out->error_message =
            STR("The request was sent to an endpoint of type BROKER, but we wanted an endpoint of type CONTROLLER");
        return;
    }
    if (in->endpoint_type != ENDPOINT_BROKER) {
        out->error_code = KAFKA_UNSUPPORTED_ENDPOINT_TYPE;
        out->error_message = arena_printf(req->arena, "Unsupported endpoint type %d", in->endpoint_type);
        return;
    }

    out->cluster_id = str_of(req->services->cluster_id);
    if (in->include_cluster_authorized_operations)
        out->cluster_authorized_operations = request_cluster_operations(req);

    const Metadata *metadata = request_metadata(req);
    BrokerInfoArray brokers = metadata_brokers(metadata);
    ARENA_ARRAY_RESERVE(req->arena, &out->brokers, brokers.count);
    FOR_EACH (broker, brokers) {
        const Endpoint *endpoint = endpoints_find(broker->endpoints, req->listener);
        if (!endpoint)
            continue;
        ARRAY_PUSH(&out->brokers,
                   (DescribedBroker){broker->id, str_of(endpoint->host), endpoint->port, str_of(broker->rack)});
        if (broker->id == metadata_controller_id(metadata))
            out->controller_id = broker->id;
    }
}
