#include <zstd.h>

#include "record/builder.h"
#include "record/convert.h"
#include "record/decompress.h"
#include "record/format.h"
#include "record/validate.h"
#include "unit.h"

#define NOW INT64_C(1700000000000)
#define TEXT(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
#define FOR_EACH_FORMAT_AND_CODEC(magic, codec) \
    for (int8_t magic = 0; magic <= 2; magic++) \
        for (Codec codec = CODEC_NONE; codec <= (magic == 2 ? CODEC_ZSTD : CODEC_LZ4); codec++)

typedef ARRAY_OF(Record) RecordList;

static RecordRules rules_for(int8_t magic)
{
    return (RecordRules){
        .magic = magic,
        .keeps_producer_codec = true,
        .allows_zstd = true,
        .timestamp_before_max_ms = INT64_MAX,
        .timestamp_after_max_ms = INT64_MAX,
        .max_batch_bytes = INT32_MAX,
        .now_ms = NOW,
    };
}

/* Null, empty, compressible or not. */
static Bytes random_field(Arena *arena, GRand *random, int max_size)
{
    if (g_rand_int_range(random, 0, 5) == 0)
        return (Bytes){0};
    size_t size = (size_t)g_rand_int_range(random, 0, max_size);
    int alphabet = g_rand_boolean(random) ? 2 : 256;
    uint8_t *data = arena_alloc(arena, size + 1);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)g_rand_int_range(random, 0, alphabet);
    return (Bytes){data, size};
}

static RecordList random_records(Arena *arena, guint32 seed, size_t count, int max_value_size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    RecordList records;
    ARENA_ARRAY_INIT(arena, &records, count);
    FOR_EACH (record, records) {
        record->offset = record - records.items;
        record->timestamp = (int64_t)g_rand_int(random) << 10;
        record->key = random_field(arena, random, 8);
        record->value = random_field(arena, random, max_value_size);
    }
    return records;
}

/* An allocation of the exact size, so that the sanitizer sees any read past its end. */
static MutableBytes exact_copy(Arena *arena, const uint8_t *data, size_t size)
{
    uint8_t *copy = g_memdup2(data, size);
    arena_defer(arena, g_free, copy);
    return (MutableBytes){copy, size};
}

static MutableBytes build_with(Arena *arena, BatchBuilder builder, RecordList records)
{
    g_auto(Buffer) output = {0};
    FOR_EACH (record, records)
        batch_builder_add(&builder, record);
    batch_builder_finish(&builder, &output);
    batch_builder_clear(&builder);
    return exact_copy(arena, output.data, output.size);
}

static MutableBytes build(Arena *arena, int8_t magic, Codec codec, RecordList records)
{
    return build_with(arena, batch_builder_new(magic, codec), records);
}

static MutableBytes join(Arena *arena, MutableBytes first, MutableBytes second)
{
    uint8_t *both = arena_alloc(arena, first.size + second.size);
    memcpy(mempcpy(both, first.data, first.size), second.data, second.size);
    return (MutableBytes){both, first.size + second.size};
}

/* A batch of format 2 that claims `count` records in `payload`. */
static MutableBytes batch_around(Arena *arena, Codec codec, size_t count, Bytes payload)
{
    MutableBytes header = {build(arena, 2, codec, random_records(arena, 1, count, 1)).data, BATCH_HEADER_BYTES};
    MutableBytes batch = join(arena, header, exact_copy(arena, payload.data, payload.size));
    store_int32(batch.data + AT_SIZE, (int32_t)(batch.size - BATCH_PREFIX_BYTES));
    batch_seal(batch);
    return batch;
}

static BatchHeader header_of(MutableBytes bytes)
{
    BatchHeader header;
    ck_assert_int_eq(batch_read_header(bytes_of(bytes), &header), BATCH_OK);
    return header;
}

static Bytes keep(Arena *arena, Bytes field)
{
    return (Bytes){field.data ? memcpy(arena_alloc(arena, field.size + 1), field.data, field.size) : NULL, field.size};
}

