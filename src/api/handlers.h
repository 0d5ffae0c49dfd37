/* handlers.h - the requests that this broker serves, each at every version of its definition.
 *
 * Dispatch and the ApiVersions answer both derive from this list, so what is advertised is what works. A row
 * X(API_LIST_OFFSETS, ListOffsets, list_offsets, ...) declares, for api/list_offsets.c to define:
 *
 *     void handle_list_offsets(Request *req, const ListOffsetsRequest *in, ListOffsetsResponse *out);
 *
 * The last column says who may send the request:
 *
 *     ANYONE
 *     NEEDS(right)             Without it the handler is not called, and the answer has only its error_code.
 *     NEEDS_OR(right, refuse)  The same, but that function makes the answer.
 *     HANDLER_CHECKS(words)    Parts of the request are refused one by one, through api/access.h.
 *
 * A right is an operation on the CLUSTER, or on the GROUP or TRANSACTION that the request names. A handler that gets
 * past those still checks each topic.
 */
#pragma once

#include "api/access.h"

/* clang-format off */
#define SERVED_APIS(X) \
    X(API_PRODUCE, Produce, produce, HANDLER_CHECKS("Write on each topic, and on the transactional id")) \
    X(API_FETCH, Fetch, fetch, HANDLER_CHECKS("Read on each topic; a follower needs ClusterAction")) \
    X(API_LIST_OFFSETS, ListOffsets, list_offsets, HANDLER_CHECKS("Describe on each topic")) \
    X(API_METADATA, Metadata, metadata, HANDLER_CHECKS("Describe on each topic, and Create to make one")) \
    X(API_LEADER_AND_ISR, LeaderAndIsr, leader_and_isr, NEEDS_OR(CLUSTER(CLUSTER_ACTION), refuse_leader_and_isr)) \
    X(API_STOP_REPLICA, StopReplica, stop_replica, NEEDS_OR(CLUSTER(CLUSTER_ACTION), refuse_stop_replica)) \
    X(API_UPDATE_METADATA, UpdateMetadata, update_metadata, NEEDS(CLUSTER(CLUSTER_ACTION))) \
    X(API_CONTROLLED_SHUTDOWN, ControlledShutdown, controlled_shutdown, NEEDS(CLUSTER(CLUSTER_ACTION))) \
    X(API_OFFSET_COMMIT, OffsetCommit, offset_commit, NEEDS_OR(GROUP(READ), refuse_offset_commit)) \
    X(API_OFFSET_FETCH, OffsetFetch, offset_fetch, HANDLER_CHECKS("Describe on each group and topic")) \
    X(API_FIND_COORDINATOR, FindCoordinator, find_coordinator, \
      HANDLER_CHECKS("Describe on each group or transactional id")) \
    X(API_JOIN_GROUP, JoinGroup, join_group, NEEDS(GROUP(READ))) \
    X(API_HEARTBEAT, Heartbeat, heartbeat, NEEDS(GROUP(READ))) \
    X(API_LEAVE_GROUP, LeaveGroup, leave_group, NEEDS(GROUP(READ))) \
    X(API_SYNC_GROUP, SyncGroup, sync_group, NEEDS(GROUP(READ))) \
    X(API_DESCRIBE_GROUPS, DescribeGroups, describe_groups, HANDLER_CHECKS("Describe on each group")) \
    X(API_LIST_GROUPS, ListGroups, list_groups, HANDLER_CHECKS("Describe on the cluster, or on each group")) \
    X(API_SASL_HANDSHAKE, SaslHandshake, sasl_handshake, ANYONE) \
    X(API_API_VERSIONS, ApiVersions, api_versions, ANYONE) \
    X(API_CREATE_TOPICS, CreateTopics, create_topics, HANDLER_CHECKS("Create on the cluster, or on each topic")) \
    X(API_DELETE_TOPICS, DeleteTopics, delete_topics, HANDLER_CHECKS("Delete on each topic")) \
    X(API_DELETE_RECORDS, DeleteRecords, delete_records, HANDLER_CHECKS("Delete on each topic")) \
    X(API_INIT_PRODUCER_ID, InitProducerId, init_producer_id, \
      HANDLER_CHECKS("Write on the transactional id; with none, on any topic")) \
    X(API_OFFSET_FOR_LEADER_EPOCH, OffsetForLeaderEpoch, offset_for_leader_epoch, \
      HANDLER_CHECKS("ClusterAction, or Describe on each topic")) \
    X(API_ADD_PARTITIONS_TO_TXN, AddPartitionsToTxn, add_partitions_to_txn, \
      HANDLER_CHECKS("Write on the transactional id and each topic; from v4 ClusterAction")) \
    X(API_ADD_OFFSETS_TO_TXN, AddOffsetsToTxn, add_offsets_to_txn, NEEDS(TRANSACTION(WRITE) ?: GROUP(READ))) \
    X(API_END_TXN, EndTxn, end_txn, NEEDS(TRANSACTION(WRITE))) \
    X(API_WRITE_TXN_MARKERS, WriteTxnMarkers, write_txn_markers, \
      NEEDS_OR(CLUSTER_EITHER(ALTER, CLUSTER_ACTION), refuse_write_txn_markers)) \
    X(API_TXN_OFFSET_COMMIT, TxnOffsetCommit, txn_offset_commit, \
      NEEDS_OR(TRANSACTION(WRITE) ?: GROUP(READ), refuse_txn_offset_commit)) \
    X(API_DESCRIBE_ACLS, DescribeAcls, describe_acls, NEEDS_OR(CLUSTER(DESCRIBE), refuse_describe_acls)) \
    X(API_CREATE_ACLS, CreateAcls, create_acls, NEEDS_OR(CLUSTER(ALTER), refuse_create_acls)) \
    X(API_DELETE_ACLS, DeleteAcls, delete_acls, NEEDS_OR(CLUSTER(ALTER), refuse_delete_acls)) \
    X(API_DESCRIBE_CONFIGS, DescribeConfigs, describe_configs, \
      HANDLER_CHECKS("DescribeConfigs on each topic, or on the cluster for a broker")) \
    X(API_ALTER_CONFIGS, AlterConfigs, alter_configs, \
      HANDLER_CHECKS("AlterConfigs on each topic, or on the cluster for a broker")) \
    X(API_ALTER_REPLICA_LOG_DIRS, AlterReplicaLogDirs, alter_replica_log_dirs, \
      NEEDS_OR(CLUSTER(ALTER), refuse_alter_replica_log_dirs)) \
    X(API_DESCRIBE_LOG_DIRS, DescribeLogDirs, describe_log_dirs, NEEDS(CLUSTER(DESCRIBE))) \
    X(API_SASL_AUTHENTICATE, SaslAuthenticate, sasl_authenticate, ANYONE) \
    X(API_CREATE_PARTITIONS, CreatePartitions, create_partitions, HANDLER_CHECKS("Alter on each topic")) \
    X(API_CREATE_DELEGATION_TOKEN, CreateDelegationToken, create_delegation_token, \
      HANDLER_CHECKS("A login without a token, and CreateTokens on the owner if that is somebody else")) \
    X(API_RENEW_DELEGATION_TOKEN, RenewDelegationToken, renew_delegation_token, \
      HANDLER_CHECKS("A login without a token, as the owner or a renewer")) \
    X(API_EXPIRE_DELEGATION_TOKEN, ExpireDelegationToken, expire_delegation_token, \
      HANDLER_CHECKS("A login without a token, as the owner or a renewer")) \
    X(API_DESCRIBE_DELEGATION_TOKEN, DescribeDelegationToken, describe_delegation_token, \
      HANDLER_CHECKS("A login without a token; for others' tokens, Describe on each or DescribeTokens on its owner")) \
    X(API_DELETE_GROUPS, DeleteGroups, delete_groups, HANDLER_CHECKS("Delete on each group")) \
    X(API_ELECT_LEADERS, ElectLeaders, elect_leaders, NEEDS_OR(CLUSTER(ALTER), refuse_elect_leaders)) \
    X(API_INCREMENTAL_ALTER_CONFIGS, IncrementalAlterConfigs, incremental_alter_configs, \
      HANDLER_CHECKS("AlterConfigs on each topic, or on the cluster for a broker")) \
    X(API_ALTER_PARTITION_REASSIGNMENTS, AlterPartitionReassignments, alter_partition_reassignments, \
      NEEDS_OR(CLUSTER(ALTER), refuse_alter_partition_reassignments)) \
    X(API_LIST_PARTITION_REASSIGNMENTS, ListPartitionReassignments, list_partition_reassignments, \
      NEEDS_OR(CLUSTER(DESCRIBE), refuse_list_partition_reassignments)) \
    X(API_OFFSET_DELETE, OffsetDelete, offset_delete, NEEDS(GROUP(DELETE))) \
    X(API_DESCRIBE_CLIENT_QUOTAS, DescribeClientQuotas, describe_client_quotas, \
      NEEDS_OR(CLUSTER(DESCRIBE_CONFIGS), refuse_describe_client_quotas)) \
    X(API_ALTER_CLIENT_QUOTAS, AlterClientQuotas, alter_client_quotas, \
      NEEDS_OR(CLUSTER(ALTER_CONFIGS), refuse_alter_client_quotas)) \
    X(API_DESCRIBE_USER_SCRAM_CREDENTIALS, DescribeUserScramCredentials, describe_user_scram_credentials, \
      NEEDS_OR(CLUSTER(DESCRIBE), refuse_describe_user_scram_credentials)) \
    X(API_ALTER_USER_SCRAM_CREDENTIALS, AlterUserScramCredentials, alter_user_scram_credentials, \
      NEEDS_OR(CLUSTER(ALTER), refuse_alter_user_scram_credentials)) \
    X(API_ALTER_PARTITION, AlterPartition, alter_partition, NEEDS(CLUSTER(CLUSTER_ACTION))) \
    X(API_UPDATE_FEATURES, UpdateFeatures, update_features, NEEDS_OR(CLUSTER(ALTER), refuse_update_features)) \
    X(API_ENVELOPE, Envelope, envelope, ANYONE) \
    X(API_DESCRIBE_CLUSTER, DescribeCluster, describe_cluster, \
      HANDLER_CHECKS("Describe on the cluster, only to learn what else is allowed")) \
    X(API_DESCRIBE_PRODUCERS, DescribeProducers, describe_producers, HANDLER_CHECKS("Read on each topic")) \
    X(API_DESCRIBE_TRANSACTIONS, DescribeTransactions, describe_transactions, \
      HANDLER_CHECKS("Describe on each transactional id and topic")) \
    X(API_LIST_TRANSACTIONS, ListTransactions, list_transactions, HANDLER_CHECKS("Describe on each transactional id")) \
    X(API_ALLOCATE_PRODUCER_IDS, AllocateProducerIds, allocate_producer_ids, NEEDS(CLUSTER(CLUSTER_ACTION))) \
    X(API_CONSUMER_GROUP_HEARTBEAT, ConsumerGroupHeartbeat, consumer_group_heartbeat, ANYONE) \
    X(API_CONSUMER_GROUP_DESCRIBE, ConsumerGroupDescribe, consumer_group_describe, ANYONE) \
    /* in order of key */
/* clang-format on */

#define DECLARE_HANDLER(key, Message, name, permission)                                   \
    void handle_##name(Request *req, const Message##Request *in, Message##Response *out); \
    void refuse_##name(Request *req, const Message##Request *in, KafkaError error, Message##Response *out);
SERVED_APIS(DECLARE_HANDLER)
