/* What one log does: rolling, retention, flushing, reading, producers and recovery. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "storage/log_private.h"
#include "tests/unit/log_fixture.h"

/* With append_numbered(), in the fixture's segments. */
enum { BATCHES_IN_A_SEGMENT = 9 };

static off_t size_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status.st_size;
}

static guint count_items(Log *log)
{
    g_autoptr(GArray) items = read_items(log);
    return items->len;
}

TEST(log, rolls_by_size_by_record_time_and_by_a_full_index)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.config.segment_ms = 100;
    fixture_open(&fixture);
    append_numbered(fixture.log, BATCHES_IN_A_SEGMENT, 1000);
    ck_assert_uint_eq(count_log_files(".log"), 1);
    append_numbered(fixture.log, 1, 1000);
    append_numbered(fixture.log, 1, 1100);
    ck_assert_uint_eq(count_log_files(".log"), 2);
    append_numbered(fixture.log, 1, 1101);
    ck_assert_uint_eq(count_log_files(".log"), 3);

    fixture.config.index_interval_bytes = 0;
    fixture.config.segment_index_bytes = 40;
    log_set_config(fixture.log, &fixture.config);
    append_numbered(fixture.log, 6, 1101);
    ck_assert_uint_eq(count_log_files(".log"), 4);
}

TEST(log, an_offset_too_far_for_the_index_starts_a_segment)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 1, 0);
    BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
    add_item(&builder, &(Item){.offset = 5000000000});
    ck_assert_int_eq(replicate_built(fixture.log, &builder), KAFKA_NONE);
    ck_assert(g_file_test(data_path("orders-0/00000000005000000000.log"), G_FILE_TEST_EXISTS));
    ck_assert_uint_eq(count_items(fixture.log), 2);
}

TEST(log, a_preallocated_segment_is_trimmed_by_a_roll_a_stop_and_a_recovery)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.config.preallocate = true;
    fixture_open(&fixture);
    append_numbered(fixture.log, BATCHES_IN_A_SEGMENT + 1, 0);
    g_autoptr(GPtrArray) paths = log_files(".log");
    ck_assert_int_lt(size_of(paths->pdata[0]), 1024);
    ck_assert_int_eq(size_of(paths->pdata[1]), 1024);
    fixture_crash(&fixture);
    fixture_open(&fixture);
    append_numbered(fixture.log, BATCHES_IN_A_SEGMENT, 0);
    fixture_close(&fixture);
    ck_assert_int_lt(size_of(data_path("orders-0/00000000000000000018.log")), 200);
    fixture_open(&fixture);
    ck_assert_uint_eq(count_items(fixture.log), 2 * BATCHES_IN_A_SEGMENT + 1);
}

TEST(log, retention_by_time_stops_at_the_high_watermark_and_may_empty_the_log)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.config.retention_ms = 60000;
    fixture_open(&fixture);
    append_numbered(fixture.log, 20, wall_ms() - 120000);
    log_set_high_watermark(fixture.log, 17);
    log_apply_retention(fixture.log);
    ck_assert_int_eq(log_offsets(fixture.log).start, BATCHES_IN_A_SEGMENT);
    log_set_high_watermark(fixture.log, 20);
    log_apply_retention(fixture.log);
    ck_assert_int_eq(log_offsets(fixture.log).start, 20);

    append_numbered(fixture.log, 20, wall_ms());
    log_apply_retention(fixture.log);
    ck_assert_uint_eq(count_items(fixture.log), 20);
    WAIT_UNTIL(count_log_files(".deleted") == 0);
}

TEST(log, retention_by_size_keeps_at_least_that_much_and_spares_a_log_that_is_only_compacted)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.config.retention_bytes = 1500;
    fixture.config.deletes = false;
    fixture_open(&fixture);
    append_numbered(fixture.log, 4 * BATCHES_IN_A_SEGMENT, 0);
    log_apply_retention(fixture.log);
    ck_assert_int_eq(log_offsets(fixture.log).start, 0);

    fixture.config.deletes = true;
    log_set_config(fixture.log, &fixture.config);
    log_apply_retention(fixture.log);
    ck_assert_int_eq(log_offsets(fixture.log).start, 2 * BATCHES_IN_A_SEGMENT);
}

static const FileSlice *slice_from(Log *log, int64_t offset, Arena *arena)
{
    LogRead read;
    ck_assert_int_eq(log_read(log, &(LogReadRequest){offset, KIB}, arena, &read), KAFKA_NONE);
    return read.slice;
}

