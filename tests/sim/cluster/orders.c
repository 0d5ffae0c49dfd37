/* orders.c - what LeaderAndIsr, StopReplica and UpdateMetadata do to a broker, as in src/replica/orders.c. */
#include "tests/sim/cluster/world.h"

static KafkaError admit(SimBroker *broker, int32_t controller_epoch, int64_t broker_epoch)
{
    if (broker_epoch >= broker->epoch && controller_epoch >= broker->controller_epoch) {
        broker->controller_epoch = controller_epoch;
        return KAFKA_NONE;
    }
    history_count(STALE_ORDERS);
    return broker_epoch < broker->epoch ? KAFKA_STALE_BROKER_EPOCH : KAFKA_STALE_CONTROLLER_EPOCH;
}

static SimReplica *find_replica(const SimBroker *broker, Str topic, int32_t index)
{
    return &zookeeper_partition(topic, index)->replicas[broker->id];
}

static ReplicaList list_of(Int32Array ids)
{
    ReplicaList list;
    REQUIRE(replica_list_from_array(ids, &list), "an order names too many replicas");
    return list;
}

static void create_log(SimReplica *replica, const LeaderAndIsrPartition *order)
{
    replica->has_log = true;
    if (order->is_new || order->replicas.count == 1 || replica->partition->state_czxid > replica->broker->first_epoch)
        return;
    replica->doubt.standing = replica->broker->has_new_disk ? STANDING_MISSING : STANDING_UNSURE;
    replica->partition->ledger.was_struck = true;
}

static void change_role(SimReplica *replica, const PartitionState *state, const ReplicaList *replicas, bool refuses)
{
    TRACE("broker %d: %s that %s has " STATE_FORMAT, replica->broker->id, refuses ? "refuses" : "told",
          replica->partition->name, STATE_ARGS(state));
    replica->leader = state->leader;
    replica->leader_epoch = state->leader_epoch;
    if (state->leader == replica->broker->id && !refuses)
        leader_begin(replica, state, replicas);
    else if (refuses || state->leader == NO_LEADER || replica->broker->is_leaving)
        replica_change_role(replica, IDLE);
    else
        follower_begin(replica);
}

static KafkaError take_role(SimReplica *replica, const LeaderAndIsrPartition *order, Testimony *testimony)
{
    if (replica->role == OFFLINE || (!replica->has_log && !order->is_new && replica->broker->has_lost_directory))
        return KAFKA_STORAGE_ERROR;
    if (order->leader_epoch < replica->leader_epoch)
        return KAFKA_STALE_CONTROLLER_EPOCH;
    if (!replica->has_log)
        create_log(replica, order);

    PartitionState state = {order->leader,           order->leader_epoch,          order->partition_epoch,
                            order->controller_epoch, order->leader_recovery_state, list_of(order->isr)};
    ReplicaList replicas = list_of(order->replicas);
    int32_t id = replica->broker->id;
    DoubtReply reply = doubt_take_order(&replica->doubt, &(DoubtOrder){id, &state, &replicas, true, order->is_chosen});
    bool is_repeat = state.leader_epoch == replica->leader_epoch && !(replica->role == IDLE && replica->leader == id);
    if (!is_repeat)
        change_role(replica, &state, &replicas, reply.refuses);
    if (reply.testifies)
        *testimony = disk_testify(replica);
    if (reply.refuses) {
        history_count(LEADERSHIPS_REFUSED);
        return KAFKA_REPLICA_NOT_AVAILABLE;
    }
    return is_repeat ? KAFKA_STALE_CONTROLLER_EPOCH : KAFKA_NONE;
}

