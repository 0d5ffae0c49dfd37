/* init_producer_id.c - InitProducerId (key 22), v0-v5. From v3 a producer names the id it had, but without a
 * transactional id it gets a new one all the same. v4 knows PRODUCER_FENCED. */
#include "api/handlers.h"
#include "api/txn_request.h"

enum { NO_PRODUCER = -1 };

static KafkaError assign_id(Request *req, const InitProducerIdRequest *in, InitProducerIdResponse *out)
{
    KafkaError denial = in->transactional_id.data ? request_check_transaction(req, ACL_WRITE, in->transactional_id)
                                                  : request_check_idempotence(req);
    if (denial)
        return denial;
    if ((in->producer_id == NO_PRODUCER) != (in->producer_epoch == NO_PRODUCER))
        return KAFKA_INVALID_REQUEST;
    if (!in->transactional_id.data)
        return producer_ids_next(req->services->producer_ids, &out->producer_id);
    TxnCaller caller = request_txn_caller(req);
    return request_txn_error(req, txn_init_producer(&caller, in, out), 4);
}

void handle_init_producer_id(Request *req, const InitProducerIdRequest *in, InitProducerIdResponse *out)
{
    out->error_code = assign_id(req, in, out);
    if (out->error_code != KAFKA_NONE)
        out->producer_epoch = NO_PRODUCER;
}
