/* wire.h - the little of Produce v7 and Fetch v4 that the load driver and the floor need.
 *
 * They stay clear of the broker's codec, so that a change to it cannot move the yardstick. Every request names one
 * topic and has an empty client id.
 */
#pragma once

#include "base/bytes.h"

enum { PRODUCE_KEY = 0, FETCH_KEY = 1, FETCH_VERSION = 4, FETCH_BYTES = 1 << 20, LENGTH_BYTES = 4 };

/* Places in a record batch. */
enum {
    BATCH_LENGTH_AT = 8,
    BATCH_CRC_AT = 17,
    BATCH_ATTRIBUTES_AT = 21,
    BATCH_LAST_DELTA_AT = 23,
    BATCH_COUNT_AT = 57,
    BATCH_RECORDS_AT = 61,
};

/* Writes a big-endian integer of `size` bytes, and moves past it. */
static inline void put(uint8_t **at, int size, int64_t value)
{
    while (size--)
        *(*at)++ = (uint8_t)(value >> (8 * size));
}

/* The size of the frame at `start`, its length included, or 0 unless all of it lies before `end`. */
static inline size_t whole_frame_size(const uint8_t *start, const uint8_t *end)
{
    if (end - start < LENGTH_BYTES || end - start - LENGTH_BYTES < load_int32(start))
        return 0;
    return LENGTH_BYTES + (size_t)load_int32(start);
}
