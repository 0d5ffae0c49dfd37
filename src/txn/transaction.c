#include "txn/transaction.h"

#include "base/clock.h"
#include "base/invariant.h"

enum { RETRY_INTERVAL_MS = 50, NOT_STARTED = -1 };

#define FROM(state) (1U << (state))
#define FROM_IDLE (FROM(TXN_EMPTY) | FROM(TXN_COMPLETE_COMMIT) | FROM(TXN_COMPLETE_ABORT))

static const unsigned LEGAL_MOVES[] = {
    [TXN_EMPTY] = FROM_IDLE | FROM(TXN_DEAD),
    [TXN_ONGOING] = FROM_IDLE | FROM(TXN_ONGOING),
    [TXN_PREPARE_COMMIT] = FROM(TXN_ONGOING),
    [TXN_PREPARE_ABORT] = FROM(TXN_ONGOING),
    [TXN_COMPLETE_COMMIT] = FROM(TXN_PREPARE_COMMIT),
    [TXN_COMPLETE_ABORT] = FROM(TXN_PREPARE_ABORT),
    [TXN_DEAD] = FROM_IDLE,
};

typedef struct {
    Transaction *transaction;
    const TxnEvent *event;
    TxnActions actions;
} Step;

Transaction *transaction_new(Str id, const TxnRules *rules)
{
    Transaction *transaction = g_new(Transaction, 1);
    *transaction = (Transaction){
        .id = str_copy(id),
        .rules = rules,
        .latest = {TXN_DEAD, NO_PRODUCER_LIFE, .predecessor = NO_PRODUCER_LIFE},
        .wake_ms = NO_DEADLINE,
    };
    list_init(&transaction->waiters);
    return transaction;
}

void transaction_free(Transaction *transaction)
{
    str_free(&transaction->id);
    g_free(transaction->latest.partitions.items);
    g_free(transaction->markers);
    g_free(transaction);
}

void transaction_restore(Transaction *transaction, const TxnRecord *record, int64_t end_offset)
{
    g_autofree TopicPartition *replaced = transaction->latest.partitions.items; /* the record may point into it */
    transaction->latest = *record;
    transaction->latest.partitions = partition_set_copy(record->partitions);
    transaction->end_offset = end_offset;

    g_free(transaction->markers);
    transaction->unwritten_count = transaction_is_prepared(transaction) ? record->partitions.count : 0;
    transaction->markers = g_new0(MarkerProgress, transaction->unwritten_count);
}

/* Returns the record, for the caller to change further. */
static TxnRecord *propose(Step *step, TxnState state)
{
    const TxnRecord *latest = &step->transaction->latest;
    INVARIANT(LEGAL_MOVES[state] & FROM(latest->state));
    TxnRecord *record = arena_copy(step->event->arena, latest, sizeof *latest);
    record->state = state;
    record->update_timestamp = step->event->wall_ms;
    step->actions.record = record;
    return record;
}

/* So that the ticks of many transactions fall together. */
static int64_t next_multiple(int64_t after_ms, int64_t interval_ms)
{
    return (after_ms / interval_ms + 1) * interval_ms;
}

static void retry_soon(Step *step)
{
    step->transaction->wake_ms = next_multiple(step->event->now_ms, RETRY_INTERVAL_MS);
}

static bool is_same(ProducerLife a, ProducerLife b)
{
    return a.id == b.id && a.epoch == b.epoch;
}

/* The markers carry the new epoch, and so shut the old one out of every partition that it was writing to. */
static void abort_and_fence(Step *step)
{
    TxnRecord *record = propose(step, TXN_PREPARE_ABORT);
    record->producer.epoch = (int16_t)MIN(record->producer.epoch + 1, INT16_MAX);
    record->predecessor = NO_PRODUCER_LIFE;
}

static void grant_epoch(Step *step)
{
    const TxnEvent *event = step->event;
    const TxnRecord *latest = &step->transaction->latest;
    bool needs_id = latest->state == TXN_DEAD || latest->producer.epoch >= LAST_GRANTED_EPOCH;
    if (needs_id && !event->fresh_producer_id) {
        step->actions.needs_producer_id = true;
        return;
    }
    TxnRecord *record = propose(step, TXN_EMPTY);
    record->producer = needs_id ? (ProducerLife){*event->fresh_producer_id, 0}
                                : (ProducerLife){latest->producer.id, (int16_t)(latest->producer.epoch + 1)};
    record->predecessor = event->producer;
    record->timeout_ms = event->timeout_ms;
    record->start_timestamp = NOT_STARTED;
}

