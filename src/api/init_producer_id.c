/* init_producer_id.c - InitProducerId (key 22), v0-v5. From v3 a producer names the id it had, but without a
 * transactional id it gets a new one all the same. */
#include "api/handlers.h"
#include "txn/producer_ids.h"

enum { NO_PRODUCER = -1 };

static KafkaError assign_id(Request *req, const InitProducerIdRequest *in, int64_t *producer_id)
{
    if ((in->producer_id == NO_PRODUCER) != (in->producer_epoch == NO_PRODUCER))
        return KAFKA_INVALID_REQUEST;
    if (!in->transactional_id.data)
        return producer_ids_next(req->services->producer_ids, producer_id);
    if (in->transactional_id.size == 0)
        return KAFKA_INVALID_REQUEST;
    return in->transaction_timeout_ms <= 0 ? KAFKA_INVALID_TRANSACTION_TIMEOUT : KAFKA_NOT_COORDINATOR;
}

void handle_init_producer_id(Request *req, const InitProducerIdRequest *in, InitProducerIdResponse *out)
{
    out->error_code = assign_id(req, in, &out->producer_id);
    out->producer_epoch = out->error_code == KAFKA_NONE ? 0 : NO_PRODUCER;
}
