/* leader.c - drives the real ISR machine, and carries its proposals to the controller or to ZooKeeper. */
#include "tests/sim/cluster/world.h"

typedef struct {
    SimReplica *replica;
    PartitionState state;
    bool is_answered;
    const SimCall *awaited; /* the answer to an earlier try comes to a connection that is closed */
} Proposal;

static void answer(Proposal *proposal, KafkaError error, int32_t partition_epoch)
{
    SimReplica *replica = proposal->replica;
    if (proposal->is_answered || !isr_answer_is_final(error))
        return;
    TRACE("broker %d: hears %s about ISR [%s] for %s", replica->broker->id, kafka_error_name(error),
          replica_list_format(&proposal->state.isr).text, replica->partition->name);
    proposal->is_answered = true;
    if (error == KAFKA_NONE)
        history_count(ISR_CHANGES);
    if (replica->role == LEADING)
        leader_step(replica, (IsrEvent){ISR_ANSWERED, .answered = {&proposal->state, error, partition_epoch}});
}

static void take_controllers_answer(SimBroker *broker G_GNUC_UNUSED, void *subject)
{
    const SimCall *call = subject;
    const AlterPartitionResponse *response = call->call.response;
    Proposal *proposal = call->subject;
    if (call != proposal->awaited || response->error_code != KAFKA_NONE)
        return;
    const AlterPartitionResult *result = response->topics.items[0].partitions.items;
    answer(proposal, result->error_code, result->partition_epoch);
}

static void ask_controller(SimBroker *broker, Proposal *proposal)
{
    const SimPartition *partition = proposal->replica->partition;
    AlterPartitionChange *change = HISTORY_NEW(AlterPartitionChange, .partition_index = partition->index,
                                               .leader_epoch = proposal->state.leader_epoch,
                                               .new_isr = replica_list_to_array(&history_arena, &proposal->state.isr),
                                               .partition_epoch = proposal->state.partition_epoch);
    AlterPartitionTopic *topic =
        HISTORY_NEW(AlterPartitionTopic, partition->topic->name, partition->topic->id, {change, 1});
    proposal->awaited = term_call(broker, API_ALTER_PARTITION, world.ibp->alter_partition,
                                  HISTORY_NEW(AlterPartitionRequest, broker->id, broker->epoch, {topic, 1}),
                                  take_controllers_answer, proposal);
}

static void write_znode(SimBroker *broker, void *subject)
{
    Proposal *proposal = subject;
    SimPartition *partition = proposal->replica->partition;
    if (proposal->is_answered || !zookeeper_has_session(broker))
        return;
    PartitionState state = proposal->state;
    bool is_written = zookeeper_set_state(partition, &state) || (partition->state.leader_epoch == state.leader_epoch &&
                                                                 replica_list_equal(&partition->state.isr, &state.isr));
    if (!world.is_calm && random_chance(world.loss_percent))
        return; /* The connection broke before the reply. */
    if (is_written) {
        partition->has_isr_notice = true;
        zookeeper_fire_watches(CHANGED_ISRS);
    }
    answer(proposal, is_written ? KAFKA_NONE : KAFKA_INVALID_UPDATE_VERSION, partition->state.partition_epoch);
}

static void propose(SimBroker *broker, void *subject)
{
    Proposal *proposal = subject;
    if (proposal->is_answered)
        return;
    TRACE("broker %d: proposes that %s have " STATE_FORMAT, broker->id, proposal->replica->partition->name,
          STATE_ARGS(&proposal->state));
    if (world.ibp->alter_partition == IBP_NEVER)
        broker_after(broker, network_delay_ms(), write_znode, proposal);
    else
        ask_controller(broker, proposal);
    broker_after(broker, REQUEST_TIMEOUT_MS, propose, proposal);
}

void leader_step(SimReplica *replica, IsrEvent event)
{
    event.now_ms = agenda_now_ms();
    IsrActions actions = isr_step(&replica->isr, &event);
    if (actions.high_watermark_moved) {
        replica->log.high_watermark = replica->isr.high_watermark;
        replica->partition->has_changed = true;
        TRACE("broker %d: commits %s below offset %d", replica->broker->id, replica->partition->name,
              (int)replica->log.high_watermark);
    }
    if (!actions.proposes)
        return;
    ReplicaList newcomers = replica_list_minus(&replica->isr.proposed, &replica->isr.committed.isr);
    FOR_EACH (id, newcomers)
        faults_tempt_admission(replica->broker, &world.brokers.items[*id]);
    propose(replica->broker, HISTORY_NEW(Proposal, replica, isr_proposal(&replica->isr)));
}

void leader_begin(SimReplica *replica, const PartitionState *state, const ReplicaList *replicas)
{
    SimLog *log = &replica->log;
    replica_change_role(replica, LEADING);
    replica->last_heard_ms = -SESSION_TIMEOUT_MS;
    epochs_begin(&log->epochs, state->leader_epoch, log->end);
    isr_init(&replica->isr, &(IsrTerms){state, replicas, replica->partition->topic->min_insync_replicas, MAX_LAG_MS,
                                        log->end, log->high_watermark, agenda_now_ms()});
    leader_step(replica, (IsrEvent){ISR_TICK});
}

void leader_append(SimReplica *replica)
{
    SimLog *log = &replica->log;
    check_write(replica);
    if (replica->isr.is_cut_off) {
        history_count(WRITES_REFUSED);
        return;
    }
    TRACE("broker %d: appends to %s at offset %d", replica->broker->id, replica->partition->name, (int)log->end);
    log->records[log->end++] = (SimRecord){replica->leader_epoch, ++world.last_value};
    replica->partition->has_changed = true;
    leader_step(replica, (IsrEvent){ISR_APPENDED, .end_offset = log->end});
}
