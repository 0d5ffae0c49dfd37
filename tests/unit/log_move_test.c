/* Moving a log between two directories, a step at a time, with everything else happening to it in between. */

#include "base/clock.h"
#include "base/logging.h"
#include "storage/log_store_private.h"
#include "tests/unit/log_fixture.h"

enum { MAX_STEPS = 1000, PRODUCER = 5 };

static char first[PATH_MAX];
static const char *second;

static Fixture two_directories(void)
{
    Fixture fixture = fixture_new();
    g_snprintf(first, sizeof first, "%s/data", unit_directory());
    second = fixture_add_directory(&fixture);
    return fixture;
}

static void begin_move(Fixture *fixture, const char *directory)
{
    ck_assert_int_eq(log_store_move(fixture->store, ORDERS, str_of(directory)), KAFKA_NONE);
}

static void take_steps(Fixture *fixture, int count)
{
    for (int i = 0; i < count && log_store_advance_moves(fixture->store); i++)
        continue;
}

static guint count_entries(const char *directory, const char *pattern)
{
    guint count = 0;
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        count += g_pattern_match_simple(pattern, name);
    return count;
}

static void assert_is_only_in(Fixture *fixture, const char *directory)
{
    ck_assert_str_eq(fixture->log->directory->path, directory);
    ck_assert_int_eq(count_entries(directory, "orders-0"), 1);
    ck_assert_int_eq(count_entries(directory == first ? second : first, "orders-0"), 0);
    ck_assert_int_eq(count_entries(first, "*-future") + count_entries(second, "*-future"), 0);
}

static void finish_move(Fixture *fixture, const char *directory)
{
    g_autoptr(GArray) before = read_items(fixture->log);
    LogOffsets offsets = log_offsets(fixture->log);
    take_steps(fixture, MAX_STEPS);
    assert_is_only_in(fixture, directory);
    g_autoptr(GArray) after = read_items(fixture->log);
    assert_same_items(after, before);
    LogOffsets moved = log_offsets(fixture->log);
    ck_assert_mem_eq(&moved, &offsets, sizeof offsets);
}

static KafkaError append_value(Log *log, int32_t value, int32_t leader_epoch, int count)
{
    BatchBuilder builder = batch_builder_new(log_config(log).record_rules.magic, CODEC_NONE);
    for (int i = 0; i < count; i++)
        add_item(&builder, &(Item){.offset = i, .timestamp = wall_ms(), .key = value % 7, .value = value});
    return append_built(log, &builder, leader_epoch, &(LogAppend){0});
}

static void reopen(Fixture *fixture, bool is_clean)
{
    g_autoptr(GArray) before = read_items(fixture->log);
    log_store_checkpoint_starts(fixture->store);
    if (is_clean)
        fixture_close(fixture);
    else
        fixture_crash(fixture);
    fixture_open(fixture);
    log_set_high_watermark(fixture->log, INT64_MAX);
    g_autoptr(GArray) after = read_items(fixture->log);
    assert_same_items(after, before);
}

static void act_at_random(Fixture *fixture, GRand *random, int32_t *value, int32_t *epoch)
{
    LogOffsets offsets = log_offsets(fixture->log);
    int64_t inside = offsets.start + g_rand_int_range(random, 0, (int32_t)(offsets.end - offsets.start) + 1);
    int action = g_rand_int_range(random, 0, 40);
    if (action < 20) {
        ck_assert_int_eq(append_value(fixture->log, ++*value, *epoch, 1 + action % 3), KAFKA_NONE);
    } else if (action < 29) {
        g_autoptr(GArray) before = read_items(fixture->log);
        take_steps(fixture, action % 3 + 1);
        g_autoptr(GArray) after = read_items(fixture->log);
        assert_same_items(after, before);
    } else if (action < 32) {
        begin_move(fixture, g_rand_boolean(random) ? first : second);
    } else if (action < 35) {
        ck_assert_int_eq(action == 32 && inside % 4 == 0 ? log_restart_at(fixture->log, inside * 2)
                                                         : log_truncate(fixture->log, MAX(inside, offsets.end - 20)),
                         KAFKA_NONE);
        log_store_checkpoint_truncations(fixture->store);
        ++*epoch;
    } else if (action < 36) {
        log_advance_start(fixture->log, MIN(inside, offsets.start + 10));
        log_apply_retention(fixture->log);
    } else if (action < 38) {
        fixture_clean(fixture);
    } else {
        reopen(fixture, action == 38);
    }
}

