/* list_transactions.c - ListTransactions (key 66), v0-v1. v1 can ask for those that began long ago. */
#include "api/handlers.h"
#include "api/txn_request.h"

void handle_list_transactions(Request *req, const ListTransactionsRequest *in, ListTransactionsResponse *out)
{
    TxnCaller caller = request_txn_caller(req);
    txn_list(&caller, in, out);
}
