/* segment_aborts.c - a segment's aborted transactions, in the order of their markers: a file, and the newest in memory.
 */
#include "base/buffer.h"
#include "storage/offset_range.h"
#include "storage/segment.h"

enum {
    ABORT_PRODUCER_AT = 2,
    ABORT_FIRST_OFFSET_AT = 10,
    ABORT_LAST_OFFSET_AT = 18,
    ABORT_STABLE_OFFSET_AT = 26,
};

void segment_add_abort(Segment *segment, AbortedTransaction aborted)
{
    uint8_t entry[ABORT_BYTES] = {0}; /* starts with version 0 */
    store_int64(entry + ABORT_PRODUCER_AT, aborted.producer_id);
    store_int64(entry + ABORT_FIRST_OFFSET_AT, aborted.first_offset);
    store_int64(entry + ABORT_LAST_OFFSET_AT, aborted.last_offset);
    store_int64(entry + ABORT_STABLE_OFFSET_AT, aborted.last_stable_offset);
    segment->may_have_aborts = true;
    if (!segment->unsaved_aborts)
        segment->unsaved_aborts = g_byte_array_new();
    g_byte_array_append(segment->unsaved_aborts, entry, sizeof entry);
}

AbortedTransaction abort_decode(const uint8_t entry[ABORT_BYTES])
{
    return (AbortedTransaction){
        .producer_id = load_int64(entry + ABORT_PRODUCER_AT),
        .first_offset = load_int64(entry + ABORT_FIRST_OFFSET_AT),
        .last_offset = load_int64(entry + ABORT_LAST_OFFSET_AT),
        .last_stable_offset = load_int64(entry + ABORT_STABLE_OFFSET_AT),
    };
}

static void decode_aborts(Bytes entries, int64_t from, size_t max_count, GArray *aborts)
{
    for (size_t at = 0; at + ABORT_BYTES <= entries.size && aborts->len < max_count; at += ABORT_BYTES) {
        AbortedTransaction aborted = abort_decode(entries.data + at);
        if (aborted.last_offset >= from)
            g_array_append_val(aborts, aborted);
    }
}

static DiskError count_below(CachedFile *file, size_t count, int64_t offset, size_t *below)
{
    *below = 0;
    while (*below < count) {
        size_t middle = *below + (count - *below) / 2;
        uint8_t entry[ABORT_BYTES];
        DISK_TRY(cached_file_read(file, middle * ABORT_BYTES, (MutableBytes){entry, sizeof entry}));
        if (abort_decode(entry).last_offset < offset)
            *below = middle + 1;
        else
            count = middle;
    }
    return 0;
}

static DiskError read_saved(Segment *segment, CachedFile *file, int64_t from, size_t max_count, GArray *aborts)
{
    struct stat status;
    DISK_TRY(disk_stat(file->disk, file->path, &status));
    size_t count = (size_t)status.st_size / ABORT_BYTES, first;
    DISK_TRY(count_below(file, count, from, &first));
    if (first == count) {
        segment->saved_aborts_end = from;
        return 0;
    }
    g_auto(Buffer) entries = {0};
    size_t size = MIN(count - first, max_count - aborts->len) * ABORT_BYTES;
    DISK_TRY(cached_file_read(file, first * ABORT_BYTES, (MutableBytes){buffer_extend(&entries, size), size}));
    for (size_t at = 0; at < size; at += ABORT_BYTES)
        if (!is_possible_offset(abort_decode(entries.data + at).last_offset))
            return DISK_DAMAGED;
    decode_aborts(buffer_bytes(&entries), from, max_count, aborts);
    return 0;
}

DiskError segment_read_aborts(Segment *segment, int64_t from, size_t max_count, GArray *aborts)
{
    if (!segment->may_have_aborts)
        return 0;
    if (segment->saved_aborts_end == 0 || from < segment->saved_aborts_end) {
        CachedFile file;
        cached_file_init(&file, segment->file.disk, segment_path(segment, ABORT_INDEX_SUFFIX));
        DiskError error = read_saved(segment, &file, from, max_count, aborts);
        cached_file_clear(&file);
        DISK_TRY(disk_unless_missing(error));
    }
    if (segment->unsaved_aborts)
        decode_aborts((Bytes){segment->unsaved_aborts->data, segment->unsaved_aborts->len}, from, max_count, aborts);
    return 0;
}

DiskError segment_save_aborts(Segment *segment)
{
    if (!segment->unsaved_aborts)
        return 0;
    g_autofree char *path = segment_path(segment, ABORT_INDEX_SUFFIX);
    segment->saved_aborts_end = 0;
    DISK_TRY(disk_append_file(segment->file.disk, path,
                              (Bytes){segment->unsaved_aborts->data, segment->unsaved_aborts->len}));
    g_clear_pointer(&segment->unsaved_aborts, g_byte_array_unref);
    segment->aborts_are_unsynced = true;
    return 0;
}

DiskError segment_cut_aborts(Segment *segment, int64_t offset, const GString *aborts)
{
    size_t kept = 0;
    while (kept + ABORT_BYTES <= aborts->len &&
           load_int64((const uint8_t *)aborts->str + kept + ABORT_LAST_OFFSET_AT) < offset)
        kept += ABORT_BYTES;
    g_autofree char *path = segment_path(segment, ABORT_INDEX_SUFFIX);
    segment->aborts_are_unsynced = true;
    return disk_resize(segment->file.disk, path, kept);
}
