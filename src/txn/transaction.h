/* transaction.h - one transactional id, as a step function with no I/O, clock or lock.
 *
 * A step that wants a change only proposes a record. The driver appends it and, before any other step, reports
 * TXN_APPENDED. So the state is always what a load of the log would give.
 *
 * Ownership  A transaction borrows its rules. Actions point into the event's arena and the transaction, and last until
 *            its next step.
 * Threads    One at a time.
 */
#pragma once

#include "base/list.h"
#include "protocol/errors.h"
#include "txn/partition_set.h"

/* The numbers are stored. */
typedef enum {
    TXN_EMPTY,
    TXN_ONGOING,
    TXN_PREPARE_COMMIT,
    TXN_PREPARE_ABORT,
    TXN_COMPLETE_COMMIT,
    TXN_COMPLETE_ABORT,
    TXN_DEAD, /* the id is not in the log: it is new, or has expired */
} TxnState;

typedef struct {
    int64_t id;
    int16_t epoch;
} ProducerLife;

#define NO_PRODUCER_LIFE ((ProducerLife){-1, -1})

/* Kafka keeps the last epoch for fencing the one before. */
enum { LAST_GRANTED_EPOCH = INT16_MAX - 1 };

typedef struct {
    TxnState state; /* TXN_DEAD is a tombstone */
    ProducerLife producer;
    int32_t timeout_ms;
    int64_t start_timestamp, update_timestamp;
    PartitionSet partitions;
    ProducerLife predecessor; /* who asked for this epoch, and may ask again. The log has no place for it. */
} TxnRecord;

typedef struct {
    int32_t timeout_check_interval_ms;
    int32_t id_expiration_ms;
} TxnRules;

typedef enum { MARKER_DUE, MARKER_SENT, MARKER_WRITTEN } MarkerProgress;

typedef struct {
    Str id;
    const TxnRules *rules;
    TxnRecord latest;
    int64_t end_offset; /* of that record */

    int64_t timeout_at_ms;   /* while ongoing */
    int64_t connection;      /* the newest that has added partitions since the load, or 0 */
    MarkerProgress *markers; /* while prepared: one for each partition */
    size_t unwritten_count;
    int64_t wake_ms; /* when it wants TXN_TICK, or NO_DEADLINE */

    /* The driver's. */
    ListLink in_timers;
    ListLink waiters;
} Transaction;

typedef enum {
    TXN_INIT,            /* producer (or NO_PRODUCER_LIFE), timeout_ms, fresh_producer_id */
    TXN_ADD,             /* producer, partitions, connection */
    TXN_VERIFY,          /* producer, partitions, outcomes */
    TXN_END,             /* producer, commits, connection */
    TXN_APPENDED,        /* record, end_offset */
    TXN_LOADED,          /* after the last transaction_restore() */
    TXN_TICK,            /* high_watermark */
    TXN_MARKER_ANSWERED, /* partitions (one), outcome. Once for each marker that was asked for. */
    TXN_EXPIRE,
} TxnEventKind;

typedef struct {
    TxnEventKind kind;
    int64_t now_ms, wall_ms; /* the second is only for what is stored */
    Arena *arena;

    ProducerLife producer;
    int32_t timeout_ms;
    const int64_t *fresh_producer_id; /* or NULL */
    PartitionSet partitions;          /* any list */
    KafkaError *outcomes;             /* set for each of those, unless all are refused */
    bool commits;
    int64_t connection; /* the number of the producer's, or 0 */
    const TxnRecord *record;
    int64_t end_offset, high_watermark;
    KafkaError outcome;
} TxnEvent;

typedef struct {
    const TxnRecord *record; /* to append; or NULL */
    PartitionSet markers;    /* to send, with the producer and the decision of `latest` */

    /* KAFKA_NONE may be given only once the log is replicated up to the transaction's `end_offset`. */
    KafkaError answer;
    bool needs_producer_id; /* instead of an answer: repeat the event with a fresh one */
} TxnActions;

/* In the state TXN_DEAD. */
Transaction *transaction_new(Str id, const TxnRules *rules);
void transaction_free(Transaction *transaction);
/* For a load. The record is copied. */
void transaction_restore(Transaction *transaction, const TxnRecord *record, int64_t end_offset);

TxnActions transaction_step(Transaction *transaction, const TxnEvent *event);

static inline bool transaction_is_prepared(const Transaction *transaction)
{
    return transaction->latest.state == TXN_PREPARE_COMMIT || transaction->latest.state == TXN_PREPARE_ABORT;
}
