#include "replica/truncation.h"
#include "tests/unit/unit.h"

static const LogOffsets offsets = {.start = 0, .high_watermark = 4, .end = 10};
static const EpochEnd unknown = {-1, -1};

static void assert_cut(EpochEnd leaders, EpochEnd ours, int64_t offset, bool is_final)
{
    Truncation truncation = truncation_point(leaders, ours, offsets);
    ck_assert_int_eq(truncation.offset, offset);
    ck_assert_int_eq(truncation.is_final, is_final);
}

TEST(truncation, a_shared_epoch_is_cut_where_it_ends_first)
{
    assert_cut((EpochEnd){3, 7}, (EpochEnd){3, 10}, 7, true);
    assert_cut((EpochEnd){3, 20}, (EpochEnd){3, 8}, 8, true);
}

TEST(truncation, an_epoch_that_the_follower_never_saw_needs_another_round)
{
    assert_cut((EpochEnd){3, 9}, (EpochEnd){2, 6}, 6, false);
}

TEST(truncation, a_leader_without_epochs_leaves_only_the_high_watermark)
{
    assert_cut(unknown, unknown, 4, true);
}

TEST(truncation, an_answer_without_an_epoch_is_taken_by_its_offset)
{
    assert_cut((EpochEnd){-1, 7}, unknown, 7, true);
    assert_cut((EpochEnd){-1, 20}, unknown, 10, true);
}

/* A history is the epoch of each record. */
enum { MAX_RECORDS = 64 };
typedef struct {
    int32_t count, items[MAX_RECORDS];
} History;

static EpochEnd end_of_epoch(const History *log, int32_t epoch)
{
    int32_t end = 0;
    while (end < log->count && log->items[end] <= epoch)
        end++;
    return (EpochEnd){end > 0 ? log->items[end - 1] : epoch, end};
}

static void follow(History *follower, const History *leader)
{
    for (bool is_final = false; !is_final && follower->count > 0;) {
        EpochEnd leaders = end_of_epoch(leader, follower->items[follower->count - 1]);
        Truncation truncation =
            truncation_point(leaders, end_of_epoch(follower, leaders.epoch), (LogOffsets){.end = follower->count});
        ck_assert(truncation.is_final || truncation.offset < follower->count);
        follower->count = (int32_t)truncation.offset;
        is_final = truncation.is_final;
    }
}

static void assert_follows_to_where_they_part(History *follower, const History *leader)
{
    int32_t shared = 0;
    while (shared < MIN(follower->count, leader->count) && follower->items[shared] == leader->items[shared])
        shared++;
    if (follower->count > 0) {
        int32_t latest = follower->items[follower->count - 1];
        ck_assert_int_eq(log_has_diverged(end_of_epoch(leader, latest), latest, follower->count),
                         shared < follower->count);
    }
    follow(follower, leader);
    ck_assert_int_eq(follower->count, shared);
}

TEST(truncation, after_any_elections_a_follower_keeps_exactly_what_it_shares_with_the_leader)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        History logs[3] = {0};
        for (int32_t epoch = 0; epoch < MAX_RECORDS / 4; epoch++) {
            History *leader = &logs[g_rand_int_range(random, 0, 3)];
            for (int count = g_rand_int_range(random, 0, 4); count > 0; count--)
                leader->items[leader->count++] = epoch;

            History *follower = &logs[g_rand_int_range(random, 0, 3)];
            assert_follows_to_where_they_part(follower, leader);
            int32_t copied = g_rand_int_range(random, follower->count, leader->count + 1);
            *follower = *leader;
            follower->count = copied;
        }
    }
}
