/* add_partitions_to_txn.c - AddPartitionsToTxn (key 24), v0-v5. v2 knows PRODUCER_FENCED. From v4 it comes from
 * brokers, names any number of transactions, and may only ask whether the partitions have been added. */
#include "api/handlers.h"
#include "api/txn_request.h"

static AddPartitionsTopicResultArray refuse_all(Arena *arena, TxnTopicArray topics, KafkaError error)
{
    AddPartitionsTopicResultArray results;
    ARENA_ARRAY_RESERVE(arena, &results, topics.count);
    FOR_EACH (topic, topics) {
        AddPartitionsTopicResult *result = ARRAY_PUSH(&results, (AddPartitionsTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(arena, &result->results_by_partition, topic->partitions.count);
        FOR_EACH (number, topic->partitions)
            ARRAY_PUSH(&result->results_by_partition, (AddPartitionsPartitionResult){*number, error});
    }
    return results;
}

static AddPartitionsTopicResultArray add_for_client(Request *req, const TxnCaller *caller,
                                                    const AddPartitionsTransaction *in)
{
    KafkaError denial = request_check_transaction(req, ACL_WRITE, in->transactional_id);
    if (denial)
        return refuse_all(req->arena, in->topics, denial);
    KafkaError *denials = ARENA_NEW_ARRAY(req->arena, KafkaError, in->topics.count);
    for (size_t i = 0; i < in->topics.count; i++) {
        Str topic = in->topics.items[i].name;
        denials[i] =
            topic_is_internal(topic) ? KAFKA_TOPIC_AUTHORIZATION_FAILED : request_check_topic(req, ACL_WRITE, topic);
    }
    return txn_add_client_partitions(caller, in, denials);
}

void handle_add_partitions_to_txn(Request *req, const AddPartitionsToTxnRequest *in, AddPartitionsToTxnResponse *out)
{
    TxnCaller caller = request_txn_caller(req);
    if (req->header.version >= 4) {
        out->error_code = request_check_cluster(req, ACL_CLUSTER_ACTION);
        if (out->error_code == KAFKA_NONE)
            txn_add_partitions(&caller, in, out);
        return;
    }
    AddPartitionsTransaction only = {in->v3_and_below_transactional_id, in->v3_and_below_producer_id,
                                     in->v3_and_below_producer_epoch, .topics = in->v3_and_below_topics};
    out->results_by_topic_v3_and_below = add_for_client(req, &caller, &only);
    FOR_EACH (topic, out->results_by_topic_v3_and_below)
        FOR_EACH (result, topic->results_by_partition)
            result->partition_error_code = request_txn_error(req, result->partition_error_code, 2);
}
