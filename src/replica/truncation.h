/* truncation.h - where a follower cuts its log so that it agrees with a new leader's. Pure.
 *
 * Two logs that have the same epoch at an offset agree up to that offset. The follower names its latest epoch, and the
 * leader answers with its own greatest epoch that is not above it, and where that epoch ends.
 */
#pragma once

#include "storage/log.h"

typedef struct {
    int64_t offset;
    bool is_final; /* otherwise cut there, and ask again about what is then the latest epoch */
} Truncation;

/* `ours` is the follower's own answer to the same question about `leaders.epoch`. */
static inline Truncation truncation_point(EpochEnd leaders, EpochEnd ours, LogOffsets offsets)
{
    /* The leader keeps no epochs, and only committed records are sure to be in its log. */
    if (leaders.end_offset < 0)
        return (Truncation){offsets.high_watermark, true};
    if (leaders.epoch < 0 || ours.end_offset < 0)
        return (Truncation){MIN(leaders.end_offset, offsets.end), true};
    /* We never saw the leader's epoch, so the logs part somewhere before it. */
    if (ours.epoch != leaders.epoch)
        return (Truncation){MIN(ours.end_offset, offsets.end), false};
    return (Truncation){MIN(MIN(leaders.end_offset, ours.end_offset), offsets.end), true};
}

/* The leader's side, for a fetch that names the follower's latest epoch. `leaders` is its answer about that epoch. */
static inline bool log_has_diverged(EpochEnd leaders, int32_t last_fetched_epoch, int64_t fetch_offset)
{
    return leaders.epoch < last_fetched_epoch || leaders.end_offset < fetch_offset;
}