static RecordList read_all(Arena *arena, MutableBytes log)
{
    g_auto(Buffer) found = {0};
    for (size_t at = 0, size; at < log.size; at += size) {
        size = header_of((MutableBytes){log.data + at, log.size - at}).size;
        Bytes batch = {log.data + at, size};
        ck_assert(size <= log.size - at && batch_checksum_matches(batch));
        g_auto(RecordIterator) records = record_iterator_open(batch);
        for (Record record; record_iterator_next(&records, &record);) {
            record.key = keep(arena, record.key);
            record.value = keep(arena, record.value);
            buffer_append(&found, &record, sizeof record);
        }
        ck_assert_int_eq(records.status, RECORDS_OK);
    }
    return (RecordList){arena_copy(arena, found.data, found.size), found.size / sizeof(Record)};
}

static bool same_field(Bytes a, Bytes b)
{
    return !a.data == !b.data && a.size == b.size && (!a.data || memcmp(a.data, b.data, a.size) == 0);
}

static void assert_holds(MutableBytes log, RecordList expected, int64_t first_offset, bool has_timestamps)
{
    g_auto(Arena) arena = {0};
    RecordList found = read_all(&arena, log);
    ck_assert_uint_eq(found.count, expected.count);
    for (size_t i = 0; i < found.count; i++) {
        const Record *got = &found.items[i], *wanted = &expected.items[i];
        ck_assert(got->offset == first_offset + (int64_t)i && same_field(got->key, wanted->key) &&
                  same_field(got->value, wanted->value) &&
                  got->timestamp == (has_timestamps ? wanted->timestamp : NO_TIMESTAMP));
    }
}

typedef struct {
    KafkaError error;
    ValidRecords valid;
    RecordRefusal refusal;
} Outcome;

enum { LOG_END = 1000, LEADER_EPOCH = 7 };

static Outcome produce(Arena *arena, RecordRules rules, int version, MutableBytes sent)
{
    Outcome outcome;
    outcome.error = records_validate(&rules, version, "orders-0", sent, arena, &outcome.valid, &outcome.refusal);
    if (!outcome.error)
        outcome.error = records_assign_offsets(&outcome.valid, LOG_END, LEADER_EPOCH, arena);
    return outcome;
}

static MutableBytes stored(Arena *arena, RecordRules rules, MutableBytes sent)
{
    Outcome outcome = produce(arena, rules, 2, sent);
    ck_assert_int_eq(outcome.error, KAFKA_NONE);
    return outcome.valid.bytes;
}

TEST(record, any_format_and_codec_is_stored_in_any_other)
{
    g_auto(Arena) arena = {0};
    RecordList records = random_records(&arena, 1, 12, 300);
    FOR_EACH_FORMAT_AND_CODEC (magic, codec) {
        FOR_EACH_FORMAT_AND_CODEC (topic_magic, topic_codec) {
            RecordRules rules = rules_for(topic_magic);
            rules.keeps_producer_codec = false;
            rules.codec = topic_codec;
            rules.gzip_level = rules.lz4_level = rules.zstd_level = 1 + magic * 4;
            MutableBytes log = stored(&arena, rules, build(&arena, magic, codec, records));
            ck_assert(header_of(log).magic == topic_magic && header_of(log).codec == topic_codec);
            assert_holds(log, records, LOG_END, magic > 0 && topic_magic > 0);
        }
    }
}

TEST(record, batches_of_many_blocks_outgrow_the_buffer)
{
    g_auto(Arena) arena = {0};
    RecordList records = random_records(&arena, 2, 4, 70000);
    records.items[2].value = (Bytes){arena_alloc(&arena, 3 * MIB), 3 * MIB};
    FOR_EACH_FORMAT_AND_CODEC (magic, codec)
        assert_holds(build(&arena, magic, codec, records), records, 0, magic > 0);
}

TEST(record, a_valid_batch_changes_only_in_offset_and_epoch)
{
    g_auto(Arena) arena = {0};
    for (Codec codec = CODEC_NONE; codec <= CODEC_ZSTD; codec++) {
        MutableBytes sent = build(&arena, 2, codec, random_records(&arena, 3, 5, 50));
        MutableBytes original = exact_copy(&arena, sent.data, sent.size);
        Arena untouched = {0};
        Outcome outcome = produce(&untouched, rules_for(2), 9, sent);
        ck_assert(!outcome.error && outcome.valid.bytes.data == sent.data && !untouched.blocks);
        ck_assert(outcome.valid.offset_count == 5 && outcome.valid.log_append_time_ms == -1);
        ck_assert(header_of(sent).base_offset == LOG_END && header_of(sent).leader_epoch == LEADER_EPOCH);
        ck_assert_mem_eq(sent.data + AT_MAGIC, original.data + AT_MAGIC, sent.size - AT_MAGIC);
    }
}

