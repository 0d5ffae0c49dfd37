/* The last stable offset and the aborted list, when the log is cut, trimmed or loses its indexes. */
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "storage/log_private.h"
#include "tests/unit/log_fixture.h"

static void write_in_transaction(Log *log, int64_t producer_id)
{
    BatchBuilder builder = from_producer(producer_id, 0, true);
    add_item(&builder, &(Item){log_offsets(log).end, wall_ms()});
    ck_assert_int_eq(replicate_built(log, &builder), KAFKA_NONE);
}

/* The last stable offset, and then "<producer>@<first offset>" for each abort that a reader is told of. */
static void assert_reader_learns(Log *log, int64_t offset, const char *expected)
{
    g_auto(Arena) arena = {0};
    LogRead read;
    ck_assert_int_eq(
        log_read(log,
                 &(LogReadRequest){offset, MIB, .wants_whole_batch = true, .committed_only = true, .stable_only = true},
                 &arena, &read),
        KAFKA_NONE);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64, read.stable_offset);
    FOR_EACH (aborted, read.aborts)
        g_string_append_printf(text, " %" PRId64 "@%" PRId64, aborted->producer_id, aborted->first_offset);
    ck_assert_str_eq(text->str, expected);
}

TEST(log_isolation, aborts_are_still_listed_after_every_index_has_been_removed)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    write_in_transaction(fixture.log, 7);
    write_in_transaction(fixture.log, 8);
    seal_active_segment(fixture.log);
    write_marker(fixture.log, 8, COMMIT);
    write_in_transaction(fixture.log, 8);
    seal_active_segment(fixture.log);
    write_marker(fixture.log, 7, ABORT);
    write_marker(fixture.log, 8, ABORT);
    seal_active_segment(fixture.log);

    for (int is_clean = true; is_clean >= 0; is_clean--) {
        ck_assert_int_eq(log_flush(fixture.log), KAFKA_NONE);
        (is_clean ? fixture_close : fixture_crash)(&fixture);
        g_autoptr(GPtrArray) indexes = log_files("index");
        for (guint i = 0; i < indexes->len; i++)
            ck_assert_int_eq(unlink(indexes->pdata[i]), 0);
        fixture_open(&fixture);
        assert_reader_learns(fixture.log, 0, "6 7@0");
        assert_reader_learns(fixture.log, 2, "6 7@0 8@3");
        ck_assert_uint_eq(count_log_files(".txnindex"), 1);
    }
}

TEST(log_isolation, a_truncation_takes_back_an_abort_and_opens_its_transaction_again)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    write_in_transaction(fixture.log, 7);
    write_marker(fixture.log, 7, ABORT);
    write_in_transaction(fixture.log, 7);
    write_marker(fixture.log, 7, ABORT);
    seal_active_segment(fixture.log);
    assert_reader_learns(fixture.log, 0, "4 7@0 7@2");

    ck_assert_int_eq(log_truncate(fixture.log, 3), KAFKA_NONE);
    assert_reader_learns(fixture.log, 0, "2 7@0");
    write_marker(fixture.log, 7, COMMIT);
    assert_reader_learns(fixture.log, 0, "4 7@0");
    fixture_close(&fixture);
    fixture_open(&fixture);
    assert_reader_learns(fixture.log, 0, "4 7@0");
}

TEST(log_isolation, segments_that_had_no_aborts_are_searched_again_once_a_truncation_has_reopened_one)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    write_in_transaction(fixture.log, 7);
    seal_active_segment(fixture.log);
    write_in_transaction(fixture.log, 7);
    write_marker(fixture.log, 7, COMMIT);
    seal_active_segment(fixture.log);
    assert_reader_learns(fixture.log, 0, "3");
    ck_assert_int_eq(log_segment(fixture.log, 0)->no_aborts_below, 3);

    ck_assert_int_eq(log_truncate(fixture.log, 2), KAFKA_NONE);
    write_marker(fixture.log, 7, ABORT);
    seal_active_segment(fixture.log);
    assert_reader_learns(fixture.log, 0, "3 7@0");
}

TEST(log_isolation, a_transaction_whose_first_records_are_deleted_holds_back_the_rest_until_it_ends)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    write_in_transaction(fixture.log, 7);
    seal_active_segment(fixture.log);
    write_in_transaction(fixture.log, 7);
    log_advance_start(fixture.log, 1);
    log_apply_retention(fixture.log);
    ck_assert_uint_eq(count_log_files(".log"), 1);

    fixture_crash(&fixture);
    fixture_open(&fixture);
    log_set_high_watermark(fixture.log, 2);
    assert_reader_learns(fixture.log, 1, "1");
    write_marker(fixture.log, 7, ABORT);
    assert_reader_learns(fixture.log, 1, "3 7@0");
}

TEST(log_isolation, a_replay_keeps_only_the_transactions_whose_markers_are_not_replicated)
{
    enum { TRANSACTIONS = 4200, END = 2 * TRANSACTIONS };
    g_auto(Fixture) fixture = fixture_new();
    fixture.config.segment_bytes = 4 * MIB;
    fixture_open(&fixture);
    for (int i = 0; i < TRANSACTIONS; i++) {
        write_in_transaction(fixture.log, 7);
        write_marker(fixture.log, 7, COMMIT);
    }
    fixture_crash(&fixture);
    g_autofree char *checkpoint = g_strdup_printf("0\n1\norders 0 %d\n", END - 3);
    write_text(data_path("replication-offset-checkpoint"), checkpoint);
    fixture_open(&fixture);
    ck_assert_uint_eq(fixture.log->producers.ended->len, 2);

    ck_assert_int_eq(log_truncate(fixture.log, END - 2), KAFKA_NONE);
    int64_t stable_offset;
    ck_assert_int_eq(log_stable_offset(fixture.log, &stable_offset), KAFKA_NONE);
    ck_assert_int_eq(stable_offset, END - 4);
    ck_assert_uint_eq(fixture.log->producers.ended->len, 1);
}

static LogAppend produce(Log *log, int64_t producer_id, int32_t sequence)
{
    BatchBuilder builder = from_producer(producer_id, sequence, false);
    add_item(&builder, &(Item){.timestamp = wall_ms()});
    LogAppend appended;
    ck_assert_int_eq(append_built(log, &builder, 0, &appended), KAFKA_NONE);
    return appended;
}

TEST(log_isolation, after_a_stop_one_replay_recalls_the_batches_of_all_producers)
{
    enum { PRODUCERS = 3, BATCHES = 4 };
    g_auto(Fixture) fixture = fixture_new();
    fixture_open(&fixture);
    for (int i = 0; i < PRODUCERS * BATCHES; i++)
        produce(fixture.log, i % PRODUCERS, i / PRODUCERS);
    fixture_close(&fixture);
    fixture_open(&fixture);
    ck_assert(!produce(fixture.log, 1, BATCHES).is_duplicate);

    ck_assert(produce(fixture.log, 0, 0).is_duplicate);
    for (int i = 0; i < PRODUCERS * BATCHES; i++) {
        BatchHeader retry = {.producer_id = i % PRODUCERS, .base_sequence = i / PRODUCERS};
        ck_assert_int_eq(producers_forgotten_below(&fixture.log->producers, &retry), -1);
        LogAppend appended = produce(fixture.log, retry.producer_id, retry.base_sequence);
        ck_assert(appended.is_duplicate);
        ck_assert_int_eq(appended.first_offset, i);
    }
}
