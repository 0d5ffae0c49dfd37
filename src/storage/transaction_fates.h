/* transaction_fates.h - tells compaction which batches were aborted, and which markers still have records to settle.
 *
 * Threads  One at a time, without the log's lock.
 */
#pragma once

#include "storage/log_private.h"

/* Give it a log, and leave the rest zeroed. A log without transactions then costs nothing. */
typedef struct {
    Log *log;
    GArray *aborts;       /* all of the log's, by producer and offset; read when first needed */
    GHashTable *unmarked; /* the producers with a batch since their last marker */
} TransactionFates;

void transaction_fates_clear(TransactionFates *fates);

/* Sets `aborted` to the aborted transaction that this batch or marker belongs to, or to NULL. */
DiskError transaction_fates_find_abort(TransactionFates *fates, const BatchHeader *header,
                                       const AbortedTransaction **aborted);

/* Takes each batch of the log in order. True for a marker of whose transaction no batch was seen. */
bool transaction_fates_pass(TransactionFates *fates, const BatchHeader *header);
