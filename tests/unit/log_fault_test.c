/* Stories of a log, each swept with power cuts and failing calls. */
#include "storage/log_private.h"
#include "tests/unit/sweep.h"

#define SWEEP(name, ...)              \
    TEST(log_sweep, name)             \
    {                                 \
        sweep(&(Story){__VA_ARGS__}); \
    }

/* Segments begin at 0, 4 and 9, and a transaction spans the first two. */
static void write_ten(Run *run)
{
    step_start(run);
    step_append(run, "iptt/aitt/cp");
}

static void write_ten_durably(Run *run)
{
    write_ten(run);
    step_flush(run);
    step_background(run);
    step_checkpoint(run);
}

static void create_and_append(Run *run)
{
    step_start(run);
    step_append(run, "it");
    step_flush(run);
    step_checkpoint(run);
    step_append(run, "/a");
    step_flush(run);
}

SWEEP(creation_append_and_flush, NULL, create_and_append)

static void roll(Run *run)
{
    step_append(run, "ta/tia");
    step_background(run);
    step_checkpoint(run);
    step_append(run, "ip");
}

SWEEP(roll, write_ten_durably, roll)
SWEEP(roll_with_preallocation, write_ten_durably, roll, .preallocates = true)

static void truncate_and_go_on(Run *run)
{
    step_truncate(run, 6);
    step_append(run, "ptcip");
    step_background(run);
    step_checkpoint(run);
}

SWEEP(truncation, write_ten_durably, truncate_and_go_on)

static void truncate_an_abort(Run *run)
{
    step_truncate(run, 4);
    step_append(run, "c");
    step_flush(run);
}

SWEEP(truncation_of_what_was_never_flushed, write_ten, truncate_an_abort)

static void restart_further_on(Run *run)
{
    step_restart_at(run, 20);
    step_append(run, "ip");
    step_background(run);
    step_flush(run);
}

SWEEP(restart_at_a_later_offset, write_ten_durably, restart_further_on)

static void delete_records(Run *run)
{
    step_delete_records(run, 6);
    step_apply_retention(run);
    step_delete_records(run, 9);
    step_apply_retention(run);
    step_checkpoint(run);
    step_background(run);
}

SWEEP(retention, write_ten_durably, delete_records)

static void delete_and_create(Run *run)
{
    step_delete_and_create(run);
    step_append(run, "pipip");
    step_background(run);
}

SWEEP(deletion_and_a_namesake, write_ten_durably, delete_and_create)

static void stop_and_start(Run *run)
{
    step_stop(run);
    step_start(run);
    step_append(run, "i");
}

SWEEP(clean_stop_and_start, write_ten, stop_and_start)

static void write_for_compaction(Run *run)
{
    step_start(run);
    step_append(run, "iptt/apitctpa/pxppp");
}

static void compact(Run *run)
{
    step_compact(run);
    step_background(run);
}

SWEEP(compaction, write_for_compaction, compact, .compacts = true)

static void move(Run *run)
{
    step_begin_move(run, 1);
    step_advance_move(run, 1);
    step_append(run, "t");
    step_advance_move(run, 3);
    step_append(run, "a");
    step_background(run);
}

SWEEP(move, write_ten_durably, move, .moves = true)

static void copy_two_segments(Run *run)
{
    write_ten_durably(run);
    step_begin_move(run, 1);
    step_advance_move(run, 2);
    step_background(run);
}

static void change_while_moving(Run *run)
{
    step_truncate(run, 6);
    step_append(run, "p");
    step_delete_records(run, 4);
    step_advance_move(run, 2);
}

SWEEP(truncation_during_a_move, copy_two_segments, change_while_moving, .moves = true)

static void cancel_move(Run *run)
{
    step_begin_move(run, 0);
    step_background(run);
}

SWEEP(cancelled_move, copy_two_segments, cancel_move, .moves = true)

static void recover(Run *run)
{
    step_start(run);
    step_append(run, "p");
    step_flush(run);
    step_checkpoint(run);
}

static void be_killed(Run *run)
{
    write_ten(run);
    step_kill(run);
}

SWEEP(recovery_from_a_kill, be_killed, recover)

static void lose_power(Run *run)
{
    write_ten_durably(run);
    step_append(run, "ta/tia");
    step_kill(run);
    step_cut_power(run);
}

SWEEP(recovery_from_a_power_cut, lose_power, recover)

static void fail_in_swap(Run *run)
{
    write_for_compaction(run);
    disk_fail((DiskFailure){1u << DISK_RENAME, 1, FOR_GOOD, EIO, "00000000000000000000.index"});
    step_compact(run);
    fixture_crash(&run->fixture);
    ck_assert_uint_eq(count_log_files(".log.swap"), 1);
}

SWEEP(recovery_of_a_swap, fail_in_swap, recover, .compacts = true)

static void fail_in_handover(Run *run)
{
    copy_two_segments(run);
    disk_fail((DiskFailure){1u << DISK_RENAME, 0, FOR_GOOD, EIO, "data/orders-0"});
    step_advance_move(run, 1);
    step_append(run, "i");
    fixture_crash(&run->fixture);
    ck_assert_uint_eq(count_log_files("superseded"), 1);
}

SWEEP(recovery_of_a_handover, fail_in_handover, recover, .moves = true)

TEST(log_sweep, a_missing_sync_is_noticed)
{
    const Story append = {NULL, create_and_append}, seal = {write_ten_durably, roll};
    const Story compaction = {write_for_compaction, compact, .compacts = true};
    const struct {
        const Story *story;
        const char *ending;
    } omissions[] = {
        {&append, ".log"},           {&append, "orders-0"}, {&append, "partition.metadata"},
        {&append, "checkpoint.tmp"}, {&seal, ".txnindex"},  {&compaction, ".log.cleaned"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(omissions); i++) {
        g_autofree char *fault = sweep_without_syncs_of(omissions[i].story, omissions[i].ending);
        ck_assert_msg(fault, "nothing came of never syncing *%s", omissions[i].ending);
    }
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

static KafkaError try_append(Log *log)
{
    BatchBuilder builder = batch_builder_new(2, CODEC_NONE);
    add_item(&builder, &(Item){0});
    return append_built(log, &builder, 0, &(LogAppend){0});
}

TEST(log_faults, no_append_follows_a_truncation_whose_checkpoint_found_no_descriptor)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 3, 0);
    ck_assert_int_eq(log_truncate(fixture.log, 1), KAFKA_NONE);
    disk_fail((DiskFailure){1u << DISK_OPEN, 0, FOR_GOOD, EMFILE, "offset-checkpoint"});
    log_store_checkpoint_truncations(fixture.store);
    disk_fail((DiskFailure){0});

    ck_assert_int_eq(try_append(fixture.log), KAFKA_STORAGE_ERROR);
    log_store_checkpoint_truncations(fixture.store);
    ck_assert_int_eq(try_append(fixture.log), KAFKA_NONE);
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
