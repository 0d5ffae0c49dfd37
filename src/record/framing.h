/* framing.h - how Kafka's clients frame the blocks of snappy and LZ4. */
#pragma once

#include <xxhash.h>

#include "base/bytes.h"

/* The stream format of snappy-java: a signature, two versions, then blocks that each follow their length. */
static const uint8_t XERIAL_HEADER[] = {0x82, 'S', 'N', 'A', 'P', 'P', 'Y', 0, 0, 0, 0, 1, 0, 0, 0, 1};
enum { XERIAL_SIGNATURE_BYTES = 8 };

static const uint8_t LZ4_SIGNATURE[] = {0x04, 0x22, 0x4d, 0x18};
enum {
    LZ4_FLAG_CONTENT_CHECKSUM = 0x04,
    LZ4_FLAG_CONTENT_SIZE = 0x08,
    LZ4_FLAG_BLOCK_CHECKSUM = 0x10,
    LZ4_FLAGS_REQUIRED = 0x60, /* version 1, with independent blocks */
    LZ4_BLOCKS_OF_64_KIB = 0x40,
};
#define LZ4_BLOCK_IS_STORED 0x80000000u

/* The byte that follows a frame's descriptor, which ends at `end`. Format 0 wrongly counts the signature in. */
static inline uint8_t lz4_header_checksum(const uint8_t *frame, const uint8_t *end, int8_t magic)
{
    const uint8_t *start = magic == 0 ? frame : frame + sizeof LZ4_SIGNATURE;
    return (uint8_t)(XXH32(start, (size_t)(end - start), 0) >> 8);
}

static inline uint32_t load_little_endian32(const uint8_t *at)
{
    return __builtin_bswap32((uint32_t)load_int32(at));
}

static inline void store_little_endian32(uint8_t *at, uint32_t value)
{
    store_int32(at, (int32_t)__builtin_bswap32(value));
}
