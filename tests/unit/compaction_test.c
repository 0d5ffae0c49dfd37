/* What compaction keeps, when it runs, and what it does when the log changes under it. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "storage/key_map.h"
#include "storage/log_clean.h"
#include "storage/log_private.h"
#include "storage/scanner.h"
#include "tests/unit/log_fixture.h"

enum { HOUR_MS = 3600 * 1000 };

static Fixture compacted_fixture(void)
{
    Fixture fixture = fixture_new();
    fixture.config.compacts = true;
    fixture.config.deletes = false;
    return fixture;
}

/* `keys` has a digit for each record, with '-' before a tombstone. A value is its record's offset. */
static void write_with(Log *log, BatchBuilder builder, const char *keys, int64_t timestamp)
{
    for (int64_t offset = log_offsets(log).end; *keys; keys++, offset++) {
        bool is_tombstone = *keys == '-';
        keys += is_tombstone;
        add_item(&builder, &(Item){offset, timestamp, *keys - '0', is_tombstone ? TOMBSTONE : (int32_t)offset});
    }
    ck_assert_int_eq(replicate_built(log, &builder), KAFKA_NONE);
}

static void write_keys(Log *log, const char *keys)
{
    write_with(log, batch_builder_new(2, CODEC_NONE), keys, wall_ms());
}

static void write_segment(Log *log, const char *keys, int64_t timestamp)
{
    write_with(log, batch_builder_new(2, CODEC_NONE), keys, timestamp);
    seal_active_segment(log);
}

static void describe_batch(GString *text, Bytes batch)
{
    g_auto(RecordIterator) records = record_iterator_open(batch);
    const BatchHeader *header = &records.header;
    g_string_append_printf(text, "%s%" PRId64 "-%" PRId64 ":", text->len ? " " : "", header->base_offset,
                           header->last_offset);
    for (Record record; record_iterator_next(&records, &record);)
        g_string_append_printf(text, "%s%c", record.value.data ? "" : "-",
                               header->is_control ? 'M' : record.key.data[0]);
    if (header->has_delete_horizon)
        g_string_append_c(text, '!');
}

/* Each batch as "<base>-<last>:<keys>", with M for a marker, and ! if it has a delete horizon. */
static char *describe(Log *log)
{
    GString *text = g_string_new(NULL);
    LOCK_SCOPE(&log->lock);
    for (guint i = 0; i < log->segments->len; i++) {
        Segment *segment = log_segment(log, i);
        g_auto(Scanner) scanner = scanner_start(&segment->file, 0, segment->size, SCAN_EVERYTHING);
        for (Bytes batch; scanner_next(&scanner) && !scanner_read_batch(&scanner, &batch);)
            describe_batch(text, batch);
    }
    return g_string_free(text, false);
}

#define ASSERT_BATCHES(log, expected)             \
    do {                                          \
        g_autofree char *batches = describe(log); \
        ck_assert_str_eq(batches, expected);      \
    } while (0)

static void seal_and_clean(Fixture *fixture)
{
    seal_active_segment(fixture->log);
    ck_assert(fixture_clean(fixture));
}

TEST(compaction, a_batch_keeps_its_range_of_offsets_and_the_active_segment_is_left_alone)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_keys(fixture.log, "123");
    write_keys(fixture.log, "44");
    write_segment(fixture.log, "134", 0);
    write_keys(fixture.log, "22");
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "0-2:2 5-7:134 8-9:22");
    ck_assert(!fixture_clean(&fixture));

    fixture_crash(&fixture);
    g_autofree char *checkpoint = read_text(data_path("cleaner-offset-checkpoint"));
    ck_assert_str_eq(checkpoint, "0\n1\norders 0 8\n");
    fixture_open(&fixture);
    log_set_high_watermark(fixture.log, 10);
    ck_assert(!fixture_clean(&fixture));
}

TEST(compaction, a_tombstone_stays_until_the_horizon_in_its_batch_whatever_the_files_say)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_segment(fixture.log, "1-12", 5);
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "0-2:-12!");

    const struct timespec long_ago[2] = {0};
    ck_assert_int_eq(utimensat(AT_FDCWD, data_path("orders-0/00000000000000000000.log"), long_ago, 0), 0);
    fixture.config.delete_retention_ms = 0;
    log_set_config(fixture.log, &fixture.config);
    write_keys(fixture.log, "3");
    seal_and_clean(&fixture);
    ASSERT_BATCHES(fixture.log, "0-2:-12! 3-3:3");
    g_autoptr(GArray) items = read_items(fixture.log);
    ck_assert_int_eq(ITEM_AT(items, 0)->timestamp, 5);
}

