/* log_load.c - opening a log, and recovering it after a crash. */
#include <inttypes.h>

#include "base/logging.h"
#include "storage/log_identity.h"
#include "storage/log_private.h"
#include "storage/scanner.h"

static DiskError load_topic_id(Log *log)
{
    g_autofree char *path = log_file_path(log, TOPIC_ID_FILE);
    if (!log->directory->services->keeps_topic_ids)
        return disk_remove(log_disk(log), path);
    g_autoptr(GString) text = NULL;
    DISK_TRY(disk_unless_missing(disk_read_file(log_disk(log), path, &text)));
    if (!text)
        return 0;
    if (!log->directory->was_clean)
        log->unsynced.topic_id = true;
    log->topic_id = log_identity_parse_topic_id(text->str);
    if (!uuid_is_zero(log->topic_id))
        return 0;
    LOG_LIMITED(LEVEL_WARN, "%s is damaged. It will be written again with the controller's topic id.", path);
    return disk_remove(log_disk(log), path);
}

static DiskError rebuild_epochs(Log *log)
{
    epochs_clear(&log->epochs);
    for (guint i = 0; i < log->segments->len; i++) {
        Segment *segment = log_segment(log, i);
        g_auto(Scanner) scanner = scanner_start(&segment->file, 0, segment->size, SCAN_EVERYTHING);
        while (scanner_next(&scanner))
            log_note_epoch(log, &scanner.header);
        if (scanner.error != DISK_DAMAGED)
            DISK_TRY(scanner.error);
    }
    return 0;
}

static DiskError load_epochs(Log *log)
{
    g_autofree char *path = log_file_path(log, EPOCH_FILE);
    if (!log_keeps_epochs(log))
        return disk_remove(log_disk(log), path);
    DiskError error = epochs_read(&log->epochs, log_disk(log), path);
    if (error == DISK_DAMAGED) {
        LOG_LIMITED(LEVEL_WARN, "%s is damaged. The epochs will be read from the log instead.", path);
        log->saved_epochs = g_strdup("");
        return rebuild_epochs(log);
    }
    if (log->epochs.count) {
        g_autoptr(GString) text = epochs_format(&log->epochs, INT64_MAX);
        log->saved_epochs = g_strdup(text->str);
    }
    return error;
}

/* A batch's checksum does not cover its offset, so that is held to the segment's range. */
static bool fits_its_segment(const Log *log, guint number, const BatchHeader *header)
{
    const Segment *segment = log_segment(log, number);
    if (header->base_offset < segment->end_offset || header->last_offset < header->base_offset)
        return false;
    return number + 1 < log->segments->len ? header->last_offset < log_segment(log, number + 1)->base_offset
                                           : segment_can_hold(segment, header->last_offset);
}

/* Leaves `size` at the end of the sound batches. */
static DiskError recover_segment(Log *log, guint number, const atomic_bool *cancelled)
{
    Segment *segment = log_segment(log, number);
    g_auto(Scanner) scanner = scanner_start(&segment->file, 0, segment->size, SCAN_EVERYTHING);
    DISK_TRY(segment_reset(segment));
    segment->file.is_unsynced = true; /* the last process may have left it in the page cache */
    while (scanner_next(&scanner) && fits_its_segment(log, number, &scanner.header)) {
        if (*cancelled && !log->directory->was_clean)
            return ECANCELED;
        Bytes batch;
        DISK_TRY(scanner_read_batch(&scanner, &batch));
        if (!batch_checksum_matches(batch))
            break;
        log_add_batch(log, segment, &scanner.header, batch);
        DISK_TRY(disk_unless_full(segment_save_full_index_blocks(segment)));
    }
    return scanner.error == DISK_DAMAGED ? 0 : scanner.error;
}

static DiskError cut_after(Log *log, guint number, size_t file_size)
{
    Segment *segment = log_segment(log, number);
    LOG_WARN("Cutting %s at offset %" PRId64 ": no sound batch follows. That drops %zu bytes and %u later segments.",
             log->label, segment->end_offset, file_size - segment->size, log->segments->len - number - 1);
    DISK_TRY(log_drop_segments_after(log, number));
    log->truncations++;
    log_directory_note_truncation(log->directory);
    return cached_file_resize(&segment->file, segment->size);
}

