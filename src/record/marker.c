/* The key is a version and a type, and the value a version and the coordinator's epoch. Some clients parse both. */
#include "record/marker.h"

#include "record/builder.h"

enum { VERSION_BYTES = 2, KEY_BYTES = 4, VALUE_BYTES = 6, TYPE_ABORT = 0, TYPE_COMMIT = 1 };

bool marker_read(const Record *record, Marker *marker)
{
    if (record->key.size < KEY_BYTES || record->value.size < VALUE_BYTES)
        return false;
    int16_t type = load_int16(record->key.data + VERSION_BYTES);
    *marker = (Marker){type == TYPE_COMMIT, load_int32(record->value.data + VERSION_BYTES)};
    return type == TYPE_ABORT || type == TYPE_COMMIT;
}

bool marker_read_batch(Bytes batch, Marker *marker)
{
    g_auto(RecordIterator) records = record_iterator_open(batch);
    Record record;
    return record_iterator_next(&records, &record) && marker_read(&record, marker);
}

void marker_write_batch(Marker marker, int64_t producer_id, int16_t producer_epoch, int64_t timestamp, Buffer *output)
{
    uint8_t key[KEY_BYTES] = {0};
    uint8_t value[VALUE_BYTES] = {0};
    store_int16(key + VERSION_BYTES, marker.commits ? TYPE_COMMIT : TYPE_ABORT);
    store_int32(value + VERSION_BYTES, marker.coordinator_epoch);

    g_auto(BatchBuilder) builder = batch_builder_new(2, CODEC_NONE);
    builder.header.producer_id = producer_id;
    builder.header.producer_epoch = producer_epoch;
    builder.header.is_transactional = true;
    builder.header.is_control = true;
    batch_builder_add(&builder,
                      &(Record){.timestamp = timestamp, .key = {key, sizeof key}, .value = {value, sizeof value}});
    batch_builder_finish(&builder, output);
}
