#include "replica/isr.h"
#include "tests/unit/unit.h"

enum { LEADER = 1, LEADER_EPOCH = 4, PARTITION_EPOCH = 9, MAX_LAG_MS = 100, EPOCH_START = 10, OLD_WATERMARK = 5 };

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Isr, isr_clear)

/* Broker 1 has just begun to lead brokers 2 and 3, at time 0. The ISR is the first `members` of the three. */
static Isr lead(int32_t members, int32_t min_insync_replicas)
{
    PartitionState state = {LEADER, LEADER_EPOCH, PARTITION_EPOCH, .isr = {members, {1, 2, 3}}};
    Isr isr;
    isr_init(&isr, &(IsrTerms){.state = &state,
                               .replicas = &(ReplicaList){3, {1, 2, 3}},
                               .min_insync_replicas = min_insync_replicas,
                               .max_lag_ms = MAX_LAG_MS,
                               .end_offset = EPOCH_START,
                               .high_watermark = OLD_WATERMARK});
    return isr;
}

static IsrActions fetch(Isr *isr, int64_t now_ms, int32_t id, int64_t offset)
{
    return isr_step(isr, &(IsrEvent){ISR_FOLLOWER_FETCHED, now_ms, .fetched = {id, true, 0, offset}});
}

static IsrActions append(Isr *isr, int64_t now_ms, int64_t end_offset)
{
    return isr_step(isr, &(IsrEvent){ISR_APPENDED, now_ms, .end_offset = end_offset});
}

static IsrActions tick(Isr *isr, int64_t now_ms)
{
    return isr_step(isr, &(IsrEvent){ISR_TICK, now_ms});
}

static IsrActions answer_to(Isr *isr, int64_t now_ms, PartitionState proposal, KafkaError error)
{
    return isr_step(isr,
                    &(IsrEvent){ISR_ANSWERED, now_ms, .answered = {&proposal, error, proposal.partition_epoch + 1}});
}

static IsrActions answer(Isr *isr, int64_t now_ms, KafkaError error)
{
    return answer_to(isr, now_ms, isr_proposal(isr), error);
}

static void assert_members(ReplicaList list, const char *expected)
{
    ReplicaListText actual = replica_list_format(&list);
    ck_assert_str_eq(actual.text, expected);
}

TEST(isr, the_high_watermark_is_the_lowest_end_and_never_falls)
{
    g_auto(Isr) isr = lead(3, 1);
    ck_assert(!fetch(&isr, 1, 2, 10).high_watermark_moved);
    ck_assert(fetch(&isr, 1, 3, 8).high_watermark_moved);
    ck_assert_int_eq(isr.high_watermark, 8);
    ck_assert(!fetch(&isr, 2, 3, 6).high_watermark_moved);
    ck_assert_int_eq(isr.high_watermark, 8);
}

TEST(isr, a_follower_that_is_being_removed_counts_until_that_is_confirmed)
{
    g_auto(Isr) isr = lead(3, 1);
    fetch(&isr, 1, 2, 10);
    ck_assert(!tick(&isr, MAX_LAG_MS).proposes);
    ck_assert(tick(&isr, MAX_LAG_MS + 1).proposes);
    assert_members(isr_proposal(&isr).isr, "1,2");
    ck_assert_int_eq(isr.high_watermark, OLD_WATERMARK);

    ck_assert(answer(&isr, 200, KAFKA_NONE).high_watermark_moved);
    ck_assert_int_eq(isr.high_watermark, 10);
    ck_assert_int_eq(isr_proposal(&isr).partition_epoch, PARTITION_EPOCH + 1);
}

TEST(isr, a_follower_that_is_being_added_counts_at_once_and_until_it_is_refused)
{
    g_auto(Isr) isr = lead(1, 1);
    ck_assert(fetch(&isr, 1, 2, 10).proposes);
    append(&isr, 2, 20);
    tick(&isr, 1000);
    ck_assert_int_eq(isr.high_watermark, 10);

    ck_assert(!answer(&isr, 1000, KAFKA_INELIGIBLE_REPLICA).proposes);
    ck_assert_int_eq(isr.high_watermark, 20);
    assert_members(isr.committed.isr, "1");
}

TEST(isr, after_an_answer_that_leaves_the_outcome_open_both_lists_count_and_nothing_is_proposed)
{
    g_auto(Isr) isr = lead(1, 1);
    fetch(&isr, 1, 2, 10);
    answer(&isr, 2, KAFKA_INVALID_UPDATE_VERSION);
    append(&isr, 3, 20);

    ck_assert(!tick(&isr, 1000).proposes);
    ck_assert(!fetch(&isr, 1000, 3, 20).proposes);
    ck_assert_int_eq(isr.high_watermark, 10);
}

