/* checks.c - what must hold after every step, and what must come to hold once the faults are over. */
#include "tests/sim/cluster/world.h"

static int64_t common_length(const SimRecord *a, const SimRecord *b, int64_t limit)
{
    int64_t length = 0;
    while (length < limit && a[length].value == b[length].value)
        length++;
    return length;
}

void check_new_state(SimPartition *partition, const PartitionState *state)
{
    const PartitionState *old = &partition->state;
    Ledger *ledger = &partition->ledger;
    int32_t least_epoch = old->leader_epoch + (partition->has_state && state->leader != old->leader);
    REQUIRE(state->leader_epoch >= least_epoch, "%s has a second leader in epoch %d", partition->name,
            state->leader_epoch);
    REQUIRE(state->leader_epoch < MAX_LEADER_EPOCHS, "%s holds elections without end", partition->name);
    ledger->leaders[state->leader_epoch] = (int8_t)state->leader;
    if (!partition->has_state || state->leader == NO_LEADER || state->leader == old->leader)
        return;
    history_count(LEADERS_ELECTED);
    if (ledger->may_elect_uncleanly && !replica_list_contains(&old->isr, state->leader)) {
        history_count(UNCLEAN_ELECTIONS);
        ledger->has_elected_uncleanly = true;
    }
}

static void check_one_leader(const SimReplica *replica)
{
    const SimPartition *partition = replica->partition;
    REQUIRE(replica->leader_epoch <= partition->state.leader_epoch &&
                partition->ledger.leaders[replica->leader_epoch] == replica->broker->id,
            "broker %d leads %s in epoch %d, which ZooKeeper did not give it", replica->broker->id, partition->name,
            replica->leader_epoch);
}

/* A record is committed once any leader's high watermark has passed it. */
static void check_below_high_watermark(const SimReplica *replica)
{
    Ledger *ledger = &replica->partition->ledger;
    const SimLog *log = &replica->log;
    for (; replica->role == LEADING && ledger->committed_count < log->high_watermark; ledger->committed_count++) {
        ledger->committed[ledger->committed_count] = log->records[ledger->committed_count];
        history_count(RECORDS_COMMITTED);
    }
    int64_t agreed = common_length(log->records, ledger->committed, MIN(log->high_watermark, ledger->committed_count));
    REQUIRE(agreed == log->high_watermark, "broker %d disagrees about %s at offset %d, below its high watermark of %d",
            replica->broker->id, replica->partition->name, (int)agreed, (int)log->high_watermark);
}

/* Any member of the ISR may be the next leader, so each must have all that is committed. */
static void check_nothing_lost(const SimPartition *partition)
{
    const Ledger *ledger = &partition->ledger;
    FOR_EACH (id, partition->state.isr) {
        const SimLog *log = &partition->replicas[*id].log;
        int64_t held = common_length(log->records, ledger->committed, MIN(log->end, ledger->committed_count));
        REQUIRE(held == ledger->committed_count, "broker %d is in the ISR of %s, but lacks committed offset %d", *id,
                partition->name, (int)held);
    }
}

static void check_partition(const SimPartition *partition)
{
    const PartitionState *state = &partition->state;
    REQUIRE(state->isr.count > 0 && replica_list_covers(&partition->assignment.replicas, &state->isr) &&
                (state->leader == NO_LEADER || replica_list_contains(&state->isr, state->leader)),
            "%s is on [%s], but has " STATE_FORMAT, partition->name,
            replica_list_format(&partition->assignment.replicas).text, STATE_ARGS(state));
    /* An unclean election gives up the promise about committed records. The logs must still come to agree. */
    bool keeps_promise = !partition->ledger.has_elected_uncleanly;
    FOR_EACH (broker, world.brokers) {
        const SimReplica *replica = &partition->replicas[broker->id];
        if (replica->role == LEADING)
            check_one_leader(replica);
        if (keeps_promise)
            check_below_high_watermark(replica);
        REQUIRE(partition->topic->stage != DELETED || !replica->has_log ||
                    !replica_list_contains(&partition->assignment.replicas, broker->id),
                "the name of %s is free, but broker %d still has its log", partition->name, broker->id);
    }
    if (keeps_promise && partition->topic->stage == PRESENT)
        check_nothing_lost(partition);
}

void check_safety(void)
{
    FOR_EACH (partition, world.partitions)
        if ((*partition)->has_changed && (*partition)->has_state) {
            check_partition(*partition);
            (*partition)->has_changed = false;
        }
}

static const char *replica_ailment(const SimReplica *replica, const SimReplica *leader)
{
    const PartitionState *state = &replica->partition->state;
    const SimLog *log = &replica->log;
    if (replica->announced.leader != state->leader || replica->announced.leader_epoch != state->leader_epoch ||
        !replica_list_equal(&replica->announced.isr, &state->isr))
        return "a broker's metadata is stale";
    if (!replica_list_contains(&state->isr, replica->broker->id))
        return NULL;
    if (replica->leader_epoch != state->leader_epoch || replica->role != (replica == leader ? LEADING : FOLLOWING))
        return "a replica does not have its role";
    if (log->end != leader->log.end || common_length(log->records, leader->log.records, log->end) < log->end)
        return "the logs differ";
    return log->high_watermark < log->end ? "a high watermark is behind" : NULL;
}

static const char *partition_ailment(const SimPartition *partition)
{
    const Assignment *assignment = &partition->assignment;
    if (partition->topic->stage != PRESENT)
        return partition->topic->stage == MARKED ? "its deletion has not finished" : NULL;
    if (!partition->has_state || partition->state.leader == NO_LEADER)
        return "it has no leader";
    if (assignment->adding.count > 0 || assignment->removing.count > 0)
        return "its reassignment has not finished";
    if (partition->state.isr.count < assignment->replicas.count)
        return "its ISR is not full";
    const SimReplica *leader = &partition->replicas[partition->state.leader];
    const char *ailment = NULL;
    FOR_EACH (broker, world.brokers)
        ailment = ailment ?: replica_ailment(&partition->replicas[broker->id], leader);
    if (!ailment &&
        (leader->isr.phase != ISR_STABLE || leader->isr.committed.partition_epoch != partition->state.partition_epoch))
        return "its leader could not change the ISR";
    return ailment;
}

const char *check_ailment(void)
{
    FOR_EACH (partition, world.partitions) {
        const char *ailment = partition_ailment(*partition);
        if (ailment)
            return arena_printf(&history_arena, "%s: %s", (*partition)->name, ailment).data;
    }
    return world.reassignments_version == NO_ZNODE ? NULL : "/admin/reassign_partitions is still there";
}
