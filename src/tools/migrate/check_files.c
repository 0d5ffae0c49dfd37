/* check_files.c - whether this user can use each file in log.dirs, and with --deep whether each batch is sound.
 *
 * The broker may be running, so a file may vanish at any moment, and the last segment may end in the middle of a batch.
 */
#include <unistd.h>

#include "migration/partition_survey.h"
#include "record/iterator.h"
#include "storage/scanner.h"
#include "tools/migrate/report.h"
#include "tools/progress.h"

/* The wrong user can read none of them, and a few say as much as a million. */
enum { MAX_FILES_NAMED = 20, PROGRESS_STEP_BYTES = 16 * MIB };

typedef struct {
    const char *directory, *name, *path;
    size_t size;
    bool may_be_torn; /* by a write in progress, or by a crash that recovery will deal with */
} SegmentFile;

typedef struct {
    Report *report;
    GArray *segments; /* NULL unless they are to be verified */
    int64_t total_bytes;
    size_t inaccessible;
} Walk;

static bool check_access(Walk *walk, const char *path, struct stat *status)
{
    if (stat(path, status) == 0 && access(path, R_OK | W_OK | (S_ISDIR(status->st_mode) ? X_OK : 0)) == 0)
        return true;
    int cause = errno;
    bool has_vanished = cause == ENOENT && lstat(path, status) != 0;
    if (!has_vanished && ++walk->inaccessible <= MAX_FILES_NAMED)
        report_add(walk->report, UNREADABLE, "%s: %s. The broker's user must be able to read and write it.", path,
                   g_strerror(cause));
    return false;
}

static void walk_partition(Walk *walk, const char *directory, bool was_closed_cleanly)
{
    g_auto(Arena) scratch = {0};
    Arena *arena = walk->segments ? &walk->report->arena : &scratch;
    guint first = walk->segments ? walk->segments->len : 0;
    StrArray names = directory_names(arena, directory);
    FOR_EACH (name, names) {
        const char *path = arena_printf(arena, "%s/%s", directory, name->data).data;
        struct stat status;
        if (!check_access(walk, path, &status) || !walk->segments || !g_str_has_suffix(path, ".log"))
            continue;
        g_array_append_vals(walk->segments, &(SegmentFile){directory, name->data, path, (size_t)status.st_size}, 1);
        walk->total_bytes += status.st_size;
    }
    if (walk->segments && walk->segments->len > first)
        g_array_index(walk->segments, SegmentFile, walk->segments->len - 1).may_be_torn = !was_closed_cleanly;
}

static void walk_directory(Walk *walk, const char *directory)
{
    Arena *arena = &walk->report->arena;
    struct stat status;
    if (lstat(directory, &status) != 0 && errno == ENOENT) {
        report_add(walk->report, WARNINGS, "%s does not exist, and will be created.", directory);
        return;
    }
    if (!check_access(walk, directory, &status))
        return;
    if (!S_ISDIR(status.st_mode))
        report_add(walk->report, UNREADABLE, "%s: %s. Correct log.dirs.", directory, g_strerror(ENOTDIR));

    bool was_closed_cleanly = access(arena_printf(arena, "%s/.kafka_cleanshutdown", directory).data, F_OK) == 0;
    StrArray names = directory_names(arena, directory);
    FOR_EACH (name, names) {
        const char *path = arena_printf(arena, "%s/%s", directory, name->data).data;
        if (!str_equal(*name, STR("lost+found")) && check_access(walk, path, &status) && S_ISDIR(status.st_mode) &&
            !g_str_has_suffix(path, "-delete"))
            walk_partition(walk, path, was_closed_cleanly);
    }
}

/* NULL if it is sound. */
static const char *fault_of(Bytes batch)
{
    if (!batch_checksum_matches(batch))
        return "its checksum is wrong";
    g_auto(RecordIterator) records = record_iterator_open(batch);
    for (Record record; record_iterator_next(&records, &record);)
        continue;
    return records.status == RECORDS_OK          ? NULL
           : records.status == RECORDS_TOO_LARGE ? "it is too large once decompressed"
                                                 : "its records cannot be decoded";
}

/* Whether only the beginning of a batch, or the zeros of a preallocated file, are at that position. */
static bool is_torn_at(const SegmentFile *segment, size_t position)
{
    g_auto(Arena) arena = {0};
    Str rest = file_excerpt(&arena, segment->directory, segment->name, position, BATCH_HEADER_BYTES);
    static const char zeros[BATCH_PREFIX_BYTES];
    BatchHeader header;
    return rest.size < sizeof zeros || memcmp(rest.data, zeros, sizeof zeros) == 0 ||
           batch_read_header((Bytes){(const uint8_t *)rest.data, rest.size}, &header) != BATCH_CORRUPT;
}

static void show_progress(const Walk *walk, const SegmentFile *segment, size_t position)
{
    progress_show(walk->report->verified_bytes + (int64_t)position, walk->total_bytes,
                  strrchr(segment->directory, '/') + 1);
}

static void verify_segment(const Walk *walk, CachedFile *file, const SegmentFile *segment)
{
    g_auto(Scanner) scanner = scanner_start(file, 0, segment->size, SCAN_EVERYTHING);
    const char *fault = NULL;
    DiskError error = 0;
    int64_t last_offset = g_ascii_strtoll(segment->name, NULL, 10) - 1;
    for (size_t shown = 0; !fault && !error && scanner_next(&scanner); last_offset = scanner.header.last_offset) {
        Bytes batch;
        error = scanner_read_batch(&scanner, &batch);
        if (!error)
            fault = scanner.header.last_offset <= last_offset ? "its offset is out of order" : fault_of(batch);
        if (scanner.position >= shown) {
            show_progress(walk, segment, scanner.position);
            shown = scanner.position + PROGRESS_STEP_BYTES;
        }
    }
    error = error ?: scanner.error;
    if (error == DISK_DAMAGED && !(segment->may_be_torn && is_torn_at(segment, scanner.position)))
        fault = "it is not a whole batch";
    if (fault)
        report_add(walk->report, UNREADABLE,
                   "%s: the batch at byte %zu is damaged: %s. If another replica is in sync, stop the broker and move "
                   "this partition's directory away, so that it is copied afresh.",
                   segment->path, scanner.position, fault);
    else if (error != DISK_DAMAGED && disk_unless_missing(error))
        report_add(walk->report, UNREADABLE, "%s: %s.", segment->path, disk_error_text(error));
}

static void verify_segments(const Walk *walk)
{
    Report *report = walk->report;
    Disk disk;
    disk_init(&disk, 1, NULL);
    report->verified_segments = walk->segments->len;
    report->verified_bytes = 0;
    for (guint i = 0; i < walk->segments->len; i++) {
        const SegmentFile *segment = &g_array_index(walk->segments, SegmentFile, i);
        CachedFile file;
        cached_file_init(&file, &disk, g_strdup(segment->path));
        verify_segment(walk, &file, segment);
        cached_file_clear(&file);
        report->verified_bytes += (int64_t)segment->size;
    }
    progress_clear();
}

void check_files(Report *report, const Survey *survey, bool verifies_segments)
{
    g_autoptr(GArray) segments = verifies_segments ? g_array_new(false, false, sizeof(SegmentFile)) : NULL;
    Walk walk = {report, segments};
    FOR_EACH (directory, survey->directories)
        walk_directory(&walk, directory->path);
    if (walk.inaccessible > MAX_FILES_NAMED)
        report_add(report, UNREADABLE, "%zu more files likewise. Run this as the broker's user.",
                   walk.inaccessible - MAX_FILES_NAMED);
    if (segments)
        verify_segments(&walk);
}
