/* topic_znodes.h - the content of the znodes that describe topics and partitions.
 *
 * Results live in the arena. A decoder's error says what is wrong, and the caller adds the path.
 */
#pragma once

#include "base/error.h"
#include "base/uuid.h"
#include "protocol/partition_state.h"
#include "protocol/topic.h"

/* /brokers/topics/<topic>. Partitions are numbered from 0 without gaps, and each has a replica. */
typedef struct {
    Uuid id;                         /* zero if it has none */
    ARRAY_OF(Assignment) partitions; /* indexed by partition */
} TopicZnode;

Str znode_encode_topic(Arena *arena, const TopicZnode *topic);
bool znode_decode_topic(Arena *arena, Str data, TopicZnode *topic, GError **error);

/* The partition epoch is not in the content: it is the node's version. */
Str znode_encode_partition_state(Arena *arena, const PartitionState *state);
bool znode_decode_partition_state(Str data, int32_t znode_version, PartitionState *state, GError **error);

/* An ISR change notice, or /admin/preferred_replica_election. Decoded topic names are legal. */
Str znode_encode_partitions(Arena *arena, TopicPartitionArray partitions);
bool znode_decode_partitions(Arena *arena, Str data, TopicPartitionArray *partitions, GError **error);

typedef struct {
    TopicPartition name;
    ReplicaList replicas;
} ZnodeReassignment;

typedef ARRAY_OF(ZnodeReassignment) ZnodeReassignments;

/* /admin/reassign_partitions. Decoded topic names are legal, and no list of replicas is empty. */
Str znode_encode_reassignments(Arena *arena, ZnodeReassignments reassignments);
bool znode_decode_reassignments(Arena *arena, Str data, ZnodeReassignments *reassignments, GError **error);
