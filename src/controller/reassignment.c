/* reassignment.c - moves a partition to other replicas. No replica is dropped until the whole target is in sync. */
#include "controller/jobs.h"

/* The ISR may still name a replica that has come back with less, and has yet to say so. */
static bool are_heard(ControllerMachine *machine, const ModelPartition *partition, const ReplicaList *ids)
{
    FOR_EACH (id, *ids)
        if (g_hash_table_contains(model_broker(machine, *id)->replicas[REPLICAS_UNHEARD], partition))
            return false;
    return true;
}

static bool would_have_leader(ControllerMachine *machine, const ModelPartition *partition, const Assignment *plan)
{
    int32_t leader = elections_decide(machine, partition, plan, partition->state).leader;
    return leader != NO_LEADER && are_heard(machine, partition, &(ReplicaList){1, {leader}});
}

static Assignment plan_or_current(ControllerMachine *machine, ModelPartition *partition)
{
    const Assignment *requested = partition->intent.requested;
    if (!requested)
        return partition->assignment;

    /* A cancellation or a new target abandons replicas that were being added. They may be the only ones in sync. */
    ReplicaList abandoned = replica_list_minus(&partition->assignment.replicas, &requested->replicas);
    bool shrinks_isr = replica_list_minus(&partition->state.isr, &abandoned).count < partition->state.isr.count;
    if (shrinks_isr && !would_have_leader(machine, partition, requested)) {
        reassignment_refuse(machine, partition, KAFKA_INVALID_REPLICA_ASSIGNMENT);
        return partition->assignment;
    }
    return *requested;
}

Assignment reassignment_plan(ControllerMachine *machine, ModelPartition *partition)
{
    if (partition->topic->is_unwritable) {
        reassignment_refuse(machine, partition, KAFKA_UNKNOWN_SERVER_ERROR);
        return partition->assignment;
    }
    Assignment plan = plan_or_current(machine, partition);
    if (!assignment_is_moving(&plan))
        return plan;
    PartitionState state = elections_decide(machine, partition, &plan, partition->state);
    ReplicaList target = assignment_target(&plan);
    bool is_in_sync =
        state.leader != NO_LEADER && replica_list_covers(&state.isr, &target) && are_heard(machine, partition, &target);
    return is_in_sync && target.count > 0 ? (Assignment){.replicas = target} : plan;
}

static void unlist(ControllerMachine *machine, ModelPartition *partition)
{
    machine->is_listing_stale |= g_hash_table_remove(machine->listed_reassignments, partition);
}

void reassignment_refuse(ControllerMachine *machine, ModelPartition *partition, KafkaError error)
{
    Intent *intent = &partition->intent;
    g_clear_pointer(&intent->planned, g_free);
    if (!intent->requested)
        return;
    model_note(machine, LEVEL_WARN, "Not reassigning %s-%d: %s", PARTITION_ARGS(partition),
               error == KAFKA_INVALID_REPLICA_ASSIGNMENT ? "that would drop the last replica that is in sync"
                                                         : "its znodes cannot be written");
    g_clear_pointer(&intent->requested, g_free);
    intent->reassignment_error = error;
    unlist(machine, partition);
}

void reassignment_stored(ControllerMachine *machine, ModelPartition *partition)
{
    Intent *intent = model_touch(machine, partition);
    model_assign(machine, partition, intent->planned);
    g_clear_pointer(&intent->planned, g_free);
    g_clear_pointer(&intent->requested, g_free);
    intent->was_reassigned = true;
    model_instruct_replicas(machine, partition);

    bool is_moving = assignment_is_moving(&partition->assignment);
    ReplicaList target = assignment_target(&partition->assignment);
    model_note(machine, LEVEL_INFO, "Partition %s-%d %s replicas %s", PARTITION_ARGS(partition),
               is_moving ? "is moving to" : "has moved to", replica_list_format(&target).text);
    if (!is_moving) {
        unlist(machine, partition);
        g_hash_table_add(machine->topics_to_advance, partition->topic);
    }
}

/* As Scala prints a collection, which is how Kafka's messages have it. */
static const char *format_ids(Arena *arena, const char *collection, Int32Array ids)
{
    enum { MAX_IDS_SHOWN = 1000 };
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < MIN(ids.count, MAX_IDS_SHOWN); i++)
        g_string_append_printf(text, i ? ", %d" : "%d", ids.items[i]);
    return arena_printf(arena, "%s(%s)", collection, text->str).data;
}

static Refusal invalid(Str message)
{
    return (Refusal){KAFKA_INVALID_REPLICA_ASSIGNMENT, message};
}

static Refusal too_many_replicas(Arena *arena)
{
    return invalid(
        arena_printf(arena, "A partition can have at most %d replicas, old and new together.", MAX_REPLICAS));
}

static Refusal read_target(Arena *arena, Int32Array ids, ReplicaList *target)
{
    if (ids.count == 0)
        return invalid(STR("Empty replica list specified in partition reassignment."));
    if (!replica_list_from_array(ids, target))
        return too_many_replicas(arena);
    if ((size_t)target->count != ids.count)
        return invalid(arena_printf(arena, "Duplicate replica ids in partition reassignment replica list: %s",
                                    format_ids(arena, "ArrayBuffer", ids)));
    FOR_EACH (id, ids)
        if (*id < 0)
            return invalid(
                arena_printf(arena, "Invalid broker id in replica list: %s", format_ids(arena, "ArrayBuffer", ids)));
    return (Refusal){KAFKA_NONE};
}

