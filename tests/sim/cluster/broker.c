/* broker.c - a broker's process: its start, its heartbeat, its session and its end. */
#include "tests/sim/cluster/world.h"

enum { SHUTDOWN_TRIES = 3 };

void replica_change_role(SimReplica *replica, SimRole role)
{
    isr_clear(&replica->isr);
    replica->role = role;
    replica->fetch = NULL;
    replica->partition->has_changed = true;
}

static bool reaches_zookeeper(const SimBroker *broker)
{
    return agenda_now_ms() >= broker->silent_until_ms;
}

static void tick(SimBroker *broker, void *unused)
{
    FOR_EACH (partition, world.partitions) {
        SimReplica *replica = &(*partition)->replicas[broker->id];
        if (replica->role == FOLLOWING)
            follower_poll(replica);
        if (replica->role != LEADING)
            continue;
        leader_step(replica, (IsrEvent){ISR_TICK});
        int64_t silent_ms = reaches_zookeeper(broker) ? 0 : agenda_now_ms() - broker->silent_since_ms;
        leader_step(replica, (IsrEvent){ISR_ZOOKEEPER_SILENT, .silence = {silent_ms, SESSION_TIMEOUT_MS}});
        /* The last record is kept for when the cluster has healed. */
        if (!world.is_calm && replica->log.end < MAX_RECORDS - 1 && random_chance(70))
            leader_append(replica);
    }
    broker_after(broker, random_between(50, 300), tick, unused);
}

void broker_start(SimBroker *broker)
{
    TRACE("broker %d: starts", broker->id);
    broker->life++;
    broker->is_running = true;
    zookeeper_register(broker);
    broker->first_epoch = broker->epoch;
    tick(broker, NULL);
}

void broker_end_process(SimBroker *broker, Standing standing)
{
    term_resign(broker);
    FOR_EACH (partition, world.partitions) {
        SimReplica *replica = &(*partition)->replicas[broker->id];
        replica_change_role(replica, IDLE);
        replica->leader_epoch = NO_EPOCH;
        replica->announced = (PartitionState){0};
        disk_recover(replica, standing);
    }
    *broker = (SimBroker){broker->id, broker->life + 1, .registration = broker->registration,
                          .has_log_dir_notice = broker->has_log_dir_notice};
}

static void exit_cleanly(SimBroker *broker, void *unused G_GNUC_UNUSED)
{
    TRACE("broker %d: exits", broker->id);
    broker_end_process(broker, STANDING_INTACT);
    zookeeper_end_session(broker);
}

static void take_shutdown_answer(SimBroker *broker, void *call)
{
    const ControlledShutdownResponse *response = ((SimCall *)call)->call.response;
    if (response->error_code == KAFKA_NONE && response->remaining_partitions.count == 0)
        broker_after(broker, random_between(0, 300), exit_cleanly, NULL);
}

static void ask_to_shut_down(SimBroker *broker, void *unused G_GNUC_UNUSED)
{
    term_call(broker, API_CONTROLLED_SHUTDOWN, world.ibp->controlled_shutdown,
              HISTORY_NEW(ControlledShutdownRequest, broker->id, broker->epoch), take_shutdown_answer, NULL);
}

void broker_shut_down(SimBroker *broker)
{
    broker->is_leaving = true;
    for (int64_t try = 0; try <= SHUTDOWN_TRIES; try++)
        broker_after(broker, try * REQUEST_TIMEOUT_MS, try < SHUTDOWN_TRIES ? ask_to_shut_down : exit_cleanly, NULL);
}

static void renew_session(SimBroker *broker, void *unused G_GNUC_UNUSED)
{
    term_resign(broker);
    zookeeper_register(broker);
}

/* It goes on as leader, follower and controller until it notices. */
void broker_expire_session(SimBroker *broker)
{
    if (!zookeeper_has_session(broker))
        return;
    zookeeper_end_session(broker);
    broker_after(broker, random_chance(50) ? random_between(1, 10) : random_between(10, 3000), renew_session, NULL);
}

void broker_lose_zookeeper(SimBroker *broker, int64_t length_ms)
{
    if (!zookeeper_has_session(broker))
        return;
    zookeeper_end_session(broker);
    broker->silent_since_ms = agenda_now_ms();
    broker->silent_until_ms = agenda_now_ms() + length_ms;
    broker_after(broker, length_ms, renew_session, NULL);
}

void broker_lose_directory(SimBroker *broker)
{
    broker->has_lost_directory = broker->has_log_dir_notice = true;
    FOR_EACH (partition, world.partitions) {
        SimReplica *replica = &(*partition)->replicas[broker->id];
        if (replica->has_log && random_chance(50))
            replica_change_role(replica, OFFLINE);
    }
    zookeeper_fire_watches(CHANGED_LOG_DIRS);
}
