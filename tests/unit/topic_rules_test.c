#include "cluster/topic_rules.h"
#include "protocol/topic.h"
#include "tests/unit/unit.h"

#define ARRAY(Type, ...)                                                    \
    {                                                                       \
        (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}) / sizeof(Type) \
    }
#define IDS(...) ARRAY(int32_t, __VA_ARGS__)
#define NEW(...) ((CreatableAssignmentArray)ARRAY(CreatableAssignment, __VA_ARGS__))
#define ADDED(...) ((CreatePartitionsAssignmentArray)ARRAY(CreatePartitionsAssignment, __VA_ARGS__))

static void assert_refused(Refusal refusal, KafkaError code, const char *words)
{
    ck_assert_int_eq(refusal.code, code);
    ck_assert_msg(strstr(refusal.message.data, words), "\"%s\" lacks \"%s\"", refusal.message.data, words);
}

TEST(topic_rules, an_illegal_name_is_told_why)
{
    g_auto(Arena) arena = {0};
    g_autofree char *longest = g_strnfill(MAX_TOPIC_NAME_LENGTH + 1, 'x');
    KafkaError invalid = KAFKA_INVALID_TOPIC_EXCEPTION;
    ck_assert_int_eq(check_topic_name(&arena, str_of(longest + 1)).code, KAFKA_NONE);
    assert_refused(check_topic_name(&arena, str_of(longest)), invalid, "max allowed length 249");
    assert_refused(check_topic_name(&arena, STR("")), invalid, "the empty string");
    assert_refused(check_topic_name(&arena, STR("..")), invalid, "'..' is not allowed");
    assert_refused(check_topic_name(&arena, STR("a/b")), invalid, "'a/b' contains");
    assert_refused(check_topic_name(&arena, STR(".\0\xff")), invalid, "other than ASCII");
}

TEST(topic_rules, partition_counts_are_bounded)
{
    g_auto(Arena) arena = {0};
    ck_assert_int_eq(check_partition_count(&arena, MAX_PARTITIONS_PER_TOPIC).code, KAFKA_NONE);
    assert_refused(check_partition_count(&arena, 0), KAFKA_INVALID_PARTITIONS, "larger than 0");
    assert_refused(check_partition_count(&arena, INT32_MAX), KAFKA_INVALID_PARTITIONS, "at most 100000");
}

static void assert_bad_assignment(CreatableAssignmentArray asked, const char *words)
{
    g_auto(Arena) arena = {0};
    CreatePartitionsAssignmentArray ordered;
    assert_refused(check_assignment(&arena, asked, &ordered), KAFKA_INVALID_REPLICA_ASSIGNMENT, words);
}

TEST(topic_rules, an_assignment_is_checked_and_put_in_order)
{
    g_auto(Arena) arena = {0};
    CreatePartitionsAssignmentArray ordered;
    CreatableAssignmentArray asked = NEW({1, IDS(5)}, {0, IDS(6)}, {1, IDS(7)});
    ck_assert_int_eq(check_assignment(&arena, asked, &ordered).code, KAFKA_NONE);
    ck_assert_int_eq(ordered.count, 2);
    ck_assert_int_eq(ordered.items[1].broker_ids.items[0], 7);

    assert_bad_assignment(NEW({0, IDS(1)}, {1, IDS(1, 2)}), "same number of replicas");
    assert_bad_assignment(NEW({0, IDS(1, 1)}), "Duplicate replica assignment");
    assert_bad_assignment(NEW({0, IDS(1)}, {2, IDS(1)}), "consecutive");
    assert_bad_assignment(NEW({1, IDS(1)}, {1, IDS(1)}), "consecutive");
    assert_bad_assignment(NEW({-1, IDS(1)}), "consecutive");
    assert_bad_assignment(NEW({0, {0}}), "replication factor of 0");
    assert_bad_assignment(NEW({0, IDS(-4)}), "broker id -4");
}

/* One partition is added to a topic that has three, with two replicas each. */
static void assert_bad_addition(CreatePartitionsAssignmentArray asked, const char *words)
{
    g_auto(Arena) arena = {0};
    BrokerInfoArray live = ARRAY(BrokerInfo, {1}, {2});
    assert_refused(check_added_assignment(&arena, asked, 3, 1, 2, live), KAFKA_INVALID_REPLICA_ASSIGNMENT, words);
}

TEST(topic_rules, added_partitions_must_be_like_the_first_and_on_live_brokers)
{
    assert_bad_addition(ADDED({IDS(9, 1)}, {IDS(8, 9)}), "Unknown broker(s) in replica assignment: 9, 8.");
    assert_bad_addition(ADDED({IDS(1, 2)}, {IDS(2, 1)}), "by 1 but 2 assignments");
    assert_bad_addition(ADDED({IDS(1, 1)}), "1, 1 for partition id 3");
    assert_bad_addition(ADDED({IDS(1)}), "partitions [3] have replication factors [1]");
}
