/* log_read.c - from an offset to a slice of a segment. */
#include "storage/log_read.h"

#include <sys/sendfile.h>

#include "base/logging.h"

DiskError segment_view_open(SegmentView *view, Log *log, guint number)
{
    Segment *segment = log_segment(log, number);
    segment_view_clear(view);
    DISK_TRY(log_inspect(log, segment));
    *view = (SegmentView){segment_ref(segment), segment->cuts, segment->index_builds, log->directory};
    return 0;
}

void segment_view_clear(SegmentView *view)
{
    g_clear_pointer(&view->segment, segment_unref);
}

DiskError segment_view_judge(const SegmentView *view, Log *log, DiskError error)
{
    Segment *segment = view->segment;
    if (segment && (segment->cuts != view->cuts || (error && view->directory != log->directory)))
        return DISK_STALE;
    if (!segment || error != DISK_DAMAGED)
        return error;

    LOCK_SCOPE(&log->lock);
    if (!log_is_usable(log) || !g_ptr_array_find(log->segments, segment, NULL))
        return DISK_STALE;
    if (!segment->indexes_are_trusted)
        LOG_LIMITED(LEVEL_WARN, "Checking %s, since its indexes do not match it.", segment->file.path);
    DISK_TRY(segment_repair(segment, log->config.index_interval_bytes));
    /* Also when another reader rebuilt the indexes while this one was using them. */
    return segment->index_builds != view->index_builds ? DISK_STALE : DISK_DAMAGED;
}

typedef struct {
    FileSlice slice;
    Log *log;
    SegmentView view;
    size_t position;
} LogSlice;

static void release_slice(void *object)
{
    LogSlice *slice = object;
    segment_view_clear(&slice->view);
    log_unref(slice->log);
}

static bool was_cut(const LogSlice *slice)
{
    return slice->view.segment->cuts != slice->view.cuts;
}

/* Sets errno. */
static bool slice_check(const LogSlice *slice, DiskError error)
{
    if (was_cut(slice) || (error && slice->view.directory != slice->log->directory))
        error = DISK_STALE;
    if (error != DISK_STALE)
        log_check(slice->log, error, "read");
    errno = error;
    return !error;
}

static ssize_t send_slice(const FileSlice *public, int socket, size_t from)
{
    const LogSlice *slice = (const LogSlice *)public;
    CachedFile *file = &slice->view.segment->file;
    DISK_CALL_SCOPE(file->disk, DISK_SEND, file->path);
    if (!slice_check(slice, disk_injected_fault(file->disk, DISK_READ, file->path)))
        return -1;
    DiskError error = cached_file_hold(file);
    if (error) {
        slice_check(slice, error);
        return -1;
    }
    ssize_t sent = sendfile(socket, file->descriptor, &(off_t){(off_t)(slice->position + from)}, public->size - from);
    int send_error = errno;
    cached_file_release(file);

    /* Any error but EIO is the socket's. */
    if (sent < 0 && send_error == EIO)
        error = EIO;
    else if (sent == 0 && from < public->size)
        error = DISK_DAMAGED;
    if (!slice_check(slice, error))
        return -1;
    errno = send_error;
    return sent;
}

static bool read_slice(const FileSlice *public, size_t from, MutableBytes into)
{
    const LogSlice *slice = (const LogSlice *)public;
    return slice_check(slice, cached_file_read(&slice->view.segment->file, slice->position + from, into));
}

typedef struct {
    SegmentView view;
    Seek first, limit;
} ReadPlan;

/* Leaves the view empty if there is nothing to read. */
static DiskError plan_read(Log *log, const LogReadRequest *request, Arena *arena, LogRead *read, ReadPlan *plan)
{
    LOCK_SCOPE(&log->lock);
    *read = (LogRead){.offsets = log->offsets};
    if (!log_is_usable(log))
        return DISK_STALE;
    DISK_TRY(log_find_stable_offset(log, &read->stable_offset));
    int64_t limit = log_read_limit(request, read);
    if (request->offset < log->offsets.start || request->offset >= limit)
        return 0;

    for (guint number = log_segment_number(log, request->offset); number < log->segments->len; number++) {
        Segment *segment = log_segment(log, number);
        DISK_TRY(log_inspect(log, segment));
        if (request->offset >= segment->end_offset || segment->size == 0) {
            if (segment->is_damaged)
                return DISK_DAMAGED;
            continue; /* compaction has left a gap */
        }
        int64_t end = MIN(limit, segment->end_offset);
        if (request->stable_only)
            DISK_TRY(log_list_aborts(log, request->offset, &end, arena, &read->aborts));
        DISK_TRY(segment_view_open(&plan->view, log, number));
        plan->first = seek_begin(segment, request->offset);
        plan->limit = seek_begin(segment, end);
        read->has_more = end < limit;
        break;
    }
    return 0;
}

/* Where more batches fit than this, the one that is cut is a small share of them. */
enum { MAX_MEASURED_BATCHES = 32 };

static void drop_cut_batch(FileSlice *slice, size_t first_batch_size)
{
    size_t end = first_batch_size;
    for (int count = 1; end + BATCH_PREFIX_BYTES <= slice->size; count++) {
        uint8_t prefix[BATCH_PREFIX_BYTES];
        if (count == MAX_MEASURED_BATCHES || !read_slice(slice, end, (MutableBytes){prefix, sizeof prefix}))
            return;
        size_t next = end + BATCH_PREFIX_BYTES + (uint32_t)load_int32(prefix + 8);
        if (next > slice->size)
            break;
        end = next;
    }
    slice->size = MIN(end, slice->size);
}

static void make_slice(Log *log, const LogReadRequest *request, ReadPlan *plan, Arena *arena, LogRead *read)
{
    if (plan->limit.position <= plan->first.position)
        return;
    size_t wanted = MAX(request->max_bytes, request->wants_whole_batch ? plan->first.batch_size : 0);
    size_t size = MIN(wanted, plan->limit.position - plan->first.position);
    read->first_batch_is_cut = size < plan->first.batch_size;
    if (size == 0)
        return;
    LogSlice *slice = ARENA_NEW(arena, LogSlice);
    *slice = (LogSlice){{size, send_slice, read_slice}, log_ref(log), plan->view, plan->first.position};
    plan->view.segment = NULL;
    arena_defer(arena, release_slice, slice);
    if (request->avoids_cut_batch && size == wanted)
        drop_cut_batch(&slice->slice, plan->first.batch_size);
    read->slice = &slice->slice;
}

static DiskError try_read(Log *log, const LogReadRequest *request, Arena *arena, LogRead *read)
{
    ReadPlan plan = {0};
    DiskError error = plan_read(log, request, arena, read, &plan);
    if (!plan.view.segment)
        return error;
    error = segment_view_judge(&plan.view, log, seek_finish(&plan.first) ?: seek_finish(&plan.limit));
    if (!error)
        make_slice(log, request, &plan, arena, read);
    segment_view_clear(&plan.view);
    return error;
}

KafkaError log_read(Log *log, const LogReadRequest *request, Arena *arena, LogRead *read)
{
    DiskError error = DISK_STALE;
    for (int attempt = 0; error == DISK_STALE && attempt < MAX_READ_ATTEMPTS; attempt++)
        error = try_read(log, request, arena, read);
    if (error)
        return error == DISK_STALE ? KAFKA_STORAGE_ERROR : log_check(log, error, "read");
    bool is_in_range = request->offset >= read->offsets.start && request->offset <= read->offsets.end;
    return is_in_range ? KAFKA_NONE : KAFKA_OFFSET_OUT_OF_RANGE;
}
