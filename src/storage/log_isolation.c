/* log_isolation.c - a log's transactions: which are open, where the last stable offset is, and which were aborted. */
#include "base/clock.h"
#include "storage/log_private.h"

KafkaError log_list_producers(Log *log, Arena *arena, ActiveProducerArray *producers)
{
    LOCK_SCOPE(&log->lock);
    KafkaError error = log_require_producers(log);
    if (!error)
        *producers = producers_list(&log->producers, arena);
    return error;
}

KafkaError log_expect_in_transaction(Log *log, const BatchHeader *header, bool *is_open, int64_t *end_offset)
{
    LOCK_SCOPE(&log->lock);
    KafkaError error = log_require_producers(log);
    *is_open = !error && producers_expect(&log->producers, header, wall_ms());
    *end_offset = log->offsets.end;
    return error;
}

bool log_has_marker_from(Log *log, int64_t producer_id, int64_t offset)
{
    LOCK_SCOPE(&log->lock);
    return producers_have_marker_from(&log->producers, producer_id, offset);
}

DiskError log_find_stable_offset(Log *log, int64_t *offset)
{
    DISK_TRY(log_refresh_producers(log));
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
