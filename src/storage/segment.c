/* segment.c - a segment's life, and what an append does to it. */
#include "storage/segment.h"

#include <inttypes.h>

#include "storage/checkpoint.h"
#include "storage/offset_range.h"
#include "storage/scanner.h"

enum {
    OFFSET_DIGITS = 20,
    INDEX_ENTRIES_SAVED_TOGETHER = 128,
};

char *offset_file_path(const char *directory, int64_t offset, const char *suffix)
{
    return g_strdup_printf("%s/%0*" PRId64 "%s", directory, OFFSET_DIGITS, offset, suffix);
}

const char *offset_file_parse(const char *name, int64_t *offset)
{
    char digits[OFFSET_DIGITS + 1];
    if (g_strlcpy(digits, name, sizeof digits) <= OFFSET_DIGITS ||
        !checkpoint_parse_number(digits, MAX_LOG_END, offset))
        return NULL;
    return name + OFFSET_DIGITS;
}

char *segment_path(const Segment *segment, const char *suffix)
{
    const char *path = segment->file.path;
    size_t stem = strlen(path) - strlen(segment->ending) - strlen(LOG_SUFFIX);
    return g_strdup_printf("%.*s%s%s", (int)stem, path, suffix, segment->ending);
}

static void forget_batches(Segment *segment)
{
    segment->end_offset = segment->base_offset;
    segment->max_timestamp = NO_TIMESTAMP;
    segment->offset_of_max_timestamp = segment->base_offset;
    segment->last_indexed_position = 0;
    g_clear_pointer(&segment->recent, g_free);
}

static Segment *new_with_ending(Disk *disk, const char *directory, int64_t base_offset, const char *ending)
{
    Segment *segment = g_new0(Segment, 1);
    refcount_init(&segment->refs);
    segment->base_offset = base_offset;
    segment->ending = ending;
    g_autofree char *suffix = g_strconcat(LOG_SUFFIX, ending, NULL);
    cached_file_init(&segment->file, disk, offset_file_path(directory, base_offset, suffix));
    index_init(&segment->offsets, disk, segment_path(segment, OFFSET_INDEX_SUFFIX), OFFSET_INDEX_ENTRY_BYTES);
    index_init(&segment->times, disk, segment_path(segment, TIME_INDEX_SUFFIX), TIME_INDEX_ENTRY_BYTES);
    forget_batches(segment);
    return segment;
}

Segment *segment_new(Disk *disk, const char *directory, int64_t base_offset)
{
    return new_with_ending(disk, directory, base_offset, "");
}

Segment *segment_new_cleaned(Disk *disk, const char *directory, int64_t base_offset)
{
    return new_with_ending(disk, directory, base_offset, CLEANED_SUFFIX);
}

DiskError segment_create(Segment *segment, size_t preallocated_bytes)
{
    DISK_TRY(cached_file_create(&segment->file));
    segment->is_inspected = true;
    segment->is_padded = preallocated_bytes > 0;
    return segment->is_padded ? disk_resize(segment->file.disk, segment->file.path, preallocated_bytes) : 0;
}

Segment *segment_ref(Segment *segment)
{
    refcount_take(&segment->refs);
    return segment;
}

void segment_unref(Segment *segment)
{
    if (!refcount_drop(&segment->refs))
        return;
    if (segment->is_held_for_readers)
        cached_file_release(&segment->file);
    cached_file_clear(&segment->file);
    index_clear(&segment->offsets);
    index_clear(&segment->times);
    g_clear_pointer(&segment->unsaved_aborts, g_byte_array_unref);
    g_free(segment->recent);
    g_free(segment);
}

void segment_retire(Segment *segment)
{
    /* New references are taken only under the log's lock, so the count can only fall. */
    if (!segment->is_held_for_readers && atomic_load(&segment->refs.count) > 1)
        segment->is_held_for_readers = cached_file_hold(&segment->file) == 0;
    cached_file_retire(&segment->file);
    cached_file_retire(&segment->offsets.file);
    cached_file_retire(&segment->times.file);
}

void segment_relocate(Segment *segment, const char *directory)
{
    CachedFile *files[] = {&segment->file, &segment->offsets.file, &segment->times.file};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *before = files[i]->path;
        files[i]->path = g_strconcat(directory, strrchr(before, '/'), NULL);
    }
}

