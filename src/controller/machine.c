/* machine.c - hands each event to its job, then works off what is left in a fixed order. */
#include "base/invariant.h"
#include "controller/jobs.h"

static void doubt_all(ControllerMachine *machine, PartitionSet *partitions)
{
    FOR_EACH_PARTITION (partition, partitions)
        model_touch(machine, partition)->is_doubted = true;
}

static void on_observed(ControllerMachine *machine, const Observation *seen)
{
    if (seen->brokers)
        brokers_observe(machine, seen->brokers);
    FOR_EACH (fact, seen->topics)
        topics_observe(machine, fact);
    deletion_observe(machine, seen->deletions);
    if (seen->reassignments)
        reassignment_observe(machine, *seen->reassignments, seen->reassignments_version);
    elections_observe_preferred(machine, seen->preferred_elections);
    FOR_EACH (name, seen->isr_changes) {
        ModelPartition *partition = model_find_partition(machine, *name);
        if (partition)
            model_touch(machine, partition)->is_doubted = true;
    }
    FOR_EACH (broker_id, seen->log_dir_failures)
        brokers_probe_log_dirs(machine, *broker_id);
    if (seen->has_config_changed) /* It may now allow an unclean election. */
        FOR_EACH_PARTITION (partition, machine->leaderless)
            model_touch(machine, partition);
    machine->has_taken_over = true;
}

static void on_operation_done(ControllerMachine *machine, const Operation *operation)
{
    switch (operation->kind) {
    case OPERATION_READ_STATE:
    case OPERATION_CREATE_STATE:
    case OPERATION_SET_STATE:
        partitions_operation_done(machine, operation);
        break;
    case OPERATION_READ_UNCLEAN_SETTING:
        model_find_topic(machine, operation->name.topic)->unclean =
            operation->outcome == OUTCOME_DONE ? UNCLEAN_ALLOWED : UNCLEAN_FORBIDDEN;
        break;
    case OPERATION_SET_TOPIC:
        topics_store_done(machine, operation);
        break;
    case OPERATION_DELETE_TOPIC:
    case OPERATION_DISCARD_MARKER:
        deletion_done(machine, operation);
        break;
    case OPERATION_SET_REASSIGNMENTS:
        reassignment_trim_done(machine, operation);
        break;
    }
}

typedef struct {
    void (*begin)(ControllerMachine *machine, const ControllerCall *call);
    void (*answer)(ControllerMachine *machine, const ControllerCall *call); /* once settled */
} CallJob;

static const CallJob call_jobs[API_KEY_LIMIT] = {
    [API_CONTROLLED_SHUTDOWN] = {brokers_begin_shutdown, brokers_answer_shutdown},
    [API_ALTER_PARTITION] = {isr_changes_begin},
    [API_ALLOCATE_PRODUCER_IDS] = {brokers_check_producer_id_request},
    [API_ELECT_LEADERS] = {elections_begin, elections_answer},
    [API_ALTER_PARTITION_REASSIGNMENTS] = {reassignment_begin, reassignment_answer},
    [API_LIST_PARTITION_REASSIGNMENTS] = {reassignment_list},
};

static int16_t error_of(const Order *order, const void *response)
{
    if (order->api == API_LEADER_AND_ISR)
        return ((const LeaderAndIsrResponse *)response)->error_code;
    if (order->api == API_STOP_REPLICA)
        return ((const StopReplicaResponse *)response)->error_code;
    return ((const UpdateMetadataResponse *)response)->error_code;
}

static void on_order_answered(ControllerMachine *machine, const Order *order, const void *response)
{
    ModelBroker *broker = model_live_broker(machine, order->broker->id);
    if (!broker || broker->info.epoch != order->broker->epoch)
        return;
    int16_t error = error_of(order, response);
    if (error != KAFKA_NONE) {
        model_note(machine, LEVEL_WARN, "Broker %d refused %s with %s", broker->info.id, api_schemas[order->api].name,
                   kafka_error_name(error));
        broker->has_failed_deletions |= order->is_topic_deletion;
    } else if (order->api == API_LEADER_AND_ISR) {
        brokers_leader_and_isr_answered(machine, broker, response);
    } else if (order->is_topic_deletion) {
        deletion_answered(machine, broker, response);
    }
}

/* A leader that writes its own ISR reports that late, or dies first, and no state znode is watched. */
static bool polls_reassignments(const ControllerMachine *machine)
{
    return machine->settings.ibp->alter_partition == IBP_NEVER && g_hash_table_size(machine->reassigning) > 0;
}

static void on_retry_due(ControllerMachine *machine)
{
    if (polls_reassignments(machine))
        doubt_all(machine, machine->reassigning);
    FOR_EACH_PARTITION (partition, machine->troubled) {
        partition->znode = ZNODE_UNREAD;
        model_touch(machine, partition);
    }
    deletion_retry(machine);
    inquiry_count_round(machine);
}

/* A partition's state is written before its assignment, so a successor that finds the one without the other has lost
 * no replica that the state relies on. */
static void (*const stages[])(ControllerMachine *machine) = {
    partitions_ask_to_reconcile,      topics_ask_to_store, brokers_admit_bounced, deletion_ask_to_advance,
    reassignment_ask_to_trim_listing,
};

static bool has_asked_for_operations(ControllerMachine *machine)
{
    for (size_t stage = 0; stage < G_N_ELEMENTS(stages);) {
        stages[stage](machine);
        if (machine->actions->operations.count > 0)
            return true;
        stage = g_hash_table_size(machine->unreconciled) > 0 ? 0 : stage + 1;
    }
    return false;
}

static void settle(ControllerMachine *machine)
{
    const ControllerCall *call = g_steal_pointer(&machine->call);
    if (call && call_jobs[call->api].answer)
        call_jobs[call->api].answer(machine, call);
    orders_issue(machine);
    model_clear_intents(machine);
    machine->actions->wants_retry = polls_reassignments(machine) || g_hash_table_size(machine->troubled) > 0 ||
                                    deletion_wants_retry(machine) || g_hash_table_size(machine->patient_inquiries) > 0;
}

void controller_machine_step(ControllerMachine *machine, const ControllerEvent *event, ControllerActions *actions)
{
    INVARIANT(machine->has_taken_over || event->kind == CONTROLLER_OBSERVED);
    machine->actions = actions;
    switch (event->kind) {
    case CONTROLLER_OBSERVED:
        on_observed(machine, event->observation);
        break;
    case CONTROLLER_OPERATIONS_DONE:
        FOR_EACH (operation, event->operations)
            on_operation_done(machine, operation);
        break;
    case CONTROLLER_CALLED:
        machine->call = event->call;
        call_jobs[event->call->api].begin(machine, event->call);
        break;
    case CONTROLLER_ORDER_ANSWERED:
        on_order_answered(machine, event->order, event->response);
        break;
    case CONTROLLER_BALANCE_DUE:
        elections_balance(machine);
        break;
    case CONTROLLER_RETRY_DUE:
        on_retry_due(machine);
        break;
    }
    if (!has_asked_for_operations(machine))
        settle(machine);
    actions->notes = g_slist_reverse(actions->notes);
    machine->actions = NULL;
}
