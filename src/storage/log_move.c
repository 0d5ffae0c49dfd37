/* log_move.c - keeping the copy of a moving log in step with it. */
#include "storage/log_move.h"

#include <inttypes.h>

#include "base/logging.h"
#include "storage/log_read.h"

#define PIECE_BYTES (1 * MIB)
/* Appends wait while the pieces under the lock are copied, and flushes while the others are. */
enum { MAX_CATCH_UP_PIECES = 32, MAX_LOCKED_PIECES = 3 };

Log *future_new(LogDirectory *directory, TopicPartition name, const char *entry)
{
    Log *future = log_new(directory, name);
    g_free(future->path);
    future->path =
        entry ? g_build_filename(directory->path, entry, NULL) : log_unique_path(future, directory, FUTURE_SUFFIX);
    future->is_future = true;
    future->lock = MUTEX_INIT(LOCK_FUTURE_LOG);
    return future;
}

LogConfig future_config(const LogConfig *original)
{
    LogConfig config = *original;
    config.segment_bytes = config.segment_index_bytes = INT32_MAX;
    config.segment_ms = config.flush_messages = config.flush_ms = INT64_MAX;
    config.segment_jitter_ms = config.file_delete_delay_ms = 0;
    config.deletes = config.compacts = config.preallocate = false;
    return config;
}

void log_set_moving(Log *log, bool is_moving)
{
    LOCK_SCOPE(&log->lock);
    log->moving.is_under_way = is_moving;
    g_autofree char *marker = log_file_path(log, SUPERSEDED_FILE);
    if (is_moving)
        log->moving.cut_to = NOT_CUT;
    else if (log_is_usable(log))
        log_check(log, disk_remove(log_disk(log), marker), "unmark");
}

static bool read_header_at(Log *log, int64_t offset, MutableBytes header)
{
    g_auto(Arena) arena = {0};
    LogRead read;
    return log_read(log, &(LogReadRequest){offset, header.size}, &arena, &read) == KAFKA_NONE && read.slice &&
           read.slice->size == header.size && read.slice->read(read.slice, 0, header);
}

/* Two logs that have the same batch of the same leader epoch at an offset agree up to there, unless one is compacted.
 */
static bool agrees_with(Log *log, Log *future)
{
    LogOffsets original = log_offsets(log), copy = log_offsets(future);
    if (log->config.compacts || log->cleaning.cleaned_offset > 0 || log_latest_epoch(future) < 0 ||
        copy.start > original.start)
        return false;
    uint8_t ours[BATCH_HEADER_BYTES], theirs[BATCH_HEADER_BYTES];
    return read_header_at(future, copy.end - 1, (MutableBytes){ours, sizeof ours}) &&
           read_header_at(log, copy.end - 1, (MutableBytes){theirs, sizeof theirs}) &&
           memcmp(ours, theirs, sizeof ours) == 0;
}

void log_move_resume(Log *log, Log *future)
{
    LogOffsets offsets = log_offsets(log);
    KafkaError error = log_truncate(future, offsets.end);
    if (error == KAFKA_NONE && !agrees_with(log, future))
        error = log_restart_at(future, offsets.start);
    if (error != KAFKA_NONE)
        future->is_closed = true;
    else
        LOG_INFO("Going on with the move of %s to %s, from offset %" PRId64 ".", log->label, future->directory->path,
                 log_offsets(future).end);
}

/* What the copy must follow, apart from the batches. */
typedef struct {
    LogOffsets offsets;
    LogConfig config;
    Uuid topic_id;
} Original;

/* False while a cleaning that began before the move is under way. */
static bool observe(Log *log, Log *future, Original *original)
{
    LOCK_SCOPE(&log->lock);
    *original = (Original){log->offsets, log->config, log->topic_id};
    future->moving.cut_to = MIN(future->moving.cut_to, log->moving.cut_to);
    log->moving.cut_to = NOT_CUT;
    return !log->cleaning.is_under_way;
}

void log_move_follow_offsets(Log *future, LogOffsets original)
{
    log_set_high_watermark(future, original.high_watermark);
    log_advance_start(future, original.start);
}

static KafkaError follow(Log *future, const Original *original)
{
    LogConfig config = future_config(&original->config);
    log_set_config(future, &config);
    KafkaError error = log_set_topic_id(future, original->topic_id);
    if (error == KAFKA_NONE && future->moving.cut_to != NOT_CUT)
        error = log_truncate(future, future->moving.cut_to);
    if (error == KAFKA_NONE && log_offsets(future).end < original->offsets.start)
        error = log_restart_at(future, original->offsets.start);
    if (error != KAFKA_NONE)
        return error;
    future->moving.cut_to = NOT_CUT;
    log_move_follow_offsets(future, original->offsets);
    log_directory_checkpoint_truncations(future->directory);
    return KAFKA_NONE;
}

/* The next stretch of one segment. */
typedef struct {
    SegmentView view;
    Seek seek;
    bool is_last_segment;
    int64_t modified_ms; /* or -1 if its records have times of their own, for retention to go by */
} Piece;

