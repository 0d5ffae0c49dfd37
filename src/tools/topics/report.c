/* report.c - which topics a command is about, and how --describe shows them. */
#include <stdio.h>

#include "protocol/topic.h"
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

static bool has_partition_filter(const TopicsCommand *command)
{
    return command->under_replicated || command->unavailable || command->under_min_isr || command->at_min_isr;
}

static bool passes_a_filter(const TopicsCommand *command, const TopicReport *topic, const PartitionReport *partition)
{
    int64_t spare = (int64_t)partition->isr.count - topic->min_insync_replicas;
    return (command->under_replicated && partition->isr.count < replication_factor(partition)) ||
           (command->unavailable && !partition->leader_is_live) ||
           (command->under_min_isr && (partition->leader < 0 || spare < 0)) || (command->at_min_isr && spare == 0);
}

static int compare_settings(const void *a, const void *b)
{
    return strcmp(((const Property *)a)->name, ((const Property *)b)->name);
}

static void print_settings(Arena *arena, const Properties *settings)
{
    ARRAY_OF(Property) sorted;
    ARENA_ARRAY_RESERVE(arena, &sorted, properties_count(settings));
    FOR_EACH_PROPERTY (setting, settings)
        ARRAY_PUSH(&sorted, *setting);
    qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_settings);
    FOR_EACH (setting, sorted)
        printf("%s%s=%s", setting == sorted.items ? "" : ",", setting->name, setting->value);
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

static void print_summary(const TopicsCommand *command, const TopicReport *topic)
{
    printf("Topic: %.*s", STR_ARGS(topic->name));
    if (!uuid_is_zero(topic->id))
        printf("\tTopicId: %s", uuid_format(topic->id).text);
    printf("\tPartitionCount: %zu\tReplicationFactor: %zu\tConfigs: ", topic->partitions.count,
           topic->partitions.count ? replication_factor(topic->partitions.items) : 0);
    print_settings(command->arena, topic->overrides);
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

void topics_print_report(const TopicsCommand *command, const TopicReport *topic)
{
    bool is_filtered = has_partition_filter(command);
    if (!is_filtered && (!command->with_overrides || properties_count(topic->overrides)))
        print_summary(command, topic);
    if (command->with_overrides)
        return;
    FOR_EACH (partition, topic->partitions)
        if (!is_filtered || passes_a_filter(command, topic, partition))
            print_partition(command, topic, partition);
}
