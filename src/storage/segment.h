/* segment.h - one stretch of a log: its batches, its two indexes, and its list of aborted transactions.
 *
 * Ownership  Reference counted. The log holds one reference, and each reader and slice another.
 * Locking    The log's lock, except where a function says otherwise.
 */
#pragma once

#include "base/refcount.h"
#include "record/batch.h"
#include "storage/index.h"

#define LOG_SUFFIX ".log"
#define OFFSET_INDEX_SUFFIX ".index"
#define TIME_INDEX_SUFFIX ".timeindex"
#define ABORT_INDEX_SUFFIX ".txnindex"
#define SNAPSHOT_SUFFIX ".snapshot"

/* A segment's files, in the order in which they are renamed. */
static const char *const SEGMENT_SUFFIXES[] = {LOG_SUFFIX, OFFSET_INDEX_SUFFIX, TIME_INDEX_SUFFIX, ABORT_INDEX_SUFFIX};

/* These follow one of the above. */
#define CLEANED_SUFFIX ".cleaned"
#define SWAP_SUFFIX ".swap"
#define DELETED_SUFFIX ".deleted"

/* An empty file: see log_seams.c. It ends as it does so that Kafka removes it when it takes over. */
#define SEAM_SUFFIX ".seam" DELETED_SUFFIX

/* "<directory>/<offset in 20 digits><suffix>" */
char *offset_file_path(const char *directory, int64_t offset, const char *suffix);

/* The suffix of such a file's name, or NULL if it is not one. */
const char *offset_file_parse(const char *name, int64_t *offset);

typedef struct {
    int64_t producer_id, first_offset, last_offset, last_stable_offset;
} AbortedTransaction;

enum { ABORT_BYTES = 34 }; /* in the file, where each starts with a version of two bytes */
AbortedTransaction abort_decode(const uint8_t entry[ABORT_BYTES]);

typedef struct {
    RefCount refs;
    int64_t base_offset;
    size_t size;
    const char *ending; /* of its files' names: nothing, or CLEANED_SUFFIX */
    CachedFile file;
    Index offsets, times;
    GByteArray *unsaved_aborts;
    int64_t saved_aborts_end; /* if not 0, the file has no marker from there on: a reader at the tail need not look */
    int64_t no_aborts_below;  /* a reader found none from this segment up to the one that holds this offset */
    bool may_have_aborts, aborts_are_unsynced;
    atomic_uint cuts; /* a reader that sees this change cannot trust what it read */
    unsigned index_builds;
    bool is_held_for_readers;
    bool has_seam;            /* its SEAM_SUFFIX file exists */
    bool is_padded;           /* the file may be longer than `size` */
    bool indexes_are_trusted; /* they were built or checked against every batch by this process */
    bool is_damaged;          /* the batches from `end_offset` on cannot be read */
    struct RecentBatches *recent;

    /* The indexes and the rest are valid only once the segment is inspected, as the active one always is. */
    bool is_inspected;
    int64_t end_offset;
    int64_t max_timestamp, offset_of_max_timestamp;
    size_t last_indexed_position;
} Segment;

/* Touches no file. Go on with segment_create(), or set `size`. */
Segment *segment_new(Disk *disk, const char *directory, int64_t base_offset);
Segment *segment_new_cleaned(Disk *disk, const char *directory, int64_t base_offset);
DiskError segment_create(Segment *segment, size_t preallocated_bytes);
Segment *segment_ref(Segment *segment);
void segment_unref(Segment *segment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Segment, segment_unref)

char *segment_path(const Segment *segment, const char *suffix);
DiskError segment_modified_ms(const Segment *segment, int64_t *time_ms);

/* Call before its files are renamed. Those who still hold the segment can go on reading its batches. */
void segment_retire(Segment *segment);

/* After its directory has been renamed. Nobody else may be using the segment. */
void segment_relocate(Segment *segment, const char *directory);

/* Whether the index can express the offset. */
static inline bool segment_can_hold(const Segment *segment, int64_t offset)
{
    return offset - segment->base_offset <= INT32_MAX;
}

/* Takes account of a batch that is in the file at `segment->size`. */
void segment_add_batch(Segment *segment, const BatchHeader *header, int32_t index_interval_bytes);

/* Call just before segment_add_batch(), to let readers find the batch without any I/O. */
void segment_remember_next_batch(Segment *segment);

void segment_add_abort(Segment *segment, AbortedTransaction aborted);

/* Appends to an array of AbortedTransaction those whose markers are in this segment, at or after `from`, until the
 * array holds `max_count`. */
DiskError segment_read_aborts(Segment *segment, int64_t from, size_t max_count, GArray *aborts);
/* For segment.c. */
DiskError segment_save_aborts(Segment *segment);
DiskError segment_cut_aborts(Segment *segment, int64_t offset, const GString *aborts);

DiskError segment_save_indexes(Segment *segment);
DiskError segment_save_full_index_blocks(Segment *segment);

/* Leaves the files as Kafka expects those of a segment that is not being written. */
DiskError segment_seal(Segment *segment);

/* Finds the end offset and the greatest timestamp from the indexes' last entries and the batches after them, if that
 * has not been done. DISK_DAMAGED if they do not agree, or the file ends inside a batch. */
DiskError segment_inspect(Segment *segment);

/* Builds both indexes afresh from the batches' headers, as far as those can be read. */
DiskError segment_rebuild_indexes(Segment *segment, int32_t index_interval_bytes);

/* For when a lookup meets damage. Rebuilds the indexes once, unless the damage is in the batches: then the old ones
 * are the only way past it. */
DiskError segment_repair(Segment *segment, int32_t index_interval_bytes);

/* Forgets every batch and empties all three indexes, ready for the batches to be added again. */
DiskError segment_reset(Segment *segment);

/* Drops the batch that holds `offset` and all after it. Needs no new descriptor between segment_hold_files() and
 * segment_release_files(), so it cannot stop halfway for want of one. */
DiskError segment_cut(Segment *segment, int64_t offset, int32_t index_interval_bytes, const GString *aborts);
DiskError segment_hold_files(Segment *segment, GString **aborts);
void segment_release_files(Segment *segment);

/* A search for the first batch that ends at or after an offset. It begins under the log's lock, and does any I/O
 * when it is finished, for which no lock is needed. */
typedef struct {
    Segment *segment;
    int64_t offset;
    size_t limit;
    bool is_settled;
    IndexSearch search;
    size_t position, batch_size; /* the limit and 0 if there is no such batch */
} Seek;

Seek seek_begin(Segment *segment, int64_t offset);
DiskError seek_finish(Seek *seek);
