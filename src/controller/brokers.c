/* brokers.c - brokers that join, leave, bounce, move, stop in good order or lose a log directory. */
#include "controller/jobs.h"

static bool is_same_address(const BrokerInfo *a, const BrokerInfo *b)
{
    if (g_strcmp0(a->rack, b->rack) != 0 || a->endpoints.count != b->endpoints.count)
        return false;
    FOR_EACH (endpoint, a->endpoints) {
        const Endpoint *other = endpoints_find(b->endpoints, endpoint->listener);
        if (!other || other->port != endpoint->port || other->protocol != endpoint->protocol ||
            strcmp(other->host, endpoint->host) != 0)
            return false;
    }
    return true;
}

static void instruct_all(ModelBroker *broker)
{
    FOR_EACH_PARTITION (partition, broker->replicas[REPLICAS_HOSTED])
        g_hash_table_add(broker->replicas[REPLICAS_TO_INSTRUCT], partition);
}

/* A broker that moved is told everything too, since it may have been out of reach before. */
static void greet(ControllerMachine *machine, ModelBroker *broker, const BrokerInfo *registration)
{
    arena_release(&broker->arena);
    broker->info = broker_info_copy(&broker->arena, registration);
    broker->needs_all_metadata = true;
    machine->have_brokers_changed = machine->have_brokers_joined = true;
    instruct_all(broker);
    deletion_resend(broker);
}

static void admit(ControllerMachine *machine, const BrokerInfo *registration)
{
    ModelBroker *broker = model_broker(machine, registration->id);
    broker->is_live = true;
    greet(machine, broker, registration);
    FOR_EACH_PARTITION (partition, broker->replicas[REPLICAS_HOSTED]) {
        topics_give_spare_id(machine, partition->topic);
        g_hash_table_add(broker->replicas[REPLICAS_UNHEARD], partition);
        model_touch(machine, partition);
        g_hash_table_add(machine->unannounced, partition); /* It has one offline replica fewer. */
    }
    model_note(machine, LEVEL_INFO, "Broker %d is live, with %u replicas", broker->info.id,
               g_hash_table_size(broker->replicas[REPLICAS_HOSTED]));
}

static void take_offline(ControllerMachine *machine, ModelPartition *partition)
{
    model_touch(machine, partition)->is_doubted = true;
    g_hash_table_add(machine->unannounced, partition);
}

/* The leader may have asked to admit this broker for what it had. A new epoch keeps that request from being granted
 * to its next life, which may have nothing. One that is stopping got that epoch when it asked to, and follows no more.
 */
static void void_admission(ControllerMachine *machine, ModelPartition *partition, const ModelBroker *broker)
{
    const PartitionState *state = &partition->state;
    if (!broker->is_stopping && state->leader != NO_LEADER && !replica_list_contains(&state->isr, broker->info.id))
        model_touch(machine, partition)->needs_new_epoch = true;
}

static void bury(ControllerMachine *machine, ModelBroker *broker)
{
    FOR_EACH_PARTITION (partition, broker->replicas[REPLICAS_HOSTED]) {
        take_offline(machine, partition);
        void_admission(machine, partition, broker);
        inquiry_forget_witness(partition, broker->info.id);
        if (partition->state.leader == broker->info.id && !partition->inquiry)
            partition->former_isr.count = 0;
    }
    broker->is_live = broker->is_stopping = broker->is_mute = broker->has_failed_deletions = false;
    g_hash_table_remove_all(broker->replicas[REPLICAS_OFFLINE]);
    g_hash_table_remove_all(broker->replicas[REPLICAS_TO_PAUSE]);
    g_array_append_val(machine->departed, broker->info.id);
    machine->have_brokers_changed = true;
    model_note(machine, LEVEL_INFO, "Broker %d is gone, with %u replicas", broker->info.id,
               g_hash_table_size(broker->replicas[REPLICAS_HOSTED]));
    deletion_note_absence(machine, broker);
}

static const BrokerInfo *find_registration(const BrokerInfoArray *registrations, int32_t id)
{
    FOR_EACH (registration, *registrations)
        if (registration->id == id)
            return registration;
    return NULL;
}

void brokers_observe(ControllerMachine *machine, const BrokerInfoArray *registrations)
{
    FOR_EACH_BROKER (broker, machine)
        if (broker->is_live && !find_registration(registrations, broker->info.id))
            bury(machine, broker);

    FOR_EACH (registration, *registrations) {
        ModelBroker *broker = model_live_broker(machine, registration->id);
        if (!broker) {
            admit(machine, registration);
        } else if (broker->info.epoch != registration->epoch) {
            bury(machine, broker);
            machine->registrations = registrations;
        } else if (!is_same_address(&broker->info, registration)) {
            greet(machine, broker, registration);
            model_note(machine, LEVEL_INFO, "Broker %d has changed its endpoints", broker->info.id);
        }
    }
}

void brokers_admit_bounced(ControllerMachine *machine)
{
    const BrokerInfoArray *registrations = g_steal_pointer(&machine->registrations);
    if (!registrations)
        return;
    FOR_EACH (registration, *registrations)
        if (!model_live_broker(machine, registration->id))
            admit(machine, registration);
}

