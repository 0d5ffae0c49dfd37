/* What a log knows of its losses after each kind of stop. */
#include <unistd.h>

#include "storage/log_private.h"
#include "storage/set_aside.h"
#include "storage/standing.h"
#include "tests/unit/log_fixture.h"

static Standing after(void (*stop)(Fixture *), Fixture *fixture)
{
    stop(fixture);
    fixture_open(fixture);
    return log_standing(fixture->log);
}

static void reboot(Fixture *fixture)
{
    fixture_crash(fixture);
    write_text(data_path(".lock"), "an earlier boot\n");
}

static void lose_last_segment(Fixture *fixture)
{
    ck_assert(log_directory_checkpoint_all(fixture->log->directory));
    fixture_crash(fixture);
    g_autoptr(GPtrArray) segments = log_files(".log");
    ck_assert_int_eq(truncate(segments->pdata[segments->len - 1], 0), 0);
}

static void stop_as_kafka(Fixture *fixture)
{
    fixture_close(fixture);
    ck_assert_int_eq(unlink(data_path(".lock")), 0);
}

TEST(standing, a_kill_is_told_from_a_reboot_which_no_later_stop_hides)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    ck_assert_int_eq(after(fixture_crash, &fixture), STANDING_KILLED);
    ck_assert_int_eq(after(fixture_close, &fixture), STANDING_INTACT);
    ck_assert_int_eq(after(reboot, &fixture), STANDING_UNSURE);
    ck_assert_int_eq(after(fixture_crash, &fixture), STANDING_UNSURE);
    ck_assert_int_eq(after(fixture_close, &fixture), STANDING_UNSURE);

    log_set_standing(fixture.log, STANDING_INTACT);
    ck_assert_int_eq(after(fixture_close, &fixture), STANDING_INTACT);
    ck_assert(!g_file_test(data_path("odradek-standing-checkpoint"), G_FILE_TEST_EXISTS));
}

TEST(standing, a_short_log_remembers_how_far_it_had_reached_until_kafka_has_run_on_it)
{
    g_auto(Fixture) fixture = fixture_new();
    g_auto(Arena) arena = {0};
    fixture_open(&fixture);
    append_numbered(fixture.log, 20, 1000);
    ck_assert_int_eq(after(lose_last_segment, &fixture), STANDING_SHORT);
    ck_assert_int_eq(after(fixture_close, &fixture), STANDING_SHORT);
    Testimony testimony = log_testify(fixture.log, &arena);
    ck_assert_int_lt(testimony.end_offset, 20);
    ck_assert_int_eq(testimony.committed_offset, 20);

    append_numbered(fixture.log, 20, 1000);
    log_set_standing(fixture.log, STANDING_MISSING);
    ck_assert_int_eq(after(fixture_close, &fixture), STANDING_MISSING);
    ck_assert_int_eq(after(stop_as_kafka, &fixture), STANDING_INTACT);
    ck_assert_int_eq(after(fixture_close, &fixture), STANDING_INTACT);
}

TEST(standing, a_failure_to_set_records_aside_leaves_the_directory_in_use)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    append_numbered(fixture.log, 20, 1000);
    disk_fail((DiskFailure){1u << DISK_WRITE, .times = FOR_GOOD, .error = ENOSPC, .path_part = "set-aside"});
    log_set_aside(fixture.log, 5, INT32_MAX);

    ck_assert(disk_has_failed());
    ck_assert_int_eq(log_truncate(fixture.log, 5), KAFKA_NONE);
    append_numbered(fixture.log, 1, 1000);
}
