/* Random logs in every format and codec, compacted with and without a crash, and held against all that was written. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/logging.h"
#include "base/thread.h"
#include "storage/log_private.h"
#include "tests/unit/log_fixture.h"

enum { KEYS = 24 };

typedef struct {
    Fixture fixture;
    GRand *random;
    GArray *written;
    int8_t oldest_magic;
} Model;

static int32_t below(Model *model, int32_t limit)
{
    return g_rand_int_range(model->random, 0, limit);
}

static Model model_new(guint32 seed)
{
    Model model = {fixture_new(), g_rand_new_with_seed(seed), g_array_new(false, false, sizeof(Item))};
    LOG_INFO("Seed %u", seed);
    model.oldest_magic = seed % 3 ? 2 : 0;
    model.fixture.config.compacts = true;
    model.fixture.config.segment_bytes = 800 << below(&model, 3);
    model.fixture.config.delete_retention_ms = seed % 2 ? 0 : INT64_MAX;
    model.fixture.options.max_open_files = below(&model, 2) ? 2 : 100;
    if (below(&model, 3) == 0)
        model.fixture.options.cleaner.map_bytes = 200;
    fixture_open(&model.fixture);
    return model;
}

static void model_clear(Model *model)
{
    fixture_crash(&model->fixture);
    g_rand_free(model->random);
    g_array_unref(model->written);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Model, model_clear)

static void write_batches(Model *model, int count)
{
    while (count-- > 0) {
        int8_t magic = (int8_t)(model->oldest_magic + below(model, 3 - model->oldest_magic));
        BatchBuilder builder = batch_builder_new(magic, (Codec)below(model, magic == 2 ? 5 : 4));
        int64_t offset = log_offsets(model->fixture.log).end + (below(model, 10) == 0 ? 5 : 0);
        for (int records = 1 + below(model, 5); records > 0; records--, offset++) {
            int32_t value = below(model, 6) == 0 ? TOMBSTONE : (int32_t)offset;
            Item item = {offset, magic == 0 ? -1 : 1000 + below(model, 1000), below(model, KEYS), value, -1};
            add_item(&builder, &item);
            g_array_append_val(model->written, item);
        }
        ck_assert_int_eq(replicate_built(model->fixture.log, &builder), KAFKA_NONE);
    }
}

static void find_last_of_each_key(const GArray *items, const Item *last[KEYS])
{
    memset(last, 0, KEYS * sizeof *last);
    for (guint i = 0; i < items->len; i++)
        last[ITEM_AT(items, i)->key] = ITEM_AT(items, i);
}

/* All that was found was written so, and a reader ends up with the last value of each key. */
static void assert_nothing_was_lost(const Model *model, const GArray *found)
{
    g_autoptr(GArray) originals = g_array_new(false, false, sizeof(Item));
    for (guint i = 0; i < model->written->len && originals->len < found->len; i++)
        if (ITEM_AT(model->written, i)->offset == ITEM_AT(found, originals->len)->offset)
            g_array_append_vals(originals, ITEM_AT(model->written, i), 1);
    assert_same_items(found, originals);

    const Item *last_written[KEYS], *last_found[KEYS];
    find_last_of_each_key(model->written, last_written);
    find_last_of_each_key(found, last_found);
    bool keeps_tombstones = model->fixture.config.delete_retention_ms > 0;
    for (int key = 0; key < KEYS; key++) {
        const Item *written = last_written[key], *read = last_found[key];
        bool may_be_gone = !written || (written->value == TOMBSTONE && !keeps_tombstones);
        if (read ? read->offset != written->offset : !may_be_gone)
            ck_abort_msg("key %d has lost its record at offset %" PRId64, key, written->offset);
    }
}