TEST(log_move, a_move_changes_no_record_whatever_happens_meanwhile)
{
    for (guint32 seed = 0; seed < (is_full_run() ? 300u : 12u); seed++) {
        g_auto(Fixture) fixture = two_directories();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        LOG_INFO("Seed %u", seed);
        fixture.config.compacts = seed % 3 == 1;
        fixture.config.record_rules.magic = (int8_t)(seed % 4 == 3 ? seed / 4 % 2 : 2);
        fixture_open(&fixture);
        int32_t value = 0, epoch = 0;
        for (int i = 0; i < 200; i++)
            act_at_random(&fixture, random, &value, &epoch);
        begin_move(&fixture, second);
        finish_move(&fixture, second);
        reopen(&fixture, seed % 2);
    }
}

static void append_in_handover(Fixture *fixture)
{
    append_numbered(fixture->log, 30, 0);
}

TEST(log_move, records_that_arrive_during_the_handover_come_along_and_a_reader_goes_on)
{
    g_auto(Fixture) fixture = two_directories();
    fixture_open(&fixture);
    append_numbered(fixture.log, 30, 0);
    g_auto(Arena) arena = {0};
    LogRead read;
    ck_assert_int_eq(log_read(fixture.log, &(LogReadRequest){0, 100}, &arena, &read), KAFKA_NONE);

    begin_move(&fixture, second);
    disk_interfere("data/orders-0", append_in_handover, &fixture);
    take_steps(&fixture, MAX_STEPS);

    assert_is_only_in(&fixture, second);
    g_autoptr(GArray) items = read_items(fixture.log);
    ck_assert_int_eq(items->len, 60);
    uint8_t bytes[100];
    ck_assert(read.slice->read(read.slice, 0, (MutableBytes){bytes, sizeof bytes}));
    disk_fail((DiskFailure){1u << DISK_READ, .times = FOR_GOOD, .error = EIO, .path_part = "/data/"});
    ck_assert(!read.slice->read(read.slice, 0, (MutableBytes){bytes, sizeof bytes}));
    ck_assert(!log_is_offline(fixture.log));
}

static KafkaError append_in_sequence(Log *log, int32_t sequence, LogAppend *appended)
{
    BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
    builder.header.producer_id = PRODUCER;
    builder.header.producer_epoch = 0;
    builder.header.base_sequence = sequence;
    add_item(&builder, &(Item){.timestamp = wall_ms()});
    return append_built(log, &builder, 0, appended);
}

TEST(log_move, a_producer_whose_batches_were_deleted_is_still_known_after_a_move)
{
    g_auto(Fixture) fixture = two_directories();
    fixture_open(&fixture);
    LogAppend appended;
    ck_assert_int_eq(append_in_sequence(fixture.log, 0, &appended), KAFKA_NONE);
    append_numbered(fixture.log, 3, 0);
    log_advance_start(fixture.log, 2);
    begin_move(&fixture, second);
    finish_move(&fixture, second);

    ck_assert_int_eq(append_in_sequence(fixture.log, 0, &appended), KAFKA_NONE);
    ck_assert(appended.is_duplicate);
    reopen(&fixture, true);
    ck_assert_int_eq(append_in_sequence(fixture.log, 0, &appended), KAFKA_NONE);
    ck_assert(appended.is_duplicate);
}

static int64_t lag_of_copy(Fixture *fixture)
{
    g_auto(Arena) arena = {0};
    DirectoryReport report = log_store_report(fixture->store, &arena).items[1];
    ck_assert(report.logs.count == 1 && report.logs.items[0].is_future);
    return report.logs.items[0].offset_lag;
}

static void begin_and_copy_some(Fixture *fixture)
{
    fixture_open(fixture);
    append_numbered(fixture->log, 50, 0);
    begin_move(fixture, second);
    take_steps(fixture, 3);
    ck_assert(lag_of_copy(fixture) > 0 && lag_of_copy(fixture) < 50);
}

