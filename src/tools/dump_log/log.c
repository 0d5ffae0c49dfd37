/* log.c - a segment's batches and records. */
#include <inttypes.h>

#include "base/error.h"
#include "record/details.h"
#include "record/marker.h"
#include "tools/dump_log/dump.h"
#include "tools/dump_log/files.h"
#include "tools/json_output.h"

typedef struct {
    Dump *dump;
    LogFile log;
    size_t position;
    int64_t last_offset; /* of a record, or -1 */
    Findings gaps, unreadable;
} Walk;

static void show_timestamp(Report *report, const BatchHeader *header, int64_t timestamp)
{
    const char *type = header->magic == 0            ? "NoTimestampType"
                       : header->has_log_append_time ? "LogAppendTime"
                                                     : "CreateTime";
    if (report->is_json)
        report_text(report, "timestampType", str_of(type));
    report_number(report, report->is_json ? "timestamp" : type, timestamp);
}

static int32_t sequence_at(const BatchHeader *header, int64_t offset)
{
    int64_t steps = (int64_t)((uint64_t)offset - (uint64_t)header->base_offset);
    return header->base_sequence < 0 ? -1 : sequence_plus(header->base_sequence, steps);
}

static void show_batch(Report *report, const LogFile *log, size_t position)
{
    static const char *const codecs[] = {"none", "gzip", "snappy", "lz4", "zstd"};
    const BatchHeader *header = &log->header;
    report_begin_row(report, "batch", "");
    if (header->magic == 2) {
        report_number(report, "baseOffset", header->base_offset);
        report_number(report, "lastOffset", header->last_offset);
        report_number(report, "count", batch_record_count(log->batch));
        report_number(report, "baseSequence", header->base_sequence);
        report_number(report, "lastSequence", sequence_at(header, header->last_offset));
        report_number(report, "producerId", header->producer_id);
        report_number(report, "producerEpoch", header->producer_epoch);
        report_number(report, "partitionLeaderEpoch", header->leader_epoch);
        report_flag(report, "isTransactional", header->is_transactional);
        report_flag(report, "isControl", header->is_control);
        report_optional(report, "deleteHorizonMs", header->has_delete_horizon ? header->delete_horizon_ms : -1);
    } else {
        report_number(report, "offset", header->last_offset);
    }
    report_number(report, "position", (int64_t)position);
    show_timestamp(report, header, header->max_timestamp);
    report_number(report, "size", (int64_t)header->size);
    report_number(report, "magic", header->magic);
    report_text(report, report->is_json ? "codec" : "compresscodec", str_of(codecs[header->codec]));
    report_number(report, "crc", batch_stored_checksum(log->batch));
    report_flag(report, report->is_json ? "isValid" : "isvalid", batch_checksum_matches(log->batch));
    report_end_row(report);
}

static void show_header_keys(Report *report, Bytes headers)
{
    json_t *array = report->is_json ? json_array() : NULL;
    g_autoptr(GString) list = g_string_new("[");
    const char *separator = "";
    for (Bytes key, value; record_next_header(&headers, &key, &value); separator = ",") {
        if (array)
            json_array_append_new(array, json_of_text((Str){(const char *)key.data, key.size}));
        g_string_append_len(g_string_append(list, separator), (const char *)key.data, (gssize)key.size);
    }
    g_string_append_c(list, ']');
    report_value(report, "headerKeys", array ?: json_of_text((Str){list->str, list->len}));
}

static void show_control(Report *report, const Record *record)
{
    Marker marker;
    if (marker_read(record, &marker)) {
        report_text(report, "endTxnMarker", marker.commits ? STR("COMMIT") : STR("ABORT"));
        report_number(report, "coordinatorEpoch", marker.coordinator_epoch);
    } else {
        /* Every control record's key is a version and a type. */
        int type = record->key.size < 2 * sizeof(int16_t) ? -1 : load_int16(record->key.data + sizeof(int16_t));
        report_value(report, "controlType", json_sprintf("UNKNOWN(%d)", type));
    }
}