TEST(compaction, tombstones_go_from_an_idle_log_and_its_last_batch_stays_empty)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.config.delete_retention_ms = 20;
    fixture_open(&fixture);
    write_keys(fixture.log, "123");
    write_keys(fixture.log, "-2");
    write_keys(fixture.log, "-3");
    seal_and_clean(&fixture);
    ASSERT_BATCHES(fixture.log, "0-2:1 3-3:-2! 4-4:-3!");
    fixture_close(&fixture);
    fixture_open(&fixture);
    WAIT_UNTIL(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "0-2:1 4-4:");
    ck_assert(!fixture_clean(&fixture));
}

static int64_t tombstones_due_after_restart(Fixture *fixture)
{
    int64_t stopped_ms = wall_ms();
    fixture_crash(fixture);
    WAIT_UNTIL(wall_ms() > stopped_ms);
    fixture_open(fixture);
    return fixture->log->cleaning.tombstones_due_ms;
}

TEST(compaction, a_start_does_not_put_tombstones_off)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_keys(fixture.log, "1-1");
    seal_and_clean(&fixture);
    int64_t due_ms = fixture.log->cleaning.tombstones_due_ms;
    ck_assert_int_eq(tombstones_due_after_restart(&fixture), due_ms);

    /* As if Kafka had done the cleaning: only the first start has to guess. */
    ck_assert_int_eq(unlink(data_path("odradek-tombstone-checkpoint")), 0);
    int64_t guessed_ms = tombstones_due_after_restart(&fixture);
    ck_assert(guessed_ms > due_ms && guessed_ms <= wall_ms() + HOUR_MS);
    ck_assert_int_eq(tombstones_due_after_restart(&fixture), guessed_ms);
}

static void write_old_segment(Log *log, const char *keys, time_t hours)
{
    int64_t base_offset = log_offsets(log).end;
    write_with(log, batch_builder_new(1, CODEC_NONE), keys, 0);
    seal_active_segment(log);
    const struct timespec times[2] = {{0}, {hours * 3600}};
    ck_assert_int_eq(utimensat(AT_FDCWD, data_path("orders-0/%020" PRId64 ".log", base_offset), times, 0), 0);
}

TEST(compaction, an_old_format_tombstone_goes_once_a_clean_segment_is_that_much_newer)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_old_segment(fixture.log, "1-1", 10);
    ck_assert(fixture_clean(&fixture));
    write_old_segment(fixture.log, "2", 12);
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "1-1:-1 2-2:2");
    write_old_segment(fixture.log, "3", 12);
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "2-2:2 3-3:3");
}

TEST(compaction, a_record_above_the_high_watermark_replaces_nothing)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_segment(fixture.log, "112", 0);
    write_segment(fixture.log, "12", 0);
    log_set_high_watermark(fixture.log, 4);
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "0-2:12 3-4:12");
}

TEST(compaction, waits_for_the_dirty_ratio_and_the_minimum_lag)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.config.min_cleanable_dirty_ratio = 0.5;
    fixture.config.min_compaction_lag_ms = HOUR_MS;
    fixture_open(&fixture);
    write_segment(fixture.log, "123456", 0);
    ck_assert(fixture_clean(&fixture));
    write_segment(fixture.log, "1", 0);
    ck_assert(!fixture_clean(&fixture));
    write_segment(fixture.log, "22222222", 0);
    write_segment(fixture.log, "33", wall_ms());
    write_segment(fixture.log, "44", 0);
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "0-5:3456 6-6:1 7-14:2 15-16:33 17-18:44");
}

TEST(compaction, the_maximum_lag_reaches_into_the_active_segment_of_an_idle_log)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.config.min_cleanable_dirty_ratio = 1;
    fixture_open(&fixture);
    write_segment(fixture.log, "11", wall_ms());
    write_keys(fixture.log, "22");
    ck_assert(!fixture_clean(&fixture));
    fixture.config.max_compaction_lag_ms = 5;
    log_set_config(fixture.log, &fixture.config);
    WAIT_UNTIL((fixture_clean(&fixture), log_offset_to_checkpoint(fixture.log, CLEANED_OFFSETS) == 4));
    ASSERT_BATCHES(fixture.log, "0-1:1 2-3:2");
}

