/* main.c - one history of a cluster: a storm, then calm, in which it must heal and take writes again. */
#include "tests/sim/cluster/world.h"

enum { STORM_MS = 20000, HEALING_MS = 30000, OPERATORS_PATIENCE_MS = 15000, CHECKUP_MS = 500 };

World world;

static void create_world(void)
{
    /* Leaders write the ISR themselves; they ask the controller; they name topics by id. */
    static const char *const versions[] = {"2.4", "2.7", "3.9"};
    world = (World){ibp_parse(RANDOM_ITEM(versions)), .reassignments_version = NO_ZNODE};
    ARENA_ARRAY_INIT(&history_arena, &world.brokers, random_between(3, MAX_BROKERS));
    ARENA_ARRAY_RESERVE(&history_arena, &world.topics, MAX_TOPICS);
    ARENA_ARRAY_RESERVE(&history_arena, &world.partitions, (size_t)MAX_TOPICS * MAX_PARTITIONS);
    TRACE("%zu brokers, with inter.broker.protocol.version=%s", world.brokers.count, world.ibp->name);
    FOR_EACH (broker, world.brokers) {
        broker->id = (int32_t)(broker - world.brokers.items);
        broker_start(broker);
    }
}

static void destroy_world(void)
{
    FOR_EACH (broker, world.brokers) {
        broker_end_process(broker, STANDING_INTACT);
        FOR_EACH (partition, world.partitions)
            epochs_clear(&(*partition)->replicas[broker->id].log.epochs);
    }
}

static void run_for(int64_t length_ms)
{
    for (int64_t end_ms = agenda_now_ms() + length_ms; agenda_step(end_ms);) {
        history_count(STEPS);
        check_safety();
    }
}

static void await_healing(void)
{
    int64_t deadline_ms = agenda_now_ms() + HEALING_MS;
    for (const char *ailment; (ailment = check_ailment()); run_for(CHECKUP_MS)) {
        REQUIRE(agenda_now_ms() < deadline_ms, "the cluster does not heal: %s", ailment);
        if (agenda_now_ms() >= deadline_ms - HEALING_MS + OPERATORS_PATIENCE_MS)
            operator_decide();
    }
}

static void play(void)
{
    create_world();
    operator_begin();
    faults_begin();
    run_for(STORM_MS);
    faults_end();
    await_healing();
    FOR_EACH (partition, world.partitions)
        if ((*partition)->topic->stage == PRESENT)
            leader_append(&(*partition)->replicas[(*partition)->state.leader]);
    await_healing();
    TRACE("the cluster has healed");
    destroy_world();
}

int main(int argc, char **argv)
{
    static const char *const milestones[] = {
        [STEPS] = "steps",
        [RECORDS_COMMITTED] = "records committed",
        [CONTROLLERS_ELECTED] = "controllers elected",
        [CONTROLLERS_FENCED] = "controllers fenced",
        [LEADERS_ELECTED] = "leaders elected",
        [UNCLEAN_ELECTIONS] = "of them uncleanly",
        [ISR_CHANGES] = "ISR changes by leaders",
        [TAILS_TRUNCATED] = "divergent tails truncated",
        [STALE_ORDERS] = "stale orders refused",
        [REASSIGNMENTS_FINISHED] = "reassignments finished",
        [TOPICS_DELETED] = "topics deleted",
        [LOGS_DAMAGED] = "logs that lost a tail or a disk",
        [LEADERSHIPS_REFUSED] = "leaderships refused in doubt",
        [OUTSIDERS_PROVEN] = "leaders proven outside the ISR",
        [OPERATOR_DECISIONS] = "partitions left to the operator",
        [WRITES_REFUSED] = "writes refused by leaders cut off",
    };
    return history_main(argc, argv, &(Simulator){play, 200, milestones, G_N_ELEMENTS(milestones)});
}
