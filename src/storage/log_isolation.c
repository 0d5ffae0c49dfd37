/* log_isolation.c - what a read_committed consumer may see: the last stable offset, and the aborted transactions. */
#include "storage/log_private.h"

DiskError log_find_stable_offset(Log *log, int64_t *offset)
{
    if (G_UNLIKELY(log->producers_are_stale))
        DISK_TRY(log_restore_producers(log, log->offsets.end));
    *offset = MAX(producers_stable_offset(&log->producers, log->offsets.high_watermark), log->offsets.start);
    return 0;
}

KafkaError log_stable_offset(Log *log, int64_t *offset)
{
    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log))
        return KAFKA_STORAGE_ERROR;
    return log_check(log, log_find_stable_offset(log, offset), "read the producers of");
}

/* A marker may lie any number of segments after its records. Each says below what offset all was decided by then. */
static bool covers(const GArray *aborts, int64_t end)
{
    return aborts->len > 0 && g_array_index(aborts, AbortedTransaction, aborts->len - 1).last_stable_offset >= end;
}

DiskError log_list_aborts(Log *log, int64_t start, int64_t end, Arena *arena, FetchAbortedTransactionArray *listed)
{
    g_autoptr(GArray) aborts = g_array_new(false, false, sizeof(AbortedTransaction));
    for (guint number = log_segment_number(log, start); number < log->segments->len && !covers(aborts, end); number++)
        DISK_TRY(segment_read_aborts(log_segment(log, number), aborts));

    ARENA_ARRAY_RESERVE(arena, listed, aborts->len);
    for (guint i = 0; i < aborts->len; i++) {
        const AbortedTransaction *aborted = &g_array_index(aborts, AbortedTransaction, i);
        if (aborted->last_offset >= start && aborted->first_offset < end)
            ARRAY_PUSH(listed, (FetchAbortedTransaction){aborted->producer_id, aborted->first_offset});
    }
    return 0;
}