/* On a full disk the indexes stay in memory, and no flush moves the recovery point before it has saved them. */
static DiskError recover_from(Log *log, guint first, const atomic_bool *cancelled)
{
    int64_t base_offset = log_segment(log, first)->base_offset;
    epochs_drop_from(&log->epochs, base_offset);
    DISK_TRY(log_restore_producers(log, base_offset));
    log->unsynced.own_folder = true;
    log->unsynced.parent_folder = true;

    for (guint number = first;; number++) {
        Segment *segment = log_segment(log, number);
        size_t file_size = segment->size;
        if (number > 0)
            DISK_TRY(disk_unless_full(log_save_snapshot(log, segment->base_offset)));
        DISK_TRY(recover_segment(log, number, cancelled));
        if (segment->size < file_size || log_seam_is_torn(log, number))
            return cut_after(log, number, file_size);
        if (segment == log_active_segment(log))
            return 0;
        DISK_TRY(disk_unless_full(segment_seal(segment)));
    }
}

static DiskError open_clean(Log *log, const atomic_bool *cancelled)
{
    Segment *active = log_active_segment(log);
    DiskError error = segment_inspect(active);
    if (error == DISK_DAMAGED) {
        log->recovery_point = active->base_offset;
        return recover_from(log, log->segments->len - 1, cancelled);
    }
    DISK_TRY(error);
    log->recovery_point = active->end_offset;
    if (log->snapshots->len > 0)
        return log_restore_producers(log, active->end_offset);
    /* There were no producers. Saying so spares a later recovery from reading the older segments. */
    return log->segments->len > 1 ? disk_unless_full(log_save_snapshot(log, active->base_offset)) : 0;
}

static DiskError settle_offsets(Log *log)
{
    int64_t start = MAX(log->checkpointed[START_OFFSETS], log_segment(log, 0)->base_offset);
    int64_t end = log_active_segment(log)->end_offset;
    log->offsets = (LogOffsets){.start = MIN(start, end), .end = end};
    log->offsets.high_watermark = CLAMP(log->checkpointed[HIGH_WATERMARKS], log->offsets.start, end);
    producers_note_high_watermark(&log->producers, log->offsets.high_watermark);
    log->recovery_point = MIN(log->recovery_point, end);
    epochs_drop_from(&log->epochs, end);
    epochs_drop_before(&log->epochs, start);
    if (start <= end)
        return 0;
    LOG_WARN("%s ends at offset %" PRId64 ", below its start. It begins afresh at %" PRId64 ".", log->label, end,
             start);
    return log_restart(log, start);
}

static void resume_cleaning(Log *log)
{
    int64_t cleaned_offset = log->checkpointed[CLEANED_OFFSETS], now_ms = wall_ms();
    if (cleaned_offset == 0 || cleaned_offset > log->offsets.end)
        return;
    log->cleaning.cleaned_offset = cleaned_offset;
    /* After Kafka only the batches know their horizons, but none that was set before this start can be later. */
    int64_t latest_ms = now_ms + MIN(log->config.delete_retention_ms, INT64_MAX - now_ms);
    log->cleaning.tombstones_due_ms = MIN(log->checkpointed[TOMBSTONE_TIMES] ?: INT64_MAX, latest_ms);
}

DiskError log_load(Log *log, const atomic_bool *cancelled)
{
    DISK_TRY(log_find_files(log));
    DISK_TRY(load_topic_id(log));
    DISK_TRY(load_epochs(log));
    if (log->segments->len == 0)
        DISK_TRY(log_add_segment(log, log->checkpointed[START_OFFSETS]));

    log->recovery_point = log->checkpointed[RECOVERY_POINTS];
    bool was_clean = log->directory->was_clean;
    guint sound_count = was_clean ? log->segments->len - 1 : log_segment_number(log, log->recovery_point);
    DISK_TRY(log_rebuild_lost_indexes(log, sound_count, cancelled));
    DISK_TRY(was_clean ? open_clean(log, cancelled) : recover_from(log, sound_count, cancelled));
    DISK_TRY(settle_offsets(log));
    DISK_TRY(log_activate(log));
    resume_cleaning(log);
    log_find_standing(log);

    log->is_loaded = true;
    for (CheckpointKind kind = 0; kind < CHECKPOINT_KINDS; kind++)
        if (log_offset_to_checkpoint(log, kind) != log->checkpointed[kind])
            log_directory_note_change(log->directory, kind);
    LOCK_SCOPE(&log->lock);
    log_schedule_flush(log);
    if (log->segments->len > 1 && log->recovery_point < log_active_segment(log)->base_offset)
        log_sync_sealed_segments_soon(log);
    return 0;
}
