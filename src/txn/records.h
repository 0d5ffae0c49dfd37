/* records.h - transactions as the records of __transaction_state, in Kafka's format, and back.
 *
 * Threads  One at a time.
 */
#pragma once

#include "shard/records.h"
#include "txn/transaction.h"

void write_txn_record(BatchBuilder *batch, Str transactional_id, const TxnRecord *record, int64_t timestamp,
                      Arena *arena);

/* Rebuilds the transactions of one partition from the batches that reader_take_batch() is given. */
typedef struct {
    RecordReader reader;
    const TxnRules *rules;
    GHashTable *transactions; /* `const Str *` to Transaction, which it owns */
} TxnReplay;

/* Borrows the rules, as do the transactions, and the label. */
TxnReplay txn_replay_new(const TxnRules *rules, const char *label);
void txn_replay_clear(TxnReplay *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TxnReplay, txn_replay_clear)
