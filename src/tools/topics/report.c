/* report.c - which topics a command is about, and how --describe shows them. */
#include <stdio.h>

#include "protocol/topic.h"
#include "tools/java_order.h"
#include "tools/json_output.h"
#include "tools/topics/topics.h"

bool topics_selects(const TopicsCommand *command, Str name, Uuid id)
{
    if (!topic_name_is_legal(name) || (command->exclude_internal && topic_is_internal(name)))
        return false;
    if (!uuid_is_zero(command->topic_id))
        return uuid_equal(id, command->topic_id);
    return !command->pattern || g_regex_match_full(command->pattern, name.data, (gssize)name.size, 0, 0, NULL, NULL);
}

bool topics_check_selection(const TopicsCommand *command, size_t selected_count, GError **error)
{
    if (selected_count || command->if_exists || command->action == TOPICS_LIST)
        return true;
    if (!uuid_is_zero(command->topic_id))
        return FAIL_WITH(error, "TopicId '%s' does not exist as expected", uuid_format(command->topic_id).text);
    return !command->topic || FAIL_WITH(error, "Topic '%s' does not exist as expected", command->topic);
}

CreatePartitionsAssignmentArray topics_added_assignment(const TopicsCommand *command, size_t old_count)
{
    CreatePartitionsAssignmentArray added;
    ARENA_ARRAY_RESERVE(command->arena, &added, command->assignment.count);
    for (size_t i = old_count; i < command->assignment.count; i++)
        ARRAY_PUSH(&added, (CreatePartitionsAssignment){command->assignment.items[i].broker_ids});
    added.is_null = !command->assignment.count;
    return added;
}

/* Replicas that a reassignment is still adding do not count. */
static size_t replication_factor(const PartitionReport *partition)
{
    const OngoingPartitionReassignment *move = partition->reassignment;
    return move ? move->replicas.count - MIN(move->adding_replicas.count, move->replicas.count)
                : partition->replicas.count;
}

static size_t topic_replication_factor(const TopicReport *topic)
{
    return topic->partitions.count ? replication_factor(topic->partitions.items) : 0;
}

static bool has_partition_filter(const TopicsCommand *command)
{
    return command->under_replicated || command->unavailable || command->under_min_isr || command->at_min_isr;
}

static bool is_shown(const TopicsCommand *command, const TopicReport *topic, const PartitionReport *partition)
{
    int64_t spare = (int64_t)partition->isr.count - topic->min_insync_replicas;
    return !has_partition_filter(command) ||
           (command->under_replicated && partition->isr.count < replication_factor(partition)) ||
           (command->unavailable && !partition->leader_is_live) ||
           (command->under_min_isr && (partition->leader < 0 || spare < 0)) || (command->at_min_isr && spare == 0);
}

static void print_settings(const TopicReport *topic)
{
    g_autoptr(Properties) ordered = properties_in_java_order(topic->overrides, topic->setting_count);
    FOR_EACH_PROPERTY (setting, ordered)
        printf("%s%s=%s", setting == properties_next(ordered, NULL) ? "" : ",", setting->name, setting->value);
}

static void print_ids(const char *label, Int32Array ids)
{
    printf("\t%s: ", label);
    FOR_EACH (id, ids)
        printf("%s%d", id == ids.items ? "" : ",", *id);
}

static void end_line(const TopicReport *topic)
{
    puts(topic->is_marked_for_deletion ? "\tMarkedForDeletion: true" : "");
}

static void print_summary(const TopicReport *topic)
{
    printf("Topic: %.*s", STR_ARGS(topic->name));
    if (!uuid_is_zero(topic->id))
        printf("\tTopicId: %s", uuid_format(topic->id).text);
    printf("\tPartitionCount: %zu\tReplicationFactor: %zu\tConfigs: ", topic->partitions.count,
           topic_replication_factor(topic));
    print_settings(topic);
    end_line(topic);
}

static void print_partition(const TopicsCommand *command, const TopicReport *topic, const PartitionReport *partition)
{
    printf("\tTopic: %.*s\tPartition: %d\tLeader: ", STR_ARGS(topic->name), partition->index);
    if (partition->leader < 0)
        printf("none");
    else
        printf("%d", partition->leader);
    print_ids("Replicas", partition->replicas);
    print_ids("Isr", partition->isr);
    if (partition->reassignment) {
        print_ids("Adding Replicas", partition->reassignment->adding_replicas);
        print_ids("Removing Replicas", partition->reassignment->removing_replicas);
    }
    if (command->bootstrap_server)
        printf("\tElr: N/A\tLastKnownElr: N/A"); /* ZooKeeper mode has no eligible leader replicas */
    end_line(topic);
}

static json_t *json_of_name(Str name, bool is_marked_for_deletion)
{
    json_t *object = json_pack("{so sb}", "topic", json_of_text(name), "internal", topic_is_internal(name));
    if (is_marked_for_deletion)
        json_object_set_new(object, "marked_for_deletion", json_true());
    return object;
}

static json_t *json_of_partition(const PartitionReport *partition)
{
    OngoingPartitionReassignment move =
        partition->reassignment ? *partition->reassignment : (OngoingPartitionReassignment){0};
    return json_pack("{si so so so so so}", "partition", partition->index, "leader", json_of_count(partition->leader),
                     "replicas", json_of_ids(partition->replicas), "isr", json_of_ids(partition->isr),
                     "adding_replicas", json_of_ids(move.adding_replicas), "removing_replicas",
                     json_of_ids(move.removing_replicas));
}

static void add_to_document(const TopicsCommand *command, const TopicReport *topic)
{
    g_autoptr(json_t) partitions = json_array();
    FOR_EACH (partition, topic->partitions)
        if (is_shown(command, topic, partition))
            json_array_append_new(partitions, json_of_partition(partition));
    if (has_partition_filter(command) && !json_array_size(partitions))
        return;
    json_t *configs = json_object();
    FOR_EACH_PROPERTY (setting, topic->overrides)
        json_object_set_new(configs, setting->name, json_of_text(str_of(setting->value)));
    UuidText id = uuid_format(topic->id);
    json_t *object = json_of_name(topic->name, topic->is_marked_for_deletion);
    json_object_update_new(object, json_pack("{ss? sI sI so sO}", "topic_id", uuid_is_zero(topic->id) ? NULL : id.text,
                                             "partition_count", (json_int_t)topic->partitions.count,
                                             "replication_factor", (json_int_t)topic_replication_factor(topic),
                                             "configs", configs, "partitions", partitions));
    json_array_append_new(command->document, object);
}

void topics_print_name(const TopicsCommand *command, Str name, bool is_marked_for_deletion)
{
    if (command->document)
        json_array_append_new(command->document, json_of_name(name, is_marked_for_deletion));
    else
        printf("%.*s%s\n", STR_ARGS(name), is_marked_for_deletion ? " - marked for deletion" : "");
}

void topics_print_report(const TopicsCommand *command, const TopicReport *topic)
{
    if (command->with_overrides && !properties_count(topic->overrides))
        return;
    if (command->document) {
        add_to_document(command, topic);
        return;
    }
    if (!has_partition_filter(command))
        print_summary(topic);
    FOR_EACH (partition, topic->partitions)
        if (!command->with_overrides && is_shown(command, topic, partition))
            print_partition(command, topic, partition);
}
