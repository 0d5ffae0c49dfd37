#include "api/leader_hint.h"

#include "replica/partition.h"
#include "replica/replicas.h"

static CurrentLeader find_leader(Request *req, const Metadata *metadata, TopicPartition name)
{
    /* A replica hears of a new leader first. */
    Partition *partition;
    if (replicas_find(req->services->replicas, metadata, name, req->arena, &partition) == KAFKA_NONE)
        return partition_current_leader(partition);
    const PartitionMetadata *described = metadata_partition(metadata, name);
    return described ? (CurrentLeader){described->leader, described->leader_epoch} : WITH_DEFAULTS(CurrentLeader);
}

CurrentLeader hint_at_leader(Request *req, const Metadata *metadata, TopicPartition name, NodeEndpointArray *endpoints)
{
    CurrentLeader leader = find_leader(req, metadata, name);
    const Endpoint *endpoint = metadata_endpoint(metadata, leader.leader_id, req->listener);
    if (!endpoint)
        return leader;
    FOR_EACH (listed, *endpoints)
        if (listed->node_id == leader.leader_id)
            return leader;

    if (!endpoints->items)
        ARENA_ARRAY_RESERVE(req->arena, endpoints, metadata_brokers(metadata).count);
    ARRAY_PUSH(endpoints, (NodeEndpoint){leader.leader_id, str_of(endpoint->host), endpoint->port,
                                         str_of(metadata_broker(metadata, leader.leader_id)->rack)});
    return leader;
}
