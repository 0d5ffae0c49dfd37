/* records.h - records whose keys and values are the formats of protocol/messages.
 *
 * What cannot be read is logged with its offset and passed over, so that it costs no more than itself.
 *
 * Threads  One at a time.
 */
#pragma once

#include "protocol/codec.h"
#include "record/builder.h"

typedef struct {
    const FormatSchema *format;
    int16_t version;
    const void *value; /* NULL for a tombstone's */
} Formatted;

/* `scratch` is left empty. */
void batch_add_formatted(BatchBuilder *batch, Buffer *scratch, int64_t timestamp, Formatted key, Formatted value);

/* Usually part of a larger struct, which `take` finds with CONTAINER_OF. */
typedef struct RecordReader {
    const char *label; /* of the partition */
    void (*take)(struct RecordReader *reader, const BatchHeader *header, const Record *record);
    Arena arena; /* holds what is decoded until the end of the batch */
} RecordReader;

/* `batch` is exactly one entry whose header reads. */
void reader_take_batch(RecordReader *reader, Bytes batch);

/* Of a tombstone, only the key is set. */
bool reader_decode(RecordReader *reader, const Record *record, const FormatSchema *key_format, void *key,
                   const FormatSchema *value_format, void *value);

/* For a value that decodes, but that no coordinator could have written. */
void reader_reject(const RecordReader *reader, const Record *record, const char *cause);