TEST(compaction, the_last_batch_of_a_producer_stays_so_that_its_sequence_does)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_with(fixture.log, from_producer(7, 0, false), "12", wall_ms());
    write_with(fixture.log, from_producer(7, 2, false), "12", wall_ms());
    write_keys(fixture.log, "12");
    seal_and_clean(&fixture);
    ASSERT_BATCHES(fixture.log, "2-3: 4-5:12");

    fixture_crash(&fixture);
    g_autoptr(GPtrArray) snapshots = log_files(".snapshot");
    ck_assert_uint_eq(snapshots->len, 1);
    write_text(snapshots->pdata[0], "");
    fixture_open(&fixture);
    for (int32_t sequence = 5; sequence >= 4; sequence--) {
        BatchBuilder builder = from_producer(7, sequence, false);
        add_item(&builder, &(Item){0});
        ck_assert_int_eq(append_built(fixture.log, &builder, 0, &(LogAppend){0}),
                         sequence == 4 ? KAFKA_NONE : KAFKA_OUT_OF_ORDER_SEQUENCE_NUMBER);
    }
}

static guint count_aborts(Log *log)
{
    g_autoptr(GArray) aborts = g_array_new(false, false, sizeof(AbortedTransaction));
    LOCK_SCOPE(&log->lock);
    for (guint i = 0; i < log->segments->len; i++)
        ck_assert_int_eq(segment_read_aborts(log_segment(log, i), 0, SIZE_MAX, aborts), 0);
    return aborts->len;
}

TEST(compaction, aborted_records_replace_nothing_and_a_marker_outlives_its_records)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.config.delete_retention_ms = 0;
    fixture_open(&fixture);
    Log *log = fixture.log;
    write_with(log, from_producer(7, 0, true), "12", wall_ms());
    write_marker(log, 7, COMMIT);
    write_with(log, from_producer(7, 2, true), "1-2", wall_ms());
    seal_active_segment(log);
    write_marker(log, 7, ABORT);
    write_with(log, from_producer(7, 4, true), "3", wall_ms());
    write_marker(log, 7, COMMIT);
    seal_and_clean(&fixture);
    ASSERT_BATCHES(log, "0-1:12 2-2:M 5-5:M 6-6:3 7-7:M");
    ck_assert_uint_eq(count_aborts(log), 1);

    write_keys(log, "4");
    seal_and_clean(&fixture);
    ASSERT_BATCHES(log, "0-1:12 2-2:M 5-5:M! 6-6:3 7-7:M 8-8:4");
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(log, "0-1:12 2-2:M 6-6:3 7-7:M 8-8:4");
    ck_assert_uint_eq(count_aborts(log), 0);
}

TEST(compaction, reads_among_many_aborts_are_short_and_list_every_one_that_they_reach)
{
    enum { ABORTS = 2500, SLOW_PRODUCER = 8 };
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.config.segment_bytes = 200000;
    fixture_open(&fixture);
    Log *log = fixture.log;
    write_with(log, from_producer(SLOW_PRODUCER, 0, true), "1", wall_ms());
    for (int32_t i = 0; i < ABORTS; i++) {
        write_with(log, from_producer(7, i, true), "2", wall_ms());
        write_marker(log, 7, ABORT);
    }
    write_marker(log, SLOW_PRODUCER, ABORT);

    int64_t end = log_offsets(log).end;
    for (int64_t offset = 0; offset < end;) {
        g_auto(Arena) arena = {0};
        LogRead read;
        ck_assert_int_eq(log_read(log,
                                  &(LogReadRequest){offset, MIB, .wants_whole_batch = true, .committed_only = true,
                                                    .stable_only = true},
                                  &arena, &read),
                         KAFKA_NONE);
        ck_assert_uint_le(read.aborts.count, 1001);
        ck_assert_int_eq(read.aborts.items[read.aborts.count - 1].producer_id, SLOW_PRODUCER);

        MutableBytes bytes = {ARENA_NEW_ARRAY(&arena, uint8_t, read.slice->size), read.slice->size};
        ck_assert(read.slice->read(read.slice, 0, bytes));
        const FetchAbortedTransaction *next = read.aborts.items;
        BatchHeader header;
        for (size_t at = 0; at < bytes.size; at += header.size, offset = header.last_offset + 1) {
            ck_assert_int_eq(batch_read_header((Bytes){bytes.data + at, bytes.size - at}, &header), BATCH_OK);
            if (header.producer_id == SLOW_PRODUCER)
                continue;
            ck_assert_int_eq(next->first_offset, header.base_offset - header.is_control);
            next += header.is_control;
        }
    }
}

