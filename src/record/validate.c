/* The checks come in Kafka's order, since that decides which error a doubly wrong batch gets. Where Kafka lets an
 * exception escape, its clients see UNKNOWN_SERVER_ERROR, and so do ours. */
#include "record/validate.h"

#include "record/builder.h"
#include "record/decompress.h"
#include "record/format.h"
#include "record/inspect.h"

enum { FIRST_PRODUCE_OF_FORMAT_2 = 3, FIRST_PRODUCE_WITH_ZSTD = 7 };

/* What the producer sent, without any torn entry at its end. */
typedef struct {
    MutableBytes bytes;
    BatchHeader first;
    Codec codec; /* of any entry that has one */
} Entries;

static MutableBytes entry_at(uint8_t *start)
{
    return (MutableBytes){start, format_load_size(start)};
}

/* For bytes whose sizes have been checked. */
#define FOR_EACH_ENTRY(entry, bytes)             \
    for (MutableBytes entry = {(bytes).data, 0}; \
         entry.data + entry.size < (bytes).data + (bytes).size && (entry = entry_at(entry.data + entry.size)).data;)

/* Looks at no more than the size and the format of the entry at `position`. Incomplete means any part of it. */
static BatchStatus measure_entry(Bytes bytes, size_t position, size_t *size)
{
    size_t left = bytes.size - position;
    if (left < BATCH_PREFIX_BYTES)
        return BATCH_INCOMPLETE;
    const uint8_t *entry = bytes.data + position;
    int64_t declared = BATCH_PREFIX_BYTES + (int64_t)load_int32(entry + AT_SIZE);
    if (declared < SMALLEST_ENTRY_BYTES || (left > AT_MAGIC && entry[AT_MAGIC] > 2))
        return BATCH_CORRUPT;
    *size = (size_t)declared;
    return *size <= left ? BATCH_OK : BATCH_INCOMPLETE;
}

KafkaError records_check_produce_version(int produce_version, Bytes sent)
{
    if (produce_version < FIRST_PRODUCE_OF_FORMAT_2)
        return KAFKA_NONE;
    size_t size;
    BatchStatus first = measure_entry(sent, 0, &size);
    if (first == BATCH_CORRUPT)
        return KAFKA_CORRUPT_MESSAGE;
    if (first == BATCH_INCOMPLETE || sent.data[AT_MAGIC] != 2)
        return KAFKA_INVALID_RECORD;
    Codec codec = load_int16(sent.data + BATCH_AT_ATTRIBUTES) & ATTRIBUTE_CODEC;
    if (produce_version < FIRST_PRODUCE_WITH_ZSTD && codec == CODEC_ZSTD)
        return KAFKA_UNSUPPORTED_COMPRESSION_TYPE;
    BatchStatus second = measure_entry(sent, size, &size);
    return second == BATCH_INCOMPLETE ? KAFKA_NONE : second == BATCH_OK ? KAFKA_INVALID_RECORD : KAFKA_CORRUPT_MESSAGE;
}

Str records_explain_framing(Bytes sent, Arena *arena)
{
    size_t size;
    if (measure_entry(sent, 0, &size) != BATCH_CORRUPT)
        return (Str){0};
    int32_t declared = load_int32(sent.data + AT_SIZE), least = SMALLEST_ENTRY_BYTES - BATCH_PREFIX_BYTES;
    if (declared < least)
        return arena_printf(arena, "Record size %d is less than the minimum record overhead (%d)", declared, least);
    return arena_printf(arena, "Invalid magic found in record: %d", (int8_t)sent.data[AT_MAGIC]);
}

static KafkaError check_envelope(const RecordRules *rules, Bytes entry)
{
    int8_t magic = (int8_t)entry.data[AT_MAGIC];
    if (magic == 2 && load_int64(entry.data + AT_OFFSET) != 0)
        return KAFKA_INVALID_RECORD;
    if (entry.size > (size_t)rules->max_batch_bytes)
        return KAFKA_MESSAGE_TOO_LARGE;
    if (entry.size < format_header_bytes(magic) || !batch_checksum_matches(entry))
        return KAFKA_CORRUPT_MESSAGE;
    return KAFKA_NONE;
}