TEST(log, a_slice_outlives_the_deletion_of_its_segment_but_not_a_truncation)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.options.max_open_files = 1;
    fixture_open(&fixture);
    append_numbered(fixture.log, 20, 0);
    g_auto(Arena) arena = {0};
    const FileSlice *deleted = slice_from(fixture.log, 3, &arena), *cut = slice_from(fixture.log, 12, &arena);
    log_advance_start(fixture.log, 10);
    log_apply_retention(fixture.log);
    WAIT_UNTIL(count_log_files(".deleted") == 0);
    ck_assert_int_eq(log_truncate(fixture.log, 13), KAFKA_NONE);
    append_numbered(fixture.log, 5, 0);

    uint8_t offset[8];
    ck_assert(deleted->read(deleted, 0, (MutableBytes){offset, sizeof offset}));
    ck_assert_int_eq(load_int64(offset), 3);
    ck_assert(!cut->read(cut, 0, (MutableBytes){offset, sizeof offset}));
    ck_assert_int_eq(errno, ESTALE);
}

TEST(log, a_reader_at_the_tail_reads_no_index_and_stops_at_the_high_watermark)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 8, 0);
    log_set_high_watermark(fixture.log, 7);
    g_auto(Arena) arena = {0};
    int reads = disk_call_count(DISK_READ);
    LogRead read;
    LogReadRequest request = {6, MIB, .committed_only = true};
    ck_assert_int_eq(log_read(fixture.log, &request, &arena, &read), KAFKA_NONE);
    ck_assert_int_eq(disk_call_count(DISK_READ), reads);
    ck_assert_uint_eq(2 * read.slice->size, slice_from(fixture.log, 6, &arena)->size);
    request.offset = 9;
    ck_assert_int_eq(log_read(fixture.log, &request, &arena, &read), KAFKA_OFFSET_OUT_OF_RANGE);
}

TEST(log, every_offset_and_time_is_found_through_indexes_of_many_blocks)
{
    enum { COUNT = 3000 };
    g_auto(Fixture) fixture = fixture_new();
    fixture.config.segment_bytes = INT32_MAX;
    fixture.config.index_interval_bytes = 0;
    fixture_open(&fixture);
    for (int64_t i = 0; i < COUNT; i++)
        append_numbered(fixture.log, 1, i * i);
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Item));
    for (int64_t i = 0; i < COUNT; i += 7) {
        TimestampedOffset found;
        ck_assert_int_eq(read_once(fixture.log, i, 1, items), i + 1);
        ck_assert_int_eq(log_find_by_time(fixture.log, i * i, &found), KAFKA_NONE);
        ck_assert_int_eq(found.offset, i);
    }
}

static void assert_recovery_point(Fixture *fixture, const char *text)
{
    ck_assert(log_directory_checkpoint_all(fixture->log->directory));
    g_autofree char *found = read_text(data_path("recovery-point-offset-checkpoint"));
    ck_assert_str_eq(found, text);
}

TEST(log, the_recovery_point_moves_only_with_a_flush)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.config.flush_messages = 3;
    fixture_open(&fixture);
    LogAppend appended;
    for (int i = 1; i <= 3; i++) {
        BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
        add_item(&builder, &(Item){0});
        ck_assert_int_eq(append_built(fixture.log, &builder, 0, &appended), KAFKA_NONE);
        ck_assert_int_eq(appended.wants_flush, i == 3);
    }
    assert_recovery_point(&fixture, "0\n1\norders 0 0\n");
    ck_assert_int_eq(log_flush(fixture.log), KAFKA_NONE);
    assert_recovery_point(&fixture, "0\n1\norders 0 3\n");

    fixture.config.flush_ms = 1;
    log_set_config(fixture.log, &fixture.config);
    append_numbered(fixture.log, 1, 0);
    WAIT_UNTIL(log_offset_to_checkpoint(fixture.log, RECOVERY_POINTS) == 4);
}

static KafkaError produce(Log *log, int16_t epoch, int32_t sequence, LogAppend *appended)
{
    BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
    builder.header.producer_id = 9;
    builder.header.producer_epoch = epoch;
    builder.header.base_sequence = sequence;
    add_item(&builder, &(Item){.timestamp = wall_ms()});
    return append_built(log, &builder, 0, appended);
}

static void assert_producer_is_at(Log *log, int32_t sequence)
{
    LogAppend appended;
    ck_assert_int_eq(produce(log, 1, sequence, &appended), KAFKA_NONE);
    ck_assert(appended.is_duplicate);
    ck_assert_int_eq(appended.first_offset, sequence);
    ck_assert_int_eq(produce(log, 1, sequence + 2, &appended), KAFKA_OUT_OF_ORDER_SEQUENCE_NUMBER);
    ck_assert_int_eq(produce(log, 0, sequence + 1, &appended), KAFKA_INVALID_PRODUCER_EPOCH);
}

