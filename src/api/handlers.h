/* handlers.h - the requests that this broker serves, each at every version of its definition.
 *
 * Dispatch and the ApiVersions answer both derive from this list, so what is advertised is what works. A row
 * X(API_LIST_OFFSETS, ListOffsets, list_offsets) declares, for api/list_offsets.c to define:
 *
 *     void handle_list_offsets(Request *req, const ListOffsetsRequest *in, ListOffsetsResponse *out);
 */
#pragma once

#include "api/request.h"

/* clang-format off */
#define SERVED_APIS(X) \
    X(API_PRODUCE, Produce, produce) \
    X(API_FETCH, Fetch, fetch) \
    X(API_LIST_OFFSETS, ListOffsets, list_offsets) \
    X(API_METADATA, Metadata, metadata) \
    X(API_LEADER_AND_ISR, LeaderAndIsr, leader_and_isr) \
    X(API_STOP_REPLICA, StopReplica, stop_replica) \
    X(API_UPDATE_METADATA, UpdateMetadata, update_metadata) \
    X(API_CONTROLLED_SHUTDOWN, ControlledShutdown, controlled_shutdown) \
    X(API_OFFSET_COMMIT, OffsetCommit, offset_commit) \
    X(API_OFFSET_FETCH, OffsetFetch, offset_fetch) \
    X(API_FIND_COORDINATOR, FindCoordinator, find_coordinator) \
    X(API_JOIN_GROUP, JoinGroup, join_group) \
    X(API_HEARTBEAT, Heartbeat, heartbeat) \
    X(API_LEAVE_GROUP, LeaveGroup, leave_group) \
    X(API_SYNC_GROUP, SyncGroup, sync_group) \
    X(API_DESCRIBE_GROUPS, DescribeGroups, describe_groups) \
    X(API_LIST_GROUPS, ListGroups, list_groups) \
    X(API_API_VERSIONS, ApiVersions, api_versions) \
    X(API_CREATE_TOPICS, CreateTopics, create_topics) \
    X(API_DELETE_TOPICS, DeleteTopics, delete_topics) \
    X(API_DELETE_RECORDS, DeleteRecords, delete_records) \
    X(API_INIT_PRODUCER_ID, InitProducerId, init_producer_id) \
    X(API_OFFSET_FOR_LEADER_EPOCH, OffsetForLeaderEpoch, offset_for_leader_epoch) \
    X(API_ADD_PARTITIONS_TO_TXN, AddPartitionsToTxn, add_partitions_to_txn) \
    X(API_ADD_OFFSETS_TO_TXN, AddOffsetsToTxn, add_offsets_to_txn) \
    X(API_END_TXN, EndTxn, end_txn) \
    X(API_WRITE_TXN_MARKERS, WriteTxnMarkers, write_txn_markers) \
    X(API_TXN_OFFSET_COMMIT, TxnOffsetCommit, txn_offset_commit) \
    X(API_DESCRIBE_CONFIGS, DescribeConfigs, describe_configs) \
    X(API_ALTER_CONFIGS, AlterConfigs, alter_configs) \
    X(API_ALTER_REPLICA_LOG_DIRS, AlterReplicaLogDirs, alter_replica_log_dirs) \
    X(API_DESCRIBE_LOG_DIRS, DescribeLogDirs, describe_log_dirs) \
    X(API_CREATE_PARTITIONS, CreatePartitions, create_partitions) \
    X(API_DELETE_GROUPS, DeleteGroups, delete_groups) \
    X(API_ELECT_LEADERS, ElectLeaders, elect_leaders) \
    X(API_INCREMENTAL_ALTER_CONFIGS, IncrementalAlterConfigs, incremental_alter_configs) \
    X(API_ALTER_PARTITION_REASSIGNMENTS, AlterPartitionReassignments, alter_partition_reassignments) \
    X(API_LIST_PARTITION_REASSIGNMENTS, ListPartitionReassignments, list_partition_reassignments) \
    X(API_OFFSET_DELETE, OffsetDelete, offset_delete) \
    X(API_ALTER_PARTITION, AlterPartition, alter_partition) \
    X(API_UPDATE_FEATURES, UpdateFeatures, update_features) \
    X(API_ENVELOPE, Envelope, envelope) \
    X(API_DESCRIBE_CLUSTER, DescribeCluster, describe_cluster) \
    X(API_DESCRIBE_PRODUCERS, DescribeProducers, describe_producers) \
    X(API_DESCRIBE_TRANSACTIONS, DescribeTransactions, describe_transactions) \
    X(API_LIST_TRANSACTIONS, ListTransactions, list_transactions) \
    X(API_ALLOCATE_PRODUCER_IDS, AllocateProducerIds, allocate_producer_ids) \
    X(API_CONSUMER_GROUP_HEARTBEAT, ConsumerGroupHeartbeat, consumer_group_heartbeat) \
    X(API_CONSUMER_GROUP_DESCRIBE, ConsumerGroupDescribe, consumer_group_describe) \
    /* in order of key */
/* clang-format on */

#define DECLARE_HANDLER(key, Message, name) \
    void handle_##name(Request *req, const Message##Request *in, Message##Response *out);
SERVED_APIS(DECLARE_HANDLER)
