/* describe_transactions.c - DescribeTransactions (key 65), v0. */
#include "api/handlers.h"
#include "api/txn_request.h"

void handle_describe_transactions(Request *req, const DescribeTransactionsRequest *in,
                                  DescribeTransactionsResponse *out)
{
    TxnCaller caller = request_txn_caller(req);
    ARENA_ARRAY_RESERVE(req->arena, &out->transaction_states, in->transactional_ids.count);
    size_t total_bytes = 0;
    FOR_EACH (id, in->transactional_ids) {
        const DescribedTransaction *described = ARRAY_PUSH(&out->transaction_states, txn_describe(&caller, *id));
        FOR_EACH (topic, described->topics) {
            size_t bytes_for_each = sizeof(TopicPartition) + sizeof *topic;
            if (!request_answer_fits(req, &total_bytes, topic->topic.size + topic->partitions.count * bytes_for_each))
                return;
        }
    }
}
