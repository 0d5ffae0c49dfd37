#include "controller/model.h"

#include <stdlib.h>

#include "base/sort.h"
#include "controller/jobs.h"

static guint partition_hash(gconstpointer partition)
{
    return ((const ModelPartition *)partition)->serial * 2654435761u;
}

PartitionSet *partition_set_new(void)
{
    return g_hash_table_new(partition_hash, NULL);
}

static guint topic_hash(gconstpointer topic)
{
    return str_hash(((const ModelTopic *)topic)->name);
}

static gint compare_ids(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return compare_numbers(GPOINTER_TO_INT(a), GPOINTER_TO_INT(b));
}

static void broker_free(gpointer pointer)
{
    ModelBroker *broker = pointer;
    for (int kind = 0; kind < REPLICA_SET_COUNT; kind++)
        g_hash_table_unref(broker->replicas[kind]);
    arena_release(&broker->arena);
    g_free(broker);
}

static void clear_intent(ModelPartition *partition)
{
    g_free(partition->intent.requested);
    g_free(partition->intent.planned);
    partition->intent = (Intent){0};
}

static void partition_free(gpointer pointer)
{
    ModelPartition *partition = pointer;
    g_clear_pointer(&partition->inquiry, inquiry_free);
    clear_intent(partition);
    g_free(partition);
}

void model_topic_free(ModelTopic *topic)
{
    g_ptr_array_unref(topic->partitions);
    g_free((char *)topic->name.data);
    g_free(topic);
}

ControllerMachine *controller_machine_new(const MachineSettings *settings)
{
    ControllerMachine *machine = g_new(ControllerMachine, 1);
    *machine = (ControllerMachine){
        .settings = *settings,
        .brokers = g_tree_new_full(compare_ids, NULL, NULL, broker_free),
        .topics = g_hash_table_new_full(str_key_hash, str_key_equal, NULL, (GDestroyNotify)model_topic_free),
        .topics_by_id = g_hash_table_new(uuid_key_hash, uuid_key_equal),
        .leaderless = partition_set_new(),
        .reassigning = partition_set_new(),
        .patient_inquiries = partition_set_new(),
        .troubled = partition_set_new(),
        .undeletable_topics = g_hash_table_new(topic_hash, NULL),
        .listed_reassignments = partition_set_new(),
        .listed_version = NO_ZNODE,
        .unreconciled = partition_set_new(),
        .visited = partition_set_new(),
        .unannounced = partition_set_new(),
        .topics_to_store = g_hash_table_new(topic_hash, NULL),
        .topics_to_advance = g_hash_table_new(topic_hash, NULL),
        .vanished_topics = g_ptr_array_new_with_free_func((GDestroyNotify)model_topic_free),
        .departed = g_array_new(false, false, sizeof(int32_t)),
    };
    return machine;
}

void controller_machine_free(ControllerMachine *machine)
{
    GHashTable *tables[] = {
        machine->topics_by_id,         machine->leaderless,
        machine->reassigning,          machine->troubled,
        machine->unreconciled,         machine->visited,
        machine->listed_reassignments, machine->undeletable_topics,
        machine->unannounced,          machine->topics_to_store,
        machine->topics_to_advance,    machine->topics,
        machine->patient_inquiries,
    };
    g_tree_unref(machine->brokers);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_ptr_array_unref(machine->vanished_topics);
    g_array_unref(machine->departed);
    g_free(machine);
}

ModelBroker *model_broker(ControllerMachine *machine, int32_t id)
{
    ModelBroker *broker = g_tree_lookup(machine->brokers, GINT_TO_POINTER(id));
    if (broker)
        return broker;
    broker = g_new0(ModelBroker, 1);
    broker->info.id = id;
    for (int kind = 0; kind < REPLICA_SET_COUNT; kind++)
        broker->replicas[kind] = partition_set_new();
    g_tree_insert(machine->brokers, GINT_TO_POINTER(id), broker);
    return broker;
}

ModelBroker *model_live_broker(const ControllerMachine *machine, int32_t id)
{
    ModelBroker *broker = g_tree_lookup(machine->brokers, GINT_TO_POINTER(id));
    return broker && broker->is_live ? broker : NULL;
}

ModelTopic *model_find_topic(const ControllerMachine *machine, Str name)
{
    return g_hash_table_lookup(machine->topics, &name);
}

ModelPartition *model_find_partition(const ControllerMachine *machine, TopicPartition name)
{
    const ModelTopic *topic = model_find_topic(machine, name.topic);
    bool exists = topic && name.partition >= 0 && (guint)name.partition < topic->partitions->len;
    return exists ? model_partition_at(topic, name.partition) : NULL;
}

bool model_replica_is_online(const ControllerMachine *machine, const ModelPartition *partition, int32_t broker_id)
{
    const ModelBroker *broker = model_live_broker(machine, broker_id);
    return broker && !g_hash_table_contains(broker->replicas[REPLICAS_OFFLINE], partition);
}

bool model_replica_is_eligible(const ControllerMachine *machine, const ModelPartition *partition, int32_t broker_id)
{
    return model_replica_is_online(machine, partition, broker_id) &&
           !model_live_broker(machine, broker_id)->is_stopping;
}

ModelTopic *model_add_topic(ControllerMachine *machine, Str name)
{
    ModelTopic *topic = g_new0(ModelTopic, 1);
    topic->name = str_of(str_dup(name));
    topic->partitions = g_ptr_array_new_with_free_func(partition_free);
    g_hash_table_insert(machine->topics, &topic->name, topic);
    return topic;
}

