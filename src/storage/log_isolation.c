/* log_isolation.c - a log's transactions: which are open, where the last stable offset is, and which were aborted. */
#include "base/clock.h"
#include "storage/log_private.h"

/* Where aborts are dense, a read ends after this many, so that listing them costs no more than the records do. */
enum { ABORTS_PER_READ = 1000 };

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

typedef struct {
    int64_t next_marker, end;
    GArray *block;
    GArray *listed; /* FetchAbortedTransaction */
    bool is_complete;
} AbortSearch;

static void consider(AbortSearch *search, const AbortedTransaction *aborted)
{
    search->next_marker = aborted->last_offset + 1;
    if (aborted->first_offset < search->end)
        g_array_append_vals(search->listed, &(FetchAbortedTransaction){aborted->producer_id, aborted->first_offset}, 1);
    if (search->listed->len == ABORTS_PER_READ)
        search->end = MIN(search->end, search->next_marker);
    /* A marker may lie any number of segments after its records. Each says below what offset all was decided by then.
     */
    search->is_complete = aborted->last_stable_offset >= search->end;
}

static DiskError search_segment(AbortSearch *search, Segment *segment)
{
    do {
        g_array_set_size(search->block, 0);
        DISK_TRY(segment_read_aborts(segment, search->next_marker, ABORTS_PER_READ, search->block));
        for (guint i = 0; i < search->block->len && !search->is_complete; i++)
            consider(search, &g_array_index(search->block, AbortedTransaction, i));
    } while (search->block->len == ABORTS_PER_READ && !search->is_complete);
    return 0;
}

/* The first segment from `first` on that may have aborts, or else the active one. Those that it passes remember where
 * it ended, or each read of an old segment would look at all the later ones. */
static guint skip_to_aborts(Log *log, guint first)
{
    int64_t known_below = log_segment(log, first)->no_aborts_below;
    guint unknown = known_below ? MAX(first, log_segment_number(log, known_below)) : first;
    guint found = unknown;
    while (found + 1 < log->segments->len && !log_segment(log, found)->may_have_aborts)
        found++;
    for (guint passed = unknown; passed < found; passed++)
        log_segment(log, passed)->no_aborts_below = log_segment(log, found)->base_offset;
    log_segment(log, first)->no_aborts_below = log_segment(log, found)->base_offset;
    return found;
}

DiskError log_list_aborts(Log *log, int64_t start, int64_t *end, Arena *arena, FetchAbortedTransactionArray *listed)
{
    guint number = skip_to_aborts(log, log_segment_number(log, start));
    if (!log_segment(log, number)->may_have_aborts)
        return 0;

    g_autoptr(GArray) block = g_array_new(false, false, sizeof(AbortedTransaction));
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(FetchAbortedTransaction));
    AbortSearch search = {start, *end, block, found};
    for (; number < log->segments->len && !search.is_complete; number++) {
        number = skip_to_aborts(log, number);
        DISK_TRY(search_segment(&search, log_segment(log, number)));
    }
    *end = search.end;
    if (found->len > 0)
        *listed = (FetchAbortedTransactionArray){arena_copy(arena, found->data, found->len * sizeof *listed->items),
                                                 found->len};
    return 0;
}