TEST(log, a_producer_is_remembered_through_a_stop_a_crash_a_bad_snapshot_and_a_truncation)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    for (int32_t sequence = 0; sequence < 12; sequence++)
        ck_assert_int_eq(produce(fixture.log, 1, sequence, &(LogAppend){0}), KAFKA_NONE);
    append_numbered(fixture.log, 20, 0);
    fixture_crash(&fixture);
    fixture_open(&fixture);
    assert_producer_is_at(fixture.log, 11);
    fixture_close(&fixture);
    fixture_open(&fixture);
    assert_producer_is_at(fixture.log, 11);
    fixture_close(&fixture);

    g_autoptr(GPtrArray) snapshots = log_files(".snapshot");
    for (guint i = 0; i < snapshots->len; i++)
        flip_byte(snapshots->pdata[i], 20);
    fixture_open(&fixture);
    assert_producer_is_at(fixture.log, 11);
    ck_assert_int_eq(log_truncate(fixture.log, 5), KAFKA_NONE);
    assert_producer_is_at(fixture.log, 4);
}

TEST(log, a_follower_refuses_a_bad_checksum_and_offsets_that_go_back)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 2, 0);
    g_auto(Buffer) batch = {0};
    g_auto(BatchBuilder) builder = batch_builder_new(2, CODEC_NONE);
    add_item(&builder, &(Item){.offset = 1});
    batch_builder_finish(&builder, &batch);
    ck_assert_int_eq(log_append_as_follower(fixture.log, buffer_bytes(&batch), &(LogAppend){0}), KAFKA_INVALID_RECORD);
    store_int64(batch.data, 2);
    batch.data[batch.size - 2] ^= 1;
    ck_assert_int_eq(log_append_as_follower(fixture.log, buffer_bytes(&batch), &(LogAppend){0}), KAFKA_CORRUPT_MESSAGE);
    ck_assert_int_eq(log_offsets(fixture.log).end, 2);
}

TEST(log, recovery_cuts_at_the_first_bad_batch_past_the_recovery_point)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 30, 0);
    fixture_crash(&fixture);
    write_text(data_path("recovery-point-offset-checkpoint"), "0\n1\norders 0 9\n");
    flip_byte(data_path("orders-0/00000000000000000000.log"), 100);
    flip_byte(data_path("orders-0/00000000000000000009.log"), 200);
    fixture_open(&fixture);
    ck_assert_int_eq(log_offsets(fixture.log).end, 10);
    ck_assert_uint_eq(count_log_files(".log"), 2);
}

TEST(log, damaged_checkpoints_and_epochs_do_not_stop_the_start)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 20, 0);
    fixture_close(&fixture);
    write_text(data_path("recovery-point-offset-checkpoint"), "0\n2\norders 0 9\n");
    write_text(data_path("log-start-offset-checkpoint"), "garbage");
    write_text(data_path("replication-offset-checkpoint"), "0\r\n1\r\norders 0 15\r\n");
    write_text(data_path("orders-0/leader-epoch-checkpoint"), "0\n1\n7\n");
    write_text(data_path("orders-0/partition.metadata"), "");
    fixture_open(&fixture);
    ck_assert_uint_eq(count_items(fixture.log), 20);
    ck_assert_int_eq(log_offsets(fixture.log).high_watermark, 15);
    ck_assert_int_eq(log_latest_epoch(fixture.log), 0);
    ck_assert_int_eq(log_set_topic_id(fixture.log, (Uuid){{8}}), KAFKA_NONE);
    ck_assert_int_eq(log_set_topic_id(fixture.log, (Uuid){{9}}), KAFKA_INCONSISTENT_TOPIC_ID);
    assert_recovery_point(&fixture, "0\n1\norders 0 20\n");
}

TEST(log, an_epoch_without_records_is_known_until_a_truncation)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 3, 0);
    log_begin_epoch(fixture.log, 4);
    ck_assert_int_eq(log_end_of_epoch(fixture.log, 2).epoch, 0);
    ck_assert_int_eq(log_end_of_epoch(fixture.log, 4).end_offset, 3);
    ck_assert_int_eq(log_truncate(fixture.log, 3), KAFKA_NONE);
    ck_assert_int_eq(log_latest_epoch(fixture.log), 0);
    ck_assert_int_eq(log_end_of_epoch(fixture.log, 4).end_offset, -1);
}
