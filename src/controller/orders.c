/* orders.c - turns what has changed into LeaderAndIsr, UpdateMetadata and StopReplica requests. */
#include "controller/jobs.h"

/* UpdateMetadata before and after LeaderAndIsr, one for vanished topics, and three kinds of StopReplica. */
enum { MAX_ORDERS_PER_BROKER = 7 };

/* What the orders of one step share. */
typedef struct {
    ControllerMachine *machine;
    Arena *arena;
    UpdateMetadataRequest no_partitions, vanished, changed, everything;
    LeaderAndIsrRequest leader_and_isr;
    const ModelBroker *broker; /* that is being written to */
    const BrokerInfo *address;
} Round;

static size_t count_topics(PartitionArray partitions)
{
    size_t count = 0;
    for (size_t i = 0; i < partitions.count; i++)
        count += i == 0 || partitions.items[i]->topic != partitions.items[i - 1]->topic;
    return count;
}

static void send_order(Round *round, ApiKey api, int16_t version, const void *request, size_t size)
{
    ARRAY_PUSH(&round->machine->actions->orders,
               (Order){round->address, api, version, arena_copy(round->arena, request, size)});
}

static UpdateMetadataPartition describe_partition(Round *round, const ModelPartition *partition, bool is_gone)
{
    const PartitionState *state = &partition->state;
    ReplicaList offline = {0};
    FOR_EACH (id, partition->assignment.replicas)
        if (!model_replica_is_online(round->machine, partition, *id))
            replica_list_add(&offline, *id);
    return (UpdateMetadataPartition){
        .partition_index = partition->index,
        .controller_epoch = state->controller_epoch,
        .leader = is_gone ? LEADER_DURING_DELETE : state->leader,
        .leader_epoch = is_gone ? EPOCH_DURING_DELETE : state->leader_epoch,
        .isr = replica_list_to_array(round->arena, &state->isr),
        .zk_version = state->partition_epoch,
        .replicas = replica_list_to_array(round->arena, &partition->assignment.replicas),
        .offline_replicas = replica_list_to_array(round->arena, &offline),
    };
}

/* The partitions of one topic must be next to each other. */
static UpdateMetadataRequest describe_partitions(Round *round, PartitionArray partitions, bool have_vanished)
{
    UpdateMetadataRequest request = round->no_partitions;
    ARENA_ARRAY_RESERVE(round->arena, &request.ungrouped_partition_states, partitions.count);
    ARENA_ARRAY_RESERVE(round->arena, &request.topic_states, count_topics(partitions));
    UpdateMetadataTopic *group = NULL;
    const ModelTopic *topic = NULL;
    FOR_EACH (partition, partitions) {
        bool is_gone = have_vanished || model_is_being_deleted((*partition)->topic);
        if (!is_gone && !(*partition)->has_state)
            continue;
        UpdateMetadataPartition *entry =
            ARRAY_PUSH(&request.ungrouped_partition_states, describe_partition(round, *partition, is_gone));
        if (topic != (*partition)->topic) {
            topic = (*partition)->topic;
            group = ARRAY_PUSH(&request.topic_states,
                               (UpdateMetadataTopic){arena_text(round->arena, topic->name.data), topic->id, {entry}});
        }
        entry->topic_name = group->topic_name;
        group->partition_states.count++;
    }
    return request;
}

static PartitionArray partitions_of(Arena *arena, const GPtrArray *topics)
{
    size_t count = 0;
    for (guint i = 0; i < topics->len; i++)
        count += ((const ModelTopic *)topics->pdata[i])->partitions->len;
    PartitionArray partitions;
    ARENA_ARRAY_RESERVE(arena, &partitions, count);
    for (guint i = 0; i < topics->len; i++) {
        const ModelTopic *topic = topics->pdata[i];
        for (guint index = 0; index < topic->partitions->len; index++)
            ARRAY_PUSH(&partitions, model_partition_at(topic, index));
    }
    return partitions;
}

static UpdateMetadataRequest describe_everything(Round *round)
{
    g_autoptr(GPtrArray) topics = g_ptr_array_new();
    FOR_EACH_MEMBER (ModelTopic, topic, round->machine->topics)
        g_ptr_array_add(topics, topic);
    return describe_partitions(round, partitions_of(round->arena, topics), false);
}

static void describe_broker(Round *round, const BrokerInfo *broker)
{
    Arena *arena = round->arena;
    UpdateMetadataBroker *entry =
        ARRAY_PUSH(&round->no_partitions.live_brokers,
                   (UpdateMetadataBroker){broker->id, .rack = arena_text(arena, broker->rack)});
    ARENA_ARRAY_RESERVE(arena, &entry->endpoints, broker->endpoints.count);
    FOR_EACH (endpoint, broker->endpoints)
        ARRAY_PUSH(&entry->endpoints,
                   (UpdateMetadataEndpoint){endpoint->port, arena_text(arena, endpoint->host),
                                            arena_text(arena, endpoint->listener), endpoint->protocol});

    const Endpoint *endpoint = endpoints_find(broker->endpoints, round->machine->settings.inter_broker_listener);
    if (endpoint)
        ARRAY_PUSH(&round->leader_and_isr.live_leaders,
                   (LeaderAndIsrLiveLeader){broker->id, arena_text(arena, endpoint->host), endpoint->port});
}

