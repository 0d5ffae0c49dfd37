/* add_offsets_to_txn.c - AddOffsetsToTxn (key 25), v0-v4. v2 knows PRODUCER_FENCED. */
#include "api/handlers.h"
#include "api/txn_request.h"

void handle_add_offsets_to_txn(Request *req, const AddOffsetsToTxnRequest *in, AddOffsetsToTxnResponse *out)
{
    TxnCaller caller = request_txn_caller(req);
    out->error_code = request_txn_error(req, txn_add_offsets(&caller, in), 2);
}
