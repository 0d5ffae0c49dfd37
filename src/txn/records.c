#include "txn/records.h"

/* Kafka writes no other in ZooKeeper mode, at any inter-broker version, and every release since 0.11 reads it. */
enum { STORED_VERSION = 0 };

void write_txn_record(BatchBuilder *batch, Str transactional_id, const TxnRecord *record, int64_t timestamp,
                      Arena *arena)
{
    TransactionLogValue value = {
        .producer_id = record->producer.id,
        .producer_epoch = record->producer.epoch,
        .transaction_timeout_ms = record->timeout_ms,
        .transaction_status = (int8_t)record->state,
        .transaction_last_update_timestamp_ms = record->update_timestamp,
        .transaction_start_timestamp_ms = record->start_timestamp,
    };
    ARENA_ARRAY_RESERVE(arena, &value.transaction_partitions, record->partitions.count);
    value.transaction_partitions.is_null = record->state == TXN_EMPTY;
    for (size_t next = 0; next < record->partitions.count;) {
        Str topic = record->partitions.items[next].topic;
        ARRAY_PUSH(&value.transaction_partitions,
                   (StoredTransactionTopic){topic, partition_set_take_topic(record->partitions, &next, arena)});
    }
    g_auto(Buffer) scratch = {0};
    batch_add_formatted(
        batch, &scratch, timestamp,
        (Formatted){&TransactionLogKey_format, STORED_VERSION, &(TransactionLogKey){transactional_id}},
        (Formatted){&TransactionLogValue_format, STORED_VERSION, record->state == TXN_DEAD ? NULL : &value});
}

static const char *find_contradiction(const TransactionLogValue *value)
{
    if (value->transaction_status < TXN_EMPTY || value->transaction_status >= TXN_DEAD)
        return "the state is none that is stored";
    if (value->producer_id < 0 || value->producer_epoch < 0 || value->transaction_timeout_ms < 0)
        return "the producer id, its epoch or the timeout is negative";
    return NULL;
}

static PartitionSet read_partitions(const TransactionLogValue *value, Arena *arena)
{
    size_t count = 0;
    FOR_EACH (topic, value->transaction_partitions)
        count += topic->partition_ids.count;
    PartitionSet partitions;
    ARENA_ARRAY_RESERVE(arena, &partitions, count);
    FOR_EACH (topic, value->transaction_partitions)
        FOR_EACH (number, topic->partition_ids)
            ARRAY_PUSH(&partitions, (TopicPartition){topic->topic, *number});
    topic_partitions_normalize(&partitions);
    return partitions;
}

static TxnRecord read_value(const TransactionLogValue *value, Arena *arena)
{
    TxnState state = (TxnState)value->transaction_status;
    bool is_open = state == TXN_ONGOING || state == TXN_PREPARE_COMMIT || state == TXN_PREPARE_ABORT;
    return (TxnRecord){
        .state = state,
        .producer = {value->producer_id, value->producer_epoch},
        .timeout_ms = value->transaction_timeout_ms,
        .start_timestamp = value->transaction_start_timestamp_ms,
        .update_timestamp = value->transaction_last_update_timestamp_ms,
        .partitions = is_open ? read_partitions(value, arena) : (PartitionSet){0},
        .predecessor = NO_PRODUCER_LIFE,
    };
}

static void replay_record(RecordReader *reader, const BatchHeader *header, const Record *record)
{
    TxnReplay *replay = CONTAINER_OF(reader, TxnReplay, reader);
    TransactionLogKey key;
    TransactionLogValue value;
    if (header->is_control ||
        !reader_decode(reader, record, &TransactionLogKey_format, &key, &TransactionLogValue_format, &value))
        return;
    if (!record->value.data) {
        g_hash_table_remove(replay->transactions, &key.transactional_id);
        return;
    }
    const char *contradiction = find_contradiction(&value);
    if (contradiction) {
        reader_reject(reader, record, contradiction);
        return;
    }
    Transaction *transaction = g_hash_table_lookup(replay->transactions, &key.transactional_id);
    if (!transaction) {
        transaction = transaction_new(key.transactional_id, replay->rules);
        g_hash_table_insert(replay->transactions, &transaction->id, transaction);
    }
    TxnRecord stored = read_value(&value, &reader->arena);
    transaction_restore(transaction, &stored, record->offset + 1);
}

TxnReplay txn_replay_new(const TxnRules *rules, const char *label)
{
    return (TxnReplay){{label, replay_record},
                       rules,
                       g_hash_table_new_full(str_key_hash, str_key_equal, NULL, (GDestroyNotify)transaction_free)};
}

void txn_replay_clear(TxnReplay *replay)
{
    g_hash_table_unref(replay->transactions);
    arena_release(&replay->reader.arena);
}
