/* scan.c - reads the end of each log without opening it as one, so that not even recovery touches the only copy. */
#include "tools/rescue/scan.h"

#include "migration/partition_survey.h"
#include "migration/survey.h"
#include "protocol/partition_state.h"
#include "storage/checkpoint.h"
#include "storage/epochs.h"
#include "storage/log_identity.h"
#include "storage/offset_range.h"
#include "storage/scanner.h"
#include "storage/segment.h"
#include "storage/snapshot_format.h"
#include "tools/progress.h"

/* One of log.dirs. Its checkpoints map the name of a partition's directory to an offset. */
typedef struct {
    Scan *scan;
    Arena *arena;
    Disk disk;
    const char *path;
    bool was_closed_cleanly;
    Properties *recovery_points, *high_watermarks, *cleaned_offsets;
} Directory;

static bool add_checkpoint_line(void *offsets, char **fields)
{
    g_autofree char *name = g_strdup_printf("%s-%s", fields[0], fields[1]);
    properties_set(offsets, name, fields[2]);
    return true;
}

/* As at a start, one that cannot be read counts as empty. */
static Properties *read_checkpoint(Directory *directory, const char *name)
{
    Properties *offsets = properties_new();
    arena_defer(directory->arena, (GDestroyNotify)properties_free, offsets);
    g_autofree char *path = g_build_filename(directory->path, name, NULL);
    checkpoint_read(&directory->disk, path, 3, add_checkpoint_line, offsets);
    return offsets;
}

static int64_t offset_in(const Properties *checkpoint, const char *partition)
{
    int64_t offset;
    return checkpoint_parse_number(properties_get(checkpoint, partition) ?: "0", INT64_MAX, &offset) ? offset : 0;
}

/* The files with that suffix, by the offsets that they are named for. */
static Int64Array offsets_of(Arena *arena, StrArray names, const char *suffix)
{
    Int64Array offsets;
    ARENA_ARRAY_RESERVE(arena, &offsets, names.count);
    int64_t offset;
    FOR_EACH (name, names)
        if (g_strcmp0(offset_file_parse(name->data, &offset), suffix) == 0)
            ARRAY_PUSH(&offsets, offset);
    return offsets;
}

/* As recovery judges it. */
static DiskError check_batch(Scanner *scanner, int64_t from_offset, int64_t offset_limit)
{
    if (scanner->header.base_offset < from_offset || scanner->header.last_offset >= offset_limit)
        return DISK_DAMAGED;
    Bytes batch;
    DISK_TRY(scanner_read_batch(scanner, &batch));
    return batch_checksum_matches(batch) ? 0 : DISK_DAMAGED;
}

/* DISK_DAMAGED where recovery would cut. */
static DiskError read_segment(Directory *directory, const char *path, int64_t offset_limit, ScannedReplica *replica)
{
    struct stat status;
    DISK_TRY(disk_stat(&directory->disk, path, &status));
    if (status.st_size > 0) /* Retention makes empty ones, in a stray too. */
        replica->modified_ms = MAX(replica->modified_ms, disk_modified_ms(&status));

    CachedFile file;
    cached_file_init(&file, &directory->disk, g_strdup(path));
    bool is_trusted = directory->was_closed_cleanly;
    g_auto(Scanner) scanner =
        scanner_start(&file, 0, (size_t)status.st_size, is_trusted ? SCAN_HEADERS : SCAN_EVERYTHING);
    DiskError error = 0;
    while (scanner_next(&scanner)) {
        if (!is_trusted && (error = check_batch(&scanner, replica->end_offset, offset_limit)))
            break;
        replica->end_offset = scanner.header.last_offset + 1;
        replica->last_epoch = scanner.header.leader_epoch;
        directory->scan->highest_producer_id = MAX(directory->scan->highest_producer_id, scanner.header.producer_id);
    }
    cached_file_clear(&file);
    return error ?: scanner.error;
}

