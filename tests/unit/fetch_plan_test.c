#include "replica/fetch_plan.h"
#include "tests/unit/log_fixture.h"

enum { LEADER = 1, OTHER_LEADER = 2, PARTITIONS = 3, SESSION = 77, WAIT_MS = 500 };

typedef struct {
    Fixture disk;
    BrokerConfig config;
    PartitionHost host;
    Partition *partitions[PARTITIONS];
    FetchPlan plan;
    Arena arena;
} Follower;

static Followed *followed(Follower *follower, int32_t index)
{
    return fetch_plan_find(&follower->plan, ORDERS.topic, (Uuid){0}, index);
}

static FetchRequest next_request(Follower *follower)
{
    FetchRequest request = {.max_wait_ms = WAIT_MS};
    ck_assert_int_ge(fetch_plan_request(&follower->plan, &follower->arena, &request), 0);
    fetch_plan_answered(&follower->plan, SESSION);
    return request;
}

/* Its partitions are ready to be fetched from LEADER, in epoch 0. */
static Follower *follower_new(void)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){fixture_new(), {.ibp = ibp_parse("2.4"), .replica_fetch_backoff_ms = 1000}};
    fixture_open(&follower->disk);
    follower->host.traffic = traffic_new();
    fetch_plan_init(&follower->plan, &follower->config);
    for (int32_t i = 0; i < PARTITIONS; i++) {
        TopicPartition name = {ORDERS.topic, i};
        Log *log;
        ck_assert_int_eq(log_store_create(follower->disk.store, name, (Uuid){0}, &follower->disk.config, &log), 0);
        follower->partitions[i] = partition_new(&follower->host, name, log);
        partition_step_down(follower->partitions[i], ROLE_FOLLOWER, LEADER, 0);
        fetch_plan_review(&follower->plan, follower->partitions[i], LEADER);
        fetch_plan_advance(&follower->plan, followed(follower, i), NEEDS_RECORDS);
    }
    return follower;
}

static void follower_free(Follower *follower)
{
    fetch_plan_clear(&follower->plan);
    for (int i = 0; i < PARTITIONS; i++)
        partition_unref(follower->partitions[i]);
    traffic_free(follower->host.traffic);
    fixture_crash(&follower->disk);
    arena_release(&follower->arena);
    g_free(follower);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

static void assert_names(FetchRequest request, const char *expected)
{
    g_autoptr(GString) names = g_string_new("");
    FOR_EACH (topic, request.topics)
        FOR_EACH (asked, topic->partitions)
            g_string_append_printf(names, "+%d@%d", asked->partition, (int)asked->fetch_offset);
    FOR_EACH (topic, request.forgotten_topics_data)
        FOR_EACH (index, topic->partitions)
            g_string_append_printf(names, "-%d", *index);
    ck_assert_str_eq(names->str, expected);
}

TEST(fetch_plan, within_a_session_a_request_names_only_what_has_changed)
{
    g_autoptr(Follower) follower = follower_new();
    assert_names(next_request(follower), "+0@0+1@0+2@0");
    assert_names(next_request(follower), "");

    append_numbered(follower->partitions[1]->log, 2, 0);
    fetch_plan_advance(&follower->plan, followed(follower, 1), NEEDS_RECORDS);
    assert_names(next_request(follower), "+1@2");

    /* The one that got records last goes last, so that none is starved by the limit on an answer's size. */
    fetch_plan_lost_session(&follower->plan);
    assert_names(next_request(follower), "+0@0+2@0+1@2");

    fetch_plan_fail(&follower->plan, followed(follower, 0), KAFKA_UNKNOWN_LEADER_EPOCH);
    assert_names(next_request(follower), "-0");
}

static void give_order(Follower *follower, int32_t index, int32_t leader, int32_t epoch)
{
    partition_step_down(follower->partitions[index], ROLE_FOLLOWER, leader, epoch);
    fetch_plan_review(&follower->plan, follower->partitions[index], LEADER);
    if (leader == LEADER)
        fetch_plan_advance(&follower->plan, followed(follower, index), NEEDS_RECORDS);
}

TEST(fetch_plan, partitions_leave_and_join_a_session_without_the_others_being_named)
{
    g_autoptr(Follower) follower = follower_new();
    next_request(follower);

    give_order(follower, 1, OTHER_LEADER, 1);
    assert_names(next_request(follower), "-1");
    give_order(follower, 1, LEADER, 2);
    assert_names(next_request(follower), "+1@0");
    assert_names(next_request(follower), "");
}

TEST(fetch_plan, a_partition_in_a_new_epoch_is_forgotten_first_and_then_added_at_once)
{
    g_autoptr(Follower) follower = follower_new();
    next_request(follower);

    give_order(follower, 1, LEADER, 1);
    give_order(follower, 1, LEADER, 2);
    FetchRequest forgetting = next_request(follower);
    assert_names(forgetting, "-1");
    ck_assert_int_eq(forgetting.max_wait_ms, 0);
    assert_names(next_request(follower), "+1@0");
}

TEST(fetch_plan, a_new_session_forgets_nothing)
{
    g_autoptr(Follower) follower = follower_new();
    next_request(follower);

    give_order(follower, 1, LEADER, 1);
    fetch_plan_lost_session(&follower->plan);
    assert_names(next_request(follower), "+0@0+2@0+1@0");
}

TEST(fetch_plan, a_deposed_leader_is_not_told_of_its_successors_records)
{
    g_autoptr(Follower) follower = follower_new();
    partition_step_down(follower->partitions[1], ROLE_FOLLOWER, OTHER_LEADER, 1);
    append_numbered(follower->partitions[1]->log, 5, 0);

    assert_names(next_request(follower), "+0@0+2@0");
}

TEST(fetch_plan, only_the_first_try_at_a_session_does_not_wait)
{
    g_autoptr(Follower) follower = follower_new();
    ck_assert_int_eq(next_request(follower).max_wait_ms, 0);
    ck_assert_int_eq(next_request(follower).max_wait_ms, WAIT_MS);

    fetch_plan_answered(&follower->plan, 0); /* a leader that keeps no sessions must not be polled in a busy loop */
    ck_assert_int_eq(next_request(follower).max_wait_ms, WAIT_MS);
}

TEST(fetch_plan, a_new_fetcher_does_not_hold_back_a_follower_that_has_caught_up_since_its_order)
{
    g_autoptr(Follower) follower = follower_new();
    Throttle throttle = throttle_new(1);
    throttle_charge(&throttle, MIB);
    follower->host.follower_throttle = &throttle;
    ck_assert_int_eq(partition_append_fetched(follower->partitions[1], 0, &(FetchPartitionResult){0}), KAFKA_NONE);

    for (int32_t i = 0; i < PARTITIONS; i++) {
        follower->partitions[i]->is_throttled_as_follower = true;
        fetch_plan_review(&follower->plan, follower->partitions[i], LEADER);
    }
    fetch_plan_resume(&follower->plan);
    assert_names(next_request(follower), "+1@0");
}
