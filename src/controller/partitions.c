/* partitions.c - brings a partition's state znode in line with what it should be, whatever the cause.
 *
 * Decisions are made from memory and written conditionally. If the znode has moved on, they are made again.
 */
#include "controller/jobs.h"

static void ask(ControllerMachine *machine, const ModelPartition *partition, OperationKind kind, PartitionState state)
{
    ARRAY_PUSH(&machine->actions->operations, (Operation){kind, {partition->topic->name, partition->index}, state});
}

static void ask_to_write(ControllerMachine *machine, const ModelPartition *partition, PartitionState state)
{
    state.controller_epoch = machine->settings.epoch;
    state.partition_epoch = partition->state.partition_epoch;
    ask(machine, partition, partition->znode == ZNODE_STORED ? OPERATION_SET_STATE : OPERATION_CREATE_STATE, state);
}

static bool is_same_leadership(const PartitionState *a, const PartitionState *b)
{
    return a->leader == b->leader && replica_list_equal(&a->isr, &b->isr) && a->is_recovering == b->is_recovering;
}

static bool is_same_assignment(const Assignment *a, const Assignment *b)
{
    return replica_list_equal(&a->replicas, &b->replicas) && replica_list_equal(&a->adding, &b->adding) &&
           replica_list_equal(&a->removing, &b->removing);
}

static void appoint_alone(PartitionState *wanted, int32_t leader, bool is_recovering)
{
    wanted->leader = leader;
    wanted->isr = (ReplicaList){1, {leader}};
    wanted->is_recovering = is_recovering;
}

/* False if that has to wait for the topic's setting. */
static bool consider_unclean_election(ControllerMachine *machine, ModelPartition *partition, int32_t candidate,
                                      PartitionState *wanted)
{
    ModelTopic *topic = partition->topic;
    if (partition->intent.accepts_unclean_leader || topic->unclean == UNCLEAN_ALLOWED) {
        appoint_alone(wanted, candidate, ibp_has_leader_recovery_state(machine->settings.ibp));
        return true;
    }
    if (topic->unclean == UNCLEAN_FORBIDDEN)
        return true;
    if (topic->unclean == UNCLEAN_UNKNOWN)
        ask(machine, partition, OPERATION_READ_UNCLEAN_SETTING, partition->state);
    topic->unclean = UNCLEAN_ASKED;
    model_touch(machine, partition);
    return false;
}

/* These two are for a partition that its ISR gives no leader, and return the same. */
static bool look_outside_isr(ControllerMachine *machine, ModelPartition *partition, const Assignment *plan,
                             PartitionState *wanted)
{
    ReplicaList eligible = elections_eligible(machine, partition, plan);
    return eligible.count == 0 || consider_unclean_election(machine, partition, eligible.items[0], wanted);
}

static bool follow_inquiry(ControllerMachine *machine, ModelPartition *partition, const Assignment *plan,
                           PartitionState *wanted)
{
    Verdict verdict = inquiry_verdict(machine, partition);
    if (partition->state.leader != NO_LEADER || !replica_list_contains(&plan->replicas, verdict.best))
        return true;
    if (verdict.finding == FINDING_PROVEN) {
        appoint_alone(wanted, verdict.best, wanted->is_recovering);
        return true;
    }
    bool may_guess = verdict.finding != FINDING_UNANSWERED || partition->intent.accepts_unclean_leader;
    if (may_guess && !consider_unclean_election(machine, partition, verdict.best, wanted))
        return false;
    if (wanted->leader == NO_LEADER)
        inquiry_report_wait(machine, partition, verdict.finding);
    return true;
}

/* These two return whether the partition now waits for an operation. */
static bool ask_for_first_state(ControllerMachine *machine, ModelPartition *partition, const Assignment *plan)
{
    ReplicaList eligible = elections_eligible(machine, partition, plan);
    if (eligible.count > 0)
        ask_to_write(machine, partition, (PartitionState){.leader = eligible.items[0], .isr = eligible});
    return eligible.count > 0;
}

static bool ask_for_next_state(ControllerMachine *machine, ModelPartition *partition, const Assignment *plan)
{
    PartitionState wanted = elections_decide(machine, partition, plan, partition->state);
    if (wanted.leader == NO_LEADER &&
        !(partition->inquiry ? follow_inquiry : look_outside_isr)(machine, partition, plan, &wanted))
        return true;
    if (is_same_leadership(&wanted, &partition->state) && !partition->intent.needs_new_epoch &&
        !partition->intent.planned && partition->znode == ZNODE_STORED)
        return false;
    wanted.leader_epoch++;
    ask_to_write(machine, partition, wanted);
    return true;
}

static void reconcile(ControllerMachine *machine, ModelPartition *partition)
{
    Intent *intent = &partition->intent;
    if (partition->topic->deletion != DELETION_NONE && partition->topic->reassigning_count == 0)
        return;
    if (partition->znode == ZNODE_UNREAD) {
        ask(machine, partition, OPERATION_READ_STATE, partition->state);
        return;
    }
    if (intent->proposal)
        isr_changes_judge(machine, partition);
    if (intent->proposal) {
        ask_to_write(machine, partition, intent->proposal->state);
        return;
    }
    if (partition->znode == ZNODE_UNUSABLE) {
        reassignment_refuse(machine, partition, KAFKA_UNKNOWN_SERVER_ERROR);
        return;
    }

    g_clear_pointer(&intent->planned, g_free);
    Assignment plan = reassignment_plan(machine, partition);
    if (!is_same_assignment(&plan, &partition->assignment))
        intent->planned = g_memdup2(&plan, sizeof plan);
    if ((partition->has_state ? ask_for_next_state : ask_for_first_state)(machine, partition, &plan))
        return;
    if (intent->is_doubted) {
        ask(machine, partition, OPERATION_READ_STATE, partition->state);
        return;
    }
    g_hash_table_remove(machine->troubled, partition);
    if (intent->planned)
        g_hash_table_add(machine->topics_to_store, partition->topic);
}