/* From the segment where recovery would begin. */
static DiskError read_tail(Directory *directory, const char *path, Int64Array segments, int64_t recovery_point,
                           ScannedReplica *replica)
{
    size_t first = 0;
    while (first + 1 < segments.count && segments.items[first + 1] <= recovery_point)
        first++;
    for (size_t i = first; i < segments.count; i++) {
        int64_t base_offset = segments.items[i], next = i + 1 < segments.count ? segments.items[i + 1] : -1;
        g_autofree char *seam = offset_file_path(path, base_offset, SEAM_SUFFIX);
        if (i > first && replica->end_offset < base_offset && g_file_test(seam, G_FILE_TEST_EXISTS))
            return 0;
        replica->end_offset = base_offset;
        g_autofree char *segment = offset_file_path(path, base_offset, LOG_SUFFIX);
        DiskError error = read_segment(directory, segment, segment_offset_limit(base_offset, next), replica);
        if (error)
            return error == DISK_DAMAGED ? 0 : error;
    }
    return 0;
}

/* The file also knows the epochs of records that were not read, and those in which nothing was written. */
static void read_epochs(Directory *directory, const char *path, ScannedReplica *replica)
{
    g_autofree char *file = g_build_filename(path, EPOCH_FILE, NULL);
    Epochs epochs = {0};
    epochs_read(&epochs, &directory->disk, file);
    int32_t latest = epochs_latest(&epochs);
    directory->scan->highest_epoch = MAX(directory->scan->highest_epoch, MAX(latest, replica->last_epoch));
    epochs_drop_from(&epochs, replica->end_offset);
    if (replica->last_epoch == NO_EPOCH && replica->end_offset > 0)
        replica->last_epoch = epochs.count > 0 ? epochs_latest(&epochs) : latest; /* retention has emptied it */
    epochs_clear(&epochs);
}

static void read_snapshot(Directory *directory, const char *path, int64_t offset)
{
    g_autofree char *file = offset_file_path(path, offset, SNAPSHOT_SUFFIX);
    g_autoptr(GString) contents = NULL;
    if (disk_read_file(&directory->disk, file, &contents) || snapshot_find_damage(bytes_of_string(contents)))
        return;
    Scan *scan = directory->scan;
    for (size_t i = 0; i < snapshot_count(bytes_of_string(contents)); i++) {
        SnapshotEntry producer = snapshot_entry(bytes_of_string(contents), i);
        scan->highest_producer_id = MAX(scan->highest_producer_id, producer.producer_id);
        scan->highest_epoch = MAX(scan->highest_epoch, producer.coordinator_epoch);
    }
}

static int64_t creation_time(Directory *directory, const char *path)
{
    g_autofree char *file = g_build_filename(path, TOPIC_ID_FILE, NULL);
    struct stat status;
    return disk_stat(&directory->disk, file, &status) ? 0 : disk_modified_ms(&status);
}

static bool check_readable(const char *path, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    return listing || fail(error, ERROR_STORAGE, CAUSE("Cannot read the directory %s: %s", path, g_strerror(errno)),
                           REMEDY("Run this as the broker's user, with every disk mounted. If a disk is lost for "
                                  "good, take it out of log.dirs."));
}

