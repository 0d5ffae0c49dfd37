/* list_transactions.c - ListTransactions (key 66), v0-v1. v1 can ask for those that began long ago. */
#include "api/handlers.h"
#include "api/txn_request.h"

void handle_list_transactions(Request *req, const ListTransactionsRequest *in, ListTransactionsResponse *out)
{
    TxnCaller caller = request_txn_caller(req);
    txn_list(&caller, in, out);
    typeof(out->transaction_states) all = out->transaction_states;
    out->transaction_states.count = 0;
    FOR_EACH (listed, all)
        if (request_allows_quietly(req, ACL_DESCRIBE, RESOURCE_TRANSACTIONAL_ID, listed->transactional_id))
            ARRAY_PUSH(&out->transaction_states, *listed);
}
