/* Random histories of a log, held against an array of the records that it should have. */
#include <unistd.h>

#include "base/logging.h"
#include "storage/log_private.h"
#include "tests/unit/log_fixture.h"
#include "tests/unit/power.h"

enum { STEPS = 150 };

typedef struct {
    Fixture fixture;
    GRand *random;
    GArray *items; /* all that the segments hold, which may begin below the start */
    int32_t epoch, next_value;
    int64_t flushed_end;
} Model;

static int32_t below(Model *model, int64_t limit)
{
    return g_rand_int_range(model->random, 0, (gint32)limit);
}

static int64_t some_offset(Model *model)
{
    LogOffsets offsets = log_offsets(model->fixture.log);
    return offsets.start + below(model, offsets.end - offsets.start + 1);
}

static void forget_batches_from(Model *model, int64_t offset)
{
    while (model->items->len && ITEM_AT(model->items, model->items->len - 1)->batch_last >= offset)
        g_array_set_size(model->items, model->items->len - 1);
}

static GArray *expected_from(const Model *model, int64_t offset)
{
    GArray *expected = g_array_new(false, false, sizeof(Item));
    for (guint i = 0; i < model->items->len; i++)
        if (ITEM_AT(model->items, i)->offset >= offset)
            g_array_append_vals(expected, ITEM_AT(model->items, i), 1);
    return expected;
}

static void append(Model *model)
{
    Log *log = model->fixture.log;
    bool is_leader = below(model, 3) > 0;
    model->epoch += below(model, 8) == 0;
    int64_t base = log_offsets(log).end + (is_leader ? 0 : below(model, 3));
    int count = 1 + below(model, 4);
    BatchBuilder builder = batch_builder_new(2, below(model, 2) ? CODEC_NONE : CODEC_LZ4);
    builder.header.leader_epoch = model->epoch;
    for (int i = 0; i < count; i++) {
        int32_t value = model->next_value++;
        Item item = {base + i, value + below(model, 40), value, value, model->epoch, base, base + count - 1};
        add_item(&builder, &item);
        g_array_append_val(model->items, item);
    }
    ck_assert_int_eq(is_leader ? append_built(log, &builder, model->epoch, &(LogAppend){0})
                               : replicate_built(log, &builder),
                     KAFKA_NONE);
    ck_assert_int_eq(log_offsets(log).end, base + count);
}

static void settle_truncation(Model *model)
{
    log_store_checkpoint_truncations(model->fixture.store);
    model->flushed_end = MIN(model->flushed_end, log_offsets(model->fixture.log).end);
    model->epoch++;
}

static void truncate_somewhere(Model *model)
{
    int64_t offset = MAX(some_offset(model), some_offset(model));
    ck_assert_int_eq(log_truncate(model->fixture.log, offset), KAFKA_NONE);
    ck_assert_int_le(log_offsets(model->fixture.log).end, offset);
    forget_batches_from(model, offset);
    settle_truncation(model);
}

static void restart_somewhere(Model *model)
{
    int64_t offset = below(model, log_offsets(model->fixture.log).end + 20);
    ck_assert_int_eq(log_restart_at(model->fixture.log, offset), KAFKA_NONE);
    LogOffsets offsets = log_offsets(model->fixture.log);
    ck_assert(offsets.start == offset && offsets.high_watermark == offset && offsets.end == offset);
    g_array_set_size(model->items, 0);
    settle_truncation(model);
}

static void trim(Model *model)
{
    Log *log = model->fixture.log;
    int64_t offset = MIN(some_offset(model), some_offset(model));
    log_set_high_watermark(log, INT64_MAX);
    log_advance_start(log, offset);
    log_apply_retention(log);
    ck_assert_int_eq(log_offsets(log).start, offset);
}

static void flush(Model *model)
{
    ck_assert_int_eq(log_flush(model->fixture.log), KAFKA_NONE);
    model->flushed_end = log_offsets(model->fixture.log).end;
}

static void checkpoint(Model *model)
{
    ck_assert(log_directory_checkpoint_all(model->fixture.log->directory));
}

static void read_everything(Model *model)
{
    g_autoptr(GArray) found = read_items(model->fixture.log);
    g_autoptr(GArray) expected = expected_from(model, log_offsets(model->fixture.log).start);
    assert_same_items(found, expected);
}

static void read_somewhere(Model *model)
{
    int64_t offset = some_offset(model);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Item));
    g_autoptr(GArray) expected = expected_from(model, offset);
    ck_assert_int_ge(read_once(model->fixture.log, offset, (size_t)below(model, 600), found), offset);
    g_array_set_size(expected, MIN(expected->len, MAX(found->len, 1)));
    assert_same_items(found, expected);
}

