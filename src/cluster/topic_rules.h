/* topic_rules.h - what may be asked of a topic, as far as that can be told without ZooKeeper.
 *
 * Messages live in the arena.
 */
#pragma once

#include "cluster/refusal.h"
#include "protocol/endpoint.h"
#include "protocol/messages.h"

Refusal check_topic_name(Arena *arena, Str name);
Refusal check_partition_count(Arena *arena, int64_t count);

/* Metric names do not tell a period from an underscore, so two topics may not differ in those alone. */
bool topic_name_can_collide(Str name);

/* For a new topic. Gives the replicas in order of partition; where one is named twice, the later wins. */
Refusal check_assignment(Arena *arena, CreatableAssignmentArray asked, CreatePartitionsAssignmentArray *ordered);

/* For `added_count` partitions after the `old_count` that a topic has. */
Refusal check_added_assignment(Arena *arena, CreatePartitionsAssignmentArray asked, size_t old_count,
                               size_t added_count, size_t replication_factor, BrokerInfoArray live_brokers);