TEST(compaction, a_transaction_replaces_nothing_until_its_marker_is_replicated)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_segment(fixture.log, "11", 0);
    write_with(fixture.log, from_producer(7, 0, true), "1", wall_ms());
    seal_and_clean(&fixture);
    ASSERT_BATCHES(fixture.log, "0-1:1 2-2:1");

    write_marker(fixture.log, 7, COMMIT);
    fixture_crash(&fixture);
    fixture_open(&fixture);
    log_set_high_watermark(fixture.log, 3);
    ck_assert(!fixture_clean(&fixture));
    log_set_high_watermark(fixture.log, 4);
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "2-2:1 3-3:M");
}

TEST(compaction, more_keys_than_the_map_holds_take_several_passes_even_inside_one_batch)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.options.cleaner.map_bytes = 0;
    fixture_open(&fixture);
    write_segment(fixture.log, "123-4123", 0);
    ck_assert(fixture_clean(&fixture));
    ck_assert_int_eq(log_offset_to_checkpoint(fixture.log, CLEANED_OFFSETS), 1);
    fixture_clean_fully(&fixture);
    ASSERT_BATCHES(fixture.log, "0-6:-4123!");
}

TEST(compaction, offsets_too_far_apart_for_one_index_stay_in_segments_of_their_own)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    for (int64_t offset = 0; offset <= 9000000000; offset += 3000000000) {
        BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
        add_item(&builder, &(Item){offset, .key = offset == 3000000000 ? 2 : 1});
        ck_assert_int_eq(replicate_built(fixture.log, &builder), KAFKA_NONE);
    }
    seal_and_clean(&fixture);
    fixture_clean_fully(&fixture);
    ASSERT_BATCHES(fixture.log, "3000000000-3000000000:2 9000000000-9000000000:1");
    g_autoptr(GArray) items = read_items(fixture.log);
    ck_assert_uint_eq(items->len, 2);
    ck_assert(g_file_test(data_path("orders-0/00000000009000000000.log"), G_FILE_TEST_EXISTS));
}

TEST(compaction, a_segment_that_would_not_change_is_not_written_again)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    append_numbered(fixture.log, 27, 0);
    disk_fail((DiskFailure){ANY_DISK_CALL, .times = FOR_GOOD, .error = EIO, .path_part = ".cleaned"});
    seal_and_clean(&fixture);
    ck_assert(!disk_has_failed());
}

TEST(compaction, a_slice_outlives_the_swap_of_its_segment)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.options.max_open_files = 1;
    fixture_open(&fixture);
    write_keys(fixture.log, "1");
    write_keys(fixture.log, "1");
    g_auto(Arena) arena = {0};
    LogRead read;
    ck_assert_int_eq(log_read(fixture.log, &(LogReadRequest){0, KIB}, &arena, &read), KAFKA_NONE);
    seal_and_clean(&fixture);
    WAIT_UNTIL(count_log_files(".deleted") == 0);
    uint8_t offset[8];
    ck_assert(read.slice->read(read.slice, 0, (MutableBytes){offset, sizeof offset}));
    ck_assert_int_eq(load_int64(offset), 0);
}

static void truncate_to_two(Fixture *fixture)
{
    ck_assert_int_eq(log_truncate(fixture->log, 2), KAFKA_NONE);
}

TEST(compaction, a_truncation_cancels_the_cleaning_and_makes_what_follows_dirty)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_segment(fixture.log, "12", 0);
    write_segment(fixture.log, "13", 0);
    disk_interfere(".cleaned", truncate_to_two, &fixture);
    ck_assert(!fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "0-1:12");
    ck_assert_uint_eq(count_log_files(".cleaned"), 0);

    write_segment(fixture.log, "45", 0);
    ck_assert(fixture_clean(&fixture));
    truncate_to_two(&fixture);
    write_segment(fixture.log, "22", 0);
    ck_assert(fixture_clean(&fixture));
    ASSERT_BATCHES(fixture.log, "0-1:1 2-3:2");
}

static void delete_and_create_again(Fixture *fixture)
{
    g_autoptr(Log) namesake = NULL;
    ck_assert_int_eq(log_store_delete(fixture->store, ORDERS), KAFKA_NONE);
    ck_assert_int_eq(log_store_create(fixture->store, ORDERS, (Uuid){{8}}, &fixture->config, &namesake), KAFKA_NONE);
    write_keys(namesake, "9");
}