static KafkaError find_entries(const RecordRules *rules, MutableBytes sent, Entries *entries)
{
    *entries = (Entries){.bytes = {sent.data, 0}};
    BatchStatus status;
    for (size_t size; (status = measure_entry(bytes_of(sent), entries->bytes.size, &size)) == BATCH_OK;) {
        Bytes entry = {sent.data + entries->bytes.size, size};
        KafkaError error = check_envelope(rules, entry);
        if (error)
            return error;
        BatchHeader header = format_load_header(entry.data);
        if (header.codec > CODEC_ZSTD)
            return KAFKA_UNKNOWN_SERVER_ERROR;
        if (header.codec != CODEC_NONE)
            entries->codec = header.codec;
        if (entries->bytes.size == 0)
            entries->first = header;
        entries->bytes.size += size;
    }
    return status == BATCH_CORRUPT ? KAFKA_CORRUPT_MESSAGE : KAFKA_NONE;
}

static KafkaError check_header(const RecordRules *rules, const uint8_t *entry, int8_t first_magic)
{
    if (entry[AT_MAGIC] != first_magic)
        return KAFKA_INVALID_RECORD;
    if (first_magic < 2)
        return KAFKA_NONE;
    BatchHeader header = format_load_header(entry);
    int32_t count = load_int32(entry + BATCH_AT_RECORD_COUNT);
    bool has_producer = header.producer_id > NO_PRODUCER_ID;
    if (count <= 0 || count != header.last_offset + 1)
        return KAFKA_INVALID_RECORD;
    if (!rules->is_from_coordinator && (header.is_control || (has_producer && header.base_sequence < 0)))
        return KAFKA_INVALID_RECORD;
    if (rules->magic < 2 && (header.is_transactional || has_producer))
        return KAFKA_UNSUPPORTED_FOR_MESSAGE_FORMAT;
    return KAFKA_NONE;
}

/* Some producers leave the maximum timestamp out. A right one costs no second checksum. */
static void stamp_time(const RecordRules *rules, MutableBytes entry, int64_t max_timestamp)
{
    BatchHeader header = format_load_header(entry.data);
    int64_t timestamp = rules->uses_log_append_time ? rules->now_ms : max_timestamp;
    if (header.magic == 0 ||
        (header.has_log_append_time == rules->uses_log_append_time && header.max_timestamp == timestamp))
        return;
    if (header.has_log_append_time != rules->uses_log_append_time)
        entry.data[header.magic == 2 ? BATCH_AT_ATTRIBUTES + 1 : MESSAGE_AT_ATTRIBUTES] ^= ATTRIBUTE_LOG_APPEND_TIME;
    store_int64(entry.data + (header.magic == 2 ? BATCH_AT_MAX_TIMESTAMP : MESSAGE_AT_TIMESTAMP), timestamp);
    batch_seal(entry);
}

/* Replaces the bytes of `valid`, whose records are known to read, with what `builder` makes of them. */
static KafkaError rebuild(ValidRecords *valid, BatchBuilder *builder, int64_t first_offset, Arena *arena)
{
    builder->level = valid->level;
    /* Open to the end, so that the few slots for decompression also bound how many hold records that came from one. */
    g_auto(RecordIterator) records = {0};
    FOR_EACH_ENTRY (entry, valid->bytes) {
        record_iterator_close(&records);
        records = record_iterator_open(bytes_of(entry));
        for (Record record; record_iterator_next(&records, &record);) {
            record.offset = first_offset + builder->count;
            batch_builder_add(builder, &record);
            if (builder->plain.size > MAX_DECOMPRESSED_BYTES)
                return KAFKA_MESSAGE_TOO_LARGE;
        }
    }
    g_auto(Buffer) built = {0};
    batch_builder_finish(builder, &built);
    FOR_EACH_ENTRY (entry, built)
        if (entry.size > (size_t)valid->max_batch_bytes)
            return KAFKA_MESSAGE_TOO_LARGE;
    valid->bytes = (MutableBytes){arena_copy(arena, built.data, built.size), built.size};
    return KAFKA_NONE;
}

static bool can_rebuild(const Inspection *inspection, const BatchHeader *first, Codec codec)
{
    bool has_producer = first->producer_id != NO_PRODUCER_ID;
    if (inspection->rules->magic < 2 && (codec == CODEC_ZSTD || inspection->has_headers || has_producer))
        return false;
    if (has_producer ? first->producer_epoch == -1 || first->base_sequence < 0 : first->is_transactional)
        return false;
    return !inspection->has_negative_timestamp;
}

static KafkaError convert(const Inspection *inspection, const BatchHeader *first, Codec codec, ValidRecords *valid)
{
    if (!can_rebuild(inspection, first, codec))
        return KAFKA_UNKNOWN_SERVER_ERROR;
    g_auto(BatchBuilder) builder = batch_builder_new(inspection->rules->magic, codec);
    builder.header.producer_id = first->producer_id;
    builder.header.producer_epoch = first->producer_epoch;
    builder.header.base_sequence = first->base_sequence;
    builder.header.is_transactional = first->is_transactional;
    builder.header.has_log_append_time = inspection->rules->uses_log_append_time;
    builder.header.max_timestamp = valid->log_append_time_ms;
    return rebuild(valid, &builder, 0, inspection->arena);
}

