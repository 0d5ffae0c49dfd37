/* One history of a log, run again and again with a different call to the disk failing. */
#include "base/clock.h"
#include "base/logging.h"
#include "storage/log_private.h"
#include "tests/unit/log_fixture.h"

enum { TRUNCATION_OFFSET = 14, START_OFFSET = 10 };

typedef struct {
    Fixture fixture;
    int64_t acknowledged_end;
    int refusals;
} History;

static bool succeeded(History *history, KafkaError error)
{
    ck_assert(error == KAFKA_NONE || error == KAFKA_STORAGE_ERROR);
    history->refusals += error != KAFKA_NONE;
    return error == KAFKA_NONE;
}

static void append_some(History *history, int count)
{
    Log *log = history->fixture.log;
    for (int i = 0; i < count; i++) {
        int32_t offset = (int32_t)log_offsets(log).end;
        BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
        builder.header.producer_id = 5;
        builder.header.producer_epoch = 0;
        builder.header.base_sequence = offset;
        add_item(&builder, &(Item){.timestamp = wall_ms(), .key = offset, .value = offset});
        if (succeeded(history, append_built(log, &builder, offset / 8, &(LogAppend){0})))
            history->acknowledged_end = offset + 1;
    }
}

static void live(History *history)
{
    Fixture *fixture = &history->fixture;
    if (!fixture_try_open(fixture))
        return;
    append_some(history, 12);
    succeeded(history, log_flush(fixture->log));
    log_store_close(fixture->store);
    g_clear_pointer(&fixture->log, log_unref);
    g_clear_pointer(&fixture->store, log_store_free);
    if (!fixture_try_open(fixture))
        return;

    append_some(history, 10);
    history->acknowledged_end = MIN(history->acknowledged_end, TRUNCATION_OFFSET);
    succeeded(history, log_truncate(fixture->log, TRUNCATION_OFFSET));
    log_store_checkpoint_truncations(fixture->store);
    append_some(history, 6);
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Item));
    history->refusals += read_once(fixture->log, 3, KIB, items) < 0;
    succeeded(history, log_find_by_time(fixture->log, 1, &(TimestampedOffset){0}));
    log_advance_start(fixture->log, START_OFFSET);
    log_apply_retention(fixture->log);
    g_clear_pointer(&fixture->log, log_unref);
    g_clear_pointer(&fixture->store, log_store_free);
    if (fixture_try_open(fixture))
        log_store_close(fixture->store);
}

static void assert_nothing_was_lost(History *history)
{
    fixture_crash(&history->fixture);
    fixture_open(&history->fixture);
    LogOffsets offsets = log_offsets(history->fixture.log);
    ck_assert_int_le(offsets.start, START_OFFSET);
    ck_assert_int_ge(offsets.end, history->acknowledged_end);
    g_autoptr(GArray) items = read_items(history->fixture.log);
    ck_assert_int_eq(items->len, offsets.end - offsets.start);
    for (guint i = 0; i < items->len; i++)
        ck_assert_int_eq(ITEM_AT(items, i)->value, offsets.start + i);

    history->refusals = 0;
    append_some(history, 1);
    ck_assert_int_eq(history->refusals, 0);
    fixture_crash(&history->fixture);
}

/* Returns about how many calls there were to fail. A quick run fails only some of them. */
static int fail_each_call(DiskFailure failure, void (*check)(History *))
{
    for (;; failure.calls_before += is_full_run() ? 1 : 5) {
        History history = {fixture_new()};
        history.fixture.options.max_open_files = 3;
        disk_fail(failure);
        LOG_INFO("Failing call %d", failure.calls_before);
        live(&history);
        bool has_failed = disk_has_failed();
        if (check)
            check(&history);
        assert_nothing_was_lost(&history);
        if (!has_failed)
            return failure.calls_before;
    }
}

TEST(log_faults, a_crash_before_any_disk_call_loses_no_acknowledged_record)
{
    ck_assert_int_gt(fail_each_call((DiskFailure){ANY_DISK_CALL, .times = FOR_GOOD, .error = EIO}, NULL), 200);
}

TEST(log_faults, one_failed_call_of_any_kind_loses_no_acknowledged_record)
{
    ck_assert_int_gt(
        fail_each_call((DiskFailure){ANY_DISK_CALL, .calls_before = is_full_run() ? 0 : 2, .times = 1, .error = EIO},
                       NULL),
        200);
}

static void assert_still_online(History *history)
{
    ck_assert(!history->fixture.store || !log_store_has_offline_directory(history->fixture.store));
}

TEST(log_faults, running_out_of_descriptors_is_never_a_failed_disk)
{
    DiskFailure shortage = {1u << DISK_OPEN, .times = 3, .error = EMFILE};
    ck_assert_int_gt(fail_each_call(shortage, assert_still_online), 50);
}

TEST(log_faults, a_full_disk_is_never_a_failed_one)
{
    DiskFailure full = {1u << DISK_WRITE | 1u << DISK_MAKE_DIRECTORY, .times = FOR_GOOD, .error = ENOSPC};
    ck_assert_int_gt(fail_each_call(full, assert_still_online), 50);
    full.times = 1;
    ck_assert_int_gt(fail_each_call(full, assert_still_online), 50);
}

TEST(log_faults, a_failed_sync_takes_the_directory_offline_and_is_not_retried)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 1, 0);
    disk_fail((DiskFailure){1u << DISK_SYNC, .times = 1, .error = EIO});
    ck_assert_int_eq(log_flush(fixture.log), KAFKA_STORAGE_ERROR);
    ck_assert(log_is_offline(fixture.log));

    int syncs = disk_call_count(DISK_SYNC);
    ck_assert_int_eq(log_flush(fixture.log), KAFKA_STORAGE_ERROR);
    fixture_close(&fixture);
    ck_assert_int_eq(disk_call_count(DISK_SYNC), syncs);
    ck_assert(!g_file_test(data_path(".kafka_cleanshutdown"), G_FILE_TEST_EXISTS));
}

/* The syncs and renames of the calling thread, one to a line. */
static _Thread_local GString *trace;

static int trace_disk_call(DiskCall call, const char *path)
{
    if (trace && (call == DISK_SYNC || call == DISK_RENAME))
        g_string_append_printf(trace, "%s %s\n", call == DISK_SYNC ? "sync" : "rename", strrchr(path, '/') + 1);
    return call == DISK_SYNC ? DISK_PRETEND_SYNCED : 0;
}

TEST(log_faults, a_file_is_synced_before_it_is_renamed_and_its_directory_afterwards)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.options.fault = trace_disk_call;
    fixture_open(&fixture);
    append_numbered(fixture.log, 1, 0);

    trace = g_string_new("");
    ck_assert_int_eq(log_flush(fixture.log), KAFKA_NONE);
    ck_assert(log_directory_checkpoint(fixture.log->directory, RECOVERY_POINTS));
    g_autoptr(GString) seen = g_steal_pointer(&trace);

    ck_assert_msg(g_pattern_match_simple("*sync 00000000000000000000.log\n*"
                                         "sync leader-epoch-checkpoint.tmp\nrename leader-epoch-checkpoint.tmp\n*"
                                         "sync orders-0\n*"
                                         "sync recovery-point-offset-checkpoint.tmp\n"
                                         "rename recovery-point-offset-checkpoint.tmp\nsync data\n",
                                         seen->str),
                  "%s", seen->str);
}
