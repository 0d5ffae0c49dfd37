/* produce_transaction.h - the transactional batches of a Produce, which are verified together before any is appended.
 */
#pragma once

#include "api/verification.h"
#include "cluster/refusal.h"

typedef struct {
    Verification verification;
    const ProducePartition **batches; /* those that its writes are for, in the order of the request */
    size_t next;
} ProduceTransaction;

/* Returns the refusal that every partition gets, and that none is written under. */
Refusal produce_verify(Request *req, const Metadata *metadata, const ProduceRequest *in,
                       ProduceTransaction *transaction);

/* Call it for each partition of the request in turn. NULL if its batch is not part of a transaction. */
const TransactionalWrite *produce_next_verified(ProduceTransaction *transaction, const ProducePartition *data);

/* What the producer is told of a write's error. */
KafkaError produce_explain_unverified(KafkaError error, Arena *arena, Str *message);