static bool scan_replica(Directory *directory, const char *name, GError **error)
{
    g_auto(Arena) scratch = {0};
    const char *path = arena_printf(&scratch, "%s/%s", directory->path, name).data, *hyphen = strrchr(name, '-');
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    if (!check_readable(path, error))
        return false;
    ScannedReplica replica = {
        .name = {arena_str(directory->arena, (Str){name, (size_t)(hyphen - name)}),
                 (int32_t)g_ascii_strtoll(hyphen + 1, NULL, 10)},
        .broker_id = directory->scan->broker_id,
        .topic_id = log_identity_parse_topic_id(file_excerpt(&scratch, path, TOPIC_ID_FILE, 0, KIB).data ?: ""),
        .last_epoch = NO_EPOCH,
        .high_watermark = offset_in(directory->high_watermarks, name),
        .created_ms = creation_time(directory, path),
        .was_compacted = offset_in(directory->cleaned_offsets, name) > 0,
    };
    StrArray files = directory_names(&scratch, path);
    Int64Array snapshots = offsets_of(&scratch, files, SNAPSHOT_SUFFIX);
    int64_t recovery_point = directory->was_closed_cleanly ? INT64_MAX : offset_in(directory->recovery_points, name);
    DiskError failure = read_tail(directory, path, offsets_of(&scratch, files, LOG_SUFFIX), recovery_point, &replica);
    if (failure)
        return fail(error, ERROR_STORAGE, CAUSE("Cannot read the log in %s: %s", path, disk_error_text(failure)),
                    REMEDY("Run this as the broker's user. If the files are damaged, move that directory away."));
    read_epochs(directory, path, &replica);
    if (snapshots.count > 0)
        read_snapshot(directory, path, snapshots.items[snapshots.count - 1]);
    ARRAY_PUSH(&directory->scan->replicas, replica);
    return true;
}

static bool scan_directory(Arena *arena, const SurveyedDirectory *surveyed, size_t total, Scan *scan, GError **error)
{
    Directory directory = {scan, arena, .path = surveyed->path};
    disk_init(&directory.disk, 1, NULL);
    directory.was_closed_cleanly = file_excerpt(arena, surveyed->path, ".kafka_cleanshutdown", 0, 1).data != NULL;
    directory.recovery_points = read_checkpoint(&directory, "recovery-point-offset-checkpoint");
    directory.high_watermarks = read_checkpoint(&directory, "replication-offset-checkpoint");
    directory.cleaned_offsets = read_checkpoint(&directory, "cleaner-offset-checkpoint");
    FOR_EACH (name, surveyed->partitions) {
        progress_show((int64_t)scan->replicas.count, (int64_t)total, name->data);
        if (!scan_replica(&directory, name->data, error))
            return false;
    }
    return true;
}

static bool identify(Arena *arena, const Survey *survey, Scan *scan, GError **error)
{
    FOR_EACH (directory, survey->directories) {
        if (!check_readable(directory->path, error) || !survey_check_unlocked(directory, error) ||
            !log_identity_check(directory->path, directory->identity,
                                (LogStoreIdentity){NO_BROKER_ID, scan->cluster_id}, error))
            return false;
        scan->cluster_id = scan->cluster_id ?: arena_cstr(arena, str_of(directory->identity.cluster_id));
    }
    if (survey->obstacles) {
        g_propagate_error(error, g_error_copy(survey->obstacles->data));
        return false;
    }
    scan->broker_id = survey->evidence.broker_id;
    return survey->evidence.author != AUTHOR_NOBODY ||
           fail(error, ERROR_CONFIG,
                CAUSE("No directory of log.dirs has a meta.properties, so no broker has used them"),
                REMEDY("Name the broker's own file, and run this from its working directory if log.dirs is relative."));
}

bool scan_directories(Arena *arena, const BrokerConfig *config, Scan *scan, GError **error)
{
    g_auto(Survey) survey = {.config = config, .partitions_to_sample = 1};
    survey_machine(&survey);
    *scan = (Scan){.names_protocol = survey.evidence.configured_protocol != NULL};
    if (!identify(arena, &survey, scan, error))
        return false;

    size_t total = 0;
    FOR_EACH (directory, survey.directories)
        total += directory->partitions.count;
    ARENA_ARRAY_RESERVE(arena, &scan->replicas, total);
    bool is_complete = true;
    FOR_EACH (directory, survey.directories)
        is_complete = is_complete && scan_directory(arena, directory, total, scan, error);
    progress_clear();
    return is_complete;
}
