/* describe_transactions.c - DescribeTransactions (key 65), v0. */
#include "api/handlers.h"
#include "api/txn_request.h"

static DescribedTransaction describe(const Request *req, const TxnCaller *caller, Str id)
{
    KafkaError denial = request_check_transaction(req, ACL_DESCRIBE, id);
    if (denial)
        return WITH_DEFAULTS(DescribedTransaction, .error_code = denial, .transactional_id = id);
    DescribedTransaction described = txn_describe(caller, id);
    typeof(described.topics) all = described.topics;
    described.topics.count = 0;
    FOR_EACH (topic, all)
        if (request_allows(req, ACL_DESCRIBE, RESOURCE_TOPIC, topic->topic))
            ARRAY_PUSH(&described.topics, *topic);
    return described;
}

void handle_describe_transactions(Request *req, const DescribeTransactionsRequest *in,
                                  DescribeTransactionsResponse *out)
{
    TxnCaller caller = request_txn_caller(req);
    ARENA_ARRAY_RESERVE(req->arena, &out->transaction_states, in->transactional_ids.count);
    size_t total_bytes = 0;
    FOR_EACH (id, in->transactional_ids) {
        const DescribedTransaction *described = ARRAY_PUSH(&out->transaction_states, describe(req, &caller, *id));
        FOR_EACH (topic, described->topics) {
            size_t bytes_for_each = sizeof(TopicPartition) + sizeof *topic;
            if (!request_answer_fits(req, &total_bytes, topic->topic.size + topic->partitions.count * bytes_for_each))
                return;
        }
    }
}