void model_set_topic_id(ControllerMachine *machine, ModelTopic *topic, Uuid id)
{
    if (g_hash_table_lookup(machine->topics_by_id, &topic->id) == topic)
        g_hash_table_remove(machine->topics_by_id, &topic->id);
    topic->id = id;
    if (!uuid_is_zero(id))
        g_hash_table_replace(machine->topics_by_id, &topic->id, topic);
}

ModelPartition *model_add_partition(ControllerMachine *machine, ModelTopic *topic, const Assignment *assignment)
{
    ModelPartition *partition = g_new(ModelPartition, 1);
    *partition = (ModelPartition){
        .topic = topic,
        .index = (int32_t)topic->partitions->len,
        .serial = machine->next_serial++,
        .state.leader = NO_LEADER,
        .ordered_leader = NO_LEADER,
    };
    g_ptr_array_add(topic->partitions, partition);
    model_assign(machine, partition, assignment);
    return partition;
}

void model_assign(ControllerMachine *machine, ModelPartition *partition, const Assignment *assignment)
{
    ReplicaList dropped = replica_list_minus(&partition->assignment.replicas, &assignment->replicas);
    FOR_EACH (id, dropped) {
        ModelBroker *broker = model_broker(machine, *id);
        for (int kind = 0; kind < REPLICA_SET_COUNT; kind++)
            g_hash_table_remove(broker->replicas[kind], partition);
        g_hash_table_add(broker->replicas[REPLICAS_TO_REMOVE], partition);
        replica_list_remove(&partition->former_isr, *id);
        inquiry_forget_witness(partition, *id);
    }
    FOR_EACH (id, assignment->replicas) {
        ModelBroker *broker = model_broker(machine, *id);
        if (g_hash_table_add(broker->replicas[REPLICAS_HOSTED], partition))
            g_hash_table_add(broker->replicas[REPLICAS_UNHEARD], partition);
        g_hash_table_remove(broker->replicas[REPLICAS_TO_REMOVE], partition);
    }
    partition->assignment = *assignment;
    if (assignment_is_moving(assignment))
        partition->topic->reassigning_count += g_hash_table_add(machine->reassigning, partition);
    else
        partition->topic->reassigning_count -= g_hash_table_remove(machine->reassigning, partition);
}

static void remove_partitions(PartitionSet *set, const ModelTopic *topic)
{
    for (guint i = 0; i < topic->partitions->len && g_hash_table_size(set) > 0; i++)
        g_hash_table_remove(set, model_partition_at(topic, i));
}

void model_detach_topic(ControllerMachine *machine, ModelTopic *topic)
{
    guint listed_count = g_hash_table_size(machine->listed_reassignments);
    PartitionSet *sets[] = {
        machine->leaderless,   machine->reassigning, machine->troubled,    machine->listed_reassignments,
        machine->unreconciled, machine->visited,     machine->unannounced, machine->patient_inquiries,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        remove_partitions(sets[i], topic);
    FOR_EACH_BROKER (broker, machine)
        for (int kind = 0; kind < REPLICA_SET_COUNT; kind++)
            remove_partitions(broker->replicas[kind], topic);
    machine->is_listing_stale |= listed_count != g_hash_table_size(machine->listed_reassignments);

    g_hash_table_remove(machine->topics_to_store, topic);
    g_hash_table_remove(machine->topics_to_advance, topic);
    g_hash_table_remove(machine->undeletable_topics, topic);
    if (g_hash_table_lookup(machine->topics_by_id, &topic->id) == topic)
        g_hash_table_remove(machine->topics_by_id, &topic->id);
    g_hash_table_steal(machine->topics, &topic->name);
}

Intent *model_touch(ControllerMachine *machine, ModelPartition *partition)
{
    g_hash_table_add(machine->unreconciled, partition);
    g_hash_table_add(machine->visited, partition);
    return &partition->intent;
}

void model_clear_intents(ControllerMachine *machine)
{
    FOR_EACH_PARTITION (partition, machine->visited) {
        clear_intent(partition);
        partition->topic->unclean = UNCLEAN_UNKNOWN;
    }
    g_hash_table_remove_all(machine->visited);
}

void model_instruct_replicas(ControllerMachine *machine, ModelPartition *partition)
{
    FOR_EACH (id, partition->assignment.replicas)
        g_hash_table_add(model_broker(machine, *id)->replicas[REPLICAS_TO_INSTRUCT], partition);
    g_hash_table_add(machine->unannounced, partition);
}

static int compare_partitions(const void *left, const void *right)
{
    const ModelPartition *a = *(ModelPartition *const *)left, *b = *(ModelPartition *const *)right;
    return a->topic == b->topic ? a->index - b->index : strcmp(a->topic->name.data, b->topic->name.data);
}

PartitionArray model_sorted(Arena *arena, PartitionSet *set)
{
    PartitionArray sorted;
    ARENA_ARRAY_RESERVE(arena, &sorted, g_hash_table_size(set));
    FOR_EACH_PARTITION (partition, set)
        ARRAY_PUSH(&sorted, partition);
    qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_partitions);
    return sorted;
}

void model_note(ControllerMachine *machine, LogLevel level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    ControllerActions *actions = machine->actions;
    ControllerNote *note = ARENA_NEW(&actions->arena, ControllerNote);
    *note = (ControllerNote){level, arena_cstr(&actions->arena, str_of(text))};
    GSList *link = ARENA_NEW(&actions->arena, GSList);
    *link = (GSList){note, actions->notes};
    actions->notes = link;
}
