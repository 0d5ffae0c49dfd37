/* txn_request.h - what the handlers of the transaction coordinator's requests share. */
#pragma once

#include "api/request.h"
#include "txn/coordinator.h"

static inline TxnCaller request_txn_caller(Request *req)
{
    return (TxnCaller){req->services->transactions, req->arena, request_metadata(req), request_sleeper(req),
                       req->caller->connection_number};
}

/* Versions below `knows_fenced_from` have only the older code for a fenced producer. */
static inline KafkaError request_txn_error(const Request *req, KafkaError error, int16_t knows_fenced_from)
{
    bool is_too_new = error == KAFKA_PRODUCER_FENCED && req->header.version < knows_fenced_from;
    return is_too_new ? KAFKA_INVALID_PRODUCER_EPOCH : error;
}
