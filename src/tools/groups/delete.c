/* delete.c - kafka-consumer-groups --delete and --delete-offsets. */
#include <stdio.h>

#include "tools/groups/coordinators.h"
#include "tools/groups/groups.h"
#include "tools/java_errors.h"
#include "tools/table.h"

bool groups_delete(const GroupsCommand *command, GError **error)
{
    g_autoptr(GString) deleted = g_string_new(NULL);
    bool has_failed = false;
    FOR_EACH (group, command->groups) {
        KafkaError answer;
        if (!coordinator_delete_group(command->admin, *group, &answer, error))
            return false;
        if (answer == KAFKA_NONE) {
            g_string_append_printf(deleted, "%s'%.*s'", deleted->len ? ", " : "", STR_ARGS(*group));
            continue;
        }
        if (!has_failed)
            PRINT_REFUSAL("Deletion of some consumer groups failed:");
        has_failed = true;
        printf("* Group '%.*s' could not be deleted due to: java.util.concurrent.ExecutionException: %s\n",
               STR_ARGS(*group), java_error_text(command->arena, answer, (Str){0}));
    }
    if (!has_failed)
        printf("Deletion of requested consumer groups (%s) was successful.\n", deleted->len ? deleted->str : "''");
    else if (deleted->len)
        printf("\nThese consumer groups were deleted successfully: %s\n", deleted->str);
    return true;
}

static void print_outcome(const GroupsCommand *command, KafkaError group_error, bool has_partition_error)
{
    const char *group = options_get(command->options, "group");
    g_autofree char *topics = g_strjoinv(", ", (char **)options_all(command->options, "topic"));
    if (group_error == KAFKA_INVALID_GROUP_ID)
        PRINT_REFUSAL("'%s' is not valid.", group);
    else if (group_error == KAFKA_GROUP_ID_NOT_FOUND)
        PRINT_REFUSAL("'%s' does not exist.", group);
    else if (group_error == KAFKA_GROUP_AUTHORIZATION_FAILED)
        PRINT_REFUSAL("Access to '%s' is not authorized.", group);
    else if (group_error == KAFKA_NON_EMPTY_GROUP)
        PRINT_REFUSAL("Deleting offsets of a consumer group '%s' is forbidden if the group is not empty.", group);
    else if (group_error)
        PRINT_REFUSAL("Encounter some unknown error: %s", kafka_error_name(group_error));
    else if (has_partition_error)
        PRINT_REFUSAL("Encounter some partition level error, see the follow-up details:");
    else
        printf("Request succeed for deleting offsets with topic %s group %s\n", topics, group);
}

/* Returns whether any partition was refused. `results` has a place for each of `named`. */
static bool collect_results(const OffsetDeleteResponse *response, PositionArray named, KafkaError *results)
{
    for (size_t i = 0; i < named.count; i++)
        results[i] = named.items[i].name.partition == WHOLE_TOPIC ? KAFKA_UNKNOWN_TOPIC_OR_PARTITION
                                                                  : (KafkaError)response->error_code;
    bool has_refusal = false;
    FOR_EACH (topic, response->topics) {
        FOR_EACH (partition, topic->partitions) {
            const Position *asked = positions_find(named, (TopicPartition){topic->name, partition->partition_index});
            if (asked && partition->error_code) {
                results[asked - named.items] = partition->error_code;
                has_refusal = true;
            }
        }
    }
    return has_refusal;
}

bool groups_delete_offsets(const GroupsCommand *command, GError **error)
{
    Arena *arena = command->arena;
    const Leaders *leaders = leaders_new(command->admin, arena, error);
    if (!leaders)
        return false;
    PositionArray named = groups_named_partitions(command, leaders);
    PositionArray asked = {0};
    FOR_EACH (position, named)
        if (position->name.partition != WHOLE_TOPIC)
            positions_add(arena, &asked, position->name, NO_OFFSET);
    const OffsetDeleteResponse *response =
        coordinator_delete_offsets(command->admin, arena, command->groups.items[0], asked, error);
    if (!response)
        return false;

    KafkaError *results = ARENA_NEW_ARRAY(arena, KafkaError, named.count);
    print_outcome(command, response->error_code, collect_results(response, named, results));
    Column columns[] = {{"TOPIC", 30}, {"PARTITION", 15}, {"STATUS", 15}, {0}};
    Table table = table_new(arena, columns);
    for (size_t i = 0; i < named.count; i++) {
        TopicPartition name = named.items[i].name;
        TABLE_ADD(&table, name.topic,
                  name.partition == WHOLE_TOPIC ? STR("Not Provided") : table_number(&table, name.partition),
                  results[i] ? arena_printf(arena, "Error: %s", java_error_text(command->arena, results[i], (Str){0}))
                             : STR("Successful"));
    }
    putchar('\n');
    table_print(&table);
    return true;
}
