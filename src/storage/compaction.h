/* compaction.h - one cleaning of a log: learn the keys of its dirty part, then write its segments again without the
 * records that those replace.
 *
 * Threads  One at a time, without the log's lock, and while the log's `cleaning.is_under_way`.
 */
#pragma once

#include "storage/log_private.h"
#include "storage/throttle.h"

typedef struct {
    int64_t first_dirty;
    int64_t start, end; /* the bases of the first segment to clean, and of the first to leave alone */
    uint64_t truncations;
    size_t map_bytes;
    double map_load_factor;
    Throttle *throttle;
} CompactionPlan;

typedef struct {
    int64_t cleaned_offset;    /* below the plan's end if the keys did not all fit */
    int64_t latest_horizon_ms; /* of the tombstones and markers that wait for one, or -1 */
    bool awaits_replicas;      /* some were kept past it, for a replica that may lack them */
    size_t bytes_before, bytes_after, key_count;
} CompactionResult;

/* ECANCELED if the throttle is stopped, and DISK_STALE if the log changes under the plan. Whatever the error, the
 * segments that were swapped by then stay, and the log holds every key's last record. */
DiskError compact(Log *log, const CompactionPlan *plan, CompactionResult *result);
