/* keyed_records.h - reads a batch's records a little ahead of their use, each with its key's place in a map.
 *
 * Nearly every look into a large map misses the processor's cache. Begun early, many of those waits overlap.
 * Ownership and locking are those of a RecordIterator.
 */
#pragma once

#include "record/iterator.h"
#include "storage/key_map.h"

enum { RECORDS_READ_AHEAD = 16 };

typedef struct {
    Record record;
    KeyHash hash; /* if it has a key */
} KeyedRecord;

typedef struct {
    RecordIterator iterator;
    const KeyMap *map;
    unsigned read_count, taken_count;
    KeyedRecord ring[RECORDS_READ_AHEAD];
} KeyedRecords;

static inline void keyed_records_open(KeyedRecords *records, Bytes batch, const KeyMap *map)
{
    records->iterator = record_iterator_open(batch);
    records->map = map;
    records->read_count = records->taken_count = 0;
}

/* NULL at the end, and at the first fault. It is valid until the next call. */
static inline const KeyedRecord *keyed_records_next(KeyedRecords *records)
{
    for (; records->read_count - records->taken_count < RECORDS_READ_AHEAD; records->read_count++) {
        KeyedRecord *next = &records->ring[records->read_count % RECORDS_READ_AHEAD];
        if (!record_iterator_next(&records->iterator, &next->record))
            break;
        if (next->record.key.data)
            next->hash = key_map_hash(records->map, next->record.key);
    }
    return records->taken_count < records->read_count ? &records->ring[records->taken_count++ % RECORDS_READ_AHEAD]
                                                      : NULL;
}

static inline void keyed_records_close(KeyedRecords *records)
{
    record_iterator_close(&records->iterator);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyedRecords, keyed_records_close)
