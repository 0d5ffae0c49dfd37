/* checks.c - what must hold after every step, and what must come to hold once the faults are over. */
#include "tests/sim/cluster/world.h"

static int64_t common_length(const SimRecord *a, const SimRecord *b, int64_t limit)
{
    int64_t length = 0;
    while (length < limit && a[length].value == b[length].value)
        length++;
    return length;
}

static int64_t count_held(const SimReplica *replica)
{
    const Ledger *ledger = &replica->partition->ledger;
    return common_length(replica->log.records, ledger->committed, MIN(replica->log.end, ledger->committed_count));
}

/* It would refuse to lead, unless it was chosen. */
static bool is_in_doubt(const SimReplica *replica)
{
    if (!replica->has_log)
        return replica->partition->ledger.was_struck;
    return replica->doubt.standing > STANDING_KILLED && !replica->doubt.is_excused;
}

void check_forgive(SimPartition *partition)
{
    Ledger *ledger = &partition->ledger;
    int64_t surviving = 0;
    FOR_EACH (id, partition->assignment.replicas)
        surviving = MAX(surviving, count_held(&partition->replicas[*id]));
    if (surviving == ledger->committed_count)
        return;
    ledger->has_lost_for_good = true;
    ledger->loss_epoch = partition->state.leader_epoch;
    ledger->committed_count = surviving;
}

void check_write(const SimReplica *leader)
{
    const SimBroker *broker = leader->broker;
    const SimPartition *partition = leader->partition;
    int64_t now_ms = agenda_now_ms();
    bool hears_nobody = now_ms < broker->silent_until_ms &&
                        now_ms - MAX(broker->silent_since_ms, leader->last_heard_ms) >= SESSION_TIMEOUT_MS;
    bool is_succeeded = partition->state.leader != NO_LEADER && partition->state.leader != broker->id &&
                        !partition->ledger.may_elect_uncleanly && !partition->ledger.was_struck;
    if (leader->isr.is_cut_off)
        REQUIRE(hears_nobody, "broker %d refuses a write to %s, though it is not cut off", broker->id, partition->name);
    else
        REQUIRE(!hears_nobody || !is_succeeded, "broker %d takes a write to %s, long after it was cut off and replaced",
                broker->id, partition->name);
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
    bool is_outsider = !replica_list_contains(&old->isr, state->leader);
    if (ledger->may_elect_uncleanly && (is_outsider || is_in_doubt(&partition->replicas[state->leader]))) {
        history_count(UNCLEAN_ELECTIONS);
        ledger->has_elected_uncleanly = true;
    } else if (is_outsider) {
        history_count(OUTSIDERS_PROVEN);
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

static bool is_assigned(const SimReplica *replica)
{
    return replica_list_contains(&replica->partition->assignment.replicas, replica->broker->id);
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
    /* It has yet to hear that it was moved away, and those that remain may have lost what they confirmed to it. */
    if (ledger->was_struck && replica->role == LEADING && !is_assigned(replica))
        check_forgive(replica->partition);
}

/* Any member of the ISR may be the next leader, so each must have all that is committed, or know that it may not. */
static void check_nothing_lost(const SimPartition *partition)
{
    const Ledger *ledger = &partition->ledger;
    FOR_EACH (id, partition->state.isr) {
        int64_t held = count_held(&partition->replicas[*id]);
        REQUIRE(held == ledger->committed_count || is_in_doubt(&partition->replicas[*id]),
                "broker %d is in the ISR of %s, but lacks committed offset %d", *id, partition->name, (int)held);
    }
}

/* A follower may have heard of a high watermark whose records are gone. A leader that was moved away before the loss
 * may have them, also once it has been assigned again. */
static bool may_count_lost_records(const SimReplica *replica)
{
    const SimPartition *partition = replica->partition;
    bool is_returning = replica_list_contains(&partition->assignment.adding, replica->broker->id);
    bool was_moved_away =
        (!is_assigned(replica) || is_returning) && replica->leader_epoch < partition->ledger.loss_epoch;
    return partition->ledger.has_lost_for_good && (replica->role != LEADING || was_moved_away);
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
        if (keeps_promise && !may_count_lost_records(replica))
            check_below_high_watermark(replica);
        REQUIRE(partition->topic->stage != DELETED || !replica->has_log || !is_assigned(replica),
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
    if (replica->doubt.standing != STANDING_INTACT)
        return "a member of the ISR is still in doubt";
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