static void note_bounds(Segment *segment, const BatchHeader *header)
{
    segment->end_offset = header->last_offset + 1;
    if (header->max_timestamp > segment->max_timestamp) {
        segment->max_timestamp = header->max_timestamp;
        segment->offset_of_max_timestamp = header->last_offset;
    }
}

static void index_max_timestamp(Segment *segment)
{
    int64_t offset = segment->offset_of_max_timestamp;
    if (segment_can_hold(segment, offset))
        index_add(&segment->times, (IndexEntry){segment->max_timestamp, (int32_t)(offset - segment->base_offset)});
}

static void index_batch(Segment *segment, const BatchHeader *header, size_t position, int32_t interval_bytes)
{
    note_bounds(segment, header);
    if (position - segment->last_indexed_position <= (size_t)interval_bytes ||
        !segment_can_hold(segment, header->last_offset))
        return;
    index_add(&segment->offsets, (IndexEntry){header->last_offset - segment->base_offset, (int32_t)position});
    index_max_timestamp(segment);
    segment->last_indexed_position = position;
}

void segment_add_batch(Segment *segment, const BatchHeader *header, int32_t index_interval_bytes)
{
    index_batch(segment, header, segment->size, index_interval_bytes);
    segment->size += header->size;
}

DiskError segment_save_indexes(Segment *segment)
{
    /* Times first: segment_inspect() trusts the time index for all that the offset index covers. */
    DISK_TRY(index_save(&segment->times));
    DISK_TRY(index_save(&segment->offsets));
    return segment_save_aborts(segment);
}

DiskError segment_save_full_index_blocks(Segment *segment)
{
    return index_unsaved_count(&segment->offsets) >= INDEX_ENTRIES_SAVED_TOGETHER ? segment_save_indexes(segment) : 0;
}

DiskError segment_seal(Segment *segment)
{
    index_max_timestamp(segment);
    DISK_TRY(segment_save_indexes(segment));
    if (segment->is_padded)
        DISK_TRY(cached_file_resize(&segment->file, segment->size));
    segment->is_padded = false;
    g_clear_pointer(&segment->recent, g_free);
    return 0;
}

static DiskError inspect_last_time_entry(Segment *segment)
{
    IndexEntry entry = segment->times.last;
    if (entry.key == NO_TIMESTAMP)
        return 0;
    Seek seek = seek_begin(segment, segment->base_offset + entry.value);
    DISK_TRY(seek_finish(&seek));
    g_auto(Scanner) scanner = scanner_start(&segment->file, seek.position, segment->size, SCAN_HEADERS);
    if (!scanner_next(&scanner) || scanner.header.max_timestamp != entry.key)
        return scanner.error ?: DISK_DAMAGED;
    if (entry.key >= segment->max_timestamp) {
        segment->max_timestamp = entry.key;
        segment->offset_of_max_timestamp = scanner.header.last_offset;
    }
    return 0;
}

static DiskError inspect_tail(Segment *segment)
{
    IndexEntry entry = segment->offsets.last;
    bool is_indexed = index_count(&segment->offsets) > 0;
    forget_batches(segment);
    segment->last_indexed_position = (size_t)entry.value;

    g_auto(Scanner) scanner = scanner_start(&segment->file, (size_t)entry.value, segment->size, SCAN_HEADERS);
    while (scanner_next(&scanner)) {
        if (scanner.header.base_offset < segment->end_offset)
            return DISK_DAMAGED;
        bool is_indexed_batch = is_indexed && scanner.position == segment->last_indexed_position;
        if (is_indexed_batch && scanner.header.max_timestamp > segment->times.last.key)
            return DISK_DAMAGED; /* the time index has lost its end */
        note_bounds(segment, &scanner.header);
    }
    DISK_TRY(scanner.error);
    return entry.key < segment->end_offset - segment->base_offset ? inspect_last_time_entry(segment) : DISK_DAMAGED;
}

DiskError segment_inspect(Segment *segment)
{
    if (segment->is_inspected)
        return 0;
    DISK_TRY(index_load(&segment->offsets));
    DISK_TRY(index_load(&segment->times));
    DISK_TRY(inspect_tail(segment));
    segment->is_inspected = true;
    return 0;
}

