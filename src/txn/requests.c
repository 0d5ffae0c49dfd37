/* requests.c - the requests that step a transaction, each on its connection's thread. */
#include "base/clock.h"
#include "shard/partitioning.h"
#include "txn/driver.h"

/* The next transaction usually begins while the markers of the last are still on their way. Waiting for them here is
 * quicker than CONCURRENT_TRANSACTIONS, after which a client sleeps for 20 ms or more. */
enum { MARKER_WAIT_MS = 500 };

/* What came of one step. */
typedef struct {
    TxnActions actions;
    Shard *shard;
    ProducerLife producer;
    Write write;     /* what the answer rests on */
    bool is_decided; /* by this step: the markers may go once the write is replicated */
} Attempt;

static KafkaError attempt_step(const TxnCaller *caller, Str id, const TxnEvent *event, TxnWaiter *waiter,
                               Attempt *attempt)
{
    TxnCoordinator *coordinator = caller->coordinator;
    g_auto(Visit) visit = {0};
    KafkaError error = shards_visit(coordinator->shards, caller->metadata, id, caller->arena, &visit);
    if (error != KAFKA_NONE)
        return error;
    GHashTable *table = visit.shard->entries;
    Transaction *known = g_hash_table_lookup(table, &id);
    Transaction *transaction = known ?: transaction_new(id, &coordinator->rules);

    TxnActions actions = txn_visit_step(&visit, transaction, *event);
    *attempt = (Attempt){actions, visit.shard, transaction->latest.producer,
                         .is_decided = actions.record && transaction_is_prepared(transaction)};
    if (!actions.record && actions.answer == KAFKA_NONE)
        visit_rely_on(&visit, transaction->end_offset, caller->arena);
    if (waiter && actions.answer == KAFKA_CONCURRENT_TRANSACTIONS && visit.write.error == KAFKA_NONE) {
        waiter->wakeup = caller->sleeper.wakeup(caller->sleeper.context);
        list_append(&transaction->waiters, &waiter->link);
    }

    if (!known && transaction->latest.state == TXN_DEAD)
        transaction_free(transaction);
    else if (!known)
        g_hash_table_insert(table, &transaction->id, transaction);
    visit_end(&visit);
    attempt->write = visit.write;
    return KAFKA_NONE;
}

static KafkaError await_replication(const TxnCaller *caller, Str id, const Attempt *attempt)
{
    int64_t timeout_ms = caller->coordinator->options.config->request_timeout_ms;
    KafkaError error = write_await(&attempt->write, &caller->sleeper, timeout_ms);
    if (error == KAFKA_NONE && attempt->is_decided) {
        /* The transaction's own tick would come to it, but later. */
        g_auto(Visit) visit = visit_begin(attempt->shard, caller->arena);
        Transaction *transaction = visit.shard->entries ? g_hash_table_lookup(visit.shard->entries, &id) : NULL;
        if (transaction)
            txn_visit_step(&visit, transaction, (TxnEvent){TXN_TICK});
    }
    return error == KAFKA_REQUEST_TIMED_OUT ? KAFKA_COORDINATOR_NOT_AVAILABLE
                                            : write_error_for_client(error, KAFKA_UNKNOWN_SERVER_ERROR);
}

static bool is_waiting(Shard *shard, const TxnWaiter *waiter)
{
    LOCK_SCOPE(&shard->lock);
    return list_is_linked(&waiter->link);
}

/* Ends the wait. False if the transaction has not moved by the deadline. */
static bool await_change(const TxnCaller *caller, Shard *shard, TxnWaiter *waiter, int64_t deadline_ms)
{
    while (is_waiting(shard, waiter) && caller->sleeper.sleep(caller->sleeper.context, deadline_ms))
        continue;
    LOCK_SCOPE(&shard->lock);
    bool has_changed = !list_is_linked(&waiter->link);
    list_unlink(&waiter->link);
    return has_changed;
}

/* Steps until there is an answer that may be given. `granted` may be NULL. */
static KafkaError serve(const TxnCaller *caller, Str id, TxnEvent event, ProducerLife *granted)
{
    if (!caller->coordinator->is_supported)
        return KAFKA_UNSUPPORTED_VERSION;
    if (id.size == 0)
        return KAFKA_INVALID_REQUEST;
    event.connection = caller->connection_number;
    int64_t fresh_producer_id, deadline_ms = deadline_after(MARKER_WAIT_MS);
    for (;;) {
        TxnWaiter waiter = {0};
        Attempt attempt;
        /* A write that is verified only after its transaction has ended must not pass as part of the next. */
        bool may_wait = event.kind != TXN_VERIFY && monotonic_ms() < deadline_ms;
        KafkaError error = attempt_step(caller, id, &event, may_wait ? &waiter : NULL, &attempt);
        if (error != KAFKA_NONE)
            return error;
        if (attempt.actions.needs_producer_id) {
            error = producer_ids_next(caller->coordinator->options.producer_ids, &fresh_producer_id);
            if (error != KAFKA_NONE)
                return error;
            event.fresh_producer_id = &fresh_producer_id;
            continue;
        }
        error = await_replication(caller, id, &attempt);
        bool has_changed = waiter.wakeup && await_change(caller, attempt.shard, &waiter, error ? 0 : deadline_ms);
        if (error != KAFKA_NONE || !has_changed) {
            if (granted)
                *granted = attempt.producer;
            return error ?: attempt.actions.answer;
        }
    }
}

