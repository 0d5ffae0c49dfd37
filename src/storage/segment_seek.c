/* segment_seek.c - from an offset to a position: by the ring of recent batches, or else by the index and a scan. */
#include "storage/scanner.h"
#include "storage/segment.h"

enum { RECENT_BATCHES = 64 };

typedef struct {
    int64_t from_offset; /* the end of the batch before, so that gaps belong to the batch that follows them */
    size_t position;
} RecentBatch;

/* The last batches of the segment, without a break. */
struct RecentBatches {
    size_t added;
    RecentBatch ring[RECENT_BATCHES];
};

void segment_remember_next_batch(Segment *segment)
{
    if (!segment->recent)
        segment->recent = g_new0(struct RecentBatches, 1);
    struct RecentBatches *recent = segment->recent;
    recent->ring[recent->added++ % RECENT_BATCHES] = (RecentBatch){segment->end_offset, segment->size};
}

static bool seek_recent(Seek *seek, const struct RecentBatches *recent)
{
    size_t batch_end = seek->limit;
    for (size_t back = 1; back <= MIN(recent->added, RECENT_BATCHES); back++) {
        const RecentBatch *batch = &recent->ring[(recent->added - back) % RECENT_BATCHES];
        if (batch->from_offset <= seek->offset) {
            seek->position = batch->position;
            seek->batch_size = batch_end - batch->position;
            return true;
        }
        batch_end = batch->position;
    }
    return false;
}

Seek seek_begin(Segment *segment, int64_t offset)
{
    Seek seek = {.segment = segment, .offset = offset, .limit = segment->size, .position = segment->size};
    seek.is_settled = offset >= segment->end_offset || (segment->recent && seek_recent(&seek, segment->recent));
    if (!seek.is_settled)
        seek.search = index_search_begin(&segment->offsets, offset - segment->base_offset);
    return seek;
}

DiskError seek_finish(Seek *seek)
{
    if (seek->is_settled)
        return 0;
    DISK_TRY(index_search_finish(&seek->search));
    IndexEntry entry = seek->search.found;
    int64_t base_offset = seek->segment->base_offset;

    g_auto(Scanner) scanner = scanner_start(&seek->segment->file, (size_t)entry.value, seek->limit, SCAN_HEADERS);
    while (scanner_next(&scanner)) {
        const BatchHeader *header = &scanner.header;
        /* A wrong entry could skip records. Old Kafkas indexed a compressed message by an offset that its header lacks.
         */
        bool starts_past_entry = entry.value > 0 && scanner.position == (size_t)entry.value &&
                                 header->base_offset - base_offset > entry.key &&
                                 (header->magic >= 2 || header->codec == CODEC_NONE);
        if (header->base_offset < base_offset || starts_past_entry)
            return DISK_DAMAGED;
        if (header->last_offset >= seek->offset) {
            seek->position = scanner.position;
            seek->batch_size = header->size;
            seek->is_settled = true;
            return 0;
        }
    }
    return scanner.error ?: DISK_DAMAGED; /* the offset is below the segment's end, so some batch must reach it */
}
