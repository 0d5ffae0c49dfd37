#include "cluster/placement.h"
#include "tests/unit/unit.h"

enum { MAX_BROKERS = 12 };

/* Broker i is in the rack named by the i-th letter, and in none for a dash. */
static BrokerInfoArray brokers_in(Arena *arena, const char *racks)
{
    BrokerInfoArray brokers;
    ARENA_ARRAY_INIT(arena, &brokers, strlen(racks));
    for (size_t i = 0; i < brokers.count; i++)
        brokers.items[i] =
            (BrokerInfo){.id = (int32_t)i, .rack = racks[i] == '-' ? NULL : arena_cstr(arena, (Str){&racks[i], 1})};
    return brokers;
}

static int racks_used(const char *racks, const ReplicaList *replicas)
{
    ReplicaList used = {0};
    FOR_EACH (id, *replicas)
        replica_list_add(&used, racks[*id]);
    return used.count;
}

/* Two rounds of partitions, from each start that chance could choose. */
static void assert_spread(const char *racks, int32_t factor, bool racks_are_equal)
{
    g_auto(Arena) arena = {0};
    Placement placement;
    ck_assert_int_eq(placement_init(&placement, &arena, brokers_in(&arena, racks), factor).code, KAFKA_NONE);
    size_t count = placement.brokers.count;
    for (size_t start = 0; start < count * count; start++) {
        placement.first_leader = start / count;
        placement.first_stride = start % count;
        int led[MAX_BROKERS] = {0}, held[MAX_BROKERS] = {0};
        bool is_spread = true;
        for (size_t partition = 0; partition < 2 * count; partition++) {
            ReplicaList replicas = placement_replicas(&placement, (int32_t)partition);
            is_spread &= replicas.count == factor;
            is_spread &= racks_used(racks, &replicas) == MIN(factor, (int)placement.rack_count);
            led[replicas.items[0]]++;
            FOR_EACH (id, replicas)
                held[*id]++;
        }
        for (size_t id = 0; id < count; id++)
            is_spread &= led[id] == 2 && (!racks_are_equal || held[id] == 2 * factor);
        ck_assert_msg(is_spread, "racks %s, factor %d, start %zu", racks, factor, start);
    }
}

TEST(placement, equal_racks_share_leaders_and_replicas_evenly)
{
    const char *layouts[] = {"-", "--", "-----", "abc", "aabb", "abccba", "aaaabbbbcccc"};
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        for (size_t factor = 1; factor <= strlen(layouts[i]); factor++)
            assert_spread(layouts[i], (int32_t)factor, true);
}

TEST(placement, unequal_racks_are_all_used_before_any_is_used_twice)
{
    const char *layouts[] = {"aab", "aaaaab", "abbccc", "dcbaaaa"};
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        for (size_t factor = 1; factor <= strlen(layouts[i]); factor++)
            assert_spread(layouts[i], (int32_t)factor, false);
}

TEST(placement, a_failed_leader_is_replaced_by_every_other_broker)
{
    g_auto(Arena) arena = {0};
    Placement placement;
    placement_init(&placement, &arena, brokers_in(&arena, "-----"), 2);
    ReplicaList successors = {0};
    for (int32_t partition = 0; partition < 20; partition += 5)
        replica_list_add(&successors, placement_replicas(&placement, partition).items[1]);
    ck_assert_int_eq(successors.count, 4);
}

TEST(placement, added_partitions_carry_on_the_turns)
{
    g_auto(Arena) arena = {0};
    Placement first, later;
    placement_init(&first, &arena, brokers_in(&arena, "aabbcc"), 3);
    placement_init(&later, &arena, brokers_in(&arena, "aabbcc"), 3);
    placement_continue(&later, placement_replicas(&first, 0).items[0]);
    for (int32_t partition = 0; partition < 12; partition++)
        ck_assert_int_eq(placement_replicas(&later, partition).items[0],
                         placement_replicas(&first, partition).items[0]);
}

TEST(placement, impossible_requests_are_refused)
{
    g_auto(Arena) arena = {0};
    Placement placement;
    ck_assert_int_eq(placement_init(&placement, &arena, brokers_in(&arena, "--"), 0).code,
                     KAFKA_INVALID_REPLICATION_FACTOR);
    ck_assert_str_eq(placement_init(&placement, &arena, brokers_in(&arena, ""), 1).message.data,
                     "Replication factor: 1 larger than available brokers: 0.");
    ck_assert_int_eq(placement_init(&placement, &arena, brokers_in(&arena, "a-"), 1).code, KAFKA_UNKNOWN_SERVER_ERROR);
}
