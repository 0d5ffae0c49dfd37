/* varint.h - the zigzag varints of records. Readers return where they stopped, or NULL if the bytes are malformed. */
#pragma once

#include <glib.h>

#include "base/bytes.h"

enum { MAX_VARINT_BYTES = 5, MAX_VARLONG_BYTES = 10 };

static inline const uint8_t *varint_read_raw(const uint8_t *at, const uint8_t *end, int max_bytes, uint64_t *raw)
{
    /* Nearly every number in a record takes one byte or two. */
    if (G_LIKELY(at < end && at[0] < 0x80)) {
        *raw = at[0];
        return at + 1;
    }
    if (G_LIKELY(end - at >= 2 && at[1] < 0x80)) {
        *raw = (at[0] & 0x7fu) | (unsigned)at[1] << 7;
        return at + 2;
    }
    *raw = 0;
    for (int shift = 0; shift < 7 * max_bytes && at < end; shift += 7) {
        *raw |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80)
            return at;
    }
    return NULL;
}

static inline const uint8_t *varint_read(const uint8_t *at, const uint8_t *end, int32_t *value)
{
    uint64_t raw;
    at = varint_read_raw(at, end, MAX_VARINT_BYTES, &raw);
    *value = (int32_t)((uint32_t)raw >> 1 ^ -(uint32_t)(raw & 1));
    return at;
}

static inline const uint8_t *varlong_read(const uint8_t *at, const uint8_t *end, int64_t *value)
{
    uint64_t raw;
    at = varint_read_raw(at, end, MAX_VARLONG_BYTES, &raw);
    *value = (int64_t)(raw >> 1 ^ -(raw & 1));
    return at;
}

static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline size_t varint_size(int64_t value)
{
    return (size_t)(64 - __builtin_clzll(zigzag(value) | 1) + 6) / 7;
}

static inline uint8_t *varint_write(uint8_t *at, int64_t value)
{
    uint64_t raw = zigzag(value);
    for (; raw >= 0x80; raw >>= 7)
        *at++ = (uint8_t)(raw | 0x80);
    *at++ = (uint8_t)raw;
    return at;
}
