/* faults.c - what goes wrong. Any number of brokers may be hit at once. */
#include "tests/sim/cluster/world.h"

static void start_if_down(void *subject)
{
    SimBroker *broker = subject;
    if (!broker->is_running && !broker->registration)
        broker_start(broker);
}

static void end_dead_session(void *broker)
{
    zookeeper_end_session(broker);
    /* Sometimes it is back before the controller has seen it go. */
    agenda_after(random_chance(40) ? 0 : random_between(0, 4000), start_if_down, broker);
}

static void bring_down(SimBroker *broker, Standing standing)
{
    broker_end_process(broker, standing);
    agenda_after(random_between(0, 1500), broker->registration ? end_dead_session : start_if_down, broker);
}

static void crash(SimBroker *broker)
{
    TRACE("fault: broker %d is killed", broker->id);
    bring_down(broker, STANDING_KILLED);
}

static void cut_power(SimBroker *broker)
{
    TRACE("fault: broker %d loses power", broker->id);
    disk_lose_tails(broker);
    bring_down(broker, STANDING_UNSURE);
}

static void replace_disk(SimBroker *broker)
{
    TRACE("fault: broker %d goes down, and gets an empty disk", broker->id);
    disk_lose_everything(broker);
    bring_down(broker, STANDING_UNSURE);
    broker->has_new_disk = true;
}

static void black_out(SimBroker *unused G_GNUC_UNUSED)
{
    static void (*const ends[])(SimBroker *) = {crash, crash, cut_power, cut_power, replace_disk};
    FOR_EACH (broker, world.brokers)
        if (broker->is_running)
            RANDOM_ITEM(ends)(broker);
}

static void shut_down(SimBroker *broker)
{
    TRACE("fault: broker %d is asked to stop", broker->id);
    broker_shut_down(broker);
    agenda_after(random_between(0, 4000), start_if_down, broker);
}

static void expire(SimBroker *broker)
{
    TRACE("fault: broker %d loses ZooKeeper", broker->id);
    broker_expire_session(broker);
}

static void freeze(SimBroker *broker)
{
    int32_t length_ms = random_between(100, 4000);
    TRACE("fault: broker %d freezes for %d ms", broker->id, length_ms);
    broker->frozen_until_ms = agenda_now_ms() + length_ms;
    if (random_chance(50))
        broker_expire_session(broker);
}

static void isolate(SimBroker *broker)
{
    int32_t length_ms = random_between(100, 4000);
    TRACE("fault: broker %d is cut off from the others for %d ms", broker->id, length_ms);
    broker->isolated_until_ms = agenda_now_ms() + length_ms;
}

static void sever(SimBroker *broker)
{
    int32_t length_ms = random_between(100, 5000);
    bool keeps_peers = random_chance(30);
    TRACE("fault: broker %d is cut off from %s for %d ms", broker->id, keeps_peers ? "ZooKeeper" : "all", length_ms);
    broker_lose_zookeeper(broker, length_ms);
    if (!keeps_peers)
        broker->isolated_until_ms = agenda_now_ms() + length_ms;
}

static void lose_directory(SimBroker *broker)
{
    TRACE("fault: broker %d loses a log directory", broker->id);
    broker_lose_directory(broker);
}

static void depose(SimBroker *unused G_GNUC_UNUSED)
{
    zookeeper_delete_controller();
}

static void strike(SimBroker *broker)
{
    static void (*const faults[])(SimBroker *) = {
        crash,  crash,  crash,   shut_down, shut_down,      expire, expire,
        freeze, freeze, isolate, depose,    lose_directory, sever,
    };
    static void (*const losses[])(SimBroker *) = {cut_power,    cut_power,    cut_power,
                                                  replace_disk, replace_disk, black_out};
    if (!broker->is_running)
        start_if_down(broker);
    else if (random_chance(world.destruction_percent))
        RANDOM_ITEM(losses)(broker);
    else
        RANDOM_ITEM(faults)(broker);
}

void faults_tempt(SimBroker *controller)
{
    if (!world.is_calm && random_chance(3))
        strike(controller);
}

static void replace_disk_soon(SimBroker *broker, void *unused G_GNUC_UNUSED)
{
    if (!world.is_calm)
        replace_disk(broker);
}

void faults_tempt_admission(SimBroker *leader, SimBroker *follower)
{
    if (world.is_calm || !random_chance(world.destruction_percent / 5))
        return;
    isolate(leader);
    broker_after(follower, 0, replace_disk_soon, NULL);
}

static void strike_now_and_then(void *longest_pause_ms)
{
    if (world.is_calm)
        return;
    strike(&world.brokers.items[random_between(0, (int32_t)world.brokers.count - 1)]);
    agenda_after(random_between(0, GPOINTER_TO_INT(longest_pause_ms)), strike_now_and_then, longest_pause_ms);
}

void faults_begin(void)
{
    static const int32_t percents[] = {0, 1, 5, 15}, longest_pauses_ms[] = {700, 1500, 4000};
    static const int32_t destruction_percents[] = {0, 15, 40};
    world.destruction_percent = RANDOM_ITEM(destruction_percents);
    world.loss_percent = RANDOM_ITEM(percents);
    world.lateness_percent = RANDOM_ITEM(percents);
    TRACE("fault: %d%% of messages are lost, and %d%% are late", world.loss_percent, world.lateness_percent);
    strike_now_and_then(GINT_TO_POINTER(RANDOM_ITEM(longest_pauses_ms)));
}

static void repair(void *unused)
{
    FOR_EACH (broker, world.brokers) {
        if (broker->has_lost_directory)
            crash(broker);
        start_if_down(broker);
    }
    agenda_after(1000, repair, unused);
}

void faults_end(void)
{
    TRACE("fault: there will be no more, and what is down or has lost a directory is restarted");
    world.is_calm = true;
    repair(NULL);
}