static KafkaError on_init(Step *step)
{
    const TxnRecord *latest = &step->transaction->latest;
    ProducerLife claim = step->event->producer;
    bool is_newcomer = is_same(claim, NO_PRODUCER_LIFE);
    if (!is_newcomer && latest->state != TXN_DEAD && !is_same(claim, latest->producer))
        return is_same(claim, latest->predecessor) ? KAFKA_NONE : KAFKA_PRODUCER_FENCED;

    if (transaction_is_prepared(step->transaction))
        return KAFKA_CONCURRENT_TRANSACTIONS;
    if (latest->state == TXN_ONGOING) {
        abort_and_fence(step);
        return KAFKA_CONCURRENT_TRANSACTIONS;
    }
    grant_epoch(step);
    return KAFKA_NONE;
}

static KafkaError check_producer(const Step *step)
{
    const TxnRecord *latest = &step->transaction->latest;
    if (latest->state == TXN_DEAD || step->event->producer.id != latest->producer.id)
        return KAFKA_INVALID_PRODUCER_ID_MAPPING;
    return step->event->producer.epoch == latest->producer.epoch ? KAFKA_NONE : KAFKA_PRODUCER_FENCED;
}

static KafkaError check_may_write(const Step *step)
{
    return check_producer(step)
               ?: transaction_is_prepared(step->transaction) ? KAFKA_CONCURRENT_TRANSACTIONS
                                                             : KAFKA_NONE;
}

static KafkaError on_add(Step *step)
{
    KafkaError error = check_may_write(step);
    if (error != KAFKA_NONE)
        return error;
    const TxnRecord *latest = &step->transaction->latest;
    step->transaction->connection = MAX(step->transaction->connection, step->event->connection);
    PartitionSet all = partition_set_union(latest->partitions, step->event->partitions, step->event->arena);
    if (latest->state == TXN_ONGOING && all.count == latest->partitions.count)
        return KAFKA_NONE;
    TxnRecord *record = propose(step, TXN_ONGOING);
    record->partitions = all;
    if (latest->state != TXN_ONGOING)
        record->start_timestamp = step->event->wall_ms;
    return KAFKA_NONE;
}

static KafkaError on_verify(Step *step)
{
    const TxnEvent *event = step->event;
    KafkaError error = check_may_write(step);
    for (size_t i = 0; error == KAFKA_NONE && i < event->partitions.count; i++) {
        bool is_added = partition_set_find(step->transaction->latest.partitions, event->partitions.items[i]);
        event->outcomes[i] = is_added ? KAFKA_NONE : KAFKA_TRANSACTION_ABORTABLE;
    }
    return error;
}

/* A repeat succeeds as the first request did: as soon as the decision is replicated, markers or no markers. */
static KafkaError on_end(Step *step)
{
    KafkaError error = check_producer(step);
    if (error != KAFKA_NONE)
        return error;
    TxnState state = step->transaction->latest.state;
    TxnState prepared = step->event->commits ? TXN_PREPARE_COMMIT : TXN_PREPARE_ABORT;
    TxnState complete = step->event->commits ? TXN_COMPLETE_COMMIT : TXN_COMPLETE_ABORT;
    /* Nothing in the request says which transaction it is for. But a producer that gave up on it has reconnected. */
    if (state == TXN_ONGOING && step->event->connection < step->transaction->connection)
        return KAFKA_NETWORK_EXCEPTION;
    if (state == TXN_ONGOING)
        propose(step, prepared);
    else if (state != prepared && state != complete)
        return KAFKA_INVALID_TXN_STATE;
    return KAFKA_NONE;
}

static void plan_tick(Step *step)
{
    Transaction *transaction = step->transaction;
    if (transaction_is_prepared(transaction))
        retry_soon(step);
    else if (transaction->latest.state == TXN_ONGOING)
        transaction->wake_ms = next_multiple(transaction->timeout_at_ms, transaction->rules->timeout_check_interval_ms);
    else
        transaction->wake_ms = NO_DEADLINE;
}

static void on_appended(Step *step)
{
    Transaction *transaction = step->transaction;
    if (transaction->latest.state != TXN_ONGOING)
        transaction->timeout_at_ms = step->event->now_ms + step->event->record->timeout_ms;
    transaction_restore(transaction, step->event->record, step->event->end_offset);
    plan_tick(step);
}

