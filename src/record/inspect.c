#include "record/inspect.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/invariant.h"
#include "record/decompress.h"
#include "record/format.h"
#include "record/iterator.h"

typedef enum { FAULT_NONE, FAULT_MAGIC, FAULT_NO_KEY, FAULT_TIMESTAMP_RANGE, FAULT_TIMESTAMP_TYPE } Fault;

typedef struct {
    int32_t count;
    bool include_timestamp;
    Buffer listed; /* of ProduceRecordError */
} Faults;

static inline Fault find_fault(const RecordRules *rules, const RecordIterator *batch, const Record *record)
{
    if (batch->header.magic < 2 && batch->message.data[AT_MAGIC] != batch->header.magic)
        return FAULT_MAGIC;
    if (rules->requires_keys && !record->key.data)
        return FAULT_NO_KEY;
    if (rules->uses_log_append_time || record->timestamp == NO_TIMESTAMP)
        return batch->header.has_log_append_time ? FAULT_TIMESTAMP_TYPE : FAULT_NONE;
    bool is_in_range = wrapping_subtract(rules->now_ms, record->timestamp) <= rules->timestamp_before_max_ms &&
                       wrapping_subtract(record->timestamp, rules->now_ms) <= rules->timestamp_after_max_ms;
    return is_in_range ? FAULT_NONE : FAULT_TIMESTAMP_RANGE;
}

static const char *describe_message(Arena *arena, const RecordIterator *batch, const Record *record)
{
    const uint8_t *message = batch->message.data;
    int8_t magic = (int8_t)message[AT_MAGIC], attributes = (int8_t)message[MESSAGE_AT_ATTRIBUTES];
    const char *type = batch->header.has_log_append_time ? "LogAppendTime"
                       : batch->header.magic == 0        ? "NoTimestampType"
                                                         : "CreateTime";
    const char *time = magic > 0 ? arena_printf(arena, "%s=%" PRId64 ", ", type, record->timestamp).data : "";
    Str text = arena_printf(arena,
                            "LegacyRecordBatch(offset=%" PRId64 ", Record(magic=%d, attributes=%d, compression=none, "
                            "crc=%" PRIu32 ", %skey=%zu bytes, value=%zu bytes))",
                            record->offset, magic, attributes, (uint32_t)load_int32(message + MESSAGE_AT_CHECKSUM),
                            time, record->key.size, record->value.size);
    return text.data;
}

static const char *describe_record(const Inspection *inspection, const RecordIterator *batch, const Record *record)
{
    if (batch->header.magic < 2)
        return describe_message(inspection->arena, batch, record);
    bool is_partial = inspection->keeps_compressed_bytes;
    int null_size = is_partial ? -1 : 0;
    Str text = arena_printf(
        inspection->arena, "%sDefaultRecord(offset=%" PRId64 ", timestamp=%" PRId64 ", key=%d bytes, value=%d bytes)",
        is_partial ? "Partial" : "", record->offset, record->timestamp,
        record->key.data ? (int)record->key.size : null_size, record->value.data ? (int)record->value.size : null_size);
    return text.data;
}

__attribute__((cold, noinline)) static Str explain(const Inspection *inspection, Fault fault,
                                                   const RecordIterator *batch, const Record *record)
{
    const RecordRules *rules = inspection->rules;
    Arena *arena = inspection->arena;
    switch (fault) {
    case FAULT_MAGIC:
        return arena_printf(arena, "Record %s's magic does not match outer magic %d in topic partition %s",
                            describe_record(inspection, batch, record), batch->header.magic,
                            inspection->partition_name);
    case FAULT_NO_KEY:
        return arena_printf(arena, "Compacted topic cannot accept message without key in topic partition %s",
                            inspection->partition_name);
    case FAULT_TIMESTAMP_RANGE:
        return arena_printf(arena,
                            "Timestamp %" PRId64 " of message with offset %" PRId64 " is out of range. "
                            "The timestamp should be within [%" PRId64 ", %" PRId64 "]",
                            record->timestamp, record->offset,
                            wrapping_subtract(rules->now_ms, rules->timestamp_before_max_ms),
                            wrapping_add(rules->now_ms, rules->timestamp_after_max_ms));
    case FAULT_TIMESTAMP_TYPE:
        return arena_printf(
            arena, "Invalid timestamp type in message %s. Producer should not set timestamp type to LogAppendTime.",
            describe_record(inspection, batch, record));
    case FAULT_NONE:
        break;
    }
    UNREACHABLE();
}

