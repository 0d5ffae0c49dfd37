/* main.c - one history of a group: a storm, then calm, in which it must settle; then all vanish, and it must empty. */
#include "tests/sim/groups/world.h"

enum {
    STORM_MS = 60000,
    SETTLING_MS = LONGEST_STALL_MS + 4 * REBALANCE_TIMEOUT_MS,
    /* For the members to join, and for a leader among static ones. */
    LONGEST_JOIN_MS = 2 * REBALANCE_TIMEOUT_MS + SESSION_TIMEOUT_MS,
    /* For the leader, for its write, and for the answer to travel. */
    LONGEST_SYNC_MS = REBALANCE_TIMEOUT_MS + LONGEST_WRITE_MS + 100,
};

World world;

static void strike(void *unused G_GNUC_UNUSED)
{
    if (!world.is_stormy)
        return;
    agenda_after(random_between(0, random_chance(70) ? 500 : 5000), strike, NULL);
    Client *client = &world.clients.items[random_between(0, (int32_t)world.clients.count - 1)];
    int32_t roll = random_between(1, 100);
    if (client->activity == DOWN)
        client_start(client);
    else if (roll <= 30)
        client_crash(client);
    else if (roll <= 45)
        client_leave(client);
    else if (roll <= 60)
        client->frozen_until_ms = agenda_now_ms() + random_between(0, LONGEST_STALL_MS);
    else if (roll <= 75)
        client->idle_until_ms = agenda_now_ms() + random_between(0, LONGEST_STALL_MS);
    else if (roll <= 90)
        client_change_metadata(client);
    else
        driver_fail_over();
}

static void check_safety(void)
{
    const Group *group = world.group;
    for (int32_t partition = 0; partition < PARTITION_COUNT; partition++) {
        OffsetCommitValue kept = {0};
        offsets_get(&group->offsets, partition_named(partition), &kept);
        REQUIRE(kept.offset >= world.acknowledged[partition], "a commit to partition %d is lost", partition);
    }
    size_t joined_count = 0;
    FOR_EACH_MEMBER (member, &group->roster) {
        joined_count += member->awaits == AWAITS_JOIN_ANSWER;
        REQUIRE(member->awaits != AWAITS_NOTHING || group->wake_ms <= member->expires_ms, "a session goes unwatched");
    }
    REQUIRE(joined_count == group->joined_count, "the members that have joined are miscounted");
    REQUIRE(group->state != GROUP_COMPLETING || agenda_now_ms() - group->state_timestamp <= LONGEST_SYNC_MS,
            "a leader that does not sync holds up the group");
    FOR_EACH (client, world.clients) {
        int64_t longest_ms = client->activity == JOINING ? LONGEST_JOIN_MS : LONGEST_SYNC_MS;
        REQUIRE(!client->waiting || agenda_now_ms() - client->waiting->sent_ms <= longest_ms,
                "client%d waits past every deadline", client->index);
    }
}

static void run_for(int64_t length_ms)
{
    for (int64_t end_ms = agenda_now_ms() + length_ms; agenda_step(end_ms);)
        check_safety();
}

static void check_settled(void)
{
    const Group *group = world.group;
    REQUIRE(group->state == GROUP_STABLE && group->roster.count == world.clients.count,
            "the group does not settle: it is %s with %zu members", group_state_name(group->state).data,
            group->roster.count);
    unsigned partitions = 0;
    FOR_EACH (client, world.clients) {
        REQUIRE(client->activity == WORKING && client->generation == group->generation, "client%d is left behind",
                client->index);
        partitions |= client->partitions;
    }
    REQUIRE(partitions == (1U << PARTITION_COUNT) - 1, "a partition has no owner");
}

static void create_world(void)
{
    world = (World){.is_stormy = true, .owners = g_hash_table_new(NULL, NULL)};
    ARENA_ARRAY_INIT(&history_arena, &world.clients, random_between(1, MAX_CLIENTS));
    world.rules = (GroupRules){.initial_delay_ms = random_chance(50) ? 0 : 1000,
                               .max_size = random_chance(30) ? (int32_t)world.clients.count : INT32_MAX};
    driver_begin();
    FOR_EACH (client, world.clients) {
        client->index = (int)(client - world.clients.items);
        client->is_modern = random_chance(50);
        if (random_chance(40))
            client->instance_id = arena_printf(&history_arena, "instance%d", client->index);
        client_start(client);
    }
}

static void play(void)
{
    create_world();
    strike(NULL);
    run_for(STORM_MS);

    TRACE("the storm is over");
    world.is_stormy = false;
    FOR_EACH (client, world.clients)
        if (client->activity == DOWN)
            client_start(client);
    run_for(SETTLING_MS);
    check_settled();
    int32_t generation = world.group->generation;
    driver_fail_over();
    run_for((int64_t)2 * REBALANCE_TIMEOUT_MS);
    REQUIRE(world.group->generation == generation, "a settled group has rebalanced");

    FOR_EACH (client, world.clients)
        client_crash(client);
    run_for(SESSION_TIMEOUT_MS + 1);
    REQUIRE(world.group->state == GROUP_EMPTY, "members outlast their sessions");
    driver_end();
    g_hash_table_unref(world.owners);
}

int main(int argc, char **argv)
{
    static const char *const milestones[] = {
        [STEPS] = "steps",
        [GENERATIONS] = "generations",
        [SHARES_DELIVERED] = "assignments delivered",
        [COMMITS_ACKNOWLEDGED] = "commits acknowledged",
        [COMMITS_REFUSED] = "commits refused",
        [MEMBERS_PUT_OUT] = "members put out",
        [INSTANCES_REPLACED] = "static members replaced",
        [FAILED_WRITES] = "writes timed out",
        [FAILOVERS] = "coordinators moved",
    };
    return history_main(argc, argv, &(Simulator){play, 200, milestones, G_N_ELEMENTS(milestones)});
}
