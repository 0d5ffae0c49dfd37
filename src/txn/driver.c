/* driver.c - steps transactions under their shard's lock, and performs their actions. */
#include "txn/driver.h"

#include "base/clock.h"
#include "base/logging.h"
#include "txn/records.h"

void txn_wake_waiters(Visit *visit, Transaction *transaction)
{
    LIST_FOR_EACH (TxnWaiter, waiter, &transaction->waiters, link) {
        wakeup_list_add(&visit->wakeups, waiter->wakeup);
        list_unlink(&waiter->link);
    }
}

static bool append(Visit *visit, const Transaction *transaction, const TxnRecord *record, int64_t timestamp)
{
    g_auto(BatchBuilder) batch =
        batch_builder_new(partition_config(visit->shard->partition).record_rules.magic, CODEC_NONE);
    write_txn_record(&batch, transaction->id, record, timestamp, visit->arena);
    visit_append(visit, &batch, true, visit->arena);

    KafkaError error = visit->write.error;
    bool is_too_large = error == KAFKA_MESSAGE_TOO_LARGE || error == KAFKA_RECORD_LIST_TOO_LARGE;
    if (error != KAFKA_NONE && error != KAFKA_NOT_LEADER_OR_FOLLOWER)
        LOG_LIMITED(LEVEL_WARN, "Cannot write the state of transactional id %.*s to %s: %s.%s",
                    STR_ARGS(transaction->id), visit->shard->label, kafka_error_name(error),
                    is_too_large ? " Raise max.message.bytes for " TRANSACTION_STATE_TOPIC "." : "");
    return error == KAFKA_NONE;
}

static void store(Visit *visit, Transaction *transaction, const TxnRecord *record, const TxnEvent *cause)
{
    if (!append(visit, transaction, record, cause->wall_ms))
        return;
    if (record->state == TXN_PREPARE_ABORT && cause->kind != TXN_END)
        LOG_LIMITED(LEVEL_INFO, "Aborting the transaction of %.*s, because %s", STR_ARGS(transaction->id),
                    cause->kind == TXN_INIT ? "a producer has started anew with that transactional id"
                                            : "it has been open for longer than its transaction.timeout.ms");
    transaction_step(transaction, &(TxnEvent){TXN_APPENDED, cause->now_ms, cause->wall_ms, cause->arena,
                                              .record = record, .end_offset = visit->write.end_offset});
    txn_wake_waiters(visit, transaction);
}

static void send_markers(Visit *visit, Transaction *transaction, PartitionSet names, const TxnEvent *cause)
{
    Shard *shard = visit->shard;
    MarkerOrder marker = {
        .producer = transaction->latest.producer,
        .commits = transaction->latest.state == TXN_PREPARE_COMMIT,
        .coordinator_epoch = shard->leader_epoch,
        .shard = shard,
        .unload_count = shard->unload_count,
        .transaction = transaction,
    };
    FOR_EACH (name, names) {
        marker.name = *name;
        if (!marker_sender_submit(txn_coordinator_of(shard)->sender, &marker, &visit->wakeups))
            transaction_step(transaction, &(TxnEvent){TXN_MARKER_ANSWERED, cause->now_ms, cause->wall_ms, cause->arena,
                                                      .partitions = {name, 1}, .outcome = KAFKA_NETWORK_EXCEPTION});
    }
}

TxnActions txn_visit_step(Visit *visit, Transaction *transaction, TxnEvent event)
{
    event.now_ms = monotonic_ms();
    event.wall_ms = wall_ms();
    event.arena = visit->arena;
    if (event.kind == TXN_TICK)
        event.high_watermark = log_offsets(partition_log(visit->shard->partition)).high_watermark;

    TxnActions actions = transaction_step(transaction, &event);
    if (actions.record)
        store(visit, transaction, actions.record, &event);
    if (actions.markers.count > 0)
        send_markers(visit, transaction, actions.markers, &event);
    shard_keep_time(visit->shard, &transaction->in_timers, transaction->wake_ms);
    return actions;
}

/* What a change of leader or a missing replica brings about, and a later try gets past. */
static bool is_routine(KafkaError outcome)
{
    return outcome == KAFKA_NONE || outcome == KAFKA_NOT_LEADER_OR_FOLLOWER || outcome == KAFKA_REQUEST_TIMED_OUT ||
           outcome == KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
}

void txn_note_marker_answer(const MarkerOrder *marker)
{
    g_auto(Arena) arena = {0};
    g_auto(Visit) visit = visit_begin(marker->shard, &arena);
    if (!marker_is_wanted(marker))
        return;
    if (!is_routine(marker->outcome))
        LOG_LIMITED(LEVEL_WARN, "%.*s-%d refused the marker that ends the transaction of %.*s: %s",
                    TOPIC_PARTITION_ARGS(marker->name), STR_ARGS(marker->transaction->id),
                    kafka_error_name(marker->outcome));
    TopicPartition name = marker->name;
    txn_visit_step(&visit, marker->transaction,
                   (TxnEvent){TXN_MARKER_ANSWERED, .partitions = {&name, 1}, .outcome = marker->outcome});
}
