/* draft.h - the segment that compaction writes beside a log, and its swap for the ones that it replaces.
 *
 * A log may be deleted at any time, and another made under its name. So a draft names its files only under the log's
 * lock, while the log is usable, and otherwise keeps their descriptors.
 *
 * Threads  One at a time, without the log's lock.
 */
#pragma once

#include "base/buffer.h"
#include "storage/log_private.h"

/* Give it the log and its count of truncations, and leave the rest zeroed. */
typedef struct {
    Log *log;
    uint64_t truncations;
    Segment *segment; /* NULL until it is opened */
    bool holds_files;
    int32_t index_interval_bytes;
    Buffer unwritten;
} Draft;

/* With the log's lock held. DISK_STALE if the log was truncated or deleted, or is no longer to be compacted. */
DiskError draft_check_log(const Draft *draft);

DiskError draft_open(Draft *draft, int64_t base_offset);
DiskError draft_add(Draft *draft, Bytes batch);

/* Syncs the draft, and puts it in the place of the segments from its base up to `end_offset`. The directory is left
 * for the log's next flush to sync. `aborts` holds AbortedTransaction. */
DiskError draft_swap(Draft *draft, int64_t end_offset, const GArray *aborts, int64_t modified_ms);

/* Removes the files, unless they were swapped in. The draft may then be opened again. */
void draft_close(Draft *draft);
