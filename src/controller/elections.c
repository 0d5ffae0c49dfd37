/* elections.c - who should lead a partition, and the three ways of asking for an election. */
#include "controller/jobs.h"

ReplicaList elections_eligible(const ControllerMachine *machine, const ModelPartition *partition,
                               const Assignment *assignment)
{
    ReplicaList eligible = {0};
    /* A state must not rely on a replica that is only planned: the controller may die before it stores the plan. */
    FOR_EACH (id, assignment->replicas)
        if (replica_list_contains(&partition->assignment.replicas, *id) &&
            model_replica_is_eligible(machine, partition, *id))
            replica_list_add(&eligible, *id);
    return eligible;
}

static int32_t choose_leader(const ControllerMachine *machine, const ModelPartition *partition,
                             const Assignment *assignment, const ReplicaList *eligible, const PartitionState *state)
{
    int32_t successor = NO_LEADER;
    FOR_EACH (id, *eligible)
        if (successor == NO_LEADER && replica_list_contains(&state->isr, *id))
            successor = *id;

    if (partition->intent.wants_preferred_leader && successor == assignment->replicas.items[0])
        return successor;
    bool can_stay = replica_list_contains(&assignment->replicas, state->leader) &&
                    replica_list_contains(&state->isr, state->leader) &&
                    model_replica_is_online(machine, partition, state->leader);
    /* One that is stopping serves on until there is a successor. */
    if (can_stay && (replica_list_contains(eligible, state->leader) || successor == NO_LEADER))
        return state->leader;
    return successor;
}

PartitionState elections_decide(const ControllerMachine *machine, const ModelPartition *partition,
                                const Assignment *assignment, PartitionState state)
{
    ReplicaList eligible = elections_eligible(machine, partition, assignment);
    eligible = replica_list_minus(&eligible, &partition->intent.distrusted);
    state.leader = partition->inquiry ? NO_LEADER : choose_leader(machine, partition, assignment, &eligible, &state);
    /* Without a leader nothing more is committed, so the ISR stands: any of its members may return and lead. */
    if (state.leader != NO_LEADER) {
        replica_list_add(&eligible, state.leader);
        ReplicaList unfit = replica_list_minus(&state.isr, &eligible);
        state.isr = replica_list_minus(&state.isr, &unfit);
    }
    return state;
}

static bool is_election_needed(const ModelPartition *partition, ElectionType type)
{
    if (type == ELECTION_UNCLEAN)
        return partition->state.leader == NO_LEADER;
    return partition->state.leader != partition->assignment.replicas.items[0];
}

static void request_election(ControllerMachine *machine, ModelPartition *partition, ElectionType type)
{
    Intent *intent = model_touch(machine, partition);
    intent->is_doubted = true;
    if (type == ELECTION_UNCLEAN)
        intent->accepts_unclean_leader = true;
    else
        intent->wants_preferred_leader = true;
}

void elections_observe_preferred(ControllerMachine *machine, TopicPartitionArray names)
{
    FOR_EACH (name, names) {
        ModelPartition *partition = model_find_partition(machine, *name);
        if (partition && partition->topic->deletion == DELETION_NONE)
            request_election(machine, partition, ELECTION_PREFERRED);
        else
            model_note(machine, LEVEL_WARN, "No preferred election for %.*s-%d: it does not exist or is being deleted",
                       TOPIC_PARTITION_ARGS(*name));
    }
}

static bool prefers(const ModelPartition *partition, const ModelBroker *broker)
{
    return partition->assignment.replicas.items[0] == broker->info.id && partition->topic->deletion == DELETION_NONE;
}

static void balance_broker(ControllerMachine *machine, const ModelBroker *broker)
{
    int64_t preferred_count = 0, astray_count = 0;
    FOR_EACH_PARTITION (partition, broker->replicas[REPLICAS_HOSTED])
        if (prefers(partition, broker)) {
            preferred_count++;
            astray_count += is_election_needed(partition, ELECTION_PREFERRED);
        }
    if (astray_count * 100 <= preferred_count * machine->settings.imbalance_per_broker_percentage)
        return;
    FOR_EACH_PARTITION (partition, broker->replicas[REPLICAS_HOSTED])
        if (prefers(partition, broker) && is_election_needed(partition, ELECTION_PREFERRED))
            request_election(machine, partition, ELECTION_PREFERRED);
}

void elections_balance(ControllerMachine *machine)
{
    if (g_hash_table_size(machine->reassigning) > 0)
        return;
    FOR_EACH_BROKER (broker, machine)
        if (broker->is_live && !broker->is_stopping)
            balance_broker(machine, broker);
}

