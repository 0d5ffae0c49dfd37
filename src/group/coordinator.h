/* coordinator.h - the groups whose partitions of __consumer_offsets this broker leads.
 *
 * Ownership  Borrows the config. Holds the partitions it leads, so free it before the replicas. Answers are in the
 *            caller's arena.
 * Threads    Any, with no lock held but LOCK_CONTROL.
 * Locking    One lock for each partition of the topic, held across an append but never across a wait or a flush.
 */
#pragma once

#include "cluster/metadata.h"
#include "config/broker_config.h"
#include "group/group.h"
#include "replica/partition.h"
#include "shard/sleeper.h"

typedef struct Coordinator Coordinator;

Coordinator *coordinator_new(const BrokerConfig *config);
/* Ends loading and timeouts. Call it after the last request, and before the logs are closed. */
void coordinator_stop(Coordinator *coordinator);
void coordinator_free(Coordinator *coordinator);

/* Loads or unloads the partition's groups, if it is one of the offsets topic's. */
void coordinator_note_role(Coordinator *coordinator, Partition *partition, bool leads);
/* Removes the offsets of the topics that an accepted UpdateMetadata deletes. */
void coordinator_note_metadata(Coordinator *coordinator, const UpdateMetadataRequest *update);

/* The request on whose behalf a call is made. */
typedef struct {
    Coordinator *coordinator;
    Arena *arena;
    const Metadata *metadata;
    Sleeper sleeper; /* which may not use the arena */
} GroupCaller;

/* These two wait for the rest of the group. */
void coordinator_join(const GroupCaller *caller, const Joining *joining, JoinGroupResponse *out);
void coordinator_sync(const GroupCaller *caller, const SyncGroupRequest *in, SyncGroupResponse *out);

KafkaError coordinator_heartbeat(const GroupCaller *caller, Str group_id, MemberClaim claim);
/* Sets the code of each leaver, unless it returns an error. */
KafkaError coordinator_leave(const GroupCaller *caller, Str group_id, LeftMemberArray leavers);
KafkaError coordinator_delete_group(const GroupCaller *caller, Str group_id);

DescribedGroup coordinator_describe(const GroupCaller *caller, Str group_id);
/* The list may be incomplete, with KAFKA_COORDINATOR_LOAD_IN_PROGRESS. */
KafkaError coordinator_list(const GroupCaller *caller, ListedGroupArray *groups);

typedef struct {
    TopicPartition name;
    OffsetCommitValue value;
    int16_t *error_code; /* in the answer */
} Commit;

typedef ARRAY_OF(Commit) CommitArray;

typedef struct {
    int64_t producer_id;
    int16_t producer_epoch;
    const TransactionPermit *permit; /* or NULL */
} CommitTransaction;

/* Waits for replication, and sets each one's error code. `transaction` may be NULL. */
void coordinator_commit(const GroupCaller *caller, Str group_id, MemberClaim claim,
                        const CommitTransaction *transaction, CommitArray commits);
/* As partition_append(), for a marker in the offsets topic: it also decides the offsets of its transaction. */
KafkaError coordinator_append_marker(Coordinator *coordinator, Partition *partition, const AppendRequest *request,
                                     Arena *arena, AppendResult *result);
bool coordinator_accepts_metadata(const Coordinator *coordinator, Str metadata);

/* A null array asks for all. A partition is answered once, however often it is named. */
FetchedOffsetGroup coordinator_fetch_offsets(const GroupCaller *caller, Str group_id, OffsetFetchTopicArray topics,
                                             bool requires_stable);
/* Deletes the offsets of those partitions that have no error code yet, or gives them one. */
KafkaError coordinator_delete_offsets(const GroupCaller *caller, Str group_id, OffsetTopicResultArray topics);