static Refusal check_brokers(ControllerMachine *machine, Arena *arena, const ReplicaList *adding)
{
    bool are_all_alive = true;
    FOR_EACH (id, *adding) {
        const ModelBroker *broker = model_live_broker(machine, *id);
        are_all_alive &= broker && !broker->is_stopping;
    }
    if (are_all_alive)
        return (Refusal){KAFKA_NONE};

    Int32Array live;
    ARENA_ARRAY_RESERVE(arena, &live, g_tree_nnodes(machine->brokers));
    FOR_EACH_BROKER (broker, machine)
        if (broker->is_live && !broker->is_stopping)
            ARRAY_PUSH(&live, broker->info.id);
    return invalid(
        arena_printf(arena, "Replica assignment has brokers that are not alive. Replica list: %s, live broker list: %s",
                     format_ids(arena, "ArrayBuffer", replica_list_to_array(arena, adding)),
                     format_ids(arena, live.count > 4 ? "HashSet" : "Set", live)));
}

Refusal reassignment_request(ControllerMachine *machine, TopicPartition name, Int32Array ids, Arena *arena)
{
    ModelPartition *partition = model_find_partition(machine, name);
    Assignment current = partition ? partition->assignment : (Assignment){0};
    ReplicaList origin = replica_list_minus(&current.replicas, &current.adding), target = origin;
    if (ids.is_null && (!assignment_is_moving(&current) || origin.count == 0))
        return (Refusal){KAFKA_NO_REASSIGNMENT_IN_PROGRESS, STR("No partition reassignment is in progress.")};
    Refusal refusal = ids.is_null ? (Refusal){KAFKA_NONE} : read_target(arena, ids, &target);
    if (refusal.error != KAFKA_NONE)
        return refusal;

    Assignment next = {target, replica_list_minus(&target, &origin), replica_list_minus(&origin, &target)};
    refusal = check_brokers(machine, arena, &next.adding);
    if (refusal.error != KAFKA_NONE)
        return refusal;
    if (!partition || partition->topic->deletion != DELETION_NONE)
        return (Refusal){KAFKA_UNKNOWN_TOPIC_OR_PARTITION, STR("The partition does not exist.")};
    FOR_EACH (id, next.removing)
        if (!replica_list_add(&next.replicas, *id))
            return too_many_replicas(arena);

    Intent *intent = model_touch(machine, partition);
    g_free(intent->requested);
    intent->requested = g_memdup2(&next, sizeof next);
    unlist(machine, partition);
    return refusal;
}

/* Returns whether the entry is still to be carried out. */
static bool observe_entry(ControllerMachine *machine, const ZnodeReassignment *entry)
{
    ModelPartition *partition = model_find_partition(machine, entry->name);
    if (partition) {
        ReplicaList target = assignment_target(&partition->assignment);
        if (replica_list_equal(&target, &entry->replicas))
            return assignment_is_moving(&partition->assignment);
    }
    Arena *arena = &machine->actions->arena;
    Refusal refusal = reassignment_request(machine, entry->name, replica_list_to_array(arena, &entry->replicas), arena);
    if (refusal.error != KAFKA_NONE)
        model_note(machine, LEVEL_WARN, "Dropping %.*s-%d from /admin/reassign_partitions: %.*s",
                   TOPIC_PARTITION_ARGS(entry->name), STR_ARGS(refusal.message));
    return refusal.error == KAFKA_NONE;
}

void reassignment_observe(ControllerMachine *machine, ZnodeReassignments entries, int32_t version)
{
    g_hash_table_remove_all(machine->listed_reassignments);
    FOR_EACH (entry, entries)
        if (observe_entry(machine, entry))
            g_hash_table_add(machine->listed_reassignments, model_find_partition(machine, entry->name));
    machine->listed_version = version;
    machine->is_listing_stale = entries.count == 0 || entries.count != g_hash_table_size(machine->listed_reassignments);
}

void reassignment_ask_to_trim_listing(ControllerMachine *machine)
{
    bool is_needed = machine->is_listing_stale && machine->listed_version != NO_ZNODE;
    machine->is_listing_stale = false;
    if (!is_needed)
        return;
    ControllerActions *actions = machine->actions;
    Operation operation = {OPERATION_SET_REASSIGNMENTS, .version = machine->listed_version};
    PartitionArray listed = model_sorted(&actions->arena, machine->listed_reassignments);
    ARENA_ARRAY_RESERVE(&actions->arena, &operation.reassignments, listed.count);
    FOR_EACH (partition, listed)
        ARRAY_PUSH(&operation.reassignments, (ZnodeReassignment){{(*partition)->topic->name, (*partition)->index},
                                                                 assignment_target(&(*partition)->assignment)});
    ARENA_ARRAY_RESERVE(&actions->arena, &actions->operations, 1);
    ARRAY_PUSH(&actions->operations, operation);
}

/* If someone else wrote the znode first, it is about to be observed again. */
void reassignment_trim_done(ControllerMachine *machine, const Operation *operation)
{
    bool still_exists = operation->outcome == OUTCOME_DONE && operation->reassignments.count > 0;
    machine->listed_version = still_exists ? operation->version + 1 : NO_ZNODE;
    if (operation->outcome == OUTCOME_FAILED)
        model_note(machine, LEVEL_WARN, "Cannot write %s", operation->failure);
}