TEST(compaction, a_cleaning_of_a_deleted_log_leaves_its_namesake_alone)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_segment(fixture.log, "11", 0);
    disk_interfere(".cleaned", delete_and_create_again, &fixture);
    ck_assert(!fixture_clean(&fixture));
    ck_assert(!log_store_has_offline_directory(fixture.store));
    ck_assert_uint_eq(count_log_files(".cleaned"), 0);
    fixture_crash(&fixture);
    fixture_open(&fixture);
    ASSERT_BATCHES(fixture.log, "0-0:9");
}

static void expire_everything(Fixture *fixture)
{
    fixture->config.deletes = true;
    fixture->config.retention_ms = 1;
    log_set_config(fixture->log, &fixture->config);
    log_apply_retention(fixture->log);
    ck_assert_int_eq(log_offsets(fixture->log).start, 0);
}

TEST(compaction, retention_waits_for_the_cleaning_and_then_applies)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture_open(&fixture);
    write_segment(fixture.log, "11", 0);
    disk_interfere(".cleaned", expire_everything, &fixture);
    ck_assert(fixture_clean(&fixture));
    ck_assert_int_eq(log_offsets(fixture.log).start, 2);
}

TEST(compaction, a_damaged_log_is_left_as_it_is_and_stops_no_other)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.options.cleaner.threads = 1;
    fixture_open(&fixture);
    write_segment(fixture.log, "11", 0);
    flip_byte(data_path("orders-0/00000000000000000000.log"), 100);
    g_autoptr(Log) other = NULL;
    ck_assert_int_eq(
        log_store_create(fixture.store, (TopicPartition){STR("other")}, (Uuid){0}, &fixture.config, &other),
        KAFKA_NONE);
    log_store_start(fixture.store, NULL, NULL);
    for (int64_t end = 2; end <= 4; end += 2) {
        write_segment(other, "22", 0);
        WAIT_UNTIL(log_offset_to_checkpoint(other, CLEANED_OFFSETS) == end);
    }
    ASSERT_BATCHES(other, "2-3:2");
    ASSERT_BATCHES(fixture.log, "0-1:11");
}

TEST(compaction, a_stop_does_not_wait_for_a_throttled_cleaning)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.config.segment_bytes = 1024 * 1024;
    fixture.options.cleaner.threads = 1;
    fixture.options.cleaner.max_bytes_per_second = 1;
    fixture_open(&fixture);
    g_autofree char *keys = g_strnfill(2000, '1');
    write_segment(fixture.log, keys, 0);
    int reads = disk_call_count(DISK_READ);
    log_store_start(fixture.store, NULL, NULL);
    WAIT_UNTIL(disk_call_count(DISK_READ) > reads);
    fixture_close(&fixture);
    ck_assert(g_file_test(data_path(".kafka_cleanshutdown"), G_FILE_TEST_EXISTS));
    fixture_open(&fixture);
    g_autoptr(GArray) items = read_items(fixture.log);
    ck_assert_uint_eq(items->len, 2000);
}

TEST(compaction, a_cleaning_that_new_settings_cut_short_begins_again_at_once)
{
    g_auto(Fixture) fixture = compacted_fixture();
    fixture.config.segment_bytes = 1024 * 1024;
    fixture.options.cleaner.backoff_ms = INT32_MAX;
    fixture_open(&fixture);
    g_autofree char *keys = g_strnfill(2000, '1');
    write_segment(fixture.log, keys, 0);

    Throttle stopped = throttle_new(0);
    throttle_stop(&stopped);
    ck_assert(!log_clean(fixture.log, &fixture.options.cleaner, &stopped));
    ck_assert(fixture_clean(&fixture));
}

TEST(compaction, the_map_grows_to_its_bound_and_forgets_nothing)
{
    KeyMap *map = key_map_new(2 * MIB, 0.9);
    int64_t count = 0;
    while (key_map_put(map, key_map_hash(map, (Bytes){(uint8_t *)&count, sizeof count}), count))
        count++;
    ck_assert_int_eq(count, 2 * MIB / 20 * 9 / 10);
    int64_t found = 0;
    for (int64_t key = 0; key <= count; key++)
        found += key_map_get(map, key_map_hash(map, (Bytes){(uint8_t *)&key, sizeof key})) == (key < count ? key : -1);
    ck_assert_int_eq(found, count + 1);
    key_map_free(map);
}
