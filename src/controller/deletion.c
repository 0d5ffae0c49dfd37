/* deletion.c - deletes a topic. Its znodes go last, so the name is not free while a broker holds records under it. */
#include "controller/jobs.h"

void deletion_observe(ControllerMachine *machine, StrArray markers)
{
    machine->deletion_markers = markers;
    if (!machine->settings.allows_topic_deletion)
        return;
    FOR_EACH (name, markers) {
        ModelTopic *topic = model_find_topic(machine, *name);
        if (!topic || topic->deletion != DELETION_NONE)
            continue;
        topic->deletion = DELETION_QUEUED;
        g_hash_table_add(machine->topics_to_advance, topic);
        if (topic->reassigning_count > 0)
            model_note(machine, LEVEL_INFO, "Deletion of topic %s waits for %zu of its partitions to be reassigned",
                       topic->name.data, topic->reassigning_count);
    }
}

static void note_awaited(ControllerMachine *machine, const ModelTopic *topic, int32_t broker_id)
{
    model_note(machine, LEVEL_WARN,
               "Deletion of topic %s waits for broker %d, which is down. It will finish when that broker is started",
               topic->name.data, broker_id);
}

void deletion_note_absence(ControllerMachine *machine, const ModelBroker *broker)
{
    const ModelTopic *noted = NULL;
    PartitionArray undeleted = model_sorted(&machine->actions->arena, broker->replicas[REPLICAS_UNDELETED]);
    FOR_EACH (partition, undeleted)
        if ((*partition)->topic != noted) {
            noted = (*partition)->topic;
            note_awaited(machine, noted, broker->info.id);
        }
}

static void start(ControllerMachine *machine, ModelTopic *topic)
{
    model_note(machine, LEVEL_INFO, "Deleting topic %s", topic->name.data);
    topic->deletion = DELETION_STARTED;
    g_autoptr(GHashTable) absent = g_hash_table_new(NULL, NULL);
    for (guint index = 0; index < topic->partitions->len; index++) {
        ModelPartition *partition = model_partition_at(topic, index);
        g_hash_table_add(machine->unannounced, partition);
        g_hash_table_remove(machine->leaderless, partition);
        g_hash_table_remove(machine->troubled, partition);
        FOR_EACH (id, partition->assignment.replicas) {
            ModelBroker *broker = model_broker(machine, *id);
            topic->undeleted_count += g_hash_table_add(broker->replicas[REPLICAS_UNDELETED], partition);
            g_hash_table_add(broker->replicas[REPLICAS_TO_DELETE], partition);
            if (!broker->is_live && g_hash_table_add(absent, broker))
                note_awaited(machine, topic, *id);
        }
    }
}

static void ask_to_discard_markers(ControllerMachine *machine, StrArray markers)
{
    FOR_EACH (name, markers) {
        const ModelTopic *topic = model_find_topic(machine, *name);
        if (topic && topic->deletion != DELETION_NONE)
            continue;
        model_note(machine, LEVEL_WARN, "Discarding /admin/delete_topics/%.*s: %s", STR_ARGS(*name),
                   machine->settings.allows_topic_deletion ? "there is no such topic, or its znode is malformed"
                                                           : "delete.topic.enable is false");
        ARRAY_PUSH(&machine->actions->operations, (Operation){OPERATION_DISCARD_MARKER, {*name}});
    }
}

/* Someone who tired of waiting has removed the topic by hand. Its marker would keep the name from being used again. */
static void ask_to_discard_orphaned_markers(ControllerMachine *machine)
{
    for (guint i = 0; i < machine->vanished_topics->len; i++) {
        ModelTopic *topic = machine->vanished_topics->pdata[i];
        if (topic->deletion != DELETION_NONE)
            ask_to_discard_markers(machine, (StrArray){&topic->name, 1});
        topic->deletion = DELETION_NONE;
    }
}

void deletion_ask_to_advance(ControllerMachine *machine)
{
    ControllerActions *actions = machine->actions;
    ARENA_ARRAY_RESERVE(&actions->arena, &actions->operations,
                        machine->deletion_markers.count + machine->vanished_topics->len +
                            g_hash_table_size(machine->topics_to_advance));
    ask_to_discard_orphaned_markers(machine);
    ask_to_discard_markers(machine, machine->deletion_markers);
    machine->deletion_markers = (StrArray){0};

    FOR_EACH_MEMBER (ModelTopic, topic, machine->topics_to_advance) {
        if (topic->deletion == DELETION_QUEUED && topic->reassigning_count == 0)
            start(machine, topic);
        if (topic->deletion == DELETION_STARTED && topic->undeleted_count == 0)
            ARRAY_PUSH(&actions->operations, (Operation){OPERATION_DELETE_TOPIC, {topic->name}});
    }
    g_hash_table_remove_all(machine->topics_to_advance);
}

void deletion_done(ControllerMachine *machine, const Operation *operation)
{
    ModelTopic *topic = model_find_topic(machine, operation->name.topic);
    bool is_of_topic = operation->kind == OPERATION_DELETE_TOPIC;
    if (operation->outcome == OUTCOME_FAILED) {
        if (!is_of_topic || g_hash_table_add(machine->undeletable_topics, topic))
            model_note(machine, LEVEL_ERROR, "Cannot delete %s", operation->failure);
    } else if (is_of_topic) {
        model_note(machine, LEVEL_INFO, "Topic %s is deleted", topic->name.data);
        model_detach_topic(machine, topic);
        model_topic_free(topic);
    }
}

void deletion_answered(ControllerMachine *machine, ModelBroker *broker, const StopReplicaResponse *response)
{
    const StopReplicaPartitionResult *failure = NULL;
    FOR_EACH (result, response->partition_errors) {
        ModelPartition *partition =
            model_find_partition(machine, (TopicPartition){result->topic_name, result->partition_index});
        if (!partition || !g_hash_table_contains(broker->replicas[REPLICAS_UNDELETED], partition))
            continue;
        if (result->error_code != KAFKA_NONE) {
            failure = result;
            continue;
        }
        g_hash_table_remove(broker->replicas[REPLICAS_UNDELETED], partition);
        if (--partition->topic->undeleted_count == 0)
            g_hash_table_add(machine->topics_to_advance, partition->topic);
    }
    /* A failed log directory comes back only with a restart, and then the order is sent again anyway. */
    if (failure) {
        broker->has_failed_deletions |= failure->error_code != KAFKA_STORAGE_ERROR;
        model_note(machine, LEVEL_WARN, "Deletion of topic %.*s waits for broker %d, which answered %s",
                   STR_ARGS(failure->topic_name), broker->info.id, kafka_error_name(failure->error_code));
    }
}

void deletion_resend(ModelBroker *broker)
{
    broker->has_failed_deletions = false;
    FOR_EACH_PARTITION (partition, broker->replicas[REPLICAS_UNDELETED])
        g_hash_table_add(broker->replicas[REPLICAS_TO_DELETE], partition);
}

void deletion_retry(ControllerMachine *machine)
{
    FOR_EACH_BROKER (broker, machine)
        if (broker->has_failed_deletions)
            deletion_resend(broker);
    FOR_EACH_MEMBER (ModelTopic, topic, machine->undeletable_topics)
        g_hash_table_add(machine->topics_to_advance, topic);
}

bool deletion_wants_retry(const ControllerMachine *machine)
{
    FOR_EACH_BROKER (broker, machine)
        if (broker->has_failed_deletions)
            return true;
    return g_hash_table_size(machine->undeletable_topics) > 0;
}
