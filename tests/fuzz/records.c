/* records.c - batches and old message sets, as a producer sends them and as a log holds them.
 *
 * What the validator accepts, the reader must read. No conversion may change a key or a value.
 */
#include "fuzz.h"
#include "record/builder.h"
#include "record/compress.h"
#include "record/convert.h"
#include "record/decompress.h"
#include "record/details.h"
#include "record/format.h"
#include "record/marker.h"
#include "record/validate.h"

enum { FIRST_OFFSET = 1000, LEADER_EPOCH = 7 };

/* What a consumer gets from a run of batches. */
typedef struct {
    bool is_sound, has_consecutive_offsets;
    bool has_negative_offset; /* which a compressed message of format 1 cannot express */
    int64_t count;
    guint digest; /* of keys and values */
} Reading;

static void digest_field(Reading *reading, Bytes field)
{
    reading->digest = reading->digest * 31 + (field.data ? str_hash((Str){(const char *)field.data, field.size}) : 1);
}

static void read_record(Reading *reading, const Record *record)
{
    reading->has_consecutive_offsets &= record->offset == FIRST_OFFSET + reading->count++;
    reading->has_negative_offset |= record->offset < 0;
    digest_field(reading, record->key);
    digest_field(reading, record->value);
    int32_t header_count = 0;
    for (Bytes rest = record->headers, key, value; record_next_header(&rest, &key, &value);)
        header_count++;
    INVARIANT(header_count == record->header_count);
}

static Reading read_batches(Bytes rest)
{
    Reading reading = {.is_sound = true, .has_consecutive_offsets = true};
    for (Bytes batch; take_batch(&rest, &batch);) {
        g_auto(RecordIterator) records = record_iterator_open(batch);
        for (Record record; record_iterator_next(&records, &record);)
            if (records.header.is_control)
                marker_read(&record, &(Marker){0});
            else
                read_record(&reading, &record);
        reading.is_sound &= records.status == RECORDS_OK && batch_checksum_matches(batch);
    }
    reading.is_sound &= rest.size == 0;
    return reading;
}

static bool has_same_records(Reading found, Reading expected)
{
    return found.is_sound && found.count == expected.count && found.digest == expected.digest;
}

static void convert(Arena *arena, Bytes stored, Reading expected)
{
    for (int8_t magic = 0; magic < 2; magic++) {
        MutableBytes converted;
        if (records_convert_down(stored, magic, INT64_MIN, SIZE_MAX, arena, &converted) == KAFKA_NONE &&
            expected.is_sound && !expected.has_negative_offset)
            INVARIANT(has_same_records(read_batches(bytes_of(converted)), expected));
    }
}

/* Makes the messages the value of a compressed one. No mutation of compressed bytes would get that far. */
static MutableBytes wrap(Arena *arena, Bytes messages, int8_t magic, Codec codec)
{
    g_auto(Buffer) packed = {0}, wrapper = {0};
    compress_into(&packed, codec, DEFAULT_LEVEL, magic, messages);
    g_auto(BatchBuilder) builder = batch_builder_new(magic, CODEC_NONE);
    batch_builder_add(&builder, &(Record){.offset = FIRST_OFFSET, .value = buffer_bytes(&packed)});
    batch_builder_finish(&builder, &wrapper);
    wrapper.data[MESSAGE_AT_ATTRIBUTES] |= codec;
    MutableBytes wrapped = {arena_copy(arena, wrapper.data, wrapper.size), wrapper.size};
    batch_seal(wrapped);
    return wrapped;
}

static MutableBytes take_batches(Arena *arena, Bytes *input)
{
    uint8_t flags = take_byte(input);
    MutableBytes batches = take_part(arena, input);
    if (flags & 1)
        seal_batches(batches);
    Codec codec = flags >> 2 & 3;
    return codec ? wrap(arena, bytes_of(batches), (int8_t)(flags >> 1 & 1), codec) : batches;
}

static RecordRules take_rules(Bytes *input)
{
    uint8_t format = take_byte(input), flags = take_byte(input);
    int64_t tolerance_ms = flags & 8 ? 1000 : INT64_MAX;
    RecordRules rules = {
        .magic = (int8_t)(format % 3),
        .codec = format / 3 % (CODEC_ZSTD + 1),
        .keeps_producer_codec = flags & 1,
        .requires_keys = flags & 2,
        .uses_log_append_time = flags & 4,
        .timestamp_before_max_ms = tolerance_ms,
        .timestamp_after_max_ms = tolerance_ms,
        .max_batch_bytes = flags & 16 ? 200 : MIB,
        .now_ms = 1700000000000,
    };
    rules.allows_zstd = rules.magic == 2 || flags & 32;
    return rules;
}

static void produced(Arena *arena, Bytes input)
{
    int version = take_byte(&input) % 12;
    RecordRules rules = take_rules(&input);
    MutableBytes sent = take_batches(arena, &input);
    Reading expected = read_batches(bytes_of(sent));
    records_explain_framing(bytes_of(sent), arena);

    ValidRecords valid;
    if (records_validate(&rules, version, "fuzzed-0", sent, arena, &valid, &(RecordRefusal){0}) != KAFKA_NONE ||
        records_assign_offsets(&valid, FIRST_OFFSET, LEADER_EPOCH, arena) != KAFKA_NONE)
        return;
    Reading stored = read_batches(bytes_of(valid.bytes));
    INVARIANT(has_same_records(stored, expected));
    INVARIANT(stored.count == valid.offset_count && stored.has_consecutive_offsets);
    convert(arena, bytes_of(valid.bytes), stored);
}

static void stored(Arena *arena, Bytes input)
{
    Bytes batches = bytes_of(take_batches(arena, &input));
    convert(arena, batches, read_batches(batches));
}

static void compressed(Arena *arena, Bytes input)
{
    uint8_t flags = take_byte(&input);
    int8_t magic = (int8_t)(flags >> 2 & 1);
    Codec codec = CODEC_GZIP + (flags & 3);
    Decompressor *decompressor = decompressor_acquire();
    Bytes plain, again;
    if (decompress(decompressor, codec, magic, input, &plain) == DECOMPRESS_OK && plain.size <= MIB) {
        plain = arena_bytes(arena, plain);
        g_auto(Buffer) packed = {0};
        compress_into(&packed, codec, DEFAULT_LEVEL, magic, plain);
        INVARIANT(decompress(decompressor, codec, magic, buffer_bytes(&packed), &again) == DECOMPRESS_OK);
        INVARIANT(same_bytes(plain, again));
    }
    decompressor_release(decompressor);
}

Parser *const record_parsers[] = {produced, stored, compressed, NULL};
