#include "shard/records.h"

#include <inttypes.h>

#include "base/logging.h"

void batch_add_formatted(BatchBuilder *batch, Buffer *scratch, int64_t timestamp, Formatted key, Formatted value)
{
    encode_format(scratch, key.format, key.version, key.value);
    size_t key_size = scratch->size;
    if (value.value)
        encode_format(scratch, value.format, value.version, value.value);
    batch_builder_add(batch,
                      &(Record){.offset = batch->count,
                                .timestamp = timestamp,
                                .key = {scratch->data, key_size},
                                .value = {value.value ? scratch->data + key_size : NULL, scratch->size - key_size}});
    scratch->size = 0;
}

static void report(const RecordReader *reader, int64_t offset, const char *what, const char *cause)
{
    LOG_LIMITED(LEVEL_ERROR, "Skipped what is at offset %" PRId64 " of %s, which cannot be read: %s %s", offset,
                reader->label, what, cause);
}

void reader_reject(const RecordReader *reader, const Record *record, const char *cause)
{
    report(reader, record->offset, "in its value,", cause);
}

static bool decode(RecordReader *reader, const Record *record, const FormatSchema *format, Bytes bytes, void *value)
{
    DecodeError error;
    if (decode_format(format, bytes, &reader->arena, value, &error))
        return true;
    const char *part = bytes.data == record->key.data ? "key" : "value";
    report(reader, record->offset, arena_printf(&reader->arena, "in its %s, %s", part, error.field).data, error.cause);
    return false;
}

bool reader_decode(RecordReader *reader, const Record *record, const FormatSchema *key_format, void *key,
                   const FormatSchema *value_format, void *value)
{
    return decode(reader, record, key_format, record->key, key) &&
           (!record->value.data || decode(reader, record, value_format, record->value, value));
}

void reader_take_batch(RecordReader *reader, Bytes batch)
{
    g_auto(RecordIterator) records = record_iterator_open(batch);
    if (!batch_checksum_matches(batch)) {
        report(reader, records.header.base_offset, "the batch", "has a wrong checksum");
        return;
    }
    for (Record record; record_iterator_next(&records, &record);)
        reader->take(reader, &records.header, &record);
    if (records.status != RECORDS_OK)
        report(reader, records.header.base_offset, "the batch", "has malformed records");
    arena_reset(&reader->arena);
}
