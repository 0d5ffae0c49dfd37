/* placement.h - chooses the brokers for new partitions.
 *
 * Brokers take turns to lead, and the followers of one leader's partitions vary, so that its failure loads the others
 * evenly. No rack gets a second replica of a partition until every rack has one.
 */
#pragma once

#include "cluster/refusal.h"
#include "protocol/endpoint.h"
#include "protocol/replica_list.h"

typedef struct {
    BrokerInfoArray brokers; /* arranged so that neighbours are in different racks where they can be */
    size_t *racks;           /* a number for the rack of each */
    size_t rack_count;
    int32_t replication_factor;
    size_t first_leader, first_stride; /* positions in `brokers`, chosen at random */
} Placement;

/* `brokers` are in order of id. Either all of them have a rack, or none. The result lives in the arena. */
Refusal placement_init(Placement *placement, Arena *arena, BrokerInfoArray brokers, int32_t replication_factor);

/* Carries on the turns of a topic whose partition 0 prefers that leader. */
void placement_continue(Placement *placement, int32_t first_leader_id);

ReplicaList placement_replicas(const Placement *placement, int32_t partition);
