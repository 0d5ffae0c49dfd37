/* follower.c - both ends of a follower's requests, with the real rule for where to truncate. */
#include "replica/truncation.h"
#include "tests/sim/cluster/world.h"

enum { MAX_RECORDS_FETCHED = 4 };

/* A Fetch or an OffsetForLeaderEpoch. */
typedef struct Fetch {
    SimReplica *follower;
    int64_t deadline_ms;
    bool asks_only_for_epoch;
    int32_t leader_epoch, last_epoch;
    int64_t offset;
    /* The answer. */
    bool calls_for_truncation;
    EpochEnd epoch_end;
    SimRecord records[MAX_RECORDS_FETCHED];
    int64_t record_count, high_watermark;
} Fetch;

static EpochEnd end_of_epoch(const SimLog *log, int32_t epoch)
{
    return epochs_end_of(&log->epochs, epoch, log->end);
}

static void truncate_to_leader(SimReplica *replica, EpochEnd leaders)
{
    SimLog *log = &replica->log;
    Truncation truncation =
        truncation_point(leaders, end_of_epoch(log, leaders.epoch), (LogOffsets){0, log->high_watermark, log->end});
    if (truncation.offset < log->end) {
        TRACE("broker %d: truncates %s from %d to %d", replica->broker->id, replica->partition->name, (int)log->end,
              (int)truncation.offset);
        history_count(TAILS_TRUNCATED);
    }
    log->end = truncation.offset;
    log->high_watermark = MIN(log->high_watermark, log->end);
    epochs_drop_from(&log->epochs, log->end);
    replica->needs_truncation = !truncation.is_final;
    replica->partition->has_changed = true;
}

static void store(SimReplica *replica, const Fetch *fetch)
{
    SimLog *log = &replica->log;
    for (int64_t i = 0; i < fetch->record_count; i++) {
        epochs_begin(&log->epochs, fetch->records[i].epoch, log->end);
        log->records[log->end++] = fetch->records[i];
    }
    int64_t high_watermark = MIN(fetch->high_watermark, log->end);
    replica->partition->has_changed |= fetch->record_count > 0 || high_watermark > log->high_watermark;
    log->high_watermark = MAX(log->high_watermark, high_watermark);
    doubt_note_fetch(&replica->doubt, log->end, fetch->high_watermark);
    if (fetch->record_count > 0)
        TRACE("broker %d: has copied %s below offset %d", replica->broker->id, replica->partition->name, (int)log->end);
}

static void take_answer(SimBroker *broker G_GNUC_UNUSED, void *subject)
{
    const Fetch *fetch = subject;
    SimReplica *replica = fetch->follower;
    if (replica->fetch != fetch)
        return;
    replica->fetch = NULL;
    if (fetch->calls_for_truncation)
        truncate_to_leader(replica, fetch->epoch_end);
    else
        store(replica, fetch);
    if (fetch->calls_for_truncation || fetch->record_count > 0)
        follower_poll(replica);
}

static void serve(SimBroker *broker, void *subject)
{
    Fetch *fetch = subject;
    SimBroker *asker = fetch->follower->broker;
    SimReplica *leader = &fetch->follower->partition->replicas[broker->id];
    const SimLog *log = &leader->log;
    if (leader->role != LEADING || leader->leader_epoch != fetch->leader_epoch ||
        !isr_follower(&leader->isr, asker->id))
        return;

    fetch->epoch_end = end_of_epoch(log, fetch->last_epoch);
    bool names_epoch = ibp_truncates_on_fetch(world.ibp) && fetch->last_epoch != NO_EPOCH;
    fetch->calls_for_truncation = fetch->asks_only_for_epoch ||
                                  (names_epoch && log_has_diverged(fetch->epoch_end, fetch->last_epoch, fetch->offset));
    if (!fetch->calls_for_truncation) {
        REQUIRE(fetch->offset <= log->end, "broker %d fetches %s from %d, which is past the end of the leader's log",
                asker->id, leader->partition->name, (int)fetch->offset);
        bool is_alive = replica_list_contains(&broker->live_peers, asker->id);
        leader->last_heard_ms = agenda_now_ms();
        leader_step(leader, (IsrEvent){ISR_FOLLOWER_FETCHED, .fetched = {asker->id, is_alive, 0, fetch->offset}});
        fetch->record_count = MIN(log->end - fetch->offset, MAX_RECORDS_FETCHED);
        memcpy(fetch->records, log->records + fetch->offset, fetch->record_count * sizeof(SimRecord));
        fetch->high_watermark = log->high_watermark;
    }
    network_send(broker, asker, take_answer, fetch);
}

void follower_poll(SimReplica *replica)
{
    if (replica->fetch && agenda_now_ms() < replica->fetch->deadline_ms)
        return;
    int32_t last_epoch = epochs_latest(&replica->log.epochs);
    if (replica->needs_truncation && last_epoch == NO_EPOCH)
        truncate_to_leader(replica, (EpochEnd){NO_EPOCH, -1});
    replica->fetch = HISTORY_NEW(Fetch, replica, agenda_now_ms() + REQUEST_TIMEOUT_MS, replica->needs_truncation,
                                 replica->leader_epoch, last_epoch, replica->log.end);
    network_send(replica->broker, &world.brokers.items[replica->leader], serve, replica->fetch);
}

void follower_begin(SimReplica *replica)
{
    replica_change_role(replica, FOLLOWING);
    replica->needs_truncation = !ibp_truncates_on_fetch(world.ibp);
    follower_poll(replica);
}
