/* segment_seek.c - from an offset to a position: by the ring of recent batches, or else by the index and a scan. */
#include "storage/scanner.h"
#include "storage/segment.h"

/* Most of a broker's thousands of partitions see few batches, so the ring starts small. */
enum { FIRST_RECENT_BATCHES = 4, RECENT_BATCHES = 64 };

typedef struct {
    uint32_t
        from_offset; /* relative: the end of the batch before, so that gaps belong to the batch that follows them */
    uint32_t position;
} RecentBatch;

/* The last batches of the segment, without a break. */
struct RecentBatches {
    size_t added;
    RecentBatch ring[];
};

void segment_remember_next_batch(Segment *segment)
{
    size_t added = segment->recent ? segment->recent->added : 0;
    if (added == 0 || added == FIRST_RECENT_BATCHES)
        segment->recent =
            g_realloc(segment->recent, sizeof(struct RecentBatches) +
                                           (added ? RECENT_BATCHES : FIRST_RECENT_BATCHES) * sizeof(RecentBatch));
    segment->recent->ring[added % RECENT_BATCHES] =
        (RecentBatch){(uint32_t)(segment->end_offset - segment->base_offset), (uint32_t)segment->size};
    segment->recent->added = added + 1;
}

static bool seek_recent(Seek *seek, const struct RecentBatches *recent)
{
    size_t batch_end = seek->limit;
    for (size_t back = 1; back <= MIN(recent->added, RECENT_BATCHES); back++) {
        const RecentBatch *batch = &recent->ring[(recent->added - back) % RECENT_BATCHES];
        if (seek->segment->base_offset + batch->from_offset <= seek->offset) {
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
