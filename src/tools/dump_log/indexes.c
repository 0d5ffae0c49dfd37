/* indexes.c - a segment's offset index and time index, checked against its log. */
#include <inttypes.h>

#include "base/error.h"
#include "storage/segment.h"
#include "tools/dump_log/dump.h"
#include "tools/dump_log/files.h"

typedef struct {
    const char *path;
    IndexEntrySize entry_size;
    Bytes bytes;
    size_t count;
} IndexFile;

static IndexEntry entry_of(const IndexFile *index, size_t number)
{
    const uint8_t *at = index->bytes.data + number * index->entry_size;
    return index->entry_size == OFFSET_INDEX_ENTRY_BYTES
               ? (IndexEntry){load_int32(at), load_int32(at + sizeof(int32_t))}
               : (IndexEntry){load_int64(at), load_int32(at + sizeof(int64_t))};
}

static bool is_padding(IndexEntry entry)
{
    return entry.key == 0 && entry.value == 0;
}

/* The Java broker gives the indexes of an active segment their full size, in zeros. */
static bool read_index(IndexFile *index, Arena *arena, GError **error)
{
    if (!read_whole_file(index->path, arena, &index->bytes, error))
        return false;
    index->count = index->bytes.size / index->entry_size;
    if (index->count > 1)
        while (index->count > 0 && is_padding(entry_of(index, index->count - 1)))
            index->count--;
    return true;
}

static bool check_sanity(Dump *dump, const IndexFile *index, GError **error)
{
    const char *remedy = "Delete it while its broker is stopped, and the broker builds it anew.";
    if (index->bytes.size % index->entry_size != 0)
        return fail(error, ERROR_MALFORMED,
                    CAUSE("%s is corrupt: its %zu bytes are not a multiple of %d", index->path, index->bytes.size,
                          index->entry_size),
                    REMEDY("%s", remedy));
    IndexEntry previous = NO_INDEX_ENTRY;
    for (size_t i = 0; i < index->count; previous = entry_of(index, i++))
        if (entry_of(index, i).key <= previous.key || entry_of(index, i).value < previous.value)
            return fail(
                error, ERROR_MALFORMED,
                CAUSE("%s is corrupt: the entry at byte %zu is out of order", index->path, i * index->entry_size),
                REMEDY("%s", remedy));
    report_note(&dump->report, "%s passed sanity check.", index->path);
    return true;
}

static const char *sibling(const DumpedFile *file, const char *suffix)
{
    return arena_printf(file->arena, "%s%s", file->stem, suffix).data;
}

static int64_t absolute(const DumpedFile *file, int64_t relative_offset)
{
    return (int64_t)((uint64_t)file->base_offset + (uint64_t)relative_offset);
}

bool dump_offset_index(Dump *dump, const DumpedFile *file, GError **error)
{
    IndexFile index = {file->path, OFFSET_INDEX_ENTRY_BYTES};
    g_auto(LogFile) log = {0};
    if (!read_index(&index, file->arena, error) || !log_file_open(&log, sibling(file, LOG_SUFFIX), error))
        return false;
    if (index.count == 0 && index.bytes.size % index.entry_size == 0) {
        report_note(&dump->report, "%s is empty.", file->path);
        return true;
    }
    if (dump->only_checks_sanity)
        return check_sanity(dump, &index, error);

    Findings mismatches = {"Mismatches in :"};
    bool is_readable = true;
    for (size_t i = 0; i < index.count; i++) {
        int64_t offset = absolute(file, entry_of(&index, i).key);
        int32_t position = entry_of(&index, i).value;
        if (log_file_read(&log, (uint32_t)position, NULL) != BATCH_OK) {
            findings_add(&mismatches, "Index offset: %" PRId64 ", but the log has no batch at position %d", offset,
                         position);
            is_readable = false;
        } else if (log.header.last_offset != offset) {
            findings_add(&mismatches, "Index offset: %" PRId64 ", log offset: %" PRId64, offset,
                         log.header.last_offset);
        }
        if (dump->only_verifies_indexes)
            continue;
        report_begin_row(&dump->report, "offset_index_entry", "");
        report_number(&dump->report, "offset", offset);
        report_number(&dump->report, "position", position);
        report_end_row(&dump->report);
    }
    findings_tell(&mismatches, file);
    return is_readable;
}

/* Where the search for a batch starts. */
static size_t position_before(const IndexFile *offsets, int32_t relative_offset)
{
    size_t low = 0, high = offsets->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entry_of(offsets, middle).key <= relative_offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (uint32_t)entry_of(offsets, low - 1).value : 0;
}

static bool find_batch(LogFile *log, size_t position, int64_t offset)
{
    for (; log_file_read(log, position, NULL) == BATCH_OK; position += log->header.size)
        if (log->header.last_offset >= offset)
            return true;
    return false;
}

static int64_t newest_timestamp(Bytes batch)
{
    int64_t newest = NO_TIMESTAMP;
    g_auto(RecordIterator) records = record_iterator_open(batch);
    for (Record record; record_iterator_next(&records, &record);)
        newest = MAX(newest, record.timestamp);
    return newest;
}

bool dump_time_index(Dump *dump, const DumpedFile *file, GError **error)
{
    IndexFile times = {file->path, TIME_INDEX_ENTRY_BYTES};
    IndexFile offsets = {sibling(file, OFFSET_INDEX_SUFFIX), OFFSET_INDEX_ENTRY_BYTES};
    g_auto(LogFile) log = {0};
    if (!read_index(&times, file->arena, error) || !log_file_open(&log, sibling(file, LOG_SUFFIX), error))
        return false;
    if (dump->only_checks_sanity)
        return check_sanity(dump, &times, error);
    if (g_file_test(offsets.path, G_FILE_TEST_EXISTS) && !read_index(&offsets, file->arena, error))
        return false;

    Findings mismatches = {"Found timestamp mismatch in :"}, disorder = {"Found out of order timestamp in :"},
             missing = {"The following indexed offsets are not found in the log of "};
    for (size_t i = 0; i < times.count; i++) {
        int64_t timestamp = entry_of(&times, i).key, offset = absolute(file, entry_of(&times, i).value);
        bool is_found = find_batch(&log, position_before(&offsets, entry_of(&times, i).value), offset);
        int64_t newest = is_found ? newest_timestamp(log.batch) : NO_TIMESTAMP;
        if (!is_found || log.header.last_offset != offset)
            findings_add(&missing, "Indexed offset: %" PRId64 ", found log offset: %" PRId64, offset,
                         is_found ? log.header.last_offset : -1);
        else if (newest != timestamp)
            findings_add(&mismatches, "Index timestamp: %" PRId64 ", log timestamp: %" PRId64, timestamp, newest);
        if (i > 0 && entry_of(&times, i - 1).key >= timestamp)
            findings_add(&disorder, "Index timestamp: %" PRId64 ", Previously indexed timestamp: %" PRId64, timestamp,
                         entry_of(&times, i - 1).key);
        if (dump->only_verifies_indexes)
            continue;
        report_begin_row(&dump->report, "time_index_entry", "");
        report_number(&dump->report, "timestamp", timestamp);
        report_number(&dump->report, "offset", offset);
        report_end_row(&dump->report);
    }
    findings_tell(&mismatches, file);
    findings_tell(&disorder, file);
    findings_tell(&missing, file);
    return true;
}
