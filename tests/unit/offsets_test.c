/* A group's offsets, against a plain table of what they should be. */
#include "group/offsets.h"
#include "record/batch.h"
#include "tests/unit/unit.h"

enum { TOPICS = 5, PARTITIONS = 40, NONE = -1 };

static TopicPartition name_of(int topic, int partition)
{
    static const char *const names[TOPICS] = {"a", "ab", "b", "b.", "c"};
    return (TopicPartition){str_of(names[topic]), partition};
}

static OffsetCommitValue value_of(int64_t offset)
{
    return WITH_DEFAULTS(OffsetCommitValue, .offset = offset, .metadata = offset % 2 ? STR("odd") : STR(""));
}

static int64_t offset_at(const Offsets *offsets, TopicPartition name)
{
    OffsetCommitValue value;
    if (!offsets_get(offsets, name, &value))
        return NONE;
    ck_assert(str_equal(value.metadata, value_of(value.offset).metadata));
    return value.offset;
}

static void assert_holds(const Offsets *offsets, int64_t expected[TOPICS][PARTITIONS])
{
    g_auto(Arena) arena = {0};
    TopicPartitionArray names = offsets_names(offsets, false, &arena);
    size_t count = 0;
    for (int i = 0; i < TOPICS * PARTITIONS; i++) {
        TopicPartition name = name_of(i / PARTITIONS, i % PARTITIONS);
        int64_t offset = expected[i / PARTITIONS][i % PARTITIONS];
        ck_assert_int_eq(offset_at(offsets, name), offset);
        if (offset != NONE)
            ck_assert(count < names.count && topic_partition_compare(&names.items[count++], &name) == 0);
    }
    ck_assert_uint_eq(names.count, count);
}

TEST(offsets, are_kept_in_order_through_any_commits_and_removals)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int64_t expected[TOPICS][PARTITIONS];
    memset(expected, NONE, sizeof expected);
    Offsets offsets;
    offsets_init(&offsets);
    for (int64_t step = 0; step < 8000; step++) {
        int topic = g_rand_int_range(random, 0, TOPICS);
        int partition = g_rand_int_range(random, 0, PARTITIONS);
        /* By turns it fills, mixes and drains. */
        bool removes = g_rand_int_range(random, 0, 2) < step / 1000 % 3;
        OffsetCommitValue value = value_of(step);
        if (removes)
            offsets_remove(&offsets, name_of(topic, partition));
        else
            offsets_put(&offsets, name_of(topic, partition), &value);
        expected[topic][partition] = removes ? NONE : step;
        if (step % 250 == 0)
            assert_holds(&offsets, expected);
    }
    offsets_clear(&offsets);
}

TEST(offsets, the_latest_in_the_log_wins_whichever_counts_first)
{
    TopicPartition name = name_of(0, 0);
    OffsetCommitValue values[] = {value_of(0), value_of(1), value_of(2), value_of(3)};
    Offsets offsets;
    offsets_init(&offsets);
    offsets_stage(&offsets, name, &values[0], NO_PRODUCER_ID, 10);
    offsets_stage(&offsets, name, &values[1], 7, 11);
    offsets_stage(&offsets, name, &values[2], 8, 12);
    offsets_stage(&offsets, name, &values[3], NO_PRODUCER_ID, 13);

    offsets_settle(&offsets, 9);
    ck_assert_int_eq(offset_at(&offsets, name), NONE);
    offsets_settle(&offsets, 12);
    ck_assert_int_eq(offset_at(&offsets, name), 0);
    offsets_end_transaction(&offsets, 8, true);
    offsets_end_transaction(&offsets, 7, true);
    ck_assert_int_eq(offset_at(&offsets, name), 2);
    offsets_settle(&offsets, 13);
    ck_assert_int_eq(offset_at(&offsets, name), 3);
    ck_assert(!offsets_has_staged(&offsets));
    offsets_clear(&offsets);
}