static const void *leader_and_isr(SimBroker *broker, int16_t version, const LeaderAndIsrRequest *request)
{
    enum { FIRST_VERSION_WITH_TOPIC_IDS = 5 };
    LeaderAndIsrResponse *response = HISTORY_NEW(
        LeaderAndIsrResponse, admit(broker, request->controller_epoch, request->broker_epoch), .gives_testimony = true);
    if (response->error_code != KAFKA_NONE)
        return response;
    ARENA_ARRAY_RESERVE(&history_arena, &response->partition_errors, request->ungrouped_partition_states.count);
    ARENA_ARRAY_RESERVE(&history_arena, &response->topics, request->topic_states.count);
    FOR_EACH (topic, request->topic_states) {
        LeaderAndIsrPartitionResultArray *results = &response->partition_errors;
        if (version >= FIRST_VERSION_WITH_TOPIC_IDS) {
            results = &ARRAY_PUSH(&response->topics, (LeaderAndIsrTopicResult){topic->topic_id})->partition_errors;
            ARENA_ARRAY_RESERVE(&history_arena, results, topic->partition_states.count);
        }
        FOR_EACH (order, topic->partition_states) {
            LeaderAndIsrPartitionResult *result =
                ARRAY_PUSH(results, (LeaderAndIsrPartitionResult){topic->topic_name, order->partition_index});
            result->error_code =
                take_role(find_replica(broker, topic->topic_name, order->partition_index), order, &result->testimony);
        }
    }
    return response;
}

static KafkaError stop_one(SimReplica *replica, int32_t leader_epoch, bool deletes)
{
    if (replica->role == OFFLINE || (deletes && !replica->has_log && replica->broker->has_lost_directory))
        return KAFKA_STORAGE_ERROR;
    if (leader_epoch >= 0 && leader_epoch < replica->leader_epoch)
        return KAFKA_FENCED_LEADER_EPOCH;
    TRACE("broker %d: told to %s %s", replica->broker->id, deletes ? "delete" : "stop following",
          replica->partition->name);
    if (deletes || replica->role == FOLLOWING)
        replica_change_role(replica, IDLE);
    if (deletes) {
        disk_delete_log(replica);
        replica->leader_epoch = NO_EPOCH;
    }
    return KAFKA_NONE;
}

static const void *stop_replica(SimBroker *broker, int16_t version, const StopReplicaRequest *request)
{
    enum { FIRST_VERSION_WITH_LEADER_EPOCHS = 3 };
    StopReplicaResponse *response =
        HISTORY_NEW(StopReplicaResponse, admit(broker, request->controller_epoch, request->broker_epoch));
    if (response->error_code != KAFKA_NONE)
        return response;
    ARENA_ARRAY_RESERVE(&history_arena, &response->partition_errors, request->ungrouped_partitions.count);
    FOR_EACH (topic, request->topic_states)
        FOR_EACH (order, topic->partition_states) {
            KafkaError error = stop_one(find_replica(broker, topic->topic_name, order->partition_index),
                                        version >= FIRST_VERSION_WITH_LEADER_EPOCHS ? order->leader_epoch : NO_EPOCH,
                                        order->delete_partition);
            ARRAY_PUSH(&response->partition_errors,
                       (StopReplicaPartitionResult){topic->topic_name, order->partition_index, error});
        }
    return response;
}

static void tell_leaders_of_departures(const SimBroker *broker, const ReplicaList *before)
{
    ReplicaList gone = replica_list_minus(before, &broker->live_peers);
    FOR_EACH (id, gone)
        FOR_EACH (partition, world.partitions) {
            SimReplica *replica = &(*partition)->replicas[broker->id];
            if (replica->role == LEADING)
                leader_step(replica, (IsrEvent){ISR_BROKER_GONE, .gone_id = *id});
        }
}

static const void *update_metadata(SimBroker *broker, const UpdateMetadataRequest *request)
{
    UpdateMetadataResponse *response =
        HISTORY_NEW(UpdateMetadataResponse, admit(broker, request->controller_epoch, request->broker_epoch));
    if (response->error_code != KAFKA_NONE)
        return response;
    broker->controller_id = request->controller_id;
    ReplicaList before = broker->live_peers;
    broker->live_peers.count = 0;
    FOR_EACH (peer, request->live_brokers)
        replica_list_add(&broker->live_peers, peer->id);
    tell_leaders_of_departures(broker, &before);
    FOR_EACH (entry, request->ungrouped_partition_states)
        find_replica(broker, entry->topic_name, entry->partition_index)->announced =
            (PartitionState){entry->leader, entry->leader_epoch, entry->zk_version, .isr = list_of(entry->isr)};
    return response;
}

const void *orders_obey(SimBroker *broker, const Order *order)
{
    if (order->api == API_LEADER_AND_ISR)
        return leader_and_isr(broker, order->version, order->request);
    if (order->api == API_STOP_REPLICA)
        return stop_replica(broker, order->version, order->request);
    return update_metadata(broker, order->request);
}
