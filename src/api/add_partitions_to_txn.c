/* add_partitions_to_txn.c - AddPartitionsToTxn (key 24), v0-v5. v2 knows PRODUCER_FENCED. From v4 it comes from
 * brokers, names any number of transactions, and may only ask whether the partitions have been added. */
#include "api/handlers.h"
#include "api/txn_request.h"

void handle_add_partitions_to_txn(Request *req, const AddPartitionsToTxnRequest *in, AddPartitionsToTxnResponse *out)
{
    TxnCaller caller = request_txn_caller(req);
    if (req->header.version >= 4) {
        txn_add_partitions(&caller, in, out);
        return;
    }
    AddPartitionsTransaction only = {in->v3_and_below_transactional_id, in->v3_and_below_producer_id,
                                     in->v3_and_below_producer_epoch, .topics = in->v3_and_below_topics};
    out->results_by_topic_v3_and_below = txn_add_client_partitions(&caller, &only);
    FOR_EACH (topic, out->results_by_topic_v3_and_below)
        FOR_EACH (result, topic->results_by_partition)
            result->partition_error_code = request_txn_error(req, result->partition_error_code, 2);
}
