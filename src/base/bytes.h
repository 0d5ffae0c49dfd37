/* bytes.h - borrowed views of memory, and big-endian integers at any alignment. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

typedef struct {
    uint8_t *data;
    size_t size;
} MutableBytes;

static inline Bytes bytes_of(MutableBytes bytes)
{
    return (Bytes){bytes.data, bytes.size};
}

static inline int16_t load_int16(const uint8_t *at)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return (int16_t)be16toh(value);
}

static inline int32_t load_int32(const uint8_t *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return (int32_t)be32toh(value);
}

static inline int64_t load_int64(const uint8_t *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return (int64_t)be64toh(value);
}

static inline void store_int16(uint8_t *at, int16_t value)
{
    uint16_t wire = htobe16((uint16_t)value);
    memcpy(at, &wire, sizeof wire);
}

static inline void store_int32(uint8_t *at, int32_t value)
{
    uint32_t wire = htobe32((uint32_t)value);
    memcpy(at, &wire, sizeof wire);
}

static inline void store_int64(uint8_t *at, int64_t value)
{
    uint64_t wire = htobe64((uint64_t)value);
    memcpy(at, &wire, sizeof wire);
}