/* Another broker's clock said when it began. However wrong that was, it has no more than its whole timeout left. */
static void on_loaded(Step *step)
{
    const TxnRecord *latest = &step->transaction->latest;
    int64_t wall_ms = step->event->wall_ms;
    int64_t age_ms = wall_ms - CLAMP(latest->start_timestamp, wall_ms - latest->timeout_ms, wall_ms);
    step->transaction->timeout_at_ms = step->event->now_ms + latest->timeout_ms - age_ms;
    plan_tick(step);
}

static void complete(Step *step)
{
    bool commits = step->transaction->latest.state == TXN_PREPARE_COMMIT;
    propose(step, commits ? TXN_COMPLETE_COMMIT : TXN_COMPLETE_ABORT)->partitions = (PartitionSet){0};
    retry_soon(step); /* in case the append fails */
}

static void send_due_markers(Step *step)
{
    Transaction *transaction = step->transaction;
    PartitionSet partitions = transaction->latest.partitions;
    ARENA_ARRAY_RESERVE(step->event->arena, &step->actions.markers, transaction->unwritten_count);
    for (size_t i = 0; i < partitions.count; i++) {
        if (transaction->markers[i] != MARKER_DUE)
            continue;
        transaction->markers[i] = MARKER_SENT;
        ARRAY_PUSH(&step->actions.markers, partitions.items[i]);
    }
    transaction->wake_ms = NO_DEADLINE;
}

static void on_tick(Step *step)
{
    Transaction *transaction = step->transaction;
    if (transaction->latest.state == TXN_ONGOING && step->event->now_ms > transaction->timeout_at_ms) {
        abort_and_fence(step);
        retry_soon(step);
    }
    if (!transaction_is_prepared(transaction))
        return;
    /* Until the decision is replicated, another coordinator could still make the opposite one. */
    if (step->event->high_watermark < transaction->end_offset)
        retry_soon(step);
    else if (transaction->unwritten_count > 0)
        send_due_markers(step);
    else
        complete(step);
}

/* The last three say that the partition has no such transaction open, and never will: trying again cannot help. */
static bool settles_marker(KafkaError outcome)
{
    return outcome == KAFKA_NONE || outcome == KAFKA_INVALID_PRODUCER_EPOCH ||
           outcome == KAFKA_UNSUPPORTED_FOR_MESSAGE_FORMAT || outcome == KAFKA_UNSUPPORTED_VERSION;
}

static void on_marker_answered(Step *step)
{
    Transaction *transaction = step->transaction;
    const TopicPartition *name = partition_set_find(transaction->latest.partitions, step->event->partitions.items[0]);
    INVARIANT(name && transaction_is_prepared(transaction));
    MarkerProgress *progress = &transaction->markers[name - transaction->latest.partitions.items];
    INVARIANT(*progress == MARKER_SENT);
    *progress = settles_marker(step->event->outcome) ? MARKER_WRITTEN : MARKER_DUE;
    if (*progress == MARKER_DUE)
        retry_soon(step);
    else if (--transaction->unwritten_count == 0)
        complete(step);
}

static void on_expire(Step *step)
{
    const Transaction *transaction = step->transaction;
    if ((FROM(transaction->latest.state) & FROM_IDLE) &&
        transaction->latest.update_timestamp <= step->event->wall_ms - transaction->rules->id_expiration_ms)
        propose(step, TXN_DEAD);
}

TxnActions transaction_step(Transaction *transaction, const TxnEvent *event)
{
    Step step = {transaction, event};
    switch (event->kind) {
    case TXN_INIT:
        step.actions.answer = on_init(&step);
        break;
    case TXN_ADD:
        step.actions.answer = on_add(&step);
        break;
    case TXN_VERIFY:
        step.actions.answer = on_verify(&step);
        break;
    case TXN_END:
        step.actions.answer = on_end(&step);
        break;
    case TXN_APPENDED:
        on_appended(&step);
        break;
    case TXN_LOADED:
        on_loaded(&step);
        break;
    case TXN_TICK:
        on_tick(&step);
        break;
    case TXN_MARKER_ANSWERED:
        on_marker_answered(&step);
        break;
    case TXN_EXPIRE:
        on_expire(&step);
        break;
    }
    INVARIANT(transaction->latest.partitions.count == 0 || !(FROM(transaction->latest.state) & FROM_IDLE));
    INVARIANT(transaction->latest.state != TXN_ONGOING || transaction->wake_ms != NO_DEADLINE);
    return step.actions;
}
