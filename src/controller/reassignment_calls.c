/* reassignment_calls.c - AlterPartitionReassignments and ListPartitionReassignments. */
#include "controller/jobs.h"

void reassignment_begin(ControllerMachine *machine, const ControllerCall *call)
{
    const AlterPartitionReassignmentsRequest *request = call->request;
    AlterPartitionReassignmentsResponse *response = call->response;
    response->error_message = STR("");
    ARENA_ARRAY_RESERVE(call->arena, &response->responses, request->topics.count);
    FOR_EACH (topic, request->topics) {
        if (topic->partitions.count == 0)
            continue;
        ReassignedTopic *results = ARRAY_PUSH(&response->responses, (ReassignedTopic){topic->name});
        ARENA_ARRAY_RESERVE(call->arena, &results->partitions, topic->partitions.count);
        FOR_EACH (wish, topic->partitions) {
            TopicPartition name = {topic->name, wish->partition_index};
            Refusal refusal = reassignment_request(machine, name, wish->replicas, call->arena);
            ARRAY_PUSH(&results->partitions, (ReassignedPartition){name.partition, refusal.error, refusal.message});
        }
    }
}

void reassignment_answer(ControllerMachine *machine, const ControllerCall *call)
{
    AlterPartitionReassignmentsResponse *response = call->response;
    FOR_EACH (topic, response->responses)
        FOR_EACH (result, topic->partitions) {
            if (result->error_code != KAFKA_NONE)
                continue;
            const ModelPartition *partition =
                model_find_partition(machine, (TopicPartition){topic->name, result->partition_index});
            result->error_code = partition ? partition->intent.reassignment_error : KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
            if (result->error_code == KAFKA_INVALID_REPLICA_ASSIGNMENT)
                result->error_message = STR("That would drop the last replica that is in sync. Try again once one of "
                                            "the original replicas is in the ISR.");
            else if (result->error_code != KAFKA_NONE)
                result->error_message = STR("The partition's znodes cannot be written. The controller's log says why.");
        }
}

static PartitionArray find_moving(ControllerMachine *machine, const ControllerCall *call)
{
    const ListPartitionReassignmentsRequest *request = call->request;
    if (request->topics.is_null)
        return model_sorted(call->arena, machine->reassigning);
    g_autoptr(GHashTable) moving = partition_set_new();
    FOR_EACH (topic, request->topics)
        FOR_EACH (index, topic->partition_indexes) {
            ModelPartition *partition = model_find_partition(machine, (TopicPartition){topic->name, *index});
            if (partition && assignment_is_moving(&partition->assignment))
                g_hash_table_add(moving, partition);
        }
    return model_sorted(call->arena, moving);
}

void reassignment_list(ControllerMachine *machine, const ControllerCall *call)
{
    ListPartitionReassignmentsResponse *response = call->response;
    Arena *arena = call->arena;
    PartitionArray moving = find_moving(machine, call);
    OngoingPartitionReassignment *entries = ARENA_NEW_ARRAY(arena, OngoingPartitionReassignment, moving.count);
    OngoingTopicReassignment *topic = NULL;
    response->error_message = STR("");
    ARENA_ARRAY_RESERVE(arena, &response->topics, moving.count);
    for (size_t i = 0; i < moving.count; i++) {
        const ModelPartition *partition = moving.items[i];
        if (!topic || !str_equal(topic->name, partition->topic->name))
            topic = ARRAY_PUSH(
                &response->topics,
                (OngoingTopicReassignment){str_of(arena_cstr(arena, partition->topic->name)), {&entries[i]}});
        ARRAY_PUSH(&topic->partitions,
                   (OngoingPartitionReassignment){
                       .partition_index = partition->index,
                       .replicas = replica_list_to_array(arena, &partition->assignment.replicas),
                       .adding_replicas = replica_list_to_array(arena, &partition->assignment.adding),
                       .removing_replicas = replica_list_to_array(arena, &partition->assignment.removing),
                   });
    }
}
