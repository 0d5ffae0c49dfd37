/* driver.h - the driver of the transaction machine. The entries of its shards are transactions.
 *
 * Private to txn/.
 */
#pragma once

#include "shard/visit.h"
#include "txn/coordinator.h"
#include "txn/marker_sender.h"

struct TxnCoordinator {
    TxnOptions options;
    TxnRules rules;
    bool is_supported; /* by the inter-broker version */
    Shards *shards;
    MarkerSender *sender;
};

static inline const TxnCoordinator *txn_coordinator_of(const Shard *shard)
{
    return shard->shards->coordinator;
}

/* A request that waits for a transaction's markers. It is in `waiters`, under the shard's lock, until it is woken. */
typedef struct {
    ListLink link;
    Wakeup *wakeup;
} TxnWaiter;

void txn_wake_waiters(Visit *visit, Transaction *transaction);

/* Gives the event its times and arena, steps the transaction and performs the actions. A failed append shows in the
 * visit's `write`. A transaction that ends up dead is left for the caller to take out of the table. */
TxnActions txn_visit_step(Visit *visit, Transaction *transaction, TxnEvent event);

void txn_note_marker_answer(const MarkerOrder *marker);