TEST(isr, one_change_is_in_flight_at_a_time)
{
    g_auto(Isr) isr = lead(1, 1);
    ck_assert(fetch(&isr, 1, 2, 10).proposes);
    ck_assert(!fetch(&isr, 1, 3, 10).proposes);
    PartitionState first = isr_proposal(&isr);
    answer(&isr, 2, KAFKA_NONE);
    ck_assert(fetch(&isr, 3, 3, 10).proposes);

    answer_to(&isr, 4, first, KAFKA_NONE);
    ck_assert_int_eq(isr.phase, ISR_PROPOSING);
    assert_members(isr.committed.isr, "1,2");
    assert_members(isr_proposal(&isr).isr, "1,2,3");
}

TEST(isr, a_follower_joins_only_if_it_is_alive_and_has_reached_the_epoch_and_the_high_watermark)
{
    g_auto(Isr) isr = lead(2, 1);
    ck_assert(!fetch(&isr, 1, 3, EPOCH_START - 1).proposes);
    ck_assert(!isr_step(&isr, &(IsrEvent){ISR_FOLLOWER_FETCHED, 2, .fetched = {3, false, 0, EPOCH_START}}).proposes);
    append(&isr, 3, 20);
    fetch(&isr, 4, 2, 20);
    ck_assert(!fetch(&isr, 5, 3, 19).proposes);
    ck_assert(fetch(&isr, 6, 3, 20).proposes);
}

TEST(isr, a_follower_that_keeps_pace_stays_though_it_is_never_at_the_end)
{
    g_auto(Isr) isr = lead(3, 1);
    for (int64_t round = 1; round <= 3; round++) {
        int64_t now_ms = round * 40;
        int64_t previous_end = isr.end_offset;
        append(&isr, now_ms, previous_end + 10);
        fetch(&isr, now_ms, 2, previous_end);
        fetch(&isr, now_ms, 3, previous_end - 1);
    }
    ck_assert(tick(&isr, 120).proposes);
    assert_members(isr_proposal(&isr).isr, "1,2");
}

TEST(isr, a_broker_that_is_gone_is_waited_for_only_if_it_is_a_member)
{
    g_auto(Isr) isr = lead(2, 1);
    append(&isr, 1, 20);
    fetch(&isr, 1, 2, 20);
    fetch(&isr, 2, 3, 10);
    append(&isr, 3, 30);
    fetch(&isr, 3, 2, 25);
    fetch(&isr, 4, 3, 22);
    append(&isr, 5, 40);
    fetch(&isr, 5, 2, 30);
    ck_assert_int_eq(isr.high_watermark, 25);

    for (int32_t id = 2; id <= 4; id++)
        isr_step(&isr, &(IsrEvent){ISR_BROKER_GONE, 6, .gone_id = id});
    ck_assert_int_eq(isr.high_watermark, 30);
}

TEST(isr, the_followers_of_an_idle_partition_get_a_full_interval_from_the_next_append)
{
    g_auto(Isr) isr = lead(2, 1);
    fetch(&isr, 1, 2, 10);
    ck_assert(!tick(&isr, 5000).proposes);
    append(&isr, 6000, 11);
    ck_assert(!tick(&isr, 6000 + MAX_LAG_MS).proposes);
    ck_assert(tick(&isr, 6001 + MAX_LAG_MS).proposes);
}

TEST(isr, below_the_minimum_the_high_watermark_stands_still)
{
    g_auto(Isr) isr = lead(1, 2);
    ck_assert(!tick(&isr, 1).high_watermark_moved);
    ck_assert(!fetch(&isr, 2, 2, 10).high_watermark_moved);
    ck_assert(!isr_has_quorum(&isr) && isr_maximal_has_quorum(&isr));
    ck_assert(answer(&isr, 3, KAFKA_NONE).high_watermark_moved);
}

TEST(isr, the_minimum_can_change_and_is_capped_at_the_number_of_replicas)
{
    g_auto(Isr) full = lead(3, 5);
    ck_assert(isr_has_quorum(&full));

    g_auto(Isr) alone = lead(1, 2);
    ck_assert(isr_step(&alone, &(IsrEvent){ISR_RECONFIGURED, .min_insync_replicas = 1}).high_watermark_moved);
}

TEST(isr, a_fetch_may_go_unreported_only_if_it_would_change_nothing)
{
    g_auto(Isr) isr = lead(2, 1);
    ck_assert(!isr_is_settled(&isr, 2, 10)); /* this epoch has not heard from it */
    tick(&isr, 1000);
    fetch(&isr, 1001, 2, 10);
    ck_assert(!isr_is_settled(&isr, 2, 10)); /* it is on its way out */
    answer(&isr, 1002, KAFKA_NONE);
    fetch(&isr, 1003, 2, 10);
    ck_assert(!isr_is_settled(&isr, 2, 10)); /* it may yet be refused */
    answer(&isr, 1004, KAFKA_NONE);
    ck_assert(isr_is_settled(&isr, 2, 10));
}
