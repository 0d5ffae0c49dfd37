/* verification.h - asks a producer's coordinator whether partitions are in its transaction, before its first write to
 * each. No marker would ever end a write outside one, and it would hold up read_committed consumers for good.
 */
#pragma once

#include "api/request.h"
#include "replica/partition.h"

typedef struct {
    TopicPartition name;
    int32_t base_sequence;

    KafkaError error;
    const TransactionPermit *permit; /* for the append, in the arena; NULL if the setting turns the check off */
} TransactionalWrite;

typedef struct {
    Str transactional_id;
    int64_t producer_id;
    int16_t producer_epoch;
    bool knows_abortable; /* the request's version has KAFKA_TRANSACTION_ABORTABLE */
    ARRAY_OF(TransactionalWrite) writes;
} Verification;

/* Sets each write's error or permit. It may wait for another broker, and gives KAFKA_NETWORK_EXCEPTION if that does not
 * answer. One that is too old to be asked has the benefit of the doubt. */
void request_verify(Request *req, const Metadata *metadata, const Verification *verification);