static void send_metadata(Round *round, UpdateMetadataRequest request)
{
    request.broker_epoch = round->address->epoch;
    send_order(round, API_UPDATE_METADATA, round->machine->settings.ibp->update_metadata, &request, sizeof request);
}

static LeaderAndIsrPartition describe_role(Round *round, const ModelPartition *partition)
{
    const PartitionState *state = &partition->state;
    const Assignment *assignment = &partition->assignment;
    /* One that is in sync already is expected to have its log. */
    bool was_added = partition->intent.was_reassigned &&
                     replica_list_contains(&assignment->adding, round->address->id) &&
                     !replica_list_contains(&state->isr, round->address->id);
    return (LeaderAndIsrPartition){
        .partition_index = partition->index,
        .controller_epoch = state->controller_epoch,
        .leader = state->leader,
        .leader_epoch = state->leader_epoch,
        .isr = replica_list_to_array(round->arena, &state->isr),
        .partition_epoch = state->partition_epoch,
        .replicas = replica_list_to_array(round->arena, &assignment->replicas),
        .adding_replicas = replica_list_to_array(round->arena, &assignment->adding),
        .removing_replicas = replica_list_to_array(round->arena, &assignment->removing),
        .is_new = partition->intent.was_created || was_added,
        .leader_recovery_state = state->is_recovering,
        .is_chosen = partition->intent.was_chosen,
    };
}

static bool needs_instruction(const ModelBroker *broker, const ModelPartition *partition)
{
    if (!partition->has_state || model_is_being_deleted(partition->topic) ||
        g_hash_table_contains(broker->replicas[REPLICAS_OFFLINE], partition))
        return false;
    /* A stopping broker is told to stop leading, but never to go on following. */
    return !broker->is_stopping || partition->ordered_leader == broker->info.id ||
           partition->state.leader == broker->info.id;
}

static void send_leader_and_isr(Round *round)
{
    PartitionArray partitions = model_sorted(round->arena, round->broker->replicas[REPLICAS_TO_INSTRUCT]);
    LeaderAndIsrRequest request = round->leader_and_isr;
    request.broker_epoch = round->address->epoch;
    request.hears_testimony = true;
    ARENA_ARRAY_RESERVE(round->arena, &request.ungrouped_partition_states, partitions.count);
    ARENA_ARRAY_RESERVE(round->arena, &request.topic_states, count_topics(partitions));
    LeaderAndIsrTopic *group = NULL;
    const ModelTopic *topic = NULL;
    FOR_EACH (partition, partitions) {
        if (!needs_instruction(round->broker, *partition))
            continue;
        LeaderAndIsrPartition *entry =
            ARRAY_PUSH(&request.ungrouped_partition_states, describe_role(round, *partition));
        if (topic != (*partition)->topic) {
            topic = (*partition)->topic;
            group = ARRAY_PUSH(&request.topic_states,
                               (LeaderAndIsrTopic){arena_text(round->arena, topic->name.data), topic->id, {entry}});
        }
        entry->topic_name = group->topic_name;
        group->partition_states.count++;
        if (round->broker->is_stopping)
            g_hash_table_add(round->broker->replicas[REPLICAS_TO_PAUSE], *partition);
    }
    if (topic)
        send_order(round, API_LEADER_AND_ISR, round->machine->settings.ibp->leader_and_isr, &request, sizeof request);
}

static void add_stop(Round *round, StopReplicaRequest *request, const ModelPartition *partition,
                     StopReplicaPartition *entry, int32_t *index)
{
    size_t count = request->topics.count;
    if (count == 0 || !str_equal(request->topics.items[count - 1].name, partition->topic->name)) {
        Str name = arena_text(round->arena, partition->topic->name.data);
        ARRAY_PUSH(&request->topics, (StopReplicaTopicIndexes){name, {index}});
        ARRAY_PUSH(&request->topic_states, (StopReplicaTopic){name, {entry}});
    }
    size_t last = request->topics.count - 1;
    request->topics.items[last].partition_indexes.count++;
    request->topic_states.items[last].partition_states.count++;
    ARRAY_PUSH(&request->ungrouped_partitions,
               (StopReplicaUngroupedPartition){request->topics.items[last].name, partition->index});
}

