/* group_request.h - what the handlers of the group requests share. */
#pragma once

#include "api/request.h"
#include "group/coordinator.h"
#include "zk/session.h"

GroupCaller request_group_caller(Request *req);

/* True for a static member while the inter-broker version has no way to store one. */
bool request_cannot_be_static(const Request *req, Str instance_id);

/* A request may name one large group any number of times. This counts an answer's bytes, and once they are too many,
 * returns false and has the connection closed. */
bool request_answer_fits(Request *req, size_t *total_bytes, size_t more_bytes);

/* For version 0 of OffsetCommit and OffsetFetch. */
Zk request_zookeeper(const Request *req);
KafkaError zookeeper_offset_error(Str group_id, ZkStatus status);
