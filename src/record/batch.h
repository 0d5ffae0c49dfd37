/* batch.h - the header of an entry in a log: a record batch (format 2), or a message (formats 0 and 1). */
#pragma once

#include <glib.h>

#include "base/bytes.h"

typedef enum { CODEC_NONE, CODEC_GZIP, CODEC_SNAPPY, CODEC_LZ4, CODEC_ZSTD } Codec;

enum {
    BATCH_PREFIX_BYTES = 12, /* the offset and the size, which the size does not count */
    BATCH_HEADER_BYTES = 61, /* of format 2; the older headers are shorter */
    NO_TIMESTAMP = -1,
    NO_PRODUCER_ID = -1,
};

/* Fields that a format lacks are -1 or false. */
typedef struct {
    size_t size; /* of the whole entry, prefix included */
    int8_t magic;
    Codec codec;
    int64_t base_offset; /* a compressed message names only its last offset, which then stands here too */
    int64_t last_offset;
    int64_t max_timestamp;
    int64_t delete_horizon_ms; /* if it has one: when compaction may remove its tombstones, or its marker */
    int32_t leader_epoch;
    int64_t producer_id;
    int16_t producer_epoch;
    int32_t base_sequence;
    bool has_log_append_time, is_transactional, is_control, has_delete_horizon;
} BatchHeader;

typedef enum {
    BATCH_OK,
    BATCH_INCOMPLETE, /* the bytes end inside the header */
    BATCH_CORRUPT,    /* an impossible size, format or codec */
} BatchStatus;

/* Reads the header at the start of `bytes`. The rest of the entry need not be there: compare `header->size`. */
BatchStatus batch_read_header(Bytes bytes, BatchHeader *header);

/* `batch` is exactly one entry whose header reads. */
bool batch_checksum_matches(Bytes batch);

/* Computes and stores the checksum of exactly one entry. */
void batch_seal(MutableBytes batch);

/* Sequences wrap to 0 after INT32_MAX. */
static inline int32_t sequence_after(int32_t sequence, int64_t steps)
{
    return (int32_t)((sequence + steps) & INT32_MAX);
}