/* With the log's lock held. */
static DiskError plan_piece(Log *log, int64_t offset, Piece *piece)
{
    if (!log_is_usable(log) || log->moving.cut_to != NOT_CUT || offset < log->offsets.start)
        return DISK_STALE;
    for (guint number = log_segment_number(log, offset);; number++) {
        DISK_TRY(segment_view_open(&piece->view, log, number));
        Segment *segment = piece->view.segment;
        piece->is_last_segment = segment == log_active_segment(log);
        if (segment->is_damaged && offset >= segment->end_offset)
            return DISK_DAMAGED;
        if (!piece->is_last_segment && (offset >= segment->end_offset || segment->size == 0))
            continue;
        piece->seek = seek_begin(segment, offset);
        piece->modified_ms = -1;
        return segment->max_timestamp < 0 && segment->size > 0 ? segment_modified_ms(segment, &piece->modified_ms) : 0;
    }
}

static DiskError read_piece(Piece *piece, Buffer *bytes)
{
    DISK_TRY(seek_finish(&piece->seek));
    size_t size = MIN(MAX(PIECE_BYTES, piece->seek.batch_size), piece->seek.limit - piece->seek.position);
    return cached_file_read(&piece->view.segment->file, piece->seek.position,
                            (MutableBytes){buffer_extend(bytes, size), size});
}

/* The same segments as the original's, so that retention takes the same steps after the move. */
static KafkaError roll_like(Log *future, int64_t base_offset)
{
    LOCK_SCOPE(&future->lock);
    if (!log_is_usable(future))
        return KAFKA_STORAGE_ERROR;
    if (base_offset < future->offsets.end || base_offset == log_active_segment(future)->base_offset)
        return KAFKA_NONE;
    return log_check(future, log_roll(future, base_offset), "roll");
}

static KafkaError keep_file_time(Log *future, int64_t time_ms)
{
    LOCK_SCOPE(&future->lock);
    return log_check(future, cached_file_set_modified(&log_active_segment(future)->file, time_ms), "set the time of");
}

static MoveState store_piece(Log *future, const Piece *piece, Bytes bytes, Throttle *throttle)
{
    throttle_charge(throttle, bytes.size);
    KafkaError error =
        roll_like(future, piece->view.segment->base_offset) ?: log_append_as_follower(future, bytes, &(LogAppend){0});
    if (error == KAFKA_NONE && piece->modified_ms >= 0)
        error = keep_file_time(future, piece->modified_ms);
    if (error == KAFKA_STORAGE_ERROR)
        return MOVE_WAITS;
    if (error != KAFKA_NONE)
        return MOVE_FAILED;
    bool is_all = piece->is_last_segment && piece->seek.position + bytes.size == piece->seek.limit;
    return is_all ? MOVE_CAUGHT_UP : MOVE_GOES_ON;
}

static MoveState copy_piece(Log *log, Log *future, Throttle *throttle)
{
    int64_t offset = log_offsets(future).end;
    Piece piece = {0};
    g_auto(Buffer) bytes = {0};
    mutex_lock(&log->lock);
    DiskError error = plan_piece(log, offset, &piece);
    mutex_unlock(&log->lock);
    error = segment_view_judge(&piece.view, log, error ?: read_piece(&piece, &bytes));

    MoveState state = MOVE_GOES_ON;
    if (!error) {
        state = store_piece(future, &piece, buffer_bytes(&bytes), throttle);
        /* A damaged length looks like a batch that the piece has cut short, for ever. */
        if (state != MOVE_WAITS && bytes.size > 0 && log_offsets(future).end == offset)
            state = MOVE_FAILED;
    } else if (error != DISK_STALE) {
        state = log_check(log, error, "copy") == KAFKA_CORRUPT_MESSAGE ? MOVE_FAILED : MOVE_WAITS;
    }
    segment_view_clear(&piece.view);
    return state;
}

MoveState log_move_step(Log *log, Log *future, Throttle *throttle)
{
    Original original;
    if (!observe(log, future, &original))
        return MOVE_WAITS;
    KafkaError error = follow(future, &original);
    if (error != KAFKA_NONE)
        return error == KAFKA_STORAGE_ERROR ? MOVE_WAITS : MOVE_FAILED;
    return copy_piece(log, future, throttle);
}

bool log_move_catch_up(Log *log, Log *future, Throttle *throttle)
{
    MoveState state = MOVE_GOES_ON;
    for (int i = 0; i < MAX_CATCH_UP_PIECES && state == MOVE_GOES_ON; i++)
        state = copy_piece(log, future, throttle);
    return state == MOVE_CAUGHT_UP;
}

/* Whatever goes wrong in reading is met again, and dealt with, by the next step outside the lock. */
bool log_move_catch_up_locked(Log *log, Log *future, Throttle *throttle)
{
    MoveState state = MOVE_GOES_ON;
    for (int i = 0; i < MAX_LOCKED_PIECES && state == MOVE_GOES_ON; i++) {
        Piece piece = {0};
        g_auto(Buffer) bytes = {0};
        DiskError error = plan_piece(log, log_offsets(future).end, &piece) ?: read_piece(&piece, &bytes);
        state = error ? MOVE_WAITS : store_piece(future, &piece, buffer_bytes(&bytes), throttle);
        segment_view_clear(&piece.view);
    }
    return state == MOVE_CAUGHT_UP && log_offsets(future).end == log->offsets.end;
}