TEST(log_move, a_restart_goes_on_from_where_the_copy_was_unless_the_log_has_changed_there)
{
    g_auto(Fixture) fixture = two_directories();
    begin_and_copy_some(&fixture);
    int64_t lag = lag_of_copy(&fixture);
    reopen(&fixture, false);
    ck_assert_int_eq(lag_of_copy(&fixture), lag);

    ck_assert_int_eq(log_truncate(fixture.log, 5), KAFKA_NONE);
    log_store_checkpoint_truncations(fixture.store);
    for (int i = 5; i < 50; i++)
        ck_assert_int_eq(append_value(fixture.log, 1000 + i, 1, 1), KAFKA_NONE);
    reopen(&fixture, false);
    ck_assert_int_eq(lag_of_copy(&fixture), 50);
    finish_move(&fixture, second);
}

TEST(log_move, compaction_waits_for_a_move_and_goes_on_after_it)
{
    g_auto(Fixture) fixture = two_directories();
    fixture.config.compacts = true;
    begin_and_copy_some(&fixture);
    ck_assert(!fixture_clean(&fixture));
    finish_move(&fixture, second);
    ck_assert(fixture_clean(&fixture));
}

TEST(log_move, a_full_or_failed_destination_ends_the_move_and_only_a_failed_one_goes_offline)
{
    for (int is_full = 0; is_full <= 1; is_full++) {
        g_auto(Fixture) fixture = two_directories();
        begin_and_copy_some(&fixture);
        disk_fail((DiskFailure){1u << DISK_WRITE, .times = 1, .error = is_full ? ENOSPC : EIO, .path_part = "-future"});
        take_steps(&fixture, MAX_STEPS);

        ck_assert_int_eq(log_store_has_offline_directory(fixture.store), !is_full);
        ck_assert_int_eq(count_entries(second, "*-future"), !is_full);
        ck_assert(!fixture.log->moving.is_under_way);
        ck_assert_str_eq(fixture.log->directory->path, first);
        append_numbered(fixture.log, 1, 0);
    }
}

TEST(log_move, a_move_ends_before_it_has_filled_its_destination)
{
    g_auto(Fixture) fixture = two_directories();
    begin_and_copy_some(&fixture);
    fixture.store->moves.reserved_bytes = INT64_MAX;
    take_steps(&fixture, MAX_STEPS);
    assert_is_only_in(&fixture, first);
    ck_assert(!log_store_has_offline_directory(fixture.store));
}

static void delete_two_records(Fixture *fixture)
{
    log_advance_start(fixture->log, 2);
    log_store_checkpoint_starts(fixture->store);
}

TEST(log_move, records_that_are_deleted_during_the_handover_stay_deleted_after_a_crash_at_its_end)
{
    g_auto(Fixture) fixture = two_directories();
    fixture_open(&fixture);
    append_numbered(fixture.log, 3, 0);
    begin_move(&fixture, second);
    disk_interfere("data/orders-0", delete_two_records, &fixture);
    disk_fail((DiskFailure){ANY_DISK_CALL, 0, FOR_GOOD, EIO, "other/orders-0/"});
    take_steps(&fixture, MAX_STEPS);
    fixture_crash(&fixture);

    fixture_open(&fixture);
    assert_is_only_in(&fixture, second);
    ck_assert_int_eq(log_offsets(fixture.log).start, 2);
}

TEST(log_move, a_damaged_batch_ends_the_move_and_leaves_the_log)
{
    g_auto(Fixture) fixture = two_directories();
    begin_and_copy_some(&fixture);
    g_autoptr(GPtrArray) segments = log_files(".log");
    flip_byte(segments->pdata[4], 80);
    take_steps(&fixture, MAX_STEPS);
    assert_is_only_in(&fixture, first);
}