TEST(record, a_missing_maximum_timestamp_is_filled_in)
{
    g_auto(Arena) arena = {0};
    RecordList records = {(Record[]){{0, 5}, {1, INT64_C(1) << 50}, {2, 9}}, 3};
    MutableBytes sent = build(&arena, 2, CODEC_LZ4, records);
    store_int64(sent.data + BATCH_AT_MAX_TIMESTAMP, NO_TIMESTAMP);
    batch_seal(sent);
    MutableBytes log = stored(&arena, rules_for(2), sent);
    ck_assert_int_eq(header_of(log).max_timestamp, INT64_C(1) << 50);
    assert_holds(log, records, LOG_END, true);
}

TEST(record, log_append_time_overrides_every_timestamp)
{
    g_auto(Arena) arena = {0};
    FOR_EACH_FORMAT_AND_CODEC (magic, codec) {
        for (int8_t topic_magic = MAX(magic, 1); topic_magic <= 2; topic_magic++) {
            RecordRules rules = rules_for(topic_magic);
            rules.uses_log_append_time = true;
            Outcome outcome = produce(&arena, rules, 2, build(&arena, magic, codec, random_records(&arena, 4, 3, 9)));
            ck_assert(!outcome.error && outcome.valid.log_append_time_ms == NOW);
            RecordList found = read_all(&arena, outcome.valid.bytes);
            ck_assert(found.count == 3 && found.items[0].timestamp == NOW && found.items[2].timestamp == NOW);
        }
    }
}

TEST(record, misnumbered_inner_messages_are_renumbered)
{
    g_auto(Arena) arena = {0};
    RecordList records = {(Record[]){{0, 1}, {4, 2}, {9, 3}}, 3};
    assert_holds(stored(&arena, rules_for(1), build(&arena, 1, CODEC_GZIP, records)), records, LOG_END, true);
}

TEST(record, each_produce_version_has_its_own_demands)
{
    g_auto(Arena) arena = {0};
    RecordList records = random_records(&arena, 5, 2, 9);
    MutableBytes plain = build(&arena, 2, CODEC_NONE, records), zstd = build(&arena, 2, CODEC_ZSTD, records);
    RecordRules rules = rules_for(2);
    ck_assert_int_eq(produce(&arena, rules, 3, build(&arena, 1, CODEC_NONE, records)).error, KAFKA_INVALID_RECORD);
    ck_assert_int_eq(produce(&arena, rules, 3, join(&arena, plain, plain)).error, KAFKA_INVALID_RECORD);
    ck_assert_int_eq(produce(&arena, rules, 3, (MutableBytes){0}).error, KAFKA_INVALID_RECORD);
    ck_assert_int_eq(produce(&arena, rules, 2, (MutableBytes){0}).error, KAFKA_NONE);
    ck_assert_int_eq(produce(&arena, rules, 6, zstd).error, KAFKA_UNSUPPORTED_COMPRESSION_TYPE);
    ck_assert_int_eq(produce(&arena, rules, 7, zstd).error, KAFKA_NONE);
}

TEST(record, an_old_topic_refuses_idempotent_batches)
{
    g_auto(Arena) arena = {0};
    BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
    builder.header.producer_id = builder.header.producer_epoch = builder.header.base_sequence = 0;
    MutableBytes sent = build_with(&arena, builder, random_records(&arena, 6, 2, 9));
    ck_assert_int_eq(produce(&arena, rules_for(1), 3, sent).error, KAFKA_UNSUPPORTED_FOR_MESSAGE_FORMAT);
}

