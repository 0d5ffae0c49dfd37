/* partition.c - a partition's life and its changes of role. */
#include "replica/partition_private.h"

#include "base/clock.h"
#include "base/invariant.h"
#include "storage/standing.h"

Partition *partition_new(const PartitionHost *host, TopicPartition name, Log *log)
{
    char *label = g_strdup_printf("%.*s-%d", TOPIC_PARTITION_ARGS(name));
    Partition *partition = g_new(Partition, 1);
    *partition = (Partition){
        .host = host,
        .label = label,
        .name = {{label, name.topic.size}, name.partition},
        .log = log,
        .traffic = traffic_hold_topic(host->traffic, name.topic),
        .lock = MUTEX_INIT(LOCK_PARTITION),
        .leader = NO_LEADER,
        .leader_epoch = NO_EPOCH,
        .topic_id = log_topic_id(log),
        .has_stale_watermark = log_standing(log) != STANDING_INTACT,
        .doubt.standing = log_standing(log),
    };
    refcount_init(&partition->refs);
    list_init(&partition->commit_waiters);
    list_init(&partition->watches);
    list_init(&partition->start_watches);
    return partition;
}

Partition *partition_ref(Partition *partition)
{
    refcount_take(&partition->refs);
    return partition;
}

void partition_unref(Partition *partition)
{
    if (!refcount_drop(&partition->refs))
        return;
    INVARIANT(list_is_empty(&partition->commit_waiters) && list_is_empty(&partition->watches));
    isr_clear(&partition->isr);
    log_unref(partition->log);
    traffic_release_topic(partition->host->traffic, partition->traffic);
    g_free(partition->label);
    g_free(partition);
}

TopicPartition partition_name(const Partition *partition)
{
    return partition->name;
}

Log *partition_log(const Partition *partition)
{
    return partition->log;
}

LogConfig partition_config(const Partition *partition)
{
    return log_config(partition->log);
}

CurrentLeader partition_current_leader(Partition *partition)
{
    LOCK_SCOPE(&partition->lock);
    return (CurrentLeader){partition->leader, partition->leader_epoch};
}

uint32_t partition_leadership(const Partition *partition)
{
    return partition->role_changes;
}

KafkaError partition_check_role(const Partition *partition, int32_t current_leader_epoch, bool needs_leader)
{
    mutex_assert_held(&partition->lock);
    if (partition->role == ROLE_OFFLINE)
        return KAFKA_STORAGE_ERROR;
    if (partition->role == ROLE_DELETED)
        return KAFKA_NOT_LEADER_OR_FOLLOWER;
    if (current_leader_epoch != NO_EPOCH && current_leader_epoch != partition->leader_epoch)
        return current_leader_epoch < partition->leader_epoch ? KAFKA_FENCED_LEADER_EPOCH : KAFKA_UNKNOWN_LEADER_EPOCH;
    return needs_leader && partition->role != ROLE_LEADER ? KAFKA_NOT_LEADER_OR_FOLLOWER : KAFKA_NONE;
}

static void change_role(Partition *partition, Role role, int32_t leader, int32_t leader_epoch, WakeupList *wakeups)
{
    /* A leader that stays one has not truncated, so what waits for replication may go on waiting. */
    if (role != ROLE_LEADER || partition->role != ROLE_LEADER)
        partition->role_changes++;
    if (role != ROLE_LEADER)
        partition_fail_commit_waiters(partition, wakeups);
    isr_clear(&partition->isr);
    partition->has_fetched = false;
    partition->leaders_high_watermark = 0;
    partition->role = role;
    partition->leader = leader;
    partition->leader_epoch = leader_epoch;
    LIST_FOR_EACH (Watch, watch, &partition->watches, in_partition)
        watch_fire(watch, WATCH_URGENT, wakeups);
    partition_announce_starts(partition, wakeups);
}

void partition_lead(Partition *partition, const PartitionState *state, const ReplicaList *replicas,
                    int32_t adding_count)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    change_role(partition, ROLE_LEADER, state->leader, state->leader_epoch, &wakeups);
    log_begin_epoch(partition->log, state->leader_epoch);
    partition->has_stale_watermark = false;
    partition->adding_count = adding_count;

    LogOffsets offsets = log_offsets(partition->log);
    int64_t now_ms = monotonic_ms();
    isr_init(&partition->isr, &(IsrTerms){.state = state,
                                          .replicas = replicas,
                                          .min_insync_replicas = log_config(partition->log).min_insync_replicas,
                                          .max_lag_ms = partition->host->max_lag_ms,
                                          .end_offset = offsets.end,
                                          .high_watermark = offsets.high_watermark,
                                          .now_ms = now_ms});
    partition_step_isr(partition, &(IsrEvent){ISR_TICK, now_ms}, &wakeups);
    partition_secure_if_alone(partition);
}

DoubtReply partition_weigh_order(Partition *partition, const DoubtOrder *order)
{
    LOCK_SCOPE(&partition->lock);
    DoubtReply reply = doubt_take_order(&partition->doubt, order);
    log_set_standing(partition->log, partition->doubt.standing);
    return reply;
}

void partition_step_down(Partition *partition, Role role, int32_t leader, int32_t leader_epoch)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    change_role(partition, role, leader, leader_epoch, &wakeups);
}

KafkaError partition_adopt_topic_id(Partition *partition, Uuid topic_id)
{
    KafkaError error = log_set_topic_id(partition->log, topic_id);
    LOCK_SCOPE(&partition->lock);
    if (error == KAFKA_NONE)
        partition->topic_id = topic_id;
    return error;
}

static void fire_for_new_bytes(Partition *partition, Watch *watch, WakeupList *wakeups)
{
    /* At least 1, since what was in the log at the start is not in the totals. */
    size_t gained = MAX(partition->appended_bytes - watch->bytes_seen, 1);
    watch->bytes_seen = partition->appended_bytes;
    watch_fire(watch, gained, wakeups);
}

void partition_announce_append(Partition *partition, size_t bytes, WakeupList *wakeups)
{
    partition->appended_bytes += bytes;
    LIST_FOR_EACH (Watch, watch, &partition->watches, in_partition)
        if (watch->sees_uncommitted)
            fire_for_new_bytes(partition, watch, wakeups);
}

void partition_announce_commit(Partition *partition, LogOffsets offsets, WakeupList *wakeups)
{
    if (offsets.high_watermark == offsets.end)
        partition->committed_bytes = partition->appended_bytes;
    LIST_FOR_EACH (Watch, watch, &partition->watches, in_partition) {
        /* A follower hears of the high watermark with its next answer, but is not woken for it. */
        if (watch->sees_uncommitted)
            watch_fire(watch, 0, wakeups);
        else
            fire_for_new_bytes(partition, watch, wakeups);
    }
}
