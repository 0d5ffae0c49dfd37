/* partition_leader.c - appends, the wait for their replication, and the driver of the ISR machine. */
#include "replica/partition_private.h"

#include "base/clock.h"
#include "base/logging.h"
#include "replica/isr_sender.h"
#include "storage/standing.h"

static void end_wait(CommitWaiter *waiter, KafkaError outcome, WakeupList *wakeups)
{
    list_unlink(&waiter->link);
    waiter->outcome = outcome;
    /* The waiter stays valid: its owner frees it only after partition_conclude_commit(), which needs our lock. */
    if (--*waiter->outstanding == 0)
        wakeup_list_add(wakeups, waiter->wakeup);
}

static KafkaError outcome_of_commit(const Partition *partition)
{
    return isr_maximal_has_quorum(&partition->isr) ? KAFKA_NONE : KAFKA_NOT_ENOUGH_REPLICAS_AFTER_APPEND;
}

static void release_commit_waiters(Partition *partition, WakeupList *wakeups)
{
    LIST_FOR_EACH (CommitWaiter, waiter, &partition->commit_waiters, link) {
        if (waiter->end_offset > partition->isr.high_watermark)
            break;
        end_wait(waiter, outcome_of_commit(partition), wakeups);
    }
}

void partition_fail_commit_waiters(Partition *partition, WakeupList *wakeups)
{
    LIST_FOR_EACH (CommitWaiter, waiter, &partition->commit_waiters, link)
        end_wait(waiter, KAFKA_NOT_LEADER_OR_FOLLOWER, wakeups);
}

void partition_await_commit(Partition *partition, CommitWaiter *waiter, uint32_t leadership)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    if (leadership != partition->role_changes) {
        end_wait(waiter, KAFKA_NOT_LEADER_OR_FOLLOWER, &wakeups);
        return;
    }
    ListLink *next = &partition->commit_waiters;
    while (next->previous != &partition->commit_waiters &&
           CONTAINER_OF(next->previous, CommitWaiter, link)->end_offset > waiter->end_offset)
        next = next->previous;
    list_append(next, &waiter->link);
    release_commit_waiters(partition, &wakeups);
}

KafkaError partition_conclude_commit(Partition *partition, CommitWaiter *waiter)
{
    LOCK_SCOPE(&partition->lock);
    if (!list_is_linked(&waiter->link))
        return waiter->outcome;
    list_unlink(&waiter->link);
    return KAFKA_REQUEST_TIMED_OUT;
}

static void perform(Partition *partition, IsrActions actions, WakeupList *wakeups)
{
    const Isr *isr = &partition->isr;
    if (actions.high_watermark_moved) {
        release_commit_waiters(partition, wakeups);
        partition_announce_commit(partition,
                                  (LogOffsets){.high_watermark = isr->high_watermark, .end = isr->end_offset}, wakeups);
    }
    if (actions.proposes)
        isr_sender_submit(partition->host->isr_sender, &(IsrProposal){.partition = partition,
                                                                      .topic_id = partition->topic_id,
                                                                      .previous = isr->committed.isr,
                                                                      .state = isr_proposal(isr)});
}

void partition_step_isr(Partition *partition, const IsrEvent *event, WakeupList *wakeups)
{
    mutex_assert_held(&partition->lock);
    IsrActions actions = isr_step(&partition->isr, event);
    if (actions.high_watermark_moved)
        log_set_high_watermark(partition->log, partition->isr.high_watermark);
    perform(partition, actions, wakeups);
}

void partition_secure_if_alone(Partition *partition)
{
    if (partition->isr.committed.isr.count == 1 && partition->isr.followers.count > 0)
        log_secure_soon(partition->log);
}

void partition_tell_isr(Partition *partition, IsrEvent event)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    event.now_ms = monotonic_ms();
    if (partition->role != ROLE_LEADER)
        return;
    partition_step_isr(partition, &event, &wakeups);
    if (event.kind == ISR_ANSWERED && event.answered.error == KAFKA_NONE)
        partition_secure_if_alone(partition);
}

bool partition_tell_of_silence(Partition *partition, int64_t silent_ms, int64_t session_timeout_ms)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    if (partition->role != ROLE_LEADER)
        return false;
    /* The fetches of an idle partition go unreported until a watch fires. */
    LIST_FOR_EACH (Watch, watch, &partition->watches, in_partition)
        if (watch->sees_uncommitted)
            watch_fire(watch, 0, &wakeups);
    bool was_cut_off = partition->isr.is_cut_off;
    IsrEvent event = {ISR_ZOOKEEPER_SILENT, monotonic_ms(), .silence = {silent_ms, session_timeout_ms}};
    partition_step_isr(partition, &event, &wakeups);
    return partition->isr.is_cut_off && !was_cut_off;
}

void partition_tick(Partition *partition)
{
    partition_tell_isr(partition, (IsrEvent){ISR_TICK});

    /* Retention moves the start of the log without telling anyone, and the watchers of an idle partition must hear. */
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    int64_t start = log_offsets(partition->log).start;
    if (start == partition->announced_start)
        return;
    partition->announced_start = start;
    LIST_FOR_EACH (Watch, watch, &partition->watches, in_partition)
        watch_fire(watch, 0, &wakeups);
}

static KafkaError check_writable(const Partition *partition, const AppendRequest *request)
{
    KafkaError error = partition_check_role(partition, NO_EPOCH, true);
    if (error == KAFKA_NONE && partition->isr.is_cut_off)
        return KAFKA_NOT_LEADER_OR_FOLLOWER;
    if (error == KAFKA_NONE && request->needs_quorum && !isr_has_quorum(&partition->isr))
        return KAFKA_NOT_ENOUGH_REPLICAS;
    return error;
}

