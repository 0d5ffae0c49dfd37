/* topics.c - keeps the model and the topic znodes in step. Others may add partitions; only we change their replicas. */
#include "controller/jobs.h"

static void forget(ControllerMachine *machine, ModelTopic *topic)
{
    model_note(machine, LEVEL_WARN, "Topic %s was removed from ZooKeeper by hand. Its files stay on the brokers",
               topic->name.data);
    model_detach_topic(machine, topic);
    g_ptr_array_add(machine->vanished_topics, topic);
}

static void store_id(ControllerMachine *machine, ModelTopic *topic, Uuid id)
{
    topic->id_to_store = id;
    g_hash_table_add(machine->topics_to_store, topic);
}

static bool has_live_replica(ControllerMachine *machine, const TopicZnode *content)
{
    FOR_EACH (assignment, content->partitions)
        for (int32_t i = 0; i < assignment->replicas.count; i++)
            if (model_live_broker(machine, assignment->replicas.items[i]))
                return true;
    return false;
}

/* Old tools drop the id when they add partitions, and brokers would refuse one that is made up in its place. So that
 * is the last resort, after the replicas have had their chance: each puts back what it knows before it registers. */
static void observe_id(ControllerMachine *machine, ModelTopic *topic, const TopicFact *fact)
{
    topic->id_to_store = topic->spare_id = (Uuid){0};
    Uuid known_id = uuid_is_zero(fact->content.id) ? fact->erased_id : fact->content.id;
    if (uuid_is_zero(topic->id) && !uuid_is_zero(known_id))
        model_set_topic_id(machine, topic, known_id);

    if (!uuid_equal(topic->id, fact->content.id)) {
        model_note(machine, LEVEL_WARN, "The znode of topic %s was rewritten without its id, which is being put back",
                   topic->name.data);
        store_id(machine, topic, topic->id);
    } else if (uuid_is_zero(topic->id) && machine->settings.ibp->topic_ids != TOPIC_IDS_NONE) {
        topic->spare_id = fact->spare_id;
        if (!fact->was_served || has_live_replica(machine, &fact->content))
            topics_give_spare_id(machine, topic);
    }
}

void topics_give_spare_id(ControllerMachine *machine, ModelTopic *topic)
{
    if (!uuid_is_zero(topic->spare_id) && !model_is_being_deleted(topic))
        store_id(machine, topic, topic->spare_id);
    topic->spare_id = (Uuid){0};
}

static void add_partitions(ControllerMachine *machine, ModelTopic *topic, const TopicZnode *content)
{
    size_t known_count = topic->partitions->len;
    for (size_t index = known_count; index < content->partitions.count; index++) {
        ModelPartition *partition = model_add_partition(machine, topic, &content->partitions.items[index]);
        /* One that appears under our eyes is unlikely to have a state, and creating it will tell. */
        partition->znode = machine->has_taken_over ? ZNODE_MISSING : ZNODE_UNREAD;
        Intent *intent = model_touch(machine, partition);
        intent->is_doubted = true;
        /* A Java predecessor stores the assignment first, and may not have come to raise the epoch. */
        intent->needs_new_epoch = assignment_is_moving(&partition->assignment);
    }
    if (machine->has_taken_over && topic->partitions->len > known_count)
        model_note(machine, LEVEL_INFO, "Topic %s has %zu new partitions", topic->name.data,
                   topic->partitions->len - known_count);
}

static void resume_reassignments(ControllerMachine *machine, const ModelTopic *topic)
{
    for (guint index = 0; index < topic->partitions->len; index++)
        if (assignment_is_moving(&model_partition_at(topic, index)->assignment))
            model_touch(machine, model_partition_at(topic, index));
}

void topics_observe(ControllerMachine *machine, const TopicFact *fact)
{
    ModelTopic *topic = model_find_topic(machine, fact->name);
    if (fact->condition == TOPIC_MALFORMED) {
        if (topic)
            topic->is_unwritable = true;
        return;
    }
    if (topic && (fact->condition == TOPIC_GONE || fact->czxid != topic->czxid))
        forget(machine, g_steal_pointer(&topic));
    if (fact->condition == TOPIC_GONE || (topic && (fact->version < topic->version || model_is_being_deleted(topic))))
        return;

    if (!topic)
        topic = model_add_topic(machine, fact->name);
    topic->czxid = fact->czxid;
    topic->version = fact->version;
    if (topic->is_unwritable)
        resume_reassignments(machine, topic);
    topic->is_unwritable = false;
    observe_id(machine, topic, fact);
    add_partitions(machine, topic, &fact->content);
}

static TopicFact *planned_znode(Arena *arena, const ModelTopic *topic)
{
    TopicFact *fact = ARENA_NEW(arena, TopicFact);
    *fact = (TopicFact){.name = topic->name, .czxid = topic->czxid, .version = topic->version};
    fact->content.id = uuid_is_zero(topic->id) ? topic->id_to_store : topic->id;
    ARENA_ARRAY_RESERVE(arena, &fact->content.partitions, topic->partitions->len);
    for (guint index = 0; index < topic->partitions->len; index++) {
        const ModelPartition *partition = model_partition_at(topic, index);
        ARRAY_PUSH(&fact->content.partitions,
                   partition->intent.planned ? *partition->intent.planned : partition->assignment);
    }
    return fact;
}

void topics_ask_to_store(ControllerMachine *machine)
{
    ControllerActions *actions = machine->actions;
    ARENA_ARRAY_RESERVE(&actions->arena, &actions->operations, g_hash_table_size(machine->topics_to_store));
    FOR_EACH_MEMBER (ModelTopic, topic, machine->topics_to_store)
        ARRAY_PUSH(&actions->operations,
                   (Operation){OPERATION_SET_TOPIC, {topic->name}, .topic = planned_znode(&actions->arena, topic)});
    g_hash_table_remove_all(machine->topics_to_store);
}

static void on_stored(ControllerMachine *machine, ModelTopic *topic, const TopicFact *stored)
{
    topic->version = stored->version;
    topic->id_to_store = (Uuid){0};
    model_set_topic_id(machine, topic, stored->content.id);
    for (guint index = 0; index < topic->partitions->len; index++)
        if (model_partition_at(topic, index)->intent.planned)
            reassignment_stored(machine, model_partition_at(topic, index));
}

static void on_not_stored(ControllerMachine *machine, ModelTopic *topic, const char *failure)
{
    model_note(machine, LEVEL_ERROR, "Cannot write %s. No partition of %s is reassigned until that znode is rewritten",
               failure, topic->name.data);
    topic->is_unwritable = true;
    for (guint index = 0; index < topic->partitions->len; index++)
        if (model_partition_at(topic, index)->intent.planned)
            reassignment_refuse(machine, model_partition_at(topic, index), KAFKA_UNKNOWN_SERVER_ERROR);
}

void topics_store_done(ControllerMachine *machine, const Operation *operation)
{
    ModelTopic *topic = model_find_topic(machine, operation->name.topic);
    if (operation->outcome == OUTCOME_DONE) {
        on_stored(machine, topic, operation->topic);
    } else if (operation->outcome == OUTCOME_FOUND) {
        g_hash_table_add(machine->topics_to_store, topic);
        topics_observe(machine, operation->topic);
    } else {
        on_not_stored(machine, topic, operation->failure);
    }
}
