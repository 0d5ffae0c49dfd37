/* log_files.c - finds a log's files, and first settles what an interrupted compaction or deletion left among them.
 *
 * Compaction writes "*.cleaned", renames those to "*.swap" from the highest offset down, renames the segments
 * they replace to "*.deleted", and drops ".swap". So a swap below every cleaned file is complete, and goes ahead.
 */
#include "storage/log_move.h"
#include "storage/scanner.h"

static bool is_index_suffix(const char *suffix)
{
    return g_str_equal(suffix, OFFSET_INDEX_SUFFIX) || g_str_equal(suffix, TIME_INDEX_SUFFIX) ||
           g_str_equal(suffix, ABORT_INDEX_SUFFIX);
}

static DiskError remove_file(Log *log, const char *name)
{
    g_autofree char *path = log_file_path(log, name);
    return disk_remove(log_disk(log), path);
}

/* Removes the files with this ending whose offset is at least `from`. */
static DiskError remove_leftovers(Log *log, const GPtrArray *names, const char *ending, int64_t from)
{
    for (guint i = 0; i < names->len; i++) {
        int64_t offset;
        if (offset_file_parse(names->pdata[i], &offset) && offset >= from && g_str_has_suffix(names->pdata[i], ending))
            DISK_TRY(remove_file(log, names->pdata[i]));
    }
    return 0;
}

static int64_t lowest_offset_with(const GPtrArray *names, const char *ending)
{
    for (guint i = 0; i < names->len; i++) {
        int64_t offset;
        if (offset_file_parse(names->pdata[i], &offset) && g_str_has_suffix(names->pdata[i], ending))
            return offset;
    }
    return INT64_MAX;
}

static DiskError find_last_offset(Log *log, const char *name, int64_t *last_offset)
{
    struct stat status;
    CachedFile file;
    cached_file_init(&file, log_disk(log), log_file_path(log, name));
    DiskError error = disk_stat(file.disk, file.path, &status);
    g_auto(Scanner) scanner = scanner_start(&file, 0, error ? 0 : (size_t)status.st_size, SCAN_EVERYTHING);
    while (scanner_next(&scanner))
        *last_offset = scanner.header.last_offset;
    cached_file_clear(&file);
    return error ?: scanner.error == DISK_DAMAGED ? 0 : scanner.error;
}

static DiskError remove_replaced_segments(Log *log, const GPtrArray *names, const char *swap, int64_t base_offset)
{
    int64_t last_offset = base_offset;
    DISK_TRY(find_last_offset(log, swap, &last_offset));
    for (guint i = 0; i < names->len; i++) {
        int64_t offset;
        const char *suffix = offset_file_parse(names->pdata[i], &offset);
        if (suffix && offset >= base_offset && offset <= last_offset &&
            (g_str_equal(suffix, LOG_SUFFIX) || is_index_suffix(suffix)))
            DISK_TRY(remove_file(log, names->pdata[i]));
    }
    return 0;
}

static DiskError finish_swaps(Log *log, const GPtrArray *names, const char *ending)
{
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        int64_t offset;
        if (!offset_file_parse(name, &offset) || !g_str_has_suffix(name, ending))
            continue;
        g_autofree char *path = log_file_path(log, name);
        g_autofree char *final_path = g_strndup(path, strlen(path) - strlen(SWAP_SUFFIX));
        DiskError error = g_str_equal(ending, SWAP_SUFFIX) ? 0 : remove_replaced_segments(log, names, name, offset);
        DISK_TRY(disk_unless_missing(error ?: disk_rename(log_disk(log), path, final_path)));
    }
    return 0;
}

static DiskError settle_compaction(Log *log, const GPtrArray *names)
{
    DISK_TRY(remove_leftovers(log, names, SWAP_SUFFIX, lowest_offset_with(names, CLEANED_SUFFIX)));
    DISK_TRY(remove_leftovers(log, names, CLEANED_SUFFIX, 0));
    /* Batches before indexes: while a ".log.swap" is there, the indexes without ".swap" count as the old ones. */
    DISK_TRY(finish_swaps(log, names, LOG_SUFFIX SWAP_SUFFIX));
    DISK_TRY(finish_swaps(log, names, SWAP_SUFFIX));
    return disk_sync(log_disk(log), log->path);
}

static DiskError add_segments(Log *log, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        int64_t offset;
        if (g_strcmp0(offset_file_parse(names->pdata[i], &offset), LOG_SUFFIX) != 0)
            continue;
        Segment *segment = segment_new(log_disk(log), log->path, offset);
        g_ptr_array_add(log->segments, segment);
        struct stat status;
        DISK_TRY(disk_stat(log_disk(log), segment->file.path, &status));
        segment->size = (size_t)status.st_size;
    }
    return 0;
}

static DiskError sort_other_files(Log *log, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        int64_t offset;
        const char *suffix = offset_file_parse(names->pdata[i], &offset);
        /* No newer copy was found, so from now on this one must not give way to any. */
        if (g_str_equal(names->pdata[i], SUPERSEDED_FILE))
            DISK_TRY(remove_file(log, SUPERSEDED_FILE) ?: disk_sync(log_disk(log), log->path));
        if (!suffix)
            continue;
        bool has_segment =
            log->segments->len && log_segment(log, log_segment_number(log, offset))->base_offset == offset;
        if (g_str_equal(suffix, SNAPSHOT_SUFFIX))
            g_array_append_val(log->snapshots, offset);
        else if (g_str_equal(suffix, SEAM_SUFFIX) && has_segment)
            log_segment(log, log_segment_number(log, offset))->has_seam = true;
        else if (g_str_has_suffix(suffix, DELETED_SUFFIX) || (is_index_suffix(suffix) && !has_segment))
            DISK_TRY(remove_file(log, names->pdata[i]));
        else if (g_str_equal(suffix, ABORT_INDEX_SUFFIX))
            log_segment(log, log_segment_number(log, offset))->may_have_aborts = true;
        else if (g_str_equal(suffix, OFFSET_INDEX_SUFFIX))
            log_segment(log, log_segment_number(log, offset))->offsets.file_exists = true;
    }
    return 0;
}

DiskError log_find_files(Log *log)
{
    g_autoptr(GPtrArray) names = NULL;
    DISK_TRY(disk_list(log_disk(log), log->path, &names));
    if (MIN(lowest_offset_with(names, CLEANED_SUFFIX), lowest_offset_with(names, SWAP_SUFFIX)) < INT64_MAX) {
        DISK_TRY(settle_compaction(log, names));
        g_clear_pointer(&names, g_ptr_array_unref);
        DISK_TRY(disk_list(log_disk(log), log->path, &names));
    }
    DISK_TRY(add_segments(log, names));
    return sort_other_files(log, names);
}