void partitions_ask_to_reconcile(ControllerMachine *machine)
{
    ControllerActions *actions = machine->actions;
    PartitionArray partitions = model_sorted(&actions->arena, machine->unreconciled);
    g_hash_table_remove_all(machine->unreconciled);
    ARENA_ARRAY_RESERVE(&actions->arena, &actions->operations, partitions.count);
    FOR_EACH (partition, partitions)
        reconcile(machine, *partition);
}

static void adopt(ControllerMachine *machine, ModelPartition *partition, const PartitionState *state)
{
    const PartitionState *old = &partition->state;
    if (!partition->has_state || state->leader_epoch != old->leader_epoch)
        model_instruct_replicas(machine, partition);
    else if (state->partition_epoch != old->partition_epoch)
        g_hash_table_add(machine->unannounced, partition);
    partition->state = *state;
    partition->has_state = true;
    partition->znode = ZNODE_STORED;
    if (state->leader == NO_LEADER)
        g_hash_table_add(machine->leaderless, partition);
    else
        g_hash_table_remove(machine->leaderless, partition);
}

static void note_new_leader(ControllerMachine *machine, ModelPartition *partition, int32_t leader)
{
    bool is_outsider = !replica_list_contains(&partition->state.isr, leader);
    partition->intent.was_chosen = partition->inquiry || is_outsider;
    if (partition->inquiry) {
        inquiry_close(machine, partition, leader);
    } else if (is_outsider) {
        machine->actions->unclean_elections++;
        model_note(machine, LEVEL_WARN,
                   "Unclean election: %s-%d is now led by %d, though its ISR was %s. Records may be lost",
                   PARTITION_ARGS(partition), leader, replica_list_format(&partition->state.isr).text);
    }
    partition->former_isr = partition->intent.was_chosen ? (ReplicaList){0} : partition->state.isr;
}

static void on_written(ControllerMachine *machine, ModelPartition *partition, const PartitionState *state)
{
    Intent *intent = &partition->intent;
    if (partition->has_state && state->leader != NO_LEADER && state->leader != partition->state.leader)
        note_new_leader(machine, partition, state->leader);
    intent->was_created |= !partition->has_state;
    adopt(machine, partition, state);
    g_hash_table_remove(machine->troubled, partition);
    if (intent->proposal) {
        isr_changes_answer(machine, partition, KAFKA_NONE);
        model_touch(machine, partition);
        return;
    }
    intent->needs_new_epoch = false;
    if (intent->planned)
        g_hash_table_add(machine->topics_to_store, partition->topic);
    else if (assignment_is_moving(&partition->assignment))
        model_touch(machine, partition);
}

static void set_aside(ControllerMachine *machine, ModelPartition *partition, const char *failure)
{
    partition->znode = ZNODE_UNUSABLE;
    if (g_hash_table_add(machine->troubled, partition))
        model_note(machine, LEVEL_ERROR, "Skipping %s. Partition %s-%d gets no new leader until that is mended",
                   failure, PARTITION_ARGS(partition));
}

static bool may_be_admitting(const ModelPartition *partition, const PartitionState *state)
{
    return state->leader != NO_LEADER && !replica_list_covers(&state->isr, &partition->assignment.replicas);
}

static void on_found(ControllerMachine *machine, ModelPartition *partition, const PartitionState *state)
{
    if (state->controller_epoch > machine->settings.epoch) {
        set_aside(machine, partition, "a state znode that a later controller has written");
    } else if (state->leader_epoch == INT32_MAX) {
        set_aside(machine, partition, "a state znode whose leader epoch cannot rise");
    } else {
        /* After a rewrite by hand, brokers would ignore every order up to the epoch that they have. */
        bool has_gone_back = partition->has_state && state->leader_epoch < partition->state.leader_epoch;
        PartitionState found = *state;
        found.leader_epoch = has_gone_back ? partition->state.leader_epoch : state->leader_epoch;
        /* Each write moves the znode's version on, and the leader has to be told of one that was not its own. */
        bool was_mended = partition->has_state && g_hash_table_contains(machine->troubled, partition);
        partition->intent.needs_new_epoch |= has_gone_back || was_mended;
        /* A predecessor may have missed the end of a broker that is about to be admitted: see brokers.c. */
        partition->intent.needs_new_epoch |= !partition->has_state && may_be_admitting(partition, &found);
        if (!partition->has_state || found.leader_epoch != partition->state.leader_epoch)
            partition->former_isr = found.isr;
        adopt(machine, partition, &found);
    }
}

void partitions_operation_done(ControllerMachine *machine, const Operation *operation)
{
    ModelPartition *partition = model_find_partition(machine, operation->name);
    partition->intent.is_doubted = false;
    switch (operation->outcome) {
    case OUTCOME_DONE:
        on_written(machine, partition, &operation->state);
        return;
    case OUTCOME_FOUND:
        on_found(machine, partition, &operation->state);
        break;
    case OUTCOME_MISSING:
        partition->znode = ZNODE_MISSING;
        break;
    case OUTCOME_FAILED:
        set_aside(machine, partition, operation->failure);
        break;
    }
    model_touch(machine, partition);
}
