/* log_append.c - appending, and rolling to a new segment. */
#include <inttypes.h>

#include "base/invariant.h"
#include "base/logging.h"
#include "storage/log_private.h"
#include "storage/offset_range.h"
#include "storage/scanner.h"

static Bytes bytes_after(Bytes bytes, size_t count)
{
    return (Bytes){bytes.data + count, bytes.size - count};
}

static BatchHeader header_of_checked(Bytes batches)
{
    BatchHeader header;
    BatchStatus status = batch_read_header(batches, &header);
    INVARIANT(status == BATCH_OK && header.size <= batches.size);
    return header;
}

/* Only sealed segments are compacted. */
static int64_t max_segment_age_ms(const LogConfig *config)
{
    return config->compacts ? MIN(config->segment_ms, config->max_compaction_lag_ms) : config->segment_ms;
}

DiskError log_activate(Log *log)
{
    int64_t jitter_ms = MIN(log->config.segment_jitter_ms, max_segment_age_ms(&log->config));
    log->roll_jitter_ms = jitter_ms > 0 ? (int64_t)(g_random_double() * 0.999 * (double)jitter_ms) : 0;
    log->activated_ms = wall_ms();

    Segment *active = log_active_segment(log);
    g_auto(Scanner) scanner = scanner_start(&active->file, 0, active->size, SCAN_HEADERS);
    log->first_timestamp = scanner_next(&scanner) ? scanner.header.max_timestamp : NO_TIMESTAMP;
    return scanner.error == DISK_DAMAGED ? 0 : scanner.error;
}

DiskError log_add_segment(Log *log, int64_t base_offset)
{
    g_autoptr(Segment) segment = segment_new(log_disk(log), log->path, base_offset);
    /* Only for Kafka, which logs an error for a segment without one if it takes over after a crash. */
    DISK_TRY(disk_write_file(log_disk(log), segment->offsets.file.path, (Bytes){0}));
    DiskError error = segment_create(segment, log->config.preallocate ? (size_t)log->config.segment_bytes : 0);
    if (error) {
        /* The segment before it goes on growing, and must not seem to end here. */
        DISK_TRY(disk_fatal_if_full(disk_remove(log_disk(log), segment->file.path)));
        disk_remove(log_disk(log), segment->offsets.file.path);
        return error;
    }
    g_ptr_array_add(log->segments, g_steal_pointer(&segment));
    log->unsynced.own_folder = true;
    return log_activate(log);
}

DiskError log_roll(Log *log, int64_t base_offset)
{
    DISK_TRY(log_refresh_producers(log));
    DISK_TRY(segment_seal(log_active_segment(log)));
    DISK_TRY(log_save_snapshot(log, base_offset));
    bool leaves_gap = base_offset > log->offsets.end;
    DISK_TRY(leaves_gap ? log_add_segment(log, base_offset) : log_add_segment_with_seam(log, base_offset));
    log->offsets.end = base_offset;
    log_sync_sealed_segments_soon(log);
    return 0;
}

/* By the records' own time where they have one, so that replicas roll at about the same place. */
static bool is_old_enough_to_roll(const Log *log, const BatchHeader *next)
{
    int64_t age_ms =
        log->first_timestamp >= 0 ? MAX(next->max_timestamp, 0) - log->first_timestamp : wall_ms() - log->activated_ms;
    return age_ms > max_segment_age_ms(&log->config) - log->roll_jitter_ms;
}

static bool has_full_index(const Log *log, const Segment *segment)
{
    size_t max_bytes = (size_t)log->config.segment_index_bytes;
    /* The time index keeps room for the entry that sealing adds. */
    return (index_count(&segment->offsets) + 1) * OFFSET_INDEX_ENTRY_BYTES > max_bytes ||
           (index_count(&segment->times) + 2) * TIME_INDEX_ENTRY_BYTES > max_bytes;
}

