/* format.h - where the fields of batches and messages lie. Only this folder knows. */
#pragma once

#include "record/batch.h"

/* Byte positions. The first three are the same in every format. */
enum {
    AT_OFFSET = 0,
    AT_SIZE = 8,
    AT_MAGIC = 16,

    BATCH_AT_LEADER_EPOCH = 12,
    BATCH_AT_CHECKSUM = 17,
    BATCH_AT_ATTRIBUTES = 21,
    BATCH_AT_LAST_OFFSET_DELTA = 23,
    BATCH_AT_BASE_TIMESTAMP = 27,
    BATCH_AT_MAX_TIMESTAMP = 35,
    BATCH_AT_PRODUCER_ID = 43,
    BATCH_AT_PRODUCER_EPOCH = 51,
    BATCH_AT_BASE_SEQUENCE = 53,
    BATCH_AT_RECORD_COUNT = 57,

    MESSAGE_AT_CHECKSUM = 12,
    MESSAGE_AT_ATTRIBUTES = 17,
    MESSAGE_AT_TIMESTAMP = 18, /* format 1 only */
};

enum {
    ATTRIBUTE_CODEC = 0x07,
    ATTRIBUTE_LOG_APPEND_TIME = 0x08,
    ATTRIBUTE_TRANSACTIONAL = 0x10,
    ATTRIBUTE_CONTROL = 0x20,
    ATTRIBUTE_DELETE_HORIZON = 0x40, /* which then stands in for the base timestamp */
};

enum { SMALLEST_ENTRY_BYTES = 26 }; /* a message of format 0 with neither key nor value */

/* Where the records of a batch start, or the key of a message. */
static inline size_t format_header_bytes(int8_t magic)
{
    return magic == 2 ? BATCH_HEADER_BYTES : MESSAGE_AT_TIMESTAMP + (magic == 0 ? 0 : sizeof(int64_t));
}

static inline size_t format_smallest_entry(int8_t magic)
{
    return format_header_bytes(magic) + (magic == 2 ? 0 : 2 * sizeof(int32_t));
}

/* Offsets and timestamps come from outside, so sums of them wrap, as they do in every Java reader. */
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_subtract(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline size_t format_load_size(const uint8_t *entry)
{
    return BATCH_PREFIX_BYTES + (size_t)load_int32(entry + AT_SIZE);
}

/* Most callers want a field or two, and the compiler then drops the rest. */
#define FORMAT_INLINE __attribute__((always_inline)) static inline

FORMAT_INLINE BatchHeader format_load_batch_header(const uint8_t *batch)
{
    int attributes = load_int16(batch + BATCH_AT_ATTRIBUTES);
    int64_t base_offset = load_int64(batch + AT_OFFSET);
    return (BatchHeader){
        .size = format_load_size(batch),
        .magic = 2,
        .codec = attributes & ATTRIBUTE_CODEC,
        .base_offset = base_offset,
        .last_offset = wrapping_add(base_offset, load_int32(batch + BATCH_AT_LAST_OFFSET_DELTA)),
        .max_timestamp = load_int64(batch + BATCH_AT_MAX_TIMESTAMP),
        .delete_horizon_ms = load_int64(batch + BATCH_AT_BASE_TIMESTAMP),
        .leader_epoch = load_int32(batch + BATCH_AT_LEADER_EPOCH),
        .producer_id = load_int64(batch + BATCH_AT_PRODUCER_ID),
        .producer_epoch = load_int16(batch + BATCH_AT_PRODUCER_EPOCH),
        .base_sequence = load_int32(batch + BATCH_AT_BASE_SEQUENCE),
        .has_log_append_time = attributes & ATTRIBUTE_LOG_APPEND_TIME,
        .is_transactional = attributes & ATTRIBUTE_TRANSACTIONAL,
        .is_control = attributes & ATTRIBUTE_CONTROL,
        .has_delete_horizon = attributes & ATTRIBUTE_DELETE_HORIZON,
    };
}

FORMAT_INLINE BatchHeader format_load_message_header(const uint8_t *message)
{
    bool has_timestamp = message[AT_MAGIC] == 1;
    return (BatchHeader){
        .size = format_load_size(message),
        .magic = (int8_t)message[AT_MAGIC],
        .codec = message[MESSAGE_AT_ATTRIBUTES] & ATTRIBUTE_CODEC,
        .base_offset = load_int64(message + AT_OFFSET),
        .last_offset = load_int64(message + AT_OFFSET),
        .max_timestamp = has_timestamp ? load_int64(message + MESSAGE_AT_TIMESTAMP) : NO_TIMESTAMP,
        .leader_epoch = -1,
        .producer_id = NO_PRODUCER_ID,
        .producer_epoch = -1,
        .base_sequence = -1,
        .has_log_append_time = has_timestamp && (message[MESSAGE_AT_ATTRIBUTES] & ATTRIBUTE_LOG_APPEND_TIME),
    };
}

/* Reads a header of format 0, 1 or 2 that is all there, without judging its fields. */
FORMAT_INLINE BatchHeader format_load_header(const uint8_t *entry)
{
    return entry[AT_MAGIC] == 2 ? format_load_batch_header(entry) : format_load_message_header(entry);
}

/* The CRC-32 of the older formats, whatever format the message claims to have. */
bool message_checksum_matches(Bytes message);