static DiskError reset_indexes(Segment *segment)
{
    DISK_TRY(index_reset(&segment->offsets));
    DISK_TRY(index_reset(&segment->times));
    forget_batches(segment);
    segment->is_inspected = true;
    segment->indexes_are_trusted = true;
    segment->index_builds++;
    return 0;
}

static DiskError rebuild_held(Segment *segment, int32_t index_interval_bytes)
{
    DISK_TRY(reset_indexes(segment));
    g_auto(Scanner) scanner = scanner_start(&segment->file, 0, segment->size, SCAN_EVERYTHING);
    while (scanner_next(&scanner) && scanner.header.base_offset >= segment->end_offset)
        index_batch(segment, &scanner.header, scanner.position, index_interval_bytes);
    index_max_timestamp(segment);
    segment->is_damaged = scanner.position < segment->size;
    if (scanner.error != DISK_DAMAGED)
        DISK_TRY(scanner.error);
    return disk_unless_full(segment_save_indexes(segment)); /* readers can use them from memory */
}

DiskError segment_rebuild_indexes(Segment *segment, int32_t index_interval_bytes)
{
    DISK_TRY(cached_file_hold(&segment->file));
    DiskError error = rebuild_held(segment, index_interval_bytes);
    cached_file_release(&segment->file);
    return error;
}

DiskError segment_repair(Segment *segment, int32_t index_interval_bytes)
{
    if (segment->indexes_are_trusted)
        return 0;
    g_auto(Scanner) scanner = scanner_start(&segment->file, 0, segment->size, SCAN_EVERYTHING);
    while (scanner_next(&scanner))
        continue;
    segment->indexes_are_trusted = scanner.error == DISK_DAMAGED;
    return scanner.error ?: segment_rebuild_indexes(segment, index_interval_bytes);
}

DiskError segment_reset(Segment *segment)
{
    g_autofree char *aborts_path = segment_path(segment, ABORT_INDEX_SUFFIX);
    DISK_TRY(disk_remove(segment->file.disk, aborts_path));
    segment->size = 0;
    return reset_indexes(segment);
}

DiskError segment_hold_files(Segment *segment, GString **aborts)
{
    g_autofree char *aborts_path = segment_path(segment, ABORT_INDEX_SUFFIX);
    DISK_TRY(segment_save_indexes(segment));
    DISK_TRY(disk_unless_missing(disk_read_file(segment->file.disk, aborts_path, aborts)));
    CachedFile *files[] = {&segment->file, &segment->offsets.file, &segment->times.file};
    for (size_t held = 0; held < G_N_ELEMENTS(files); held++) {
        DiskError error = cached_file_hold(files[held]);
        if (error) {
            while (held > 0)
                cached_file_release(files[--held]);
            return error;
        }
    }
    return 0;
}

void segment_release_files(Segment *segment)
{
    cached_file_release(&segment->file);
    cached_file_release(&segment->offsets.file);
    cached_file_release(&segment->times.file);
}

static DiskError cut_indexes(Segment *segment, int64_t offset)
{
    DISK_TRY(index_drop_from(&segment->offsets, offset - segment->base_offset));
    DISK_TRY(index_drop_from(&segment->times, offset - segment->base_offset));
    return inspect_tail(segment);
}

DiskError segment_cut(Segment *segment, int64_t offset, int32_t index_interval_bytes, const GString *aborts)
{
    Seek seek = seek_begin(segment, offset);
    DiskError error = seek_finish(&seek);
    if (error == DISK_DAMAGED) {
        DISK_TRY(segment_rebuild_indexes(segment, index_interval_bytes));
        DISK_TRY(segment_save_indexes(segment));
        seek = seek_begin(segment, offset);
        error = seek_finish(&seek);
    }
    DISK_TRY(error);

    atomic_fetch_add(&segment->cuts, 1);
    DISK_TRY(cached_file_resize(&segment->file, seek.position));
    segment->size = seek.position;
    g_clear_pointer(&segment->recent, g_free);
    if (aborts)
        DISK_TRY(segment_cut_aborts(segment, offset, aborts));
    error = cut_indexes(segment, offset);
    return error == DISK_DAMAGED ? segment_rebuild_indexes(segment, index_interval_bytes) : error;
}

DiskError segment_modified_ms(const Segment *segment, int64_t *time_ms)
{
    struct stat status;
    DISK_TRY(disk_stat(segment->file.disk, segment->file.path, &status));
    *time_ms = disk_modified_ms(&status);
    return 0;
}