static KafkaError failure_of(ElectionType type)
{
    return type == ELECTION_UNCLEAN ? KAFKA_ELIGIBLE_LEADERS_NOT_AVAILABLE : KAFKA_PREFERRED_LEADER_NOT_AVAILABLE;
}

/* An election counts as failed until elections_answer() finds otherwise. */
static ElectLeadersPartitionResult begin_one(ControllerMachine *machine, TopicPartition name, ElectionType type)
{
    ModelPartition *partition = model_find_partition(machine, name);
    int32_t index = name.partition;
    if (!partition)
        return (ElectLeadersPartitionResult){index, KAFKA_UNKNOWN_TOPIC_OR_PARTITION,
                                             STR("The partition does not exist.")};
    /* A deletion waits for a reassignment, and that for the leader which an inquiry may leave to the operator. */
    if (partition->topic->deletion != DELETION_NONE && !partition->inquiry)
        return (ElectLeadersPartitionResult){index, KAFKA_INVALID_TOPIC_EXCEPTION, STR("The topic is being deleted")};
    if (!is_election_needed(partition, type))
        return (ElectLeadersPartitionResult){index, KAFKA_ELECTION_NOT_NEEDED,
                                             STR("Leader election not needed for topic partition.")};
    request_election(machine, partition, type);
    return (ElectLeadersPartitionResult){index, failure_of(type)};
}

/* The answer then names only the partitions that needed an election. */
static void begin_all(ControllerMachine *machine, const ControllerCall *call, ElectionType type)
{
    ElectLeadersResponse *response = call->response;
    ARENA_ARRAY_RESERVE(call->arena, &response->replica_election_results, g_hash_table_size(machine->topics));
    FOR_EACH_MEMBER (ModelTopic, topic, machine->topics) {
        if (model_is_being_deleted(topic))
            continue;
        ElectLeadersTopicResult results = {.topic = str_of(arena_cstr(call->arena, topic->name))};
        ARENA_ARRAY_RESERVE(call->arena, &results.partition_result, topic->partitions->len);
        for (guint index = 0; index < topic->partitions->len; index++) {
            ElectLeadersPartitionResult result = begin_one(machine, (TopicPartition){topic->name, index}, type);
            if (result.error_code != KAFKA_ELECTION_NOT_NEEDED)
                ARRAY_PUSH(&results.partition_result, result);
        }
        if (results.partition_result.count > 0)
            ARRAY_PUSH(&response->replica_election_results, results);
    }
}

void elections_begin(ControllerMachine *machine, const ControllerCall *call)
{
    const ElectLeadersRequest *request = call->request;
    ElectLeadersResponse *response = call->response;
    if (request->topic_partitions.is_null) {
        begin_all(machine, call, request->election_type);
        return;
    }
    ARENA_ARRAY_RESERVE(call->arena, &response->replica_election_results, request->topic_partitions.count);
    FOR_EACH (topic, request->topic_partitions) {
        ElectLeadersTopicResult results = {.topic = topic->topic};
        ARENA_ARRAY_RESERVE(call->arena, &results.partition_result, topic->partitions.count);
        FOR_EACH (index, topic->partitions)
            ARRAY_PUSH(&results.partition_result,
                       begin_one(machine, (TopicPartition){topic->topic, *index}, request->election_type));
        if (results.partition_result.count > 0)
            ARRAY_PUSH(&response->replica_election_results, results);
    }
}

void elections_answer(ControllerMachine *machine, const ControllerCall *call)
{
    ElectionType type = ((const ElectLeadersRequest *)call->request)->election_type;
    const char *strategy = type == ELECTION_UNCLEAN ? "OfflinePartitionLeaderElectionStrategy(true)"
                                                    : "PreferredReplicaPartitionLeaderElectionStrategy";
    ElectLeadersResponse *response = call->response;
    FOR_EACH (topic, response->replica_election_results)
        FOR_EACH (result, topic->partition_result) {
            if (result->error_code != failure_of(type))
                continue;
            TopicPartition name = {topic->topic, result->partition_id};
            const ModelPartition *partition = model_find_partition(machine, name);
            if (partition && !is_election_needed(partition, type))
                result->error_code = KAFKA_NONE;
            else
                result->error_message =
                    arena_printf(call->arena, "Failed to elect leader for partition %.*s-%d under strategy %s",
                                 TOPIC_PARTITION_ARGS(name), strategy);
        }
}