KafkaError partition_take_permit(Partition *partition, const BatchHeader *header, TransactionPermit *permit)
{
    LOCK_SCOPE(&partition->lock);
    *permit = (TransactionPermit){.producer_id = header->producer_id, .leadership = partition->role_changes};
    return partition_check_role(partition, NO_EPOCH, true)
               ?: log_expect_in_transaction(partition->log, header, &permit->is_open, &permit->end_offset);
}

static KafkaError check_permit(const Partition *partition, const TransactionPermit *permit)
{
    if (!permit)
        return KAFKA_NONE;
    if (permit->leadership != partition->role_changes)
        return KAFKA_NOT_LEADER_OR_FOLLOWER;
    return log_has_marker_from(partition->log, permit->producer_id, permit->end_offset) ? KAFKA_INVALID_TXN_STATE
                                                                                        : KAFKA_NONE;
}

static KafkaError append_valid(Partition *partition, const AppendRequest *request, ValidRecords *records, Arena *arena,
                               LogAppend *appended, uint32_t *leadership)
{
    g_auto(WakeupList) wakeups = {0};
    LOCK_SCOPE(&partition->lock);
    KafkaError error = check_writable(partition, request) ?: check_permit(partition, request->permit);
    if (error != KAFKA_NONE)
        return error;

    bool is_alone = partition->isr.followers.count == 0;
    error = log_append_as_leader(partition->log, records, partition->leader_epoch, is_alone, arena, appended);
    *leadership = partition->role_changes;
    if (error != KAFKA_NONE || appended->is_duplicate)
        return error;

    partition_announce_append(partition, records->bytes.size, &wakeups);
    IsrEvent event = {ISR_APPENDED, .end_offset = appended->offsets.end};
    if (is_alone) {
        /* The log has moved its own high watermark, and there is nobody to time. */
        perform(partition, isr_step(&partition->isr, &event), &wakeups);
    } else {
        event.now_ms = monotonic_ms();
        partition_step_isr(partition, &event, &wakeups);
    }
    appended->offsets.high_watermark = partition->isr.high_watermark;
    return KAFKA_NONE;
}

/* A client that has come to the wrong broker must hear that, rather than what is wrong with its records. */
static KafkaError append_nothing(Partition *partition, const AppendRequest *request, KafkaError invalidity,
                                 AppendResult *result)
{
    LOCK_SCOPE(&partition->lock);
    KafkaError error = check_writable(partition, request);
    if (error != KAFKA_NONE)
        result->refusal = (RecordRefusal){0};
    else if (result->refusal.shows_log_start_offset)
        result->log_start_offset = log_offsets(partition->log).start;
    result->is_committed = true;
    return error ?: invalidity;
}

/* Kafka expects the others in normal running. It does not count them as failures, nor tell the log's start with them.
 */
static bool is_unexpected(KafkaError error)
{
    return error != KAFKA_NONE && error != KAFKA_NOT_LEADER_OR_FOLLOWER && error != KAFKA_MESSAGE_TOO_LARGE &&
           error != KAFKA_RECORD_LIST_TOO_LARGE && error != KAFKA_CORRUPT_MESSAGE && error != KAFKA_STORAGE_ERROR;
}

static KafkaError validate_and_append(Partition *partition, const AppendRequest *request, Arena *arena,
                                      AppendResult *result)
{
    *result = (AppendResult){.first_offset = -1, .log_append_time_ms = -1, .log_start_offset = -1};
    RecordRules rules = log_config(partition->log).record_rules;
    rules.now_ms = wall_ms();
    rules.is_from_coordinator = request->is_from_coordinator;

    ValidRecords records;
    LogAppend appended = {0};
    KafkaError error = records_validate(&rules, request->produce_version, partition->label, request->records, arena,
                                        &records, &result->refusal);
    if (error != KAFKA_NONE || records.offset_count == 0)
        return append_nothing(partition, request, error, result);

    error = append_valid(partition, request, &records, arena, &appended, &result->leadership);
    result->wants_flush = error == KAFKA_NONE && appended.wants_flush;
    if (result->wants_flush && !request->caller_flushes)
        error = log_flush(partition->log);
    if (error != KAFKA_NONE) {
        /* As from Kafka, the client gets only the code. */
        if (appended.error_message.data)
            LOG_LIMITED(LEVEL_INFO, "Refusing a batch: %.*s", STR_ARGS(appended.error_message));
        if (is_unexpected(error))
            result->log_start_offset = log_offsets(partition->log).start;
        return error;
    }

    traffic_count(partition->traffic, TRAFFIC_RECORDS_IN, (uint64_t)records.offset_count);
    traffic_count(partition->traffic, TRAFFIC_BYTES_IN, records.bytes.size);
    result->first_offset = appended.first_offset;
    result->log_append_time_ms = appended.log_append_time_ms;
    result->log_start_offset = appended.offsets.start;
    result->end_offset = appended.last_offset + 1;
    result->is_committed = appended.offsets.high_watermark >= result->end_offset;
    return KAFKA_NONE;
}

KafkaError partition_append(Partition *partition, const AppendRequest *request, Arena *arena, AppendResult *result)
{
    KafkaError error = validate_and_append(partition, request, arena, result);
    traffic_count(partition->traffic, TRAFFIC_PRODUCES, 1);
    if (is_unexpected(error))
        traffic_count(partition->traffic, TRAFFIC_FAILED_PRODUCES, 1);
    return error;
}
