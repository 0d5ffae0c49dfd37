/* log_snapshots.c - a log's snapshots of its producers, and replaying the batches that came after one. */
#include "base/logging.h"
#include "storage/log_private.h"
#include "storage/scanner.h"

/* Well over what producers have in flight to one partition. */
enum { RECALLED_OFFSETS = 200000 };

static int64_t snapshot_offset(const Log *log, guint number)
{
    return g_array_index(log->snapshots, int64_t, number);
}

static DiskError remove_snapshot(Log *log, guint number)
{
    g_autofree char *path = offset_file_path(log->path, snapshot_offset(log, number), SNAPSHOT_SUFFIX);
    g_array_remove_index(log->snapshots, number);
    log->unsynced.own_folder = true;
    return disk_remove(log_disk(log), path);
}

DiskError log_remove_snapshots(Log *log, int64_t first, int64_t last)
{
    for (guint i = log->snapshots->len; i-- > 0;)
        if (snapshot_offset(log, i) >= first && snapshot_offset(log, i) <= last)
            DISK_TRY(remove_snapshot(log, i));
    return 0;
}

static bool starts_a_segment(const Log *log, int64_t offset)
{
    return log_segment(log, log_segment_number(log, offset))->base_offset == offset;
}

DiskError log_save_snapshot(Log *log, int64_t offset)
{
    DISK_TRY(log_remove_snapshots(log, offset + 1, INT64_MAX));
    guint earlier = log->snapshots->len;
    if (earlier && snapshot_offset(log, earlier - 1) == offset)
        return 0;

    g_auto(Buffer) snapshot = {0};
    producers_encode(&log->producers, &snapshot);
    g_autofree char *path = offset_file_path(log->path, offset, SNAPSHOT_SUFFIX);
    DISK_TRY(disk_write_file(log_disk(log), path, buffer_bytes(&snapshot)));
    unsynced_add_file(&log->unsynced, path);
    g_array_append_val(log->snapshots, offset);

    /* Each segment keeps the snapshot at its start. One that a close left in between has now been overtaken. */
    return earlier && !starts_a_segment(log, snapshot_offset(log, earlier - 1)) ? remove_snapshot(log, earlier - 1) : 0;
}

/* Sets `offset` to that of the snapshot, if any is sound. */
static DiskError load_latest_snapshot(Log *log, int64_t *offset)
{
    for (guint i = log->snapshots->len; i-- > 0;) {
        g_autofree char *path = offset_file_path(log->path, snapshot_offset(log, i), SNAPSHOT_SUFFIX);
        g_autoptr(GString) snapshot = NULL;
        DiskError error = disk_read_file(log_disk(log), path, &snapshot);
        if (error && error != ENOENT && error != DISK_DAMAGED)
            return error;
        if (snapshot && producers_decode(&log->producers, bytes_of_string(snapshot))) {
            producers_expire(&log->producers, wall_ms() - log->directory->services->producer_id_expiration_ms);
            *offset = snapshot_offset(log, i);
            return 0;
        }
        LOG_LIMITED(LEVEL_WARN, "%s is damaged. The producers' state will be read from the log instead.", path);
        DISK_TRY(remove_snapshot(log, i));
    }
    return 0;
}

/* `aborts` may be NULL. */
static DiskError replay_segment(Log *log, Segment *segment, int64_t from, int64_t until, Producers *producers,
                                Segment *aborts)
{
    Seek seek = {0};
    if (from > segment->base_offset) {
        DISK_TRY(log_inspect(log, segment));
        seek = seek_begin(segment, from);
        if (seek_finish(&seek))
            seek.position = 0; /* the scan needs no index, and meets any other error again */
    }
    g_auto(Scanner) scanner = scanner_start(&segment->file, seek.position, segment->size, SCAN_EVERYTHING);
    while (scanner_next(&scanner) && scanner.header.last_offset < until) {
        Bytes batch = {0};
        if (scanner.header.is_control)
            DISK_TRY(scanner_read_batch(&scanner, &batch));
        AbortedTransaction aborted;
        if (scanner.header.last_offset >= from && producers_apply(producers, &scanner.header, batch, &aborted) &&
            aborts)
            segment_add_abort(aborts, aborted);
    }
    return scanner.error == DISK_DAMAGED ? 0 : scanner.error;
}

static DiskError replay(Log *log, int64_t from, int64_t until, Producers *producers)
{
    for (guint i = log_segment_number(log, from); from < until && i < log->segments->len; i++)
        if (log_segment(log, i)->base_offset < until)
            DISK_TRY(replay_segment(log, log_segment(log, i), from, until, producers, NULL));
    return 0;
}

