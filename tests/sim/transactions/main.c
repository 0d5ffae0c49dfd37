/* main.c - one history of a transactional id: a storm; then its producers vanish, and nothing may stay open; then a
 * new one must commit; then the id must expire. */
#include "tests/sim/transactions/world.h"

enum { STORM_MS = 60000, PRODUCER_COUNT = 3, SETTLING_MS = 6 * LONGEST_TRIP_MS };

World world;
static Producer *producers[PRODUCER_COUNT];

int32_t trip_ms(void)
{
    return random_between(0, world.is_stormy && random_chance(15) ? LONGEST_TRIP_MS : 10);
}

bool is_lost(void)
{
    return world.is_stormy && random_chance(8);
}

void settle(Transfer *transfer, Fate fate, const char *where)
{
    REQUIRE(fate != COMMITTED || transfer->wants_commit, "transfer %d commits, which its producer never asked for",
            transfer->number);
    REQUIRE(transfer->fate == UNDECIDED || transfer->fate == fate, "transfer %d %s %s, having done the opposite before",
            transfer->number, fate == COMMITTED ? "commits" : "aborts", where);
    transfer->fate = fate;
}

static void strike(void *unused G_GNUC_UNUSED)
{
    if (!world.is_stormy)
        return;
    agenda_after(random_between(0, random_chance(70) ? 200 : 2000), strike, NULL);
    Producer **producer = &RANDOM_ITEM(producers);
    int32_t roll = random_between(1, 100);
    if (!world.has_quorum || roll <= 10)
        world.has_quorum = !world.has_quorum;
    else if (roll <= 60)
        driver_fail_over();
    else if (!producer_is_running(*producer) && roll <= 85)
        *producer = producer_start();
    else if (roll <= 95)
        producer_stall(*producer, random_between(0, 2 * TIMEOUT_MS));
    else
        producer_crash(*producer);
}

static void check_safety(void)
{
    TxnState state = world.transaction->latest.state;
    REQUIRE(state == TXN_ONGOING || transaction_is_prepared(world.transaction) || partitions_open_count() == 0,
            "a partition has an open transaction that the coordinator will never end");
}

static void run_for(int64_t length_ms)
{
    for (int64_t end_ms = agenda_now_ms() + length_ms; agenda_step(end_ms);)
        check_safety();
}

static void check_nothing_stays_open(void)
{
    run_for(SETTLING_MS + TIMEOUT_MS + TIMEOUT_CHECK_INTERVAL_MS);
    REQUIRE(world.transaction->latest.state != TXN_ONGOING, "a transaction outlasts its timeout");
    REQUIRE(!transaction_is_prepared(world.transaction), "a decision is never carried out");
}

static void play(void)
{
    world = (World){.is_stormy = true, .has_quorum = true};
    partitions_begin();
    driver_begin();
    for (int i = 0; i < PRODUCER_COUNT; i++)
        producers[i] = producer_start();
    strike(NULL);
    run_for(STORM_MS);

    TRACE("the storm is over");
    world.is_stormy = false;
    world.has_quorum = true;
    for (int i = 0; i < PRODUCER_COUNT; i++)
        producer_crash(producers[i]);
    check_nothing_stays_open();

    world.commit_count = 0;
    Producer *last = producer_start();
    run_for(SETTLING_MS);
    REQUIRE(world.commit_count > 0, "a new producer cannot commit");
    producer_crash(last);
    driver_fail_over();
    check_nothing_stays_open();

    run_for(ID_EXPIRATION_MS + 2 * LONGEST_SKEW_MS + EXPIRY_CHECK_INTERVAL_MS);
    driver_fail_over();
    REQUIRE(world.transaction->latest.state == TXN_DEAD, "an idle id is kept for ever");
    driver_end();
    partitions_end();
}

int main(int argc, char **argv)
{
    static const char *const milestones[] = {
        [STEPS] = "steps",
        [COMMITS] = "commits acknowledged",
        [ABORTS] = "aborts acknowledged",
        [TIMEOUTS] = "transactions timed out",
        [PRODUCERS_FENCED] = "producers fenced",
        [BUMPS] = "epochs bumped by their producer",
        [EPOCHS_EXHAUSTED] = "epochs exhausted",
        [LATE_WRITES_REFUSED] = "late writes refused",
        [MARKERS_FAILED] = "markers tried again",
        [MARKERS_FENCED] = "markers of a former coordinator refused",
        [FAILED_APPENDS] = "appends refused",
        [FAILOVERS] = "coordinators moved",
        [DECISIONS_LOST] = "decisions lost with their coordinator",
        [DECISIONS_INHERITED] = "decisions inherited",
        [IDS_EXPIRED] = "ids expired",
    };
    return history_main(argc, argv, &(Simulator){play, 100, milestones, G_N_ELEMENTS(milestones)});
}
