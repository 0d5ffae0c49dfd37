#include "api/verification.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"
#include "cluster/peer_pool.h"
#include "replica/replicas.h"
#include "shard/partitioning.h"
#include "txn/coordinator.h"

enum { FIRST_VERSION_THAT_VERIFIES = 4 };

static bool is_in_doubt(const TransactionalWrite *write)
{
    return write->error == KAFKA_NONE && !write->permit->is_open;
}

static KafkaError take_permit(Request *req, const Metadata *metadata, const Verification *verification,
                              TransactionalWrite *write)
{
    TransactionPermit *permit = ARENA_NEW(req->arena, TransactionPermit);
    write->permit = permit;
    BatchHeader header = {.producer_id = verification->producer_id,
                          .producer_epoch = verification->producer_epoch,
                          .base_sequence = write->base_sequence};
    Partition *partition;
    return replicas_find(req->services->replicas, metadata, write->name, req->arena, &partition)
               ?: partition_take_permit(partition, &header, permit);
}

/* A Java broker keeps one entry for each topic, so a topic's partitions go together. */
static TxnTopicArray topics_in_doubt(const Verification *verification, Arena *arena)
{
    TxnTopicArray topics;
    ARENA_ARRAY_RESERVE(arena, &topics, verification->writes.count);
    int32_t *next = ARENA_NEW_ARRAY(arena, int32_t, verification->writes.count);
    FOR_EACH (write, verification->writes) {
        if (!is_in_doubt(write))
            continue;
        if (topics.count == 0 || !str_equal(topics.items[topics.count - 1].name, write->name.topic))
            ARRAY_PUSH(&topics, (TxnTopic){write->name.topic, {next}});
        ARRAY_PUSH(&topics.items[topics.count - 1].partitions, write->name.partition);
        next++;
    }
    return topics;
}

static int32_t find_coordinator(const Metadata *metadata, Str transactional_id)
{
    const TopicMetadata *topic = metadata_topic(metadata, STR(TRANSACTION_STATE_TOPIC));
    const PartitionMetadata *partition =
        topic ? topic_metadata_partition(topic, coordinator_partition_of(topic, transactional_id)) : NULL;
    return partition && metadata_broker(metadata, partition->leader) ? partition->leader : NO_LEADER;
}

/* Leaves `answer` NULL if the coordinator cannot verify. */
static KafkaError ask(Request *req, const Metadata *metadata, AddPartitionsTransaction *question,
                      const AddPartitionsToTxnResponse **answer)
{
    const Services *services = req->services;
    AddPartitionsToTxnRequest request = {.transactions = {question, 1}};
    int32_t coordinator = find_coordinator(metadata, question->transactional_id);
    *answer = NULL;
    if (coordinator == NO_LEADER)
        return KAFKA_COORDINATOR_NOT_AVAILABLE;
    if (coordinator == services->broker_id) {
        AddPartitionsToTxnResponse *response = ARENA_NEW(req->arena, AddPartitionsToTxnResponse);
        txn_add_partitions(&(TxnCaller){services->transactions, req->arena, metadata, request_sleeper(req)}, &request,
                           response);
        *answer = response;
        return response->error_code;
    }

    g_autoptr(GError) error = NULL;
    PeerCall call = {coordinator, API_ADD_PARTITIONS_TO_TXN, FIRST_VERSION_THAT_VERIFIES, &request,
                     deadline_after(services->config->request_timeout_ms)};
    *answer = peer_pool_call(services->peers, &call, req->arena, &error);
    if (*answer)
        return (*answer)->error_code;
    if (error->code == ERROR_CONFIG)
        return KAFKA_NONE;
    LOG_LIMITED(LEVEL_WARN, "Cannot verify a write with broker %d, which coordinates its transaction: %s", coordinator,
                error->message);
    return KAFKA_NETWORK_EXCEPTION;
}

/* TopicPartition -> its result. */
static GHashTable *index_results(const AddPartitionsToTxnResponse *answer, Arena *arena)
{
    GHashTable *results = g_hash_table_new(topic_partition_key_hash, topic_partition_key_equal);
    FOR_EACH (transaction, answer->results_by_transaction)
        FOR_EACH (topic, transaction->topic_results)
            FOR_EACH (result, topic->results_by_partition) {
                TopicPartition name = {topic->name, result->partition_index};
                g_hash_table_insert(results, arena_copy(arena, &name, sizeof name), result);
            }
    return results;
}

static KafkaError error_for_writer(KafkaError error, const Verification *verification)
{
    if (error == KAFKA_PRODUCER_FENCED)
        return KAFKA_INVALID_PRODUCER_EPOCH;
    /* It is this broker that lacks the right, and not the producer. */
    if (error == KAFKA_CLUSTER_AUTHORIZATION_FAILED)
        return KAFKA_INVALID_TXN_STATE;
    if (error == KAFKA_TRANSACTION_ABORTABLE && !verification->knows_abortable)
        return KAFKA_INVALID_TXN_STATE;
    /* Nothing was found wrong with this partition, and so there is no verdict on it. */
    return error == KAFKA_OPERATION_NOT_ATTEMPTED ? KAFKA_COORDINATOR_NOT_AVAILABLE : error;
}

void request_verify(Request *req, const Metadata *metadata, const Verification *verification)
{
    if (!dynamic_config_current(req->services->dynamic_config, req->arena)->transaction_partition_verification_enable)
        return;
    FOR_EACH (write, verification->writes)
        write->error = write->error ?: take_permit(req, metadata, verification, write);
    AddPartitionsTransaction question = {verification->transactional_id, verification->producer_id,
                                         verification->producer_epoch, .verify_only = true,
                                         .topics = topics_in_doubt(verification, req->arena)};
    if (question.topics.count == 0)
        return;

    const AddPartitionsToTxnResponse *answer;
    KafkaError error = ask(req, metadata, &question, &answer);
    if (!error && !answer)
        return;
    g_autoptr(GHashTable) results = error ? NULL : index_results(answer, req->arena);
    FOR_EACH (write, verification->writes) {
        if (!is_in_doubt(write))
            continue;
        const AddPartitionsPartitionResult *result = results ? g_hash_table_lookup(results, &write->name) : NULL;
        write->error = error_for_writer(error
                                            ?: result ? result->partition_error_code
                                                      : KAFKA_OPERATION_NOT_ATTEMPTED,
                                        verification);
    }
}
