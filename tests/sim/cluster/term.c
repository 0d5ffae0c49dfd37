/* term.c - elects a controller and drives the real machine. Anything may happen between two of its operations. */
#include "tests/sim/cluster/world.h"

enum { RETRY_MS = 1000 };

typedef struct SimTerm {
    SimBroker *broker;
    int32_t epoch;
    ControllerMachine *machine;
    SimChannel *channels[MAX_BROKERS];
    GQueue events;
    bool is_retry_due_later;
    /* The work in hand. */
    bool is_busy;
    unsigned changes;
    const SimCall *call;
    ControllerActions *actions;
    size_t performed_count;
} SimTerm;

static void work(SimBroker *broker);
static void perform_next(SimBroker *broker, void *subject);

void term_resign(SimBroker *broker)
{
    SimTerm *term = g_steal_pointer(&broker->term);
    if (!term)
        return;
    TRACE("controller %d resigns from epoch %d", broker->id, term->epoch);
    for (int id = 0; id < MAX_BROKERS; id++)
        g_clear_pointer(&term->channels[id], channel_close);
    g_queue_clear(&term->events);
    controller_machine_free(term->machine);
}

static void retry(SimBroker *broker, void *subject)
{
    SimTerm *term = subject;
    term->is_retry_due_later = false;
    if (broker->term == term)
        term_post(broker, (ControllerEvent){CONTROLLER_RETRY_DUE});
}

static void settle(SimTerm *term)
{
    FOR_EACH (id, term->actions->departed)
        g_clear_pointer(&term->channels[*id], channel_close);
    FOR_EACH (order, term->actions->orders) {
        SimChannel **channel = &term->channels[order->broker->id];
        *channel = *channel ?: channel_open(term->broker, &world.brokers.items[order->broker->id]);
        channel_send(*channel, order);
    }
    const SimCall *call = g_steal_pointer(&term->call);
    if (call && call->caller && call->caller->life == call->life)
        network_send(term->broker, call->caller, call->on_answer, (void *)call);
    if (term->actions->wants_retry && !term->is_retry_due_later) {
        term->is_retry_due_later = true;
        broker_after(term->broker, RETRY_MS, retry, term);
    }
    term->is_busy = false;
    work(term->broker);
}

static void step(SimTerm *term, const ControllerEvent *event)
{
    term->actions = ARENA_NEW(&history_arena, ControllerActions);
    arena_defer(&history_arena, (GDestroyNotify)arena_release, &term->actions->arena);
    controller_machine_step(term->machine, event, term->actions);
    for (const GSList *link = term->actions->notes; link; link = link->next)
        TRACE("controller %d: %s", term->broker->id, ((const ControllerNote *)link->data)->text);
    term->performed_count = 0;
    if (term->actions->operations.count > 0)
        broker_after(term->broker, network_delay_ms(), perform_next, term);
    else
        settle(term);
}

static void perform_next(SimBroker *broker, void *subject)
{
    SimTerm *term = subject;
    if (broker->term != term || !zookeeper_has_session(broker))
        return;
    OperationArray operations = term->actions->operations;
    if (term->performed_count == operations.count) {
        step(term, &(ControllerEvent){CONTROLLER_OPERATIONS_DONE, .operations = operations});
        return;
    }
    Operation *operation = &operations.items[term->performed_count++];
    bool is_read = operation->kind == OPERATION_READ_STATE || operation->kind == OPERATION_READ_UNCLEAN_SETTING;
    if (!is_read && term->epoch != world.controller_epoch) {
        history_count(CONTROLLERS_FENCED);
        term_resign(broker);
        broker->changes |= CHANGED_CONTROLLER;
        work(broker);
        return;
    }
    zookeeper_perform(operation);
    broker_after(broker, random_between(0, 2), perform_next, term);
    if (!is_read)
        faults_tempt(broker);
}

static void observe(SimBroker *broker, void *subject)
{
    SimTerm *term = subject;
    if (broker->term != term || !zookeeper_has_session(broker))
        return;
    const Observation *seen = zookeeper_observe(term->changes, term->epoch == world.controller_epoch);
    step(term, &(ControllerEvent){CONTROLLER_OBSERVED, .observation = seen});
}

static void take_office(SimBroker *broker)
{
    world.controller = broker;
    MachineSettings settings = {broker->id, ++world.controller_epoch, world.ibp, "PLAINTEXT", true, 10};
    broker->term = HISTORY_NEW(SimTerm, broker, settings.epoch, controller_machine_new(&settings));
    broker->changes = CHANGED_EVERYTHING & ~CHANGED_CONTROLLER;
    TRACE("controller %d is elected, in epoch %d", broker->id, settings.epoch);
    history_count(CONTROLLERS_ELECTED);
}

/* News comes before calls and answers, as in the real driver. */
static void work(SimBroker *broker)
{
    if (broker->term && broker->term->is_busy)
        return;
    if (broker->changes & CHANGED_CONTROLLER) {
        if (!zookeeper_has_session(broker))
            return;
        broker->changes &= ~CHANGED_CONTROLLER;
        if (world.controller != broker)
            term_resign(broker);
        if (!world.controller)
            take_office(broker);
    }
    SimTerm *term = broker->term;
    if (!term || (!broker->changes && g_queue_is_empty(&term->events)))
        return;
    term->is_busy = true;
    term->changes = broker->changes;
    broker->changes = 0;
    if (term->changes) {
        broker_after(broker, network_delay_ms(), observe, term);
        return;
    }
    const ControllerEvent *event = g_queue_pop_head(&term->events);
    term->call = event->kind == CONTROLLER_CALLED ? (const SimCall *)event->call : NULL;
    step(term, event);
}

void term_hear_watches(SimBroker *broker, void *unused G_GNUC_UNUSED)
{
    broker->changes |= broker->fired_watches;
    broker->fired_watches = 0;
    work(broker);
}

void term_post(SimBroker *broker, ControllerEvent event)
{
    if (!broker->term)
        return;
    g_queue_push_tail(&broker->term->events, arena_copy(&history_arena, &event, sizeof event));
    work(broker);
}

static void take_call(SimBroker *broker, void *call)
{
    term_post(broker, (ControllerEvent){CONTROLLER_CALLED, .call = &((SimCall *)call)->call});
}

SimCall *term_call(SimBroker *caller, ApiKey api, int16_t version, const void *request, Handler *on_answer,
                   void *subject)
{
    typedef union {
        AlterPartitionReassignmentsResponse reassignments;
        AlterPartitionResponse isr_changes;
        ControlledShutdownResponse shutdown;
        ElectLeadersResponse elections;
    } Response;
    SimCall *call = HISTORY_NEW(SimCall, {api, version, request, ARENA_NEW(&history_arena, Response), &history_arena},
                                caller, caller ? caller->life : 0, on_answer, subject);
    SimBroker *controller = caller ? &world.brokers.items[caller->controller_id] : world.controller;
    if (controller)
        network_send(caller, controller, take_call, call);
    return call;
}
