/* A log directory whose disk is full, and what tells that a call to it is stuck. */
#include "base/clock.h"
#include "storage/log_identity.h"
#include "storage/log_private.h"
#include "tests/unit/log_fixture.h"

#define NEWCOMER ((TopicPartition){STR("newcomer"), 0})

static void fill_disk(unsigned kinds)
{
    disk_fail((DiskFailure){kinds, .times = FOR_GOOD, .error = ENOSPC});
}

static void make_room(Fixture *fixture)
{
    disk_fail((DiskFailure){0});
    WAIT_UNTIL(!fixture->log->directory->room.is_full);
}

static KafkaError append_from_producer(Log *log, int32_t sequence)
{
    BatchBuilder builder = from_producer(7, sequence, false);
    add_item(&builder, &(Item){.timestamp = wall_ms(), .key = sequence, .value = sequence});
    return append_built(log, &builder, 0, &(LogAppend){0});
}

static void open_and_start(Fixture *fixture)
{
    fixture_open(fixture);
    log_store_start(fixture->store, NULL, NULL);
}

TEST(log_room, a_batch_that_was_refused_is_not_overtaken_by_the_next)
{
    g_auto(Fixture) fixture = fixture_new();
    open_and_start(&fixture);
    fill_disk(1u << DISK_WRITE);
    ck_assert_int_eq(append_from_producer(fixture.log, 0), KAFKA_STORAGE_ERROR);
    make_room(&fixture);

    ck_assert_int_eq(append_from_producer(fixture.log, 1), KAFKA_OUT_OF_ORDER_SEQUENCE_NUMBER);
    ck_assert_int_eq(append_from_producer(fixture.log, 0), KAFKA_NONE);
    ck_assert_int_eq(append_from_producer(fixture.log, 1), KAFKA_NONE);
}

TEST(log_room, retention_and_deletion_need_no_room)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.config.retention_ms = 1;
    fixture.config.file_delete_delay_ms = INT32_MAX;
    fixture_open(&fixture);
    append_numbered(fixture.log, 20, 1000);
    log_store_start(fixture.store, NULL, NULL);
    fill_disk(1u << DISK_RENAME);
    log_directory_check(fixture.log->directory, ENOSPC, "test", "");

    WAIT_UNTIL(log_offsets(fixture.log).start == 20);
    ck_assert_uint_eq(count_log_files(".log"), 1);
    ck_assert_int_eq(log_store_delete(fixture.store, ORDERS), KAFKA_NONE);
    ck_assert(!g_file_test(data_path("orders-0"), G_FILE_TEST_EXISTS));
    ck_assert(!log_is_offline(fixture.log));
}

TEST(log_room, a_new_log_gets_its_files_once_there_is_room)
{
    g_auto(Fixture) fixture = fixture_new();
    open_and_start(&fixture);
    fill_disk(1u << DISK_MAKE_DIRECTORY);
    g_autoptr(Log) log = NULL;
    Uuid id = uuid_random();
    ck_assert_int_eq(log_store_create(fixture.store, NEWCOMER, id, &fixture.config, &log), KAFKA_NONE);

    g_auto(Arena) arena = {0};
    ck_assert_int_eq(log_flush(log), KAFKA_NONE);
    ck_assert_int_eq(log_truncate(log, 0), KAFKA_NONE);
    ck_assert_int_eq(log_find_by_time(log, 1, &(TimestampedOffset){0}), KAFKA_NONE);
    ck_assert_int_eq(log_find_max_timestamp(log, &(TimestampedOffset){0}), KAFKA_NONE);
    ck_assert_int_eq(log_segment_offsets_before(log, 1, 1, &arena, &(Int64Array){0}), KAFKA_NONE);
    ck_assert_int_eq(log_restart_at(log, 5), KAFKA_STORAGE_ERROR);
    ck_assert(uuid_equal(log_topic_id(log), id) && !log_is_offline(log));

    make_room(&fixture);
    WAIT_UNTIL(append_from_producer(log, 0) == KAFKA_NONE);
    ck_assert(g_file_test(data_path("newcomer-0/" TOPIC_ID_FILE), G_FILE_TEST_EXISTS));
}

TEST(log_room, no_append_follows_a_truncation_that_found_no_room_for_its_checkpoint)
{
    g_auto(Fixture) fixture = fixture_new();
    open_and_start(&fixture);
    append_numbered(fixture.log, 3, wall_ms());
    ck_assert_int_eq(log_truncate(fixture.log, 1), KAFKA_NONE);
    disk_fail((DiskFailure){1u << DISK_WRITE, .times = FOR_GOOD, .error = EDQUOT, .path_part = "offset-checkpoint"});
    log_store_checkpoint_truncations(fixture.store);

    int writes = disk_call_count(DISK_WRITE);
    WAIT_UNTIL(disk_call_count(DISK_WRITE) > writes);
    ck_assert_int_eq(append_from_producer(fixture.log, 0), KAFKA_STORAGE_ERROR);
    make_room(&fixture);
    ck_assert_int_eq(append_from_producer(fixture.log, 0), KAFKA_NONE);
}

TEST(log_room, a_sync_that_finds_no_room_has_lost_data_and_fails_the_directory)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 1, 0);
    fill_disk(1u << DISK_SYNC);
    ck_assert_int_eq(log_flush(fixture.log), KAFKA_STORAGE_ERROR);
    ck_assert(log_is_offline(fixture.log));
}

TEST(gauge, calls_that_overlap_for_ever_never_look_stuck)
{
    Gauge gauge = {0};
    atomic_uint *earlier = gauge_enter(&gauge);
    for (int round = 0; round < 20; round++) {
        ck_assert_int_eq(gauge_observe(&gauge), 0);
        atomic_uint *later = gauge_enter(&gauge);
        gauge_leave(&earlier);
        earlier = later;
    }
}

TEST(gauge, one_stuck_call_shows_among_others_that_return)
{
    Gauge gauge = {0};
    atomic_uint *stuck = gauge_enter(&gauge);
    for (int round = 0; round < 20; round++) {
        atomic_uint *quick = gauge_enter(&gauge);
        gauge_leave(&quick);
        ck_assert_int_eq(gauge_observe(&gauge), round);
    }
    gauge_leave(&stuck);
    ck_assert_int_eq(gauge_observe(&gauge), 0);
    ck_assert(gauge_is_idle(&gauge));
}
