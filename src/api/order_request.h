/* order_request.h - what the controller's three requests share. */
#pragma once

#include "api/request.h"
#include "replica/replicas.h"

#define ORDER_SOURCE(req, in) \
    ((OrderSource){(in)->controller_id, (in)->controller_epoch, (in)->broker_epoch, (req)->caller->connection_number})

/* Any answer would count as delivery. Without one, a sender that did mean the order sends it again. */
static inline KafkaError hang_up_if_overtaken(Request *req, KafkaError error)
{
    if (error == KAFKA_NETWORK_EXCEPTION)
        req->closes_because = "its order is a late copy, since the controller has used a newer connection";
    return error;
}