static int level_of(const RecordRules *rules, Codec codec)
{
    if (rules->keeps_producer_codec)
        return 0;
    return codec == CODEC_GZIP ? rules->gzip_level : codec == CODEC_LZ4 ? rules->lz4_level : rules->zstd_level;
}

static KafkaError admit(Inspection *inspection, const Entries *entries, ValidRecords *valid)
{
    const RecordRules *rules = inspection->rules;
    const BatchHeader *first = &entries->first;
    Codec codec = rules->keeps_producer_codec || first->is_control ? entries->codec : rules->codec;
    if (codec == CODEC_ZSTD && !rules->allows_zstd)
        return KAFKA_UNSUPPORTED_COMPRESSION_TYPE;
    if ((first->magic == 2 || entries->codec != CODEC_NONE) && entries->bytes.size > first->size)
        return KAFKA_INVALID_RECORD;

    bool keeps_bytes = codec == entries->codec && first->magic == rules->magic;
    inspection->keeps_compressed_bytes = keeps_bytes && codec != CODEC_NONE;
    FOR_EACH_ENTRY (entry, entries->bytes) {
        KafkaError error = check_header(rules, entry.data, first->magic);
        if (error || (error = inspect_records(inspection, bytes_of(entry))))
            return error;
        if (keeps_bytes)
            stamp_time(rules, entry, inspection->max_timestamp);
    }
    valid->offset_count = inspection->record_count;
    valid->level = level_of(rules, codec);

    /* Old producers misnumber the messages inside a compressed one, and are forgiven. Those of format 2 are not. */
    if (inspection->keeps_compressed_bytes && first->magic > 0 && !inspection->offsets_count_from_zero)
        return first->magic == 1 ? convert(inspection, first, codec, valid) : KAFKA_UNKNOWN_SERVER_ERROR;
    /* Kafka stores an uncompressed batch however it is numbered, and then has two records at one offset. */
    bool is_misnumbered = first->magic == 2 && !inspection->offsets_count_from_zero;
    return keeps_bytes && !is_misnumbered ? KAFKA_NONE : convert(inspection, first, codec, valid);
}

KafkaError records_validate(const RecordRules *rules, int produce_version, const char *partition_name,
                            MutableBytes sent, Arena *arena, ValidRecords *valid, RecordRefusal *refusal)
{
    *refusal = (RecordRefusal){0};
    KafkaError error = records_check_produce_version(produce_version, bytes_of(sent));
    if (error)
        return error;

    Entries entries;
    error = find_entries(rules, sent, &entries);
    *valid = (ValidRecords){.bytes = entries.bytes,
                            .log_append_time_ms = -1,
                            .max_batch_bytes = rules->max_batch_bytes,
                            .is_from_coordinator = rules->is_from_coordinator};
    if (!error && entries.bytes.size > 0) {
        if (rules->uses_log_append_time)
            valid->log_append_time_ms = rules->now_ms;
        Inspection inspection = {.rules = rules, .partition_name = partition_name, .arena = arena, .refusal = refusal};
        error = admit(&inspection, &entries, valid);
    }
    refusal->shows_log_start_offset = error != KAFKA_CORRUPT_MESSAGE && error != KAFKA_MESSAGE_TOO_LARGE;
    return error;
}

KafkaError records_assign_offsets(ValidRecords *valid, int64_t first_offset, int32_t leader_epoch, Arena *arena)
{
    if (valid->bytes.size == 0)
        return KAFKA_NONE;
    uint8_t *first = valid->bytes.data;
    BatchHeader header = format_load_header(first);
    if (header.magic == 2) {
        store_int64(first + AT_OFFSET, first_offset);
        store_int32(first + BATCH_AT_LEADER_EPOCH, leader_epoch);
    } else if (header.codec == CODEC_NONE) {
        FOR_EACH_ENTRY (message, valid->bytes)
            store_int64(message.data + AT_OFFSET, first_offset++);
    } else if (header.magic == 1) {
        store_int64(first + AT_OFFSET, first_offset + valid->offset_count - 1);
    } else {
        g_auto(BatchBuilder) builder = batch_builder_new(0, header.codec);
        return rebuild(valid, &builder, first_offset, arena);
    }
    return KAFKA_NONE;
}
