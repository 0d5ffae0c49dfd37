/* isr_changes.c - AlterPartition: a leader asks to change its ISR. */
#include "controller/jobs.h"

enum { FIRST_VERSION_WITH_TOPIC_IDS = 2, FIRST_VERSION_WITH_INELIGIBLE_REPLICA = 2 };

static KafkaError ineligible_error(const ControllerCall *call)
{
    return call->version >= FIRST_VERSION_WITH_INELIGIBLE_REPLICA ? KAFKA_INELIGIBLE_REPLICA
                                                                  : KAFKA_OPERATION_NOT_ATTEMPTED;
}

static bool is_granted(const PartitionState *asked, const PartitionState *current)
{
    return asked->leader == current->leader && asked->is_recovering == current->is_recovering &&
           replica_list_equal(&asked->isr, &current->isr);
}

static bool has_ineligible_member(const ControllerMachine *machine, const ModelPartition *partition)
{
    const Proposal *proposal = partition->intent.proposal;
    /* A stopping leader may still add the follower that is to succeed it. */
    FOR_EACH (id, proposal->state.isr)
        if (*id != proposal->state.leader && !model_replica_is_eligible(machine, partition, *id))
            return true;
    return proposal->names_earlier_life;
}

/* The order of the checks is Kafka's. */
static KafkaError check(const ControllerMachine *machine, const ModelPartition *partition)
{
    const PartitionState *asked = &partition->intent.proposal->state, *current = &partition->state;
    if (partition->znode != ZNODE_STORED)
        return KAFKA_UNKNOWN_SERVER_ERROR;
    if (asked->partition_epoch > current->partition_epoch || asked->leader_epoch > current->leader_epoch)
        return KAFKA_NOT_CONTROLLER;
    if (asked->leader_epoch < current->leader_epoch)
        return KAFKA_FENCED_LEADER_EPOCH;
    if (is_granted(asked, current))
        return KAFKA_NONE;
    if (asked->partition_epoch < current->partition_epoch)
        return KAFKA_INVALID_UPDATE_VERSION;
    if (asked->is_recovering && (asked->isr.count > 1 || !current->is_recovering))
        return KAFKA_INVALID_REQUEST;
    if (has_ineligible_member(machine, partition))
        return ineligible_error(machine->call);
    if (asked->leader != current->leader || !replica_list_contains(&asked->isr, asked->leader) ||
        !replica_list_covers(&partition->assignment.replicas, &asked->isr))
        return KAFKA_INVALID_REQUEST;
    return KAFKA_NONE;
}

void isr_changes_answer(ControllerMachine *machine, ModelPartition *partition, KafkaError error)
{
    AlterPartitionResult *result = g_steal_pointer(&partition->intent.proposal)->result;
    const PartitionState *state = &partition->state;
    result->error_code = error;
    if (error != KAFKA_NONE)
        return;
    result->leader_id = state->leader;
    result->leader_epoch = state->leader_epoch;
    result->isr = replica_list_to_array(machine->call->arena, &state->isr);
    result->leader_recovery_state = state->is_recovering;
    result->partition_epoch = state->partition_epoch;
}

void isr_changes_judge(ControllerMachine *machine, ModelPartition *partition)
{
    KafkaError error = check(machine, partition);
    /* While the protocol version is being raised, the leader may be ahead because it wrote the znode itself. */
    partition->intent.is_doubted |= error == KAFKA_NOT_CONTROLLER;
    /* After this refusal the leader stops waiting for the follower. A copy of its request that it gave up on may still
     * be on its way, and must not be granted once the follower is eligible again. A new epoch sees to that. */
    partition->intent.needs_new_epoch |= error == ineligible_error(machine->call);
    if (error != KAFKA_NONE || is_granted(&partition->intent.proposal->state, &partition->state))
        isr_changes_answer(machine, partition, error);
}

static bool read_members(const ControllerMachine *machine, const AlterPartitionChange *change, Proposal *proposal)
{
    if (!replica_list_from_array(change->new_isr, &proposal->state.isr))
        return false;
    FOR_EACH (member, change->new_isr_with_epochs) {
        if (!replica_list_add(&proposal->state.isr, member->broker_id))
            return false;
        const ModelBroker *broker = model_live_broker(machine, member->broker_id);
        proposal->names_earlier_life |=
            broker && member->broker_epoch != NO_BROKER_EPOCH && member->broker_epoch != broker->info.epoch;
    }
    return true;
}

static KafkaError propose(ControllerMachine *machine, const ModelTopic *topic, const AlterPartitionChange *change,
                          AlterPartitionResult *result)
{
    const ControllerCall *call = machine->call;
    if (!topic && call->version >= FIRST_VERSION_WITH_TOPIC_IDS)
        return KAFKA_UNKNOWN_TOPIC_ID;
    ModelPartition *partition =
        topic ? model_find_partition(machine, (TopicPartition){topic->name, change->partition_index}) : NULL;
    if (!partition || !partition->has_state || model_is_being_deleted(topic))
        return KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    if (partition->intent.proposal || (change->leader_recovery_state != 0 && change->leader_recovery_state != 1))
        return KAFKA_INVALID_REQUEST;

    Proposal proposal = {
        .state = {.leader = ((const AlterPartitionRequest *)call->request)->broker_id,
                  .leader_epoch = change->leader_epoch,
                  .partition_epoch = change->partition_epoch,
                  .is_recovering = change->leader_recovery_state},
        .result = result,
    };
    if (!read_members(machine, change, &proposal))
        return KAFKA_INVALID_REQUEST;
    model_touch(machine, partition)->proposal = arena_copy(call->arena, &proposal, sizeof proposal);
    return KAFKA_UNKNOWN_SERVER_ERROR; /* until it is judged */
}

void isr_changes_begin(ControllerMachine *machine, const ControllerCall *call)
{
    const AlterPartitionRequest *request = call->request;
    AlterPartitionResponse *response = call->response;
    const ModelBroker *leader = model_live_broker(machine, request->broker_id);
    if (!leader || leader->info.epoch != request->broker_epoch) {
        response->error_code = KAFKA_STALE_BROKER_EPOCH;
        return;
    }
    ARENA_ARRAY_RESERVE(call->arena, &response->topics, request->topics.count);
    FOR_EACH (changes, request->topics) {
        const ModelTopic *topic = call->version >= FIRST_VERSION_WITH_TOPIC_IDS
                                      ? g_hash_table_lookup(machine->topics_by_id, &changes->topic_id)
                                      : model_find_topic(machine, changes->topic_name);
        AlterPartitionTopicResult *results =
            ARRAY_PUSH(&response->topics, (AlterPartitionTopicResult){changes->topic_name, changes->topic_id});
        ARENA_ARRAY_RESERVE(call->arena, &results->partitions, changes->partitions.count);
        FOR_EACH (change, changes->partitions) {
            AlterPartitionResult *result =
                ARRAY_PUSH(&results->partitions, (AlterPartitionResult){.partition_index = change->partition_index});
            result->error_code = propose(machine, topic, change, result);
        }
    }
}
