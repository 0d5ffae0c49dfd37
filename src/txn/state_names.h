/* state_names.h - what answers and commands call each state of a transaction. */
#pragma once

#include "txn/transaction.h"

/* Kafka has one more state than we do. No transaction is ever seen in it, but a filter may name it. */
static const char *const TXN_STATE_NAMES[] = {
    [TXN_EMPTY] = "Empty",
    [TXN_ONGOING] = "Ongoing",
    [TXN_PREPARE_COMMIT] = "PrepareCommit",
    [TXN_PREPARE_ABORT] = "PrepareAbort",
    [TXN_COMPLETE_COMMIT] = "CompleteCommit",
    [TXN_COMPLETE_ABORT] = "CompleteAbort",
    [TXN_DEAD] = "Dead",
    "PrepareEpochFence",
};