static void clean_and_check(Model *model)
{
    seal_active_segment(model->fixture.log);
    fixture_clean_fully(&model->fixture);
    g_autoptr(GArray) found = read_items(model->fixture.log);
    assert_nothing_was_lost(model, found);

    const Item *last[KEYS];
    find_last_of_each_key(found, last);
    for (guint i = 0; i < found->len; i++)
        if (last[ITEM_AT(found, i)->key] != ITEM_AT(found, i))
            ck_abort_msg("the record at offset %" PRId64 " was replaced, and is still there",
                         ITEM_AT(found, i)->offset);
    ck_assert_uint_eq(count_log_files(".cleaned") + count_log_files(".swap"), 0);
}

TEST(compaction_model, exactly_the_last_record_of_each_key_stays)
{
    for (guint32 seed = 1; seed <= (is_full_run() ? 300 : 18); seed++) {
        g_auto(Model) model = model_new(seed);
        for (int round = 0; round < 4; round++) {
            write_batches(&model, 1 + below(&model, 30));
            clean_and_check(&model);
            g_autoptr(GArray) found = read_items(model.fixture.log);
            for (guint i = 0; model.oldest_magic == 2 && seed % 2 && i < found->len; i++)
                ck_assert_int_ne(ITEM_AT(found, i)->value, TOMBSTONE);
            if (below(&model, 2)) {
                fixture_close(&model.fixture);
                fixture_open(&model.fixture);
            }
        }
    }
}

TEST(compaction_model, a_full_disk_or_a_lack_of_descriptors_only_puts_a_cleaning_off)
{
    const DiskFailure failures[] = {{1u << DISK_WRITE, 0, FOR_GOOD, ENOSPC, ".cleaned"},
                                    {1u << DISK_OPEN, 0, FOR_GOOD, EMFILE}};
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        DiskFailure failure = failures[i];
        for (bool has_failed = true; has_failed; failure.calls_before += is_full_run() ? 1 : 3) {
            g_auto(Model) model = model_new(2);
            write_batches(&model, 20);
            disk_fail(failure);
            fixture_clean_fully(&model.fixture);
            has_failed = disk_has_failed();
            ck_assert(has_failed || failure.calls_before > 0);
            disk_fail((DiskFailure){0});
            ck_assert_uint_eq(count_log_files(".cleaned"), 0);
            clean_and_check(&model);
        }
    }
}

typedef struct {
    Log *log;
    atomic_bool is_done;
    atomic_int passes;
} Reader;

/* Each value is its offset, so a read of the wrong file or place shows. */
static void *read_again_and_again(void *argument)
{
    Reader *reader = argument;
    for (; !reader->is_done; reader->passes++) {
        g_autoptr(GArray) found = read_items(reader->log);
        for (guint i = 0; i < found->len; i++) {
            const Item *item = ITEM_AT(found, i);
            if ((item->value != TOMBSTONE && item->value != item->offset) || (i > 0 && item->offset <= item[-1].offset))
                ck_abort_msg("a wrong record at offset %" PRId64, item->offset);
        }
        if (log_find_by_time(reader->log, 1990, &(TimestampedOffset){0}) != KAFKA_NONE)
            ck_abort_msg("a search by time failed");
    }
    return NULL;
}

TEST(compaction_model, readers_and_writers_go_on_while_the_cleaners_work)
{
    g_auto(Model) model = model_new(4);
    fixture_close(&model.fixture);
    model.fixture.options.max_open_files = 2;
    model.fixture.options.cleaner = (CleanerOptions){.threads = 2, .map_bytes = MIB, .map_load_factor = 0.9};
    fixture_open(&model.fixture);
    log_store_start(model.fixture.store, NULL, NULL);
    Reader reader = {model.fixture.log};
    pthread_t thread = thread_start("reader", read_again_and_again, &reader);
    for (int round = 0; round < 15; round++) {
        write_batches(&model, 40);
        seal_active_segment(model.fixture.log);
        WAIT_UNTIL(log_offset_to_checkpoint(model.fixture.log, CLEANED_OFFSETS) == log_offsets(model.fixture.log).end);
    }
    reader.is_done = true;
    pthread_join(thread, NULL);
    ck_assert_int_gt(reader.passes, 0);
    clean_and_check(&model);
}
