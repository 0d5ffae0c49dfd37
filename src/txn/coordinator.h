/* coordinator.h - the transactional ids whose partitions of __transaction_state this broker leads.
 *
 * An id's partition is coordinator_partition_of() that topic. Errors are those of the newest request version.
 *
 * Ownership  Borrows everything in its options. Holds the partitions it leads, so free it before the replicas. Answers
 *            are in the caller's arena.
 * Threads    Any, with no lock held but LOCK_CONTROL.
 * Locking    One lock for each partition of the topic, held across an append but never across a wait or a flush.
 */
#pragma once

#include "shard/sleeper.h"
#include "txn/marker_writer.h"
#include "txn/producer_ids.h"

typedef struct TxnCoordinator TxnCoordinator;

typedef struct {
    int32_t broker_id;
    const BrokerConfig *config;
    ProducerIds *producer_ids;
    MarkerTarget local;
    const struct ClientSecurity *peer_security;
} TxnOptions;

TxnCoordinator *txn_coordinator_new(const TxnOptions *options);
/* Ends loading, timeouts and the sending of markers. Call it after the last request, and before the logs are closed. */
void txn_coordinator_stop(TxnCoordinator *coordinator);
void txn_coordinator_free(TxnCoordinator *coordinator);

/* Loads or unloads the partition's transactions, if it is one of the state topic's. */
void txn_coordinator_note_role(TxnCoordinator *coordinator, Partition *partition, bool leads);

/* The request on whose behalf a call is made. */
typedef struct {
    TxnCoordinator *coordinator;
    Arena *arena;
    const Metadata *metadata;
    Sleeper sleeper;
    int64_t connection_number;
} TxnCaller;

/* A call that succeeds has waited until the state that it rests on is replicated. */

/* For a request that names a transactional id. Sets the producer's id and epoch only on success. */
KafkaError txn_init_producer(const TxnCaller *caller, const InitProducerIdRequest *in, InitProducerIdResponse *out);
/* Adds or verifies, for each of `transactions`: the form of version 4 and up. */
void txn_add_partitions(const TxnCaller *caller, const AddPartitionsToTxnRequest *in, AddPartitionsToTxnResponse *out);
/* The older form. `denials` has KAFKA_NONE or an error for each topic, and one error keeps all partitions out. */
AddPartitionsTopicResultArray txn_add_client_partitions(const TxnCaller *caller, const AddPartitionsTransaction *in,
                                                        const KafkaError *denials);
KafkaError txn_add_offsets(const TxnCaller *caller, const AddOffsetsToTxnRequest *in);
/* KAFKA_NETWORK_EXCEPTION is no answer: the request may be a late copy, and its connection must be closed. */
KafkaError txn_end(const TxnCaller *caller, const EndTxnRequest *in);

DescribedTransaction txn_describe(const TxnCaller *caller, Str transactional_id);
void txn_list(const TxnCaller *caller, const ListTransactionsRequest *in, ListTransactionsResponse *out);
