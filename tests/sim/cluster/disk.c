/* disk.c - what a log loses, and what it can tell of that afterwards, as in src/storage/standing.c. */
#include "tests/sim/cluster/world.h"

void disk_delete_log(SimReplica *replica)
{
    epochs_clear(&replica->log.epochs);
    replica->log.end = replica->log.high_watermark = 0;
    replica->has_log = false;
    replica->doubt = (Doubt){0};
}

static void note_blow(SimReplica *replica, int64_t former_end)
{
    if (replica->log.end < former_end) {
        TRACE("broker %d: loses %s from offset %d on", replica->broker->id, replica->partition->name,
              (int)replica->log.end);
        history_count(LOGS_DAMAGED);
    }
    replica->partition->ledger.was_struck = true;
    check_forgive(replica->partition);
}

void disk_lose_tails(SimBroker *broker)
{
    FOR_EACH (partition, world.partitions) {
        SimReplica *replica = &(*partition)->replicas[broker->id];
        int64_t end = replica->log.end;
        if (!replica->has_log)
            continue;
        replica->log.end -= random_between(0, (int32_t)(random_chance(50) ? end : MIN(end, 3)));
        note_blow(replica, end);
    }
}

void disk_lose_everything(SimBroker *broker)
{
    FOR_EACH (partition, world.partitions) {
        SimReplica *replica = &(*partition)->replicas[broker->id];
        int64_t end = replica->log.end;
        if (!replica->has_log)
            continue;
        disk_delete_log(replica);
        note_blow(replica, end);
    }
}

/* After a crash, the checkpoint of the high watermark may be of any age. */
void disk_recover(SimReplica *replica, Standing standing)
{
    SimLog *log = &replica->log;
    Standing before = replica->doubt.standing;
    int64_t checkpoint = random_between(0, (int32_t)log->high_watermark);
    log->lost_watermark = MAX(checkpoint, before == STANDING_SHORT ? log->lost_watermark : 0);
    log->high_watermark = MIN(checkpoint, log->end);
    epochs_drop_from(&log->epochs, log->end);

    if (before > STANDING_KILLED)
        standing = MAX(standing, before == STANDING_SHORT ? STANDING_UNSURE : before);
    if (log->end < log->lost_watermark)
        standing = MAX(standing, STANDING_SHORT);
    replica->doubt = (Doubt){replica->has_log ? standing : STANDING_INTACT};
}

Testimony disk_testify(const SimReplica *replica)
{
    const SimLog *log = &replica->log;
    Standing standing = replica->doubt.standing;
    Testimony testimony = {
        .standing = (int8_t)standing,
        .leader_epoch = replica->leader_epoch,
        .end_offset = log->end,
        .committed_offset = MAX(log->high_watermark, standing == STANDING_SHORT ? log->lost_watermark : 0),
        .min_insync_replicas = replica->partition->topic->min_insync_replicas,
    };
    ARENA_ARRAY_RESERVE(&history_arena, &testimony.epochs, log->epochs.count);
    for (size_t i = 0; i < log->epochs.count && log->epochs.starts[i].start_offset < log->end; i++)
        ARRAY_PUSH(&testimony.epochs,
                   (TestifiedEpoch){log->epochs.starts[i].epoch, log->epochs.starts[i].start_offset});
    return testimony;
}