static int64_t size_or_null(Bytes bytes)
{
    return bytes.data ? (int64_t)bytes.size : -1;
}

static void show_record_metadata(Report *report, const RecordIterator *records, const Record *record)
{
    const BatchHeader *header = &records->header;
    report_number(report, "offset", record->offset);
    show_timestamp(report, header, record->timestamp);
    report_number(report, "keySize", size_or_null(record->key));
    report_number(report, "valueSize", size_or_null(record->value));
    if (header->magic == 2) {
        report_number(report, "sequence", sequence_at(header, record->offset));
        show_header_keys(report, record->headers);
    } else {
        report_flag(report, "isValid", batch_checksum_matches(records->message));
        report_number(report, "crc", batch_stored_checksum(records->message));
    }
    if (header->is_control)
        show_control(report, record);
}

static void show_record(Dump *dump, const RecordIterator *records, const Record *record)
{
    Report *report = &dump->report;
    Decoded decoded =
        dump->shows_data && !records->header.is_control ? decoder_decode(&dump->decoder, record) : (Decoded){0};
    /* Kafka leaves out the bar before a payload that stands alone. */
    report_begin_row(report, "record", dump->skips_record_metadata && !decoded.key ? " " : "| ");
    if (!dump->skips_record_metadata)
        show_record_metadata(report, records, record);
    if (decoded.key)
        report_value(report, "key", decoded.key);
    if (decoded.payload)
        report_value(report, "payload", decoded.payload);
    report_end_row(report);
}

static void show_records(Walk *walk)
{
    static const char *const faults[] = {
        [RECORDS_INVALID] = "lengths, counts or offsets contradict each other",
        [RECORDS_CORRUPT] = "a message inside it has a wrong checksum or size",
        [RECORDS_UNREADABLE] = "it does not decompress, or a key or value runs past its end",
        [RECORDS_TOO_LARGE] = "it is over 128 MiB once decompressed",
    };
    g_auto(RecordIterator) records = record_iterator_open(walk->log.batch);
    for (Record record; record_iterator_next(&records, &record); walk->last_offset = record.offset) {
        if (walk->last_offset != -1 && (uint64_t)record.offset != (uint64_t)walk->last_offset + 1)
            findings_add(&walk->gaps, "%" PRId64 " is followed by %" PRId64, walk->last_offset, record.offset);
        show_record(walk->dump, &records, &record);
    }
    if (records.status != RECORDS_OK)
        findings_add(&walk->unreadable, "The batch at position %zu, offset %" PRId64 ": %s", walk->position,
                     records.header.base_offset, faults[records.status]);
}

bool dump_log(Dump *dump, const DumpedFile *file, GError **error)
{
    Walk walk = {dump, .last_offset = -1, .gaps = {"Non-consecutive offsets in "},
                 .unreadable = {"Unreadable records in "}};
    if (!log_file_open(&walk.log, file->path, error))
        return false;
    report_note(&dump->report, "Log starting offset: %" PRId64, file->base_offset);
    if (dump->max_bytes >= 0)
        walk.log.size = MIN(walk.log.size, (size_t)dump->max_bytes);

    BatchStatus status;
    for (; (status = log_file_read(&walk.log, walk.position, error)) == BATCH_OK;
         walk.position += walk.log.header.size) {
        show_batch(&dump->report, &walk.log, walk.position);
        if (dump->shows_records)
            show_records(&walk);
    }
    if (status == BATCH_INCOMPLETE && walk.position < walk.log.size && dump->max_bytes < 0) {
        g_autofree char *name = g_path_get_basename(file->path);
        report_note(&dump->report, "Found %zu invalid bytes at the end of %s", walk.log.size - walk.position, name);
    }
    bool is_readable = status != BATCH_CORRUPT && !walk.unreadable.lines;
    findings_tell(&walk.gaps, file);
    findings_tell(&walk.unreadable, file);
    log_file_close(&walk.log);
    return is_readable;
}
