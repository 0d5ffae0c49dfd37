/* log_time.c - lookups by time. */
#include "record/iterator.h"
#include "storage/log_read.h"
#include "storage/scanner.h"

enum { LATEST_TIME = -1, EARLIEST_TIME = -2 };

#define NOT_FOUND ((TimestampedOffset){-1, -1, -1})

typedef struct {
    Log *log;
    int64_t timestamp;
    int64_t min_offset;  /* of the record */
    int64_t next_offset; /* all below this has been searched */
    TimestampedOffset *found;
} TimeSearch;

/* Views the next segment, unless all have been seen. One for each hold of the lock, as the first look at it reads.
 * Compaction may meanwhile have merged it into one that was seen, which is then viewed again. */
static DiskError view_next_segment(Log *log, int64_t *next_offset, SegmentView *view)
{
    segment_view_clear(view);
    if (!log_is_usable(log))
        return DISK_STALE;
    if (*next_offset == INT64_MAX)
        return 0;
    guint number = log_segment_number(log, *next_offset);
    *next_offset = number + 1 < log->segments->len ? log_segment(log, number + 1)->base_offset : INT64_MAX;
    return segment_view_open(view, log, number);
}

static DiskError search_batch(TimeSearch *search, Scanner *scanner)
{
    Bytes batch;
    DISK_TRY(scanner_read_batch(scanner, &batch));
    g_auto(RecordIterator) records = record_iterator_open(batch);
    for (Record record; record_iterator_next(&records, &record);) {
        if (record.timestamp >= search->timestamp && record.offset >= search->min_offset) {
            *search->found = (TimestampedOffset){record.offset, record.timestamp, MAX(records.header.leader_epoch, -1)};
            return 0;
        }
    }
    return records.status == RECORDS_OK ? 0 : DISK_DAMAGED;
}

static DiskError search_segment(TimeSearch *search, Segment *segment, IndexSearch *by_time)
{
    DISK_TRY(index_search_finish(by_time));
    IndexEntry entry = by_time->found;
    mutex_lock(&search->log->lock);
    Seek seek = seek_begin(segment, segment->base_offset + entry.value);
    mutex_unlock(&search->log->lock);
    DISK_TRY(seek_finish(&seek));

    g_auto(Scanner) scanner = scanner_start(&segment->file, seek.position, seek.limit, SCAN_HEADERS);
    bool has_batch = scanner_next(&scanner);
    if (entry.key != NO_TIMESTAMP && (!has_batch || scanner.header.max_timestamp != entry.key))
        return scanner.error ?: DISK_DAMAGED;
    for (; has_batch && search->found->offset < 0; has_batch = scanner_next(&scanner))
        if (scanner.header.max_timestamp >= search->timestamp && scanner.header.last_offset >= search->min_offset)
            DISK_TRY(search_batch(search, &scanner));
    return search->found->offset < 0 ? scanner.error : 0;
}

static DiskError try_search(TimeSearch search)
{
    Log *log = search.log;
    g_auto(SegmentView) view = {0};
    *search.found = NOT_FOUND;
    do {
        mutex_lock(&log->lock);
        DiskError error = view_next_segment(log, &search.next_offset, &view);
        Segment *segment = view.segment;
        bool may_hold =
            segment && segment->max_timestamp >= search.timestamp && segment->end_offset > search.min_offset;
        IndexSearch by_time = may_hold ? index_search_begin(&segment->times, search.timestamp) : (IndexSearch){0};
        mutex_unlock(&log->lock);
        DISK_TRY(error);
        if (may_hold)
            DISK_TRY(segment_view_judge(&view, log, search_segment(&search, segment, &by_time)));
    } while (view.segment && search.found->offset < 0);
    return 0;
}

static KafkaError answer(Log *log, DiskError error)
{
    return error == DISK_STALE ? KAFKA_STORAGE_ERROR : log_check(log, error, "search");
}

static KafkaError find(TimeSearch search)
{
    DiskError error = DISK_STALE;
    for (int attempt = 0; error == DISK_STALE && attempt < MAX_READ_ATTEMPTS; attempt++)
        error = try_search(search);
    return answer(search.log, error);
}

KafkaError log_find_by_time(Log *log, int64_t timestamp, TimestampedOffset *found)
{
    return find((TimeSearch){.log = log, .timestamp = timestamp, .min_offset = log_offsets(log).start, .found = found});
}

KafkaError log_find_max_timestamp(Log *log, TimestampedOffset *found)
{
    *found = NOT_FOUND;
    TimeSearch search = {.log = log, .timestamp = NO_TIMESTAMP, .found = found};
    g_auto(SegmentView) view = {0};
    int64_t next_offset = 0;
    do {
        LOCK_SCOPE(&log->lock);
        DiskError error = view_next_segment(log, &next_offset, &view);
        if (error)
            return answer(log, error);
        if (view.segment)
            search.timestamp = MAX(search.timestamp, view.segment->max_timestamp);
    } while (view.segment);
    return search.timestamp == NO_TIMESTAMP ? KAFKA_NONE : find(search);
}

/* The candidates are the segments' starts, then the end if the last segment has any records. */
static DiskError count_candidates_before(Log *log, int64_t timestamp, guint *count)
{
    *count = log->segments->len + (log_active_segment(log)->size > 0);
    if (timestamp == EARLIEST_TIME)
        *count = 1;
    if (timestamp == EARLIEST_TIME || timestamp == LATEST_TIME)
        return 0;
    for (; *count > 0; --*count) {
        int64_t time_ms = wall_ms();
        if (*count <= log->segments->len && log->owed != OWES_ALL_FILES)
            DISK_TRY(segment_modified_ms(log_segment(log, *count - 1), &time_ms));
        if (time_ms <= timestamp)
            break;
    }
    return 0;
}

KafkaError log_segment_offsets_before(Log *log, int64_t timestamp, int32_t max_count, Arena *arena, Int64Array *offsets)
{
    LOCK_SCOPE(&log->lock);
    guint count = 0;
    KafkaError error = answer(log, log_is_usable(log) ? count_candidates_before(log, timestamp, &count) : DISK_STALE);
    if (error)
        return error;
    ARENA_ARRAY_RESERVE(arena, offsets, MIN(count, (guint)max_count));
    while (count-- > 0 && (int64_t)offsets->count < max_count)
        ARRAY_PUSH(offsets, count == log->segments->len
                                ? log->offsets.end
                                : MAX(log_segment(log, count)->base_offset, log->offsets.start));
    return KAFKA_NONE;
}