/* The notice does not say which replicas were lost. The answer to LeaderAndIsr does. */
void brokers_probe_log_dirs(ControllerMachine *machine, int32_t broker_id)
{
    ModelBroker *broker = model_live_broker(machine, broker_id);
    if (broker)
        instruct_all(broker);
}

/* Returns whether the replica was newly lost. */
static bool take_result(ControllerMachine *machine, ModelBroker *broker, Str topic,
                        const LeaderAndIsrPartitionResult *result)
{
    bool holds_namesake = result->error_code == KAFKA_INCONSISTENT_TOPIC_ID;
    ModelPartition *partition = model_find_partition(machine, (TopicPartition){topic, result->partition_index});
    if (!partition || !g_hash_table_contains(broker->replicas[REPLICAS_HOSTED], partition))
        return false;
    if (testimony_is_given(&result->testimony))
        inquiry_hear(machine, partition, broker->info.id, &result->testimony);
    else if (partition->inquiry && broker->is_mute)
        model_touch(machine, partition);
    if (result->testimony.standing == STANDING_INTACT &&
        g_hash_table_remove(broker->replicas[REPLICAS_UNHEARD], partition) &&
        assignment_is_moving(&partition->assignment))
        model_touch(machine, partition);
    if ((result->error_code != KAFKA_STORAGE_ERROR && !holds_namesake) ||
        !g_hash_table_add(broker->replicas[REPLICAS_OFFLINE], partition))
        return false;
    take_offline(machine, partition);
    if (holds_namesake)
        model_note(machine, LEVEL_ERROR,
                   "The directory of %s-%d on broker %d belongs to another topic of that name. Stop that broker, move "
                   "the directory away and start it again",
                   PARTITION_ARGS(partition), broker->info.id);
    return true;
}

void brokers_leader_and_isr_answered(ControllerMachine *machine, ModelBroker *broker,
                                     const LeaderAndIsrResponse *response)
{
    size_t lost_count = 0;
    broker->is_mute = !response->gives_testimony;
    FOR_EACH (result, response->partition_errors)
        lost_count += take_result(machine, broker, result->topic_name, result);
    FOR_EACH (results, response->topics) {
        const ModelTopic *topic = g_hash_table_lookup(machine->topics_by_id, &results->topic_id);
        if (topic)
            FOR_EACH (result, results->partition_errors)
                lost_count += take_result(machine, broker, topic->name, result);
    }
    if (lost_count > 0)
        model_note(
            machine, LEVEL_WARN,
            "Broker %d cannot store %zu of its replicas. They are offline until it is restarted; its log says why",
            broker->info.id, lost_count);
}

/* A partition with no other replica has nowhere to go, and is served to the end. */
static bool can_be_handed_over(const ModelPartition *partition)
{
    return partition->assignment.replicas.count > 1 && !model_is_being_deleted(partition->topic);
}

void brokers_begin_shutdown(ControllerMachine *machine, const ControllerCall *call)
{
    const ControlledShutdownRequest *request = call->request;
    ControlledShutdownResponse *response = call->response;
    ModelBroker *broker = model_live_broker(machine, request->broker_id);
    bool has_epoch = request->broker_epoch != NO_BROKER_EPOCH;
    if (!broker) {
        /* Kafka trips over the missing epoch before it finds that the broker is missing. */
        response->error_code = has_epoch ? KAFKA_UNKNOWN_SERVER_ERROR : KAFKA_BROKER_NOT_AVAILABLE;
    } else if (has_epoch && request->broker_epoch < broker->info.epoch) {
        response->error_code = KAFKA_STALE_BROKER_EPOCH;
    } else {
        model_note(machine, LEVEL_INFO, "Broker %d is shutting down", broker->info.id);
        FOR_EACH_PARTITION (partition, broker->replicas[REPLICAS_HOSTED])
            if (can_be_handed_over(partition)) {
                model_touch(machine, partition)->is_doubted = true;
                void_admission(machine, partition, broker);
                g_hash_table_add(broker->replicas[REPLICAS_TO_PAUSE], partition);
            }
        broker->is_stopping = true;
    }
}

void brokers_answer_shutdown(ControllerMachine *machine, const ControllerCall *call)
{
    const ControlledShutdownRequest *request = call->request;
    ControlledShutdownResponse *response = call->response;
    if (response->error_code != KAFKA_NONE)
        return;
    PartitionSet *hosted = model_live_broker(machine, request->broker_id)->replicas[REPLICAS_HOSTED];
    ARENA_ARRAY_RESERVE(call->arena, &response->remaining_partitions, g_hash_table_size(hosted));
    FOR_EACH_PARTITION (partition, hosted)
        if (partition->state.leader == request->broker_id && can_be_handed_over(partition) &&
            partition->topic->deletion == DELETION_NONE)
            ARRAY_PUSH(&response->remaining_partitions,
                       (RemainingPartition){str_of(arena_cstr(call->arena, partition->topic->name)), partition->index});
}

void brokers_check_producer_id_request(ControllerMachine *machine, const ControllerCall *call)
{
    const AllocateProducerIdsRequest *request = call->request;
    AllocateProducerIdsResponse *response = call->response;
    const ModelBroker *broker = model_live_broker(machine, request->broker_id);
    if (!broker)
        response->error_code = KAFKA_BROKER_ID_NOT_REGISTERED;
    else if (broker->info.epoch != request->broker_epoch)
        response->error_code = KAFKA_STALE_BROKER_EPOCH;
}
