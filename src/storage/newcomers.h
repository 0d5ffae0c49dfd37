/* newcomers.h - the first batches of producers that a log does not know, while their coordinator is asked about them.
 *
 * An unknown producer may start at any sequence. If its first batch were sent back for a retry and its second let in,
 * the first could never be written.
 *
 * Locking  The log's lock.
 */
#pragma once

#include "record/batch.h"

/* Zeroed, it is empty. */
typedef struct {
    GHashTable *by_id;
} Newcomers;

void newcomers_clear(Newcomers *newcomers);

void newcomers_note(Newcomers *newcomers, const BatchHeader *header, int64_t now_ms);
/* Whether the batch would overtake one that was noted. */
bool newcomers_is_early(const Newcomers *newcomers, const BatchHeader *header);

void newcomers_forget(Newcomers *newcomers, int64_t producer_id);
void newcomers_expire(Newcomers *newcomers, int64_t cutoff_ms);