static Str summarize(Arena *arena, const Faults *faults, ProduceRecordErrorArray listed)
{
    if (faults->include_timestamp)
        return STR("One or more records have been rejected due to invalid timestamp");
    const char *shown = "";
    for (size_t i = 0; i < MIN(listed.count, 3); i++)
        shown = arena_printf(arena, "%s%sRecordError(batchIndex=%d, message='%.*s')", shown, i ? ", " : "",
                             listed.items[i].batch_index, STR_ARGS(listed.items[i].batch_index_error_message))
                    .data;
    return arena_printf(arena,
                        "One or more records have been rejected due to %d record errors in total, and only showing "
                        "the first three errors at most: [%s]",
                        faults->count, shown);
}

__attribute__((cold, noinline)) static KafkaError refuse_records(const Inspection *inspection, const Faults *faults)
{
    RecordRefusal *refusal = inspection->refusal;
    refusal->records.items = arena_copy(inspection->arena, faults->listed.data, faults->listed.size);
    refusal->records.count = faults->listed.size / sizeof(ProduceRecordError);
    refusal->message = summarize(inspection->arena, faults, refusal->records);
    return faults->include_timestamp ? KAFKA_INVALID_TIMESTAMP : KAFKA_INVALID_RECORD;
}

__attribute__((cold, noinline)) static KafkaError refuse_batch(const Inspection *inspection, RecordsStatus status)
{
    switch (status) {
    case RECORDS_INVALID:
        return KAFKA_INVALID_RECORD;
    case RECORDS_CORRUPT:
        return KAFKA_CORRUPT_MESSAGE;
    case RECORDS_UNREADABLE: /* Kafka has no code for this either. */
        return KAFKA_UNKNOWN_SERVER_ERROR;
    case RECORDS_TOO_LARGE:
        inspection->refusal->message = arena_printf(
            inspection->arena, "The batch for %s decompresses to more than the limit of %zu MiB. Send smaller batches.",
            inspection->partition_name, MAX_DECOMPRESSED_BYTES / MIB);
        return KAFKA_MESSAGE_TOO_LARGE;
    case RECORDS_OK:
        break;
    }
    UNREACHABLE();
}

/* Every record that is produced passes this loop, so the iterator is compiled into it. */
__attribute__((flatten)) KafkaError inspect_records(Inspection *inspection, Bytes batch)
{
    const RecordRules *rules = inspection->rules;
    Faults faults = {0};
    int32_t index = 0, header_counts = 0;
    int64_t min_timestamp = NO_TIMESTAMP, max_timestamp = NO_TIMESTAMP, stray_offsets = 0;

    g_auto(RecordIterator) records = record_iterator_open(batch);
    for (Record record; record_iterator_next(&records, &record); index++) {
        min_timestamp = MIN(min_timestamp, record.timestamp);
        max_timestamp = MAX(max_timestamp, record.timestamp);
        stray_offsets |= record.offset ^ index;
        header_counts |= record.header_count;
        Fault fault = find_fault(rules, &records, &record);
        if (G_LIKELY(fault == FAULT_NONE))
            continue;
        faults.include_timestamp |= fault == FAULT_TIMESTAMP_RANGE || fault == FAULT_TIMESTAMP_TYPE;
        if (faults.count++ < MAX_RECORD_ERRORS) {
            ProduceRecordError error = {index, explain(inspection, fault, &records, &record)};
            buffer_append(&faults.listed, &error, sizeof error);
        }
    }

    inspection->max_timestamp = max_timestamp;
    inspection->offsets_count_from_zero = stray_offsets == 0;
    inspection->record_count += index;
    inspection->has_headers |= header_counts != 0;
    inspection->has_negative_timestamp |= min_timestamp < NO_TIMESTAMP;
    KafkaError error = records.status != RECORDS_OK ? refuse_batch(inspection, records.status)
                       : faults.count > 0           ? refuse_records(inspection, &faults)
                                                    : KAFKA_NONE;
    buffer_release(&faults.listed);
    return error;
}
