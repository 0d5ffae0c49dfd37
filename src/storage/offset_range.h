/* offset_range.h - the offsets that a log can have. No checksum covers those in batches, indexes or checkpoints. */
#pragma once

#include "record/batch.h"

/* No log grows this far, so anything beyond is damage. Below it, no sum of an offset and a count overflows. */
#define MAX_LOG_END (INT64_MAX / 2)

static inline bool is_possible_offset(int64_t offset)
{
    return offset >= 0 && offset <= MAX_LOG_END;
}

static inline bool has_possible_offsets(const BatchHeader *header)
{
    return header->base_offset >= 0 && header->base_offset <= header->last_offset && header->last_offset < MAX_LOG_END;
}

/* Where recovery lets the batches of a segment end. `next_base_offset` is negative for the last segment. */
static inline int64_t segment_offset_limit(int64_t base_offset, int64_t next_base_offset)
{
    return next_base_offset >= 0 ? next_base_offset : base_offset + INT32_MAX + 1;
}
