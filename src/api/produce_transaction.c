#include "api/produce_transaction.h"

#include "api/access.h"

enum { FIRST_VERSION_WITH_ABORTABLE = 11 };

static void make_room(ProduceTransaction *transaction, const ProduceRequest *in, Arena *arena)
{
    size_t count = 0;
    FOR_EACH (topic, in->topic_data)
        count += topic->partition_data.count;
    ARENA_ARRAY_RESERVE(arena, &transaction->verification.writes, count);
    transaction->batches = ARENA_NEW_ARRAY(arena, const ProducePartition *, count);
}

Refusal produce_verify(Request *req, const Metadata *metadata, const ProduceRequest *in,
                       ProduceTransaction *transaction)
{
    *transaction = (ProduceTransaction){
        {in->transactional_id, .knows_abortable = req->header.version >= FIRST_VERSION_WITH_ABORTABLE}};
    Verification *verification = &transaction->verification;
    FOR_EACH (topic, in->topic_data) {
        FOR_EACH (data, topic->partition_data) {
            BatchHeader header;
            if (batch_read_header(bytes_of(data->records.bytes), &header) != BATCH_OK || !header.is_transactional)
                continue;
            if (!in->transactional_id.data ||
                (!transaction->batches && request_check_transaction(req, ACL_WRITE, in->transactional_id)))
                return (Refusal){KAFKA_TRANSACTIONAL_ID_AUTHORIZATION_FAILED};
            if (header.producer_id <= NO_PRODUCER_ID)
                continue;
            if (!transaction->batches) {
                make_room(transaction, in, req->arena);
                verification->producer_id = header.producer_id;
                verification->producer_epoch = header.producer_epoch;
            }
            if (header.producer_id != verification->producer_id ||
                header.producer_epoch != verification->producer_epoch)
                return (Refusal){KAFKA_INVALID_PRODUCER_ID_MAPPING,
                                 STR("Transactional records contained more than one producer ID")};
            transaction->batches[verification->writes.count] = data;
            TransactionalWrite *write = ARRAY_PUSH(
                &verification->writes, (TransactionalWrite){{topic->name, data->index}, header.base_sequence});
            if (!request_allows_quietly(req, ACL_WRITE, RESOURCE_TOPIC, topic->name))
                write->error = KAFKA_TOPIC_AUTHORIZATION_FAILED;
        }
    }
    if (verification->writes.count > 0)
        request_verify(req, metadata, verification);
    return ACCEPTED;
}

const TransactionalWrite *produce_next_verified(ProduceTransaction *transaction, const ProducePartition *data)
{
    size_t next = transaction->next;
    if (next == transaction->verification.writes.count || transaction->batches[next] != data)
        return NULL;
    return &transaction->verification.writes.items[transaction->next++];
}

KafkaError produce_explain_unverified(KafkaError error, Arena *arena, Str *message)
{
    switch (error) {
    case KAFKA_INVALID_TXN_STATE:
        *message = STR("Partition was not added to the transaction");
        return error;
    /* No producer expects these of a Produce, and all retry after NOT_ENOUGH_REPLICAS. */
    case KAFKA_CONCURRENT_TRANSACTIONS:
    case KAFKA_NETWORK_EXCEPTION:
    case KAFKA_COORDINATOR_LOAD_IN_PROGRESS:
    case KAFKA_COORDINATOR_NOT_AVAILABLE:
    case KAFKA_NOT_COORDINATOR:
        *message = arena_printf(
            arena, "Unable to verify the partition has been added to the transaction. Underlying error: %s",
            kafka_error_name(error));
        return KAFKA_NOT_ENOUGH_REPLICAS;
    default:
        return error;
    }
}