static void delete_and_create(Fixture *fixture)
{
    ck_assert_int_eq(log_store_delete(fixture->store, ORDERS), KAFKA_NONE);
    g_clear_pointer(&fixture->log, log_unref);
    ck_assert_int_eq(log_store_move(fixture->store, ORDERS, str_of(first)), KAFKA_REPLICA_NOT_AVAILABLE);
    ck_assert_int_eq(log_store_create(fixture->store, ORDERS, (Uuid){{8}}, &fixture->config, &fixture->log), 0);
}

TEST(log_move, a_log_that_is_deleted_at_any_stage_leaves_nothing_to_its_namesake)
{
    const char *const stages[] = {"-future", "data/orders-0", "other/orders-0/"};
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        g_auto(Fixture) fixture = two_directories();
        fixture_open(&fixture);
        append_numbered(fixture.log, 3, 0);
        begin_move(&fixture, second);
        disk_interfere(stages[i], delete_and_create, &fixture);
        take_steps(&fixture, MAX_STEPS);

        ck_assert(!log_store_has_offline_directory(fixture.store));
        reopen(&fixture, false);
        assert_is_only_in(&fixture, first);
        ck_assert_int_eq(log_offsets(fixture.log).end, 0);
    }
}

static void cancel_move(Fixture *fixture)
{
    begin_move(fixture, first);
}

TEST(log_move, a_move_that_is_cancelled_as_its_handover_begins_leaves_no_mark)
{
    g_auto(Fixture) fixture = two_directories();
    fixture_open(&fixture);
    append_numbered(fixture.log, 3, 0);
    begin_move(&fixture, second);
    disk_interfere("-future/partition.metadata", cancel_move, &fixture);
    take_steps(&fixture, MAX_STEPS);

    assert_is_only_in(&fixture, first);
    ck_assert_uint_eq(count_log_files("superseded"), 0);
    ck_assert(!log_store_has_offline_directory(fixture.store));
}

TEST(log_move, a_file_with_the_name_of_the_log_at_the_destination_is_moved_out_of_the_way)
{
    g_auto(Fixture) fixture = two_directories();
    begin_and_copy_some(&fixture);
    write_text(data_path("../other/orders-0"), "notes");
    finish_move(&fixture, second);
    ck_assert_uint_eq(count_entries(second, "orders-0.*-stray-0"), 1);
    ck_assert(!log_store_has_offline_directory(fixture.store));
}

TEST(log_move, of_two_copies_the_superseded_one_goes_unless_it_has_been_served_since)
{
    for (int was_served = 0; was_served <= 1; was_served++) {
        g_auto(Fixture) fixture = two_directories();
        begin_and_copy_some(&fixture);
        /* Or the flush that follows a roll could meet the failure, when it renames the epoch file. */
        ck_assert_int_eq(log_flush(fixture.log), KAFKA_NONE);
        disk_fail((DiskFailure){1u << DISK_RENAME, .times = 1, .error = EIO, .path_part = "data/orders-0"});
        take_steps(&fixture, MAX_STEPS);
        append_numbered(fixture.log, 1, 0);
        fixture_crash(&fixture);
        ck_assert_int_eq(count_entries(first, "orders-0") + count_entries(second, "orders-0"), 2);

        if (was_served) {
            disk_fail((DiskFailure){ANY_DISK_CALL, 0, FOR_GOOD, EIO, "/other"});
            fixture_open(&fixture);
            fixture_crash(&fixture);
            ck_assert(!fixture_try_open(&fixture));
        } else {
            fixture_open(&fixture);
            assert_is_only_in(&fixture, second);
            ck_assert_int_eq(log_offsets(fixture.log).end, 51);
        }
    }
}

TEST(log_move, only_so_many_directories_are_remembered_for_absent_logs)
{
    g_auto(Fixture) fixture = two_directories();
    fixture_open(&fixture);
    KafkaError error = KAFKA_REPLICA_NOT_AVAILABLE;
    int32_t count = 0;
    while (error == KAFKA_REPLICA_NOT_AVAILABLE && count <= MAX_DIRECTORY_CHOICES)
        error = log_store_move(fixture.store, (TopicPartition){STR("absent"), count++}, str_of(first));
    ck_assert_int_eq(error, KAFKA_POLICY_VIOLATION);
    ck_assert_int_eq(count, MAX_DIRECTORY_CHOICES + 1);
}