static DiskError make_room(Log *log, const BatchHeader *next, size_t size)
{
    Segment *active = log_active_segment(log);
    if (!segment_can_hold(active, next->last_offset))
        return log_roll(log, next->base_offset);
    if (active->size > 0 && (active->size + size > (size_t)log->config.segment_bytes || has_full_index(log, active) ||
                             is_old_enough_to_roll(log, next)))
        return log_roll(log, log->offsets.end);
    return segment_save_full_index_blocks(active);
}

void log_note_epoch(Log *log, const BatchHeader *header)
{
    if (header->magic < 2)
        epochs_clear(&log->epochs);
    else if (log_keeps_epochs(log))
        epochs_begin(&log->epochs, header->leader_epoch, header->base_offset);
}

void log_add_batch(Log *log, Segment *segment, const BatchHeader *header, Bytes batch)
{
    segment_add_batch(segment, header, log->config.index_interval_bytes);
    log_note_epoch(log, header);
    AbortedTransaction aborted;
    if (producers_apply(&log->producers, header, batch, &aborted))
        segment_add_abort(segment, aborted);
}

/* All of the batches, unless their offsets run further than one segment can index. */
static size_t size_that_fits(const Segment *segment, Bytes batches, int64_t last_offset)
{
    if (G_LIKELY(segment_can_hold(segment, last_offset)))
        return batches.size;
    for (size_t size = 0;;) {
        BatchHeader header = header_of_checked(bytes_after(batches, size));
        if (!segment_can_hold(segment, header.last_offset))
            return size;
        size += header.size;
    }
}

static DiskError write_or_undo(Segment *segment, Bytes batches)
{
    DiskError error = cached_file_write(&segment->file, segment->size, batches);
    if (disk_error_is_full(error))
        DISK_TRY(disk_fatal_if_full(cached_file_resize(&segment->file, segment->size)));
    return error;
}

/* Groups must be able to go on reading, and transactions to end. */
static DiskError admit(Log *log, const BatchHeader *first, size_t size)
{
    if (G_UNLIKELY(log->directory->owes_checkpoint))
        return EMFILE;
    Room *room = &log->directory->room;
    if (G_UNLIKELY(room->is_full) &&
        !((first->is_control || topic_is_internal(str_of(log->topic))) && room_grant(room, size)))
        return DISK_AWAITS_ROOM;
    return G_UNLIKELY(log->owed) ? log_write_owed_files(log) : 0;
}

static DiskError write_batches(Log *log, Bytes batches, BatchHeader header, int64_t last_offset)
{
    DISK_TRY(admit(log, &header, batches.size));
    DISK_TRY(make_room(log, &header, batches.size));
    Segment *active = log_active_segment(log);
    size_t size = size_that_fits(active, batches, last_offset);
    DISK_TRY(write_or_undo(active, (Bytes){batches.data, size}));
    if (active->size == 0)
        log->first_timestamp = header.max_timestamp;

    for (size_t added = 0; added < size;) {
        segment_remember_next_batch(active);
        log_add_batch(log, active, &header, (Bytes){batches.data + added, header.size});
        log->offsets.end = active->end_offset;
        added += header.size;
        if (added < batches.size)
            header = header_of_checked(bytes_after(batches, added));
    }
    return size == batches.size ? 0 : write_batches(log, bytes_after(batches, size), header, last_offset);
}

static KafkaError begin_append(Log *log, LogAppend *appended)
{
    *appended = (LogAppend){.first_offset = -1, .last_offset = -1, .log_append_time_ms = -1, .offsets = log->offsets};
    return log_require_producers(log);
}

static KafkaError end_append(Log *log, DiskError error, LogAppend *appended)
{
    appended->offsets = log->offsets;
    appended->wants_flush = log->offsets.end - log->recovery_point >= log->config.flush_messages;
    log_schedule_flush(log);
    return log_check(log, error, "append to");
}

