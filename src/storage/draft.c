#include "storage/draft.h"

#include "base/invariant.h"

#define WRITE_BYTES (256 * KIB)

DiskError draft_check_log(const Draft *draft)
{
    const Log *log = draft->log;
    return log_is_usable(log) && log->truncations == draft->truncations && log->config.compacts ? 0 : DISK_STALE;
}

DiskError draft_open(Draft *draft, int64_t base_offset)
{
    Log *log = draft->log;
    LOCK_SCOPE(&log->lock);
    DISK_TRY(draft_check_log(draft));
    draft->index_interval_bytes = log->config.index_interval_bytes;
    draft->segment = segment_new_cleaned(log_disk(log), log->path, base_offset);
    g_autoptr(GString) no_aborts = NULL;
    DISK_TRY(segment_create(draft->segment, 0));
    DISK_TRY(segment_hold_files(draft->segment, &no_aborts));
    draft->holds_files = true;
    return 0;
}

static DiskError write_out(Draft *draft)
{
    Segment *segment = draft->segment;
    DISK_TRY(cached_file_write(&segment->file, segment->size - draft->unwritten.size, buffer_bytes(&draft->unwritten)));
    draft->unwritten.size = 0;
    return segment_save_full_index_blocks(segment);
}

DiskError draft_add(Draft *draft, Bytes batch)
{
    BatchHeader header;
    BatchStatus status = batch_read_header(batch, &header);
    INVARIANT(status == BATCH_OK && header.size == batch.size);
    if (draft->segment->size + batch.size > INT32_MAX)
        return EFBIG; /* a batch can grow a little when it is written again */
    segment_add_batch(draft->segment, &header, draft->index_interval_bytes);
    buffer_append(&draft->unwritten, batch.data, batch.size);
    return draft->unwritten.size >= WRITE_BYTES ? write_out(draft) : 0;
}

static DiskError seal(Draft *draft, const GArray *aborts)
{
    LOCK_SCOPE(&draft->log->lock);
    DISK_TRY(draft_check_log(draft));
    for (guint i = 0; i < aborts->len; i++)
        segment_add_abort(draft->segment, g_array_index(aborts, AbortedTransaction, i));
    return segment_seal(draft->segment);
}

static DiskError sync_files(Segment *segment)
{
    DISK_TRY(cached_file_sync(&segment->file));
    DISK_TRY(cached_file_sync(&segment->offsets.file));
    DISK_TRY(cached_file_sync(&segment->times.file));
    g_autofree char *aborts_path = segment_path(segment, ABORT_INDEX_SUFFIX);
    return segment->aborts_are_unsynced ? disk_sync(segment->file.disk, aborts_path) : 0;
}

static DiskError change_ending(const Segment *segment, const char *from, const char *to)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SEGMENT_SUFFIXES); i++) {
        g_autofree char *path = segment_path(segment, SEGMENT_SUFFIXES[i]);
        g_autofree char *old_path = g_strconcat(path, from, NULL);
        g_autofree char *new_path = g_strconcat(path, to, NULL);
        DiskError error = disk_rename(segment->file.disk, old_path, new_path);
        DISK_TRY(g_str_equal(SEGMENT_SUFFIXES[i], ABORT_INDEX_SUFFIX) ? disk_unless_missing(error) : error);
    }
    return 0;
}

/* Oldest first, so that a crash cannot keep a value and lose its tombstone. */
static DiskError replace_segments(Log *log, Segment *replacement, int64_t end_offset)
{
    guint number = log_segment_number(log, replacement->base_offset);
    DISK_TRY(change_ending(replacement, CLEANED_SUFFIX, SWAP_SUFFIX));
    while (log_segment(log, number)->base_offset < end_offset)
        DISK_TRY(log_drop_replaced_segment(log, number));
    DISK_TRY(change_ending(replacement, SWAP_SUFFIX, ""));
    g_ptr_array_insert(log->segments, (gint)number, segment_ref(replacement));
    return log_remove_snapshots(log, replacement->base_offset + 1, end_offset - 1);
}

DiskError draft_swap(Draft *draft, int64_t end_offset, const GArray *aborts, int64_t modified_ms)
{
    Log *log = draft->log;
    DISK_TRY(write_out(draft));
    DISK_TRY(seal(draft, aborts));
    DISK_TRY(cached_file_set_modified(&draft->segment->file, modified_ms));
    DISK_TRY(sync_files(draft->segment));

    g_autoptr(Segment) replacement = segment_new(log_disk(log), log->path, draft->segment->base_offset);
    replacement->size = draft->segment->size;
    replacement->may_have_aborts = draft->segment->may_have_aborts;
    LOCK_SCOPE(&log->lock);
    DISK_TRY(draft_check_log(draft));
    /* Only recovery can finish or undo half a swap, so even a shortage must take the directory offline. */
    DiskError error = disk_fatal_if_full(replace_segments(log, replacement, end_offset));
    log_directory_check(log->directory, disk_error_is_shortage(error) ? EIO : error, "compact", log->path);
    return error;
}

static void remove_files(Draft *draft)
{
    Log *log = draft->log;
    LOCK_SCOPE(&log->lock);
    for (size_t i = 0; i < G_N_ELEMENTS(SEGMENT_SUFFIXES) && log_is_usable(log); i++) {
        g_autofree char *path = segment_path(draft->segment, SEGMENT_SUFFIXES[i]);
        log_directory_check(log->directory, disk_remove(log_disk(log), path), "remove", path);
    }
}

void draft_close(Draft *draft)
{
    if (draft->segment)
        remove_files(draft); /* while they are open, so that their blocks are freed outside the lock */
    if (draft->holds_files)
        segment_release_files(draft->segment);
    draft->holds_files = false;
    g_clear_pointer(&draft->segment, segment_unref);
    buffer_release(&draft->unwritten);
}