static void send_stop_replica(Round *round, ReplicaSetKind kind)
{
    Arena *arena = round->arena;
    const MachineSettings *settings = &round->machine->settings;
    PartitionArray partitions = model_sorted(arena, round->broker->replicas[kind]);
    StopReplicaRequest request = {
        .controller_id = settings->broker_id,
        .controller_epoch = settings->epoch,
        .broker_epoch = round->address->epoch,
        .delete_partitions = kind != REPLICAS_TO_PAUSE,
    };
    ARENA_ARRAY_RESERVE(arena, &request.ungrouped_partitions, partitions.count);
    ARENA_ARRAY_RESERVE(arena, &request.topics, count_topics(partitions));
    ARENA_ARRAY_RESERVE(arena, &request.topic_states, count_topics(partitions));
    StopReplicaPartition *entry = ARENA_NEW_ARRAY(arena, StopReplicaPartition, partitions.count);
    int32_t *index = ARENA_NEW_ARRAY(arena, int32_t, partitions.count);
    FOR_EACH (item, partitions) {
        const ModelPartition *partition = *item;
        if (kind == REPLICAS_TO_PAUSE && partition->state.leader == round->address->id)
            continue;
        int32_t epoch = kind == REPLICAS_TO_DELETE ? EPOCH_DURING_DELETE : partition->state.leader_epoch;
        *entry = (StopReplicaPartition){partition->index, epoch, request.delete_partitions};
        *index = partition->index;
        add_stop(round, &request, partition, entry++, index++);
    }
    if (request.topics.count == 0)
        return;
    send_order(round, API_STOP_REPLICA, settings->ibp->stop_replica, &request, sizeof request);
    typeof(round->machine->actions->orders) *orders = &round->machine->actions->orders;
    orders->items[orders->count - 1].is_topic_deletion = kind == REPLICAS_TO_DELETE;
}

static void write_to(Round *round, ModelBroker *broker)
{
    const ControllerMachine *machine = round->machine;
    BrokerInfo address = broker_info_copy(round->arena, &broker->info);
    round->broker = broker;
    round->address = arena_copy(round->arena, &address, sizeof address);

    if (round->vanished.topic_states.count > 0)
        send_metadata(round, round->vanished);
    /* A follower must know where its leader is before it is told to follow. Otherwise LeaderAndIsr goes first, so that
     * clients are not sent to a broker that does not lead yet. */
    if (broker->needs_all_metadata) {
        if (!round->everything.live_brokers.items)
            round->everything = describe_everything(round);
        send_metadata(round, round->everything);
    } else if (machine->have_brokers_joined) {
        send_metadata(round, round->no_partitions);
    }
    send_leader_and_isr(round);
    if (!broker->needs_all_metadata && (round->changed.topic_states.count > 0 || machine->have_brokers_changed))
        send_metadata(round, round->changed);
    for (int kind = REPLICAS_TO_PAUSE; kind <= REPLICAS_TO_DELETE; kind++)
        send_stop_replica(round, kind);

    broker->needs_all_metadata = false;
    for (int kind = REPLICAS_TO_INSTRUCT; kind <= REPLICAS_TO_DELETE; kind++)
        g_hash_table_remove_all(broker->replicas[kind]);
}

void orders_issue(ControllerMachine *machine)
{
    ControllerActions *actions = machine->actions;
    Arena *arena = &actions->arena;
    const MachineSettings *settings = &machine->settings;
    Round round = {
        .machine = machine,
        .arena = arena,
        .no_partitions = {.controller_id = settings->broker_id, .controller_epoch = settings->epoch},
        .leader_and_isr = {.controller_id = settings->broker_id, .controller_epoch = settings->epoch},
    };
    size_t live_count = 0;
    FOR_EACH_BROKER (broker, machine)
        live_count += broker->is_live;
    ARENA_ARRAY_RESERVE(arena, &actions->orders, live_count * MAX_ORDERS_PER_BROKER);
    ARENA_ARRAY_RESERVE(arena, &round.no_partitions.live_brokers, live_count);
    ARENA_ARRAY_RESERVE(arena, &round.leader_and_isr.live_leaders, live_count);
    FOR_EACH_BROKER (broker, machine)
        if (broker->is_live)
            describe_broker(&round, &broker->info);
    round.vanished = describe_partitions(&round, partitions_of(arena, machine->vanished_topics), true);
    round.changed = describe_partitions(&round, model_sorted(arena, machine->unannounced), false);
    FOR_EACH_BROKER (broker, machine)
        if (broker->is_live)
            write_to(&round, broker);

    FOR_EACH_PARTITION (partition, machine->unannounced)
        partition->ordered_leader = partition->state.leader;
    GArray *departed = machine->departed;
    actions->departed = (Int32Array){arena_copy(arena, departed->data, departed->len * sizeof(int32_t)), departed->len};
    g_array_set_size(departed, 0);
    g_ptr_array_set_size(machine->vanished_topics, 0);
    g_hash_table_remove_all(machine->unannounced);
    machine->have_brokers_changed = machine->have_brokers_joined = false;
}