TEST(record, the_size_limit_holds_after_decompressing_too)
{
    g_auto(Arena) arena = {0};
    RecordList records = {&(Record){.value = {arena_alloc(&arena, 5000), 5000}}, 1};
    RecordRules rules = rules_for(2);
    rules.max_batch_bytes = 1000;
    rules.keeps_producer_codec = false;
    ck_assert_int_eq(produce(&arena, rules, 3, build(&arena, 2, CODEC_GZIP, records)).error, KAFKA_MESSAGE_TOO_LARGE);
}

TEST(record, each_bad_record_is_named_up_to_a_limit)
{
    g_auto(Arena) arena = {0};
    RecordRules rules = rules_for(2);
    rules.requires_keys = true;
    rules.timestamp_before_max_ms = rules.timestamp_after_max_ms = 10;
    RecordList records = {(Record[]){{0, NOW - 10, TEXT("")}, {1, NOW}, {2, NOW + 11, TEXT("k")}}, 3};
    Outcome outcome = produce(&arena, rules, 8, build(&arena, 2, CODEC_SNAPPY, records));
    ck_assert(outcome.error == KAFKA_INVALID_TIMESTAMP && outcome.refusal.records.count == 2);
    ck_assert_int_eq(outcome.refusal.records.items[0].batch_index, 1);
    ck_assert_str_eq(outcome.refusal.records.items[1].batch_index_error_message.data,
                     "Timestamp 1700000000011 of message with offset 2 is out of range. "
                     "The timestamp should be within [1699999999990, 1700000000010]");

    outcome = produce(&arena, rules, 8, build(&arena, 2, CODEC_NONE, random_records(&arena, 7, 12000, 1)));
    ck_assert_uint_eq(outcome.refusal.records.count, MAX_RECORD_ERRORS);
}

TEST(record, snappy_may_be_a_bare_block)
{
    g_auto(Arena) arena = {0};
    Bytes block = TEXT("\x08\x1c"
                       "\x0e\x00\x00\x00\x01\x02v\x00");
    RecordList found = read_all(&arena, batch_around(&arena, CODEC_SNAPPY, 1, block));
    ck_assert(found.count == 1 && same_field(found.items[0].value, TEXT("v")));
}

TEST(record, only_format_0_has_the_wrong_lz4_checksum)
{
    g_auto(Arena) arena = {0};
    RecordList records = random_records(&arena, 8, 1, 9);
    ck_assert_mem_eq(build(&arena, 0, CODEC_LZ4, records).data + 26, "\x04\x22\x4d\x18\x60\x40\x1a", 7);
    MutableBytes newer = build(&arena, 1, CODEC_LZ4, records);
    ck_assert_mem_eq(newer.data + 34, "\x04\x22\x4d\x18\x60\x40\x82", 7);
    newer.data[40] = 0x1a;
    batch_seal(newer);
    ck_assert_int_eq(produce(&arena, rules_for(2), 2, newer).error, KAFKA_UNKNOWN_SERVER_ERROR);
}

TEST(record, a_bomb_is_refused_with_the_limit)
{
    /* A frame that does not state its size, made of blocks that each repeat one byte 128 Ki times. */
    g_auto(Arena) arena = {0};
    g_auto(Buffer) frame = {0};
    buffer_append(&frame, "\x28\xb5\x2f\xfd\x00\x58", 6);
    for (size_t size = 0; size < MAX_DECOMPRESSED_BYTES; size += ZSTD_BLOCKSIZE_MAX)
        buffer_append(&frame, "\x02\x00\x10\x00", 4);
    buffer_append(&frame, "\x03\x00\x10\x00", 4);
    Outcome outcome = produce(&arena, rules_for(2), 8, batch_around(&arena, CODEC_ZSTD, 1, buffer_bytes(&frame)));
    ck_assert_int_eq(outcome.error, KAFKA_MESSAGE_TOO_LARGE);
    ck_assert_ptr_nonnull(strstr(outcome.refusal.message.data, "128 MiB"));
}