KafkaError txn_init_producer(const TxnCaller *caller, const InitProducerIdRequest *in, InitProducerIdResponse *out)
{
    int32_t timeout_ms = in->transaction_timeout_ms;
    if (in->transactional_id.size > 0 &&
        (timeout_ms <= 0 || timeout_ms > caller->coordinator->options.config->transaction_max_timeout_ms))
        return KAFKA_INVALID_TRANSACTION_TIMEOUT;
    TxnEvent event = {TXN_INIT, .producer = {in->producer_id, in->producer_epoch}, .timeout_ms = timeout_ms};
    ProducerLife granted;
    KafkaError error = serve(caller, in->transactional_id, event, &granted);
    if (error == KAFKA_NONE) {
        out->producer_id = granted.id;
        out->producer_epoch = granted.epoch;
    }
    return error;
}

static PartitionSet list_partitions(const AddPartitionsTransaction *in, Arena *arena)
{
    size_t count = 0;
    FOR_EACH (topic, in->topics)
        count += topic->partitions.count;
    PartitionSet names;
    ARENA_ARRAY_RESERVE(arena, &names, count);
    FOR_EACH (topic, in->topics)
        FOR_EACH (number, topic->partitions)
            ARRAY_PUSH(&names, (TopicPartition){topic->name, *number});
    return names;
}

/* One partition that cannot be added keeps all of them out. */
static KafkaError check_partitions(const TxnCaller *caller, const AddPartitionsTransaction *in,
                                   const KafkaError *denials, KafkaError *outcome)
{
    KafkaError error = KAFKA_NONE;
    FOR_EACH (topic, in->topics) {
        KafkaError denial = denials ? denials[topic - in->topics.items] : KAFKA_NONE;
        FOR_EACH (number, topic->partitions) {
            bool exists = metadata_partition(caller->metadata, (TopicPartition){topic->name, *number}) != NULL;
            *outcome = denial ?: exists ? KAFKA_NONE : KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
            if (*outcome++ != KAFKA_NONE)
                error = KAFKA_OPERATION_NOT_ATTEMPTED;
        }
    }
    return error;
}

static AddPartitionsTopicResultArray add(const TxnCaller *caller, const AddPartitionsTransaction *in,
                                         const KafkaError *denials)
{
    TxnEvent event = {in->verify_only ? TXN_VERIFY : TXN_ADD, .producer = {in->producer_id, in->producer_epoch},
                      .partitions = list_partitions(in, caller->arena)};
    event.outcomes = ARENA_NEW_ARRAY(caller->arena, KafkaError, event.partitions.count);
    KafkaError error =
        check_partitions(caller, in, denials, event.outcomes) ?: serve(caller, in->transactional_id, event, NULL);

    const KafkaError *outcome = event.outcomes;
    AddPartitionsTopicResultArray results;
    ARENA_ARRAY_RESERVE(caller->arena, &results, in->topics.count);
    FOR_EACH (topic, in->topics) {
        AddPartitionsTopicResult *result = ARRAY_PUSH(&results, (AddPartitionsTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(caller->arena, &result->results_by_partition, topic->partitions.count);
        FOR_EACH (number, topic->partitions)
            ARRAY_PUSH(&result->results_by_partition, (AddPartitionsPartitionResult){*number, *outcome++ ?: error});
    }
    return results;
}

AddPartitionsTopicResultArray txn_add_client_partitions(const TxnCaller *caller, const AddPartitionsTransaction *in,
                                                        const KafkaError *denials)
{
    return add(caller, in, denials);
}

void txn_add_partitions(const TxnCaller *caller, const AddPartitionsToTxnRequest *in, AddPartitionsToTxnResponse *out)
{
    ARENA_ARRAY_RESERVE(caller->arena, &out->results_by_transaction, in->transactions.count);
    FOR_EACH (each, in->transactions)
        ARRAY_PUSH(&out->results_by_transaction,
                   (AddPartitionsResult){each->transactional_id, add(caller, each, NULL)});
}

KafkaError txn_add_offsets(const TxnCaller *caller, const AddOffsetsToTxnRequest *in)
{
    /* The producer's search for the group's coordinator, which creates the topic, may be yet to come. */
    const TopicMetadata *topic = metadata_topic(caller->metadata, STR(OFFSETS_TOPIC));
    int32_t planned_count = caller->coordinator->options.config->offsets_topic_num_partitions;
    TopicPartition name = {STR(OFFSETS_TOPIC), topic ? coordinator_partition_of(topic, in->group_id)
                                                     : coordinator_partition_among(planned_count, in->group_id)};
    TxnEvent event = {TXN_ADD, .producer = {in->producer_id, in->producer_epoch}, .partitions = {&name, 1}};
    return serve(caller, in->transactional_id, event, NULL);
}

KafkaError txn_end(const TxnCaller *caller, const EndTxnRequest *in)
{
    TxnEvent event = {TXN_END, .producer = {in->producer_id, in->producer_epoch}, .commits = in->committed};
    return serve(caller, in->transactional_id, event, NULL);
}
