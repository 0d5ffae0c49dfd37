/* log_read.h - a look at one segment that begins under the log's lock and does its I/O outside it. */
#pragma once

#include "storage/log_private.h"

/* A look that was overtaken by a truncation, or that had an index rebuilt, starts again at most this often. */
enum { MAX_READ_ATTEMPTS = 8 };

typedef struct {
    Segment *segment;
    unsigned cuts, index_builds;
    const LogDirectory *directory; /* once the log has moved, this one's faults are not held against it */
} SegmentView;

/* With the log's lock held. Releases the segment that was viewed before. */
DiskError segment_view_open(SegmentView *view, Log *log, guint number);
void segment_view_clear(SegmentView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SegmentView, segment_view_clear)

/* Without the lock. Takes the outcome of the I/O, and gives DISK_STALE if the look is worth starting again. */
DiskError segment_view_judge(const SegmentView *view, Log *log, DiskError error);