static void find_by_time(Model *model)
{
    int64_t timestamp = below(model, model->next_value + 50), offset = -1;
    g_autoptr(GArray) items = expected_from(model, log_offsets(model->fixture.log).start);
    for (guint i = items->len; i-- > 0;)
        if (ITEM_AT(items, i)->timestamp >= timestamp)
            offset = ITEM_AT(items, i)->offset;
    TimestampedOffset found;
    ck_assert_int_eq(log_find_by_time(model->fixture.log, timestamp, &found), KAFKA_NONE);
    ck_assert_int_eq(found.offset, offset);
}

static void find_ends_of_epochs(Model *model)
{
    g_autoptr(GArray) items = expected_from(model, log_offsets(model->fixture.log).start);
    for (guint i = 0; i < items->len; i++) {
        const Item *item = ITEM_AT(items, i), *next = i + 1 < items->len ? item + 1 : NULL;
        if (next && next->leader_epoch == item->leader_epoch)
            continue;
        EpochEnd end = log_end_of_epoch(model->fixture.log, item->leader_epoch);
        ck_assert_int_eq(end.epoch, item->leader_epoch);
        ck_assert_int_eq(end.end_offset, next ? next->offset : log_offsets(model->fixture.log).end);
    }
}

static void spoil_derived_file(Model *model)
{
    static const char *const suffixes[] = {".index", ".timeindex", ".snapshot"};
    g_autoptr(GPtrArray) paths = log_files(suffixes[below(model, G_N_ELEMENTS(suffixes))]);
    if (paths->len == 0)
        return;
    const char *path = paths->pdata[below(model, paths->len)];
    int way = below(model, 3);
    ck_assert_int_eq(way == 0 ? unlink(path) : truncate(path, way == 1 ? below(model, 30) : 2400), 0);
}

static void stop_and_start(Model *model)
{
    LogOffsets before = log_offsets(model->fixture.log);
    fixture_close(&model->fixture);
    if (below(model, 2))
        spoil_derived_file(model);
    power_watch();
    fixture_open(&model->fixture);
    LogOffsets after = log_offsets(model->fixture.log);
    ck_assert_mem_eq(&after, &before, sizeof before);
    model->flushed_end = after.end;
}

static void crash_and_start(Model *model)
{
    LogOffsets before = log_offsets(model->fixture.log);
    bool loses_power = below(model, 2);
    fixture_crash(&model->fixture);
    if (loses_power)
        power_cut((Loss){SOME_NAMES, ANY_DAMAGE, g_rand_int(model->random)});
    fixture_open(&model->fixture);
    LogOffsets after = log_offsets(model->fixture.log);
    ck_assert_int_le(after.start, before.start);
    ck_assert_int_le(after.end, before.end);
    ck_assert_int_ge(after.end, loses_power ? model->flushed_end : before.end);
    forget_batches_from(model, after.end);
    read_everything(model);
    log_advance_start(model->fixture.log, before.start);
}

static void take_step(Model *model)
{
    static const struct {
        int weight;
        void (*take)(Model *);
    } steps[] = {
        {55, append},         {10, read_somewhere},    {8, find_by_time},      {5, find_ends_of_epochs},
        {2, read_everything}, {4, truncate_somewhere}, {1, restart_somewhere}, {3, trim},
        {3, flush},           {2, checkpoint},         {3, stop_and_start},    {4, crash_and_start},
    };
    int roll = below(model, 100);
    size_t chosen = 0;
    while ((roll -= steps[chosen].weight) >= 0)
        chosen++;
    steps[chosen].take(model);
}

TEST(log_model, a_log_holds_what_was_written_through_any_history)
{
    for (guint32 seed = 1; seed <= (is_full_run() ? 400 : 30); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) items = g_array_new(false, false, sizeof(Item));
        Model model = {fixture_new(), random, items};
        model.fixture.options.max_open_files = seed % 2 ? 2 : 100;
        model.fixture.config.segment_bytes = 600 << seed % 4;
        model.fixture.config.index_interval_bytes = below(&model, 400);
        power_watch();
        fixture_open(&model.fixture);
        LOG_INFO("Seed %u", seed);
        for (int step = 0; step < STEPS; step++)
            take_step(&model);
        read_everything(&model);
        fixture_crash(&model.fixture);
    }
}

/* A random history meets this only when the background flusher runs at the wrong moment. */
TEST(log_model, a_flush_of_sealed_segments_does_not_pass_for_the_sync_of_a_truncation)
{
    g_auto(Fixture) fixture = fixture_new();
    fixture.has_no_background = true;
    power_watch();
    fixture_open(&fixture);
    append_numbered(fixture.log, 3, 0);
    ck_assert_int_eq(log_flush(fixture.log), KAFKA_NONE);

    ck_assert_int_eq(log_truncate(fixture.log, 1), KAFKA_NONE);
    ck_assert_int_eq(log_flush_sealed_segments(fixture.log), KAFKA_NONE);
    log_store_checkpoint_truncations(fixture.store);
    fixture_crash(&fixture);
    power_cut((Loss){NO_NAMES, NO_BYTES});
    fixture_open(&fixture);
    ck_assert_int_eq(log_offsets(fixture.log).end, 1);
}
