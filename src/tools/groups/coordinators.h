/* coordinators.h - what kafka-consumer-groups asks of the groups' coordinators. Answers are in the arena or the admin
 * client. */
#pragma once

#include "tools/admin_client.h"
#include "tools/positions.h"

typedef ARRAY_OF(ListedGroup) GroupListing;

/* The consumer groups of all brokers, by id. */
bool coordinators_list(AdminClient *admin, Arena *arena, GroupListing *groups, GError **error);

/* A group that does not exist is "Dead". NULL on error, or for a group that is not of consumers. */
const DescribedGroup *coordinator_describe(AdminClient *admin, Str group, GError **error);

bool coordinator_fetch_offsets(AdminClient *admin, Arena *arena, Str group, PositionArray *committed, GError **error);
bool coordinator_commit_offsets(AdminClient *admin, Arena *arena, Str group, PositionArray offsets, GError **error);

/* These two fail only if there is no answer. A refusal is in the answer. */
bool coordinator_delete_group(AdminClient *admin, Str group, KafkaError *answer, GError **error);
const OffsetDeleteResponse *coordinator_delete_offsets(AdminClient *admin, Arena *arena, Str group,
                                                       PositionArray partitions, GError **error);
