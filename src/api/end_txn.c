/* end_txn.c - EndTxn (key 26), v0-v4. v2 knows PRODUCER_FENCED. The answer does not wait for the markers. */
#include "api/handlers.h"
#include "api/txn_request.h"

void handle_end_txn(Request *req, const EndTxnRequest *in, EndTxnResponse *out)
{
    TxnCaller caller = request_txn_caller(req);
    out->error_code = request_txn_error(req, txn_end(&caller, in), 2);
    if (out->error_code == KAFKA_NETWORK_EXCEPTION)
        req->closes_because = "its EndTxn may be a late copy, since the open transaction came over a newer connection";
}