DiskError log_restore_producers(Log *log, int64_t offset)
{
    log->producers_are_stale = true;
    producers_clear(&log->producers);
    int64_t from = log_segment(log, 0)->base_offset;
    DISK_TRY(log_remove_snapshots(log, 0, from - 1));
    DISK_TRY(log_remove_snapshots(log, offset + 1, INT64_MAX));
    DISK_TRY(load_latest_snapshot(log, &from));
    DISK_TRY(replay(log, from, offset, &log->producers));
    log->producers_are_stale = false;
    return 0;
}

DiskError log_refresh_producers(Log *log)
{
    if (G_LIKELY(!log->producers_are_stale))
        return 0;
    DISK_TRY(log_restore_producers(log, log->offsets.end));
    producers_note_high_watermark(&log->producers, log->offsets.high_watermark);
    return 0;
}

KafkaError log_require_producers(Log *log)
{
    if (G_UNLIKELY(!log_is_usable(log)))
        return KAFKA_STORAGE_ERROR;
    return log_check(log, log_refresh_producers(log), "read the producers of");
}

DiskError log_recall_producer(Log *log, const BatchHeader *header)
{
    int64_t forgotten_below = producers_forgotten_below(&log->producers, header);
    if (G_LIKELY(forgotten_below < 0))
        return 0;
    /* Producers retry together, so one replay serves all that stopped in the same stretch of the log. */
    int64_t start = forgotten_below - forgotten_below % RECALLED_OFFSETS;
    int64_t end = start + RECALLED_OFFSETS;
    Producers replayed = {0};
    DiskError error = replay(log, start - RECALLED_OFFSETS, end, &replayed);
    if (!error)
        producers_recall(&log->producers, start, end, &replayed);
    producers_clear(&replayed);
    return error;
}

static DiskError find_marker(Segment *segment, bool *has_marker)
{
    *has_marker = false;
    g_auto(Scanner) scanner = scanner_start(&segment->file, 0, segment->size, SCAN_EVERYTHING);
    while (!*has_marker && scanner_next(&scanner))
        *has_marker = scanner.header.is_control;
    return scanner.error == DISK_DAMAGED ? 0 : scanner.error;
}

/* `producers` is the state below the segment. Half a list would pass for a whole one, hence the rename. */
static DiskError rewrite_aborts(Log *log, Segment *segment, Producers *producers)
{
    g_autoptr(Segment) draft = segment_new_cleaned(log_disk(log), log->path, segment->base_offset);
    DISK_TRY(replay_segment(log, segment, segment->base_offset, INT64_MAX, producers, draft));
    if (!draft->may_have_aborts)
        return 0;
    g_autofree char *draft_path = segment_path(draft, ABORT_INDEX_SUFFIX);
    g_autofree char *path = segment_path(segment, ABORT_INDEX_SUFFIX);
    DISK_TRY(segment_save_aborts(draft));
    DISK_TRY(disk_sync(log_disk(log), draft_path));
    DISK_TRY(disk_rename(log_disk(log), draft_path, path));
    segment->may_have_aborts = true;
    return disk_sync(log_disk(log), log->path);
}

/* From the start of the log, since a snapshot may hold a transaction whose marker the cleaner has removed. */
static DiskError rebuild_lost_indexes(Log *log, guint count, const atomic_bool *cancelled, Producers *producers)
{
    int64_t replayed = log_segment(log, 0)->base_offset;
    for (guint i = 0; i < count; i++) {
        Segment *segment = log_segment(log, i);
        if (segment->offsets.file_exists || segment->may_have_aborts)
            continue;
        if (*cancelled && !log->directory->was_clean)
            return ECANCELED;
        bool has_marker;
        DISK_TRY(find_marker(segment, &has_marker));
        if (has_marker) {
            DISK_TRY(replay(log, replayed, segment->base_offset, producers));
            DISK_TRY(rewrite_aborts(log, segment, producers));
            replayed = log_segment(log, i + 1)->base_offset;
        }
        DISK_TRY(log_inspect(log, segment));
    }
    return 0;
}

DiskError log_rebuild_lost_indexes(Log *log, guint count, const atomic_bool *cancelled)
{
    Producers producers = {0};
    DiskError error = rebuild_lost_indexes(log, count, cancelled, &producers);
    producers_clear(&producers);
    return error;
}

void log_expire_producers(Log *log)
{
    LOCK_SCOPE(&log->lock);
    producers_expire(&log->producers, wall_ms() - log->directory->services->producer_id_expiration_ms);
}
