#include "storage/transaction_fates.h"

#include <stdlib.h>

void transaction_fates_clear(TransactionFates *fates)
{
    g_clear_pointer(&fates->aborts, g_array_unref);
    g_clear_pointer(&fates->unmarked, g_hash_table_unref);
}

/* A producer's transactions follow one another, so two that overlap are the same. */
static int compare_aborts(const void *left, const void *right)
{
    const AbortedTransaction *a = left, *b = right;
    if (a->producer_id != b->producer_id)
        return a->producer_id < b->producer_id ? -1 : 1;
    return a->last_offset < b->first_offset ? -1 : a->first_offset > b->last_offset;
}

static DiskError read_aborts(TransactionFates *fates)
{
    Log *log = fates->log;
    g_autoptr(GArray) aborts = g_array_new(false, false, sizeof(AbortedTransaction));
    DiskError error = 0;
    mutex_lock(&log->lock);
    for (guint i = 0; i < log->segments->len && !error; i++)
        error = segment_read_aborts(log_segment(log, i), 0, SIZE_MAX, aborts);
    mutex_unlock(&log->lock);
    DISK_TRY(error);
    g_array_sort(aborts, compare_aborts);
    fates->aborts = g_steal_pointer(&aborts);
    return 0;
}

DiskError transaction_fates_find_abort(TransactionFates *fates, const BatchHeader *header,
                                       const AbortedTransaction **aborted)
{
    *aborted = NULL;
    if (!header->is_transactional)
        return 0;
    if (!fates->aborts)
        DISK_TRY(read_aborts(fates));
    AbortedTransaction batch = {header->producer_id, header->last_offset, header->last_offset};
    if (fates->aborts->len > 0)
        *aborted = bsearch(&batch, fates->aborts->data, fates->aborts->len, sizeof batch, compare_aborts);
    return 0;
}

bool transaction_fates_pass(TransactionFates *fates, const BatchHeader *header)
{
    if (!header->is_transactional)
        return false;
    if (!fates->unmarked)
        fates->unmarked = g_hash_table_new_full(int64_key_hash, g_int64_equal, g_free, NULL);
    if (header->is_control)
        return !g_hash_table_remove(fates->unmarked, &header->producer_id);
    g_hash_table_add(fates->unmarked, g_memdup2(&header->producer_id, sizeof header->producer_id));
    return false;
}
