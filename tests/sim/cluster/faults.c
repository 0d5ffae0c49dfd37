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

static void crash(SimBroker *broker)
{
    TRACE("fault: broker %d is killed", broker->id);
    broker_end_process(broker);
    agenda_after(random_between(0, 1500), broker->registration ? end_dead_session : start_if_down, broker);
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
        crash, crash, crash, shut_down, shut_down, expire, expire, freeze, freeze, isolate, depose, lose_directory,
    };
    if (broker->is_running)
        RANDOM_ITEM(faults)(broker);
    else
        start_if_down(broker);
}

void faults_tempt(SimBroker *controller)
{
    if (!world.is_calm && random_chance(3))
        strike(controller);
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