TEST(record, a_batch_cut_short_is_refused)
{
    g_auto(Arena) arena = {0};
    FOR_EACH_FORMAT_AND_CODEC (magic, codec) {
        MutableBytes whole = build(&arena, magic, codec, random_records(&arena, 9, magic == 2 || codec ? 3 : 1, 20));
        for (size_t size = 0; size < whole.size; size++) {
            MutableBytes cut = exact_copy(&arena, whole.data, size);
            Outcome torn = produce(&arena, rules_for(2), 2, cut);
            ck_assert(!torn.error && torn.valid.bytes.size == 0);
            if (size < format_smallest_entry(magic))
                continue;
            /* Again, with a size and a checksum that hide the cut. */
            store_int32(cut.data + AT_SIZE, (int32_t)(size - BATCH_PREFIX_BYTES));
            if (magic < 2 && codec != CODEC_NONE)
                store_int32(cut.data + format_smallest_entry(magic) - 4,
                            (int32_t)(size - format_smallest_entry(magic)));
            batch_seal(cut);
            ck_assert_msg(produce(&arena, rules_for(2), 2, cut).error, "format %d, codec %d, %zu", magic, codec, size);
        }
    }
}

TEST(record, whatever_is_accepted_after_damage_reads_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(10);
    FOR_EACH_FORMAT_AND_CODEC (magic, codec) {
        int refused = 0;
        for (int round = 0; round < 400; round++) {
            g_auto(Arena) arena = {0};
            MutableBytes sent = build(&arena, magic, codec, random_records(&arena, g_rand_int(random), 3, 30));
            MutableBytes first = {sent.data, header_of(sent).size};
            for (int flips = g_rand_int_range(random, 1, 3); flips > 0; flips--)
                sent.data[g_rand_int_range(random, 0, (int)first.size)] ^= 1 << g_rand_int_range(random, 0, 8);
            batch_seal(first);
            MutableBytes converted;
            if (!records_convert_down(bytes_of(sent), 0, 0, SIZE_MAX, &arena, &converted))
                ck_assert(converted.size == 0 || header_of(converted).magic == 0);
            Outcome outcome = produce(&arena, rules_for((int8_t)(round % 3)), 2, sent);
            refused += outcome.error != KAFKA_NONE;
            if (!outcome.error && outcome.valid.bytes.size > 0)
                ck_assert_int_eq(read_all(&arena, outcome.valid.bytes).count, outcome.valid.offset_count);
        }
        ck_assert_int_gt(refused, 50);
    }
}

TEST(record, old_consumers_get_old_formats_without_headers)
{
    g_auto(Arena) arena = {0};
    RecordList records = random_records(&arena, 11, 6, 40);
    records.items[4].header_count = 1;
    records.items[4].headers = TEXT("\x02k\x02v");
    for (Codec codec = CODEC_NONE; codec <= CODEC_LZ4; codec++) {
        MutableBytes log = stored(&arena, rules_for(2), build(&arena, 2, codec, records)), converted;
        for (int8_t magic = 0; magic <= 1; magic++) {
            ck_assert(!records_convert_down(bytes_of(log), magic, LOG_END + 2, 1, &arena, &converted));
            ck_assert(header_of(converted).magic == magic && header_of(converted).codec == codec);
            size_t skipped = codec == CODEC_NONE ? 2 : 0;
            assert_holds(converted, (RecordList){records.items + skipped, 6 - skipped}, LOG_END + skipped, magic == 1);
        }
    }
}

TEST(record, conversion_drops_markers_and_stops_at_zstd_or_the_limit)
{
    g_auto(Arena) arena = {0};
    RecordList records = random_records(&arena, 12, 2, 40);
    BatchBuilder control = batch_builder_new(2, CODEC_NONE);
    control.header.is_control = true;
    MutableBytes plain = build(&arena, 2, CODEC_NONE, records), zstd = build(&arena, 2, CODEC_ZSTD, records), converted;
    MutableBytes log = join(&arena, build_with(&arena, control, records), join(&arena, plain, zstd));
    ck_assert(!records_convert_down(bytes_of(log), 1, 0, SIZE_MAX, &arena, &converted));
    assert_holds(converted, records, 0, true);
    ck_assert(
        !records_convert_down(bytes_of(join(&arena, plain, plain)), 1, 0, converted.size + 1, &arena, &converted));
    assert_holds(converted, records, 0, true);
    ck_assert_int_eq(records_convert_down(bytes_of(zstd), 1, 0, SIZE_MAX, &arena, &converted),
                     KAFKA_UNSUPPORTED_COMPRESSION_TYPE);
}
