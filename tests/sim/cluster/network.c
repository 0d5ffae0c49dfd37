/* network.c - messages that are lost, late and reordered, and timers of processes that freeze or die. */
#include "tests/sim/cluster/world.h"

typedef struct {
    SimBroker *broker;
    int32_t life;
    Handler *handler;
    void *subject;
} Envelope;

static void arrive(void *subject)
{
    Envelope *envelope = subject;
    SimBroker *broker = envelope->broker;
    if (!broker->is_running || broker->life != envelope->life)
        return;
    if (agenda_now_ms() < broker->frozen_until_ms)
        agenda_after(broker->frozen_until_ms - agenda_now_ms() + random_between(0, 30), arrive, envelope);
    else
        envelope->handler(broker, envelope->subject);
}

void broker_after(SimBroker *broker, int64_t delay_ms, Handler *handler, void *subject)
{
    agenda_after(delay_ms, arrive, HISTORY_NEW(Envelope, broker, broker->life, handler, subject));
}

int64_t network_delay_ms(void)
{
    return !world.is_calm && random_chance(world.lateness_percent) ? random_between(20, 2000) : random_between(1, 10);
}

static bool is_isolated(const SimBroker *broker)
{
    return broker && agenda_now_ms() < broker->isolated_until_ms;
}

void network_send(const SimBroker *from, SimBroker *to, Handler *handler, void *subject)
{
    bool is_lost = is_isolated(from) || is_isolated(to) || (!world.is_calm && random_chance(world.loss_percent));
    if (!is_lost)
        broker_after(to, network_delay_ms(), handler, subject);
}
