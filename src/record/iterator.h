/* iterator.h - reads the records of one entry of a log, in any format and codec.
 *
 *     g_auto(RecordIterator) records = record_iterator_open(batch);
 *     for (Record record; record_iterator_next(&records, &record);)
 *         ...
 *     if (records.status != RECORDS_OK)
 *
 * Ownership  A record borrows from the entry or from the iterator, until that is closed.
 * Threads    One at a time.
 * Locking    A compressed entry takes one of a few shared slots until it is closed, and may wait for one. So a thread
 *            has one iterator open at a time, and meanwhile waits for no socket and no partition's or log's lock.
 */
#pragma once

#include "record/batch.h"

typedef struct {
    int64_t offset;
    int64_t timestamp; /* the batch's under log-append time, and NO_TIMESTAMP in format 0 */
    Bytes key, value;  /* `data` is NULL for null, which differs from empty */
    int32_t header_count;
    Bytes headers; /* still encoded */
} Record;

typedef enum {
    RECORDS_OK,
    RECORDS_INVALID,    /* lengths, counts or offsets that contradict each other */
    RECORDS_CORRUPT,    /* a message inside a compressed one has a wrong checksum or an impossible size */
    RECORDS_UNREADABLE, /* the codec gave up, or a key or value runs past the end of its message */
    RECORDS_TOO_LARGE,  /* more than MAX_DECOMPRESSED_BYTES */
} RecordsStatus;

typedef struct {
    BatchHeader header;
    RecordsStatus status;
    Bytes message; /* in formats 0 and 1, all of the latest record */

    /* The rest is private. */
    const uint8_t *next, *end;
    int32_t records_left;
    int64_t base_offset, base_timestamp;
    struct Decompressor *decompressor;
} RecordIterator;

/* `batch` is exactly one entry whose header reads. Its own checksum is not looked at. */
RecordIterator record_iterator_open(Bytes batch);

/* False at the end, and at the first fault, which `status` then names. */
bool record_iterator_next(RecordIterator *iterator, Record *record);

void record_iterator_close(RecordIterator *iterator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordIterator, record_iterator_close)