KafkaError log_append_as_leader(Log *log, ValidRecords *records, int32_t leader_epoch, bool commits, Arena *arena,
                                LogAppend *appended)
{
    LOCK_SCOPE(&log->lock);
    KafkaError refusal = begin_append(log, appended);
    if (refusal || records->bytes.size == 0)
        return refusal;
    int64_t first_offset = log->offsets.end;
    if (first_offset + records->offset_count > MAX_LOG_END) {
        appended->error_message =
            arena_printf(arena, "%s has no offsets left. A segment's name is damaged", log->label);
        return KAFKA_STORAGE_ERROR;
    }
    if ((refusal = records_assign_offsets(records, first_offset, leader_epoch, arena)))
        return refusal;
    if (records->bytes.size > (size_t)log->config.segment_bytes)
        return KAFKA_RECORD_LIST_TOO_LARGE;

    BatchHeader header = header_of_checked(bytes_of(records->bytes));
    if (records->is_from_coordinator) {
        if ((refusal = producers_check_coordinator(&log->producers, &header, bytes_of(records->bytes), log->label,
                                                   arena, &appended->error_message)))
            return refusal;
    } else if (header.producer_id > NO_PRODUCER_ID) {
        if ((refusal = log_check(log, log_recall_producer(log, &header), "read the producers of")))
            return refusal;
        const ProducedBatch *original = producers_find_duplicate(&log->producers, &header);
        if (original) {
            appended->first_offset = original->last_offset - original->offset_delta;
            appended->last_offset = original->last_offset;
            appended->log_append_time_ms = original->timestamp;
            appended->is_duplicate = true;
            return end_append(log, 0, appended);
        }
        if ((refusal = producers_check(&log->producers, &header, log->label, arena, &appended->error_message)))
            return refusal;
    }

    int64_t last_offset = first_offset + records->offset_count - 1;
    DiskError error = write_batches(log, bytes_of(records->bytes), header, last_offset);
    if (!error) {
        appended->first_offset = first_offset;
        appended->last_offset = last_offset;
        appended->log_append_time_ms = records->log_append_time_ms;
        if (commits)
            log_move_high_watermark(log, log->offsets.end);
    } else if (!records->is_from_coordinator && header.producer_id > NO_PRODUCER_ID) {
        producers_expect(&log->producers, &header, wall_ms()); /* so that its next batch cannot overtake it */
    }
    return end_append(log, error, appended);
}

/* Shortens `batches` to the whole ones. Needs no lock. */
static KafkaError check_replicated(Bytes *batches, int64_t *last_offset)
{
    size_t size = 0;
    for (BatchHeader header; size < batches->size; size += header.size) {
        Bytes rest = bytes_after(*batches, size);
        BatchStatus status = batch_read_header(rest, &header);
        if (status == BATCH_INCOMPLETE || (status == BATCH_OK && header.size > rest.size))
            break;
        if (status != BATCH_OK || !batch_checksum_matches((Bytes){rest.data, header.size}))
            return KAFKA_CORRUPT_MESSAGE;
        if (header.base_offset <= *last_offset || !has_possible_offsets(&header))
            return KAFKA_INVALID_RECORD;
        *last_offset = header.last_offset;
    }
    batches->size = size;
    return KAFKA_NONE;
}

KafkaError log_append_as_follower(Log *log, Bytes batches, LogAppend *appended)
{
    int64_t last_offset = -1;
    KafkaError fault = check_replicated(&batches, &last_offset);

    LOCK_SCOPE(&log->lock);
    KafkaError refusal = begin_append(log, appended) ?: fault;
    if (refusal || batches.size == 0)
        return refusal;
    BatchHeader header = header_of_checked(batches);
    DiskError error = 0;
    if (header.base_offset < log->offsets.end) {
        if (log->offsets.start < log->offsets.end || header.last_offset < log->offsets.end)
            return KAFKA_INVALID_RECORD;
        /* An empty log was restarted at the leader's start, and that lies inside a batch. */
        error = log_restart(log, header.base_offset);
    }
    appended->first_offset = header.base_offset;
    appended->last_offset = last_offset;
    return end_append(log, error ?: write_batches(log, batches, header, last_offset), appended);
}
