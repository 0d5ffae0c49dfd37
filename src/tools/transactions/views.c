/* views.c - kafka-transactions list, describe and describe-producers. */
#include "base/clock.h"
#include "base/error.h"
#include "tools/transactions/transactions.h"

bool transactions_list(const Inquiry *inquiry, GError **error)
{
    static const Field fields[] = {
        {"TransactionalId", "transactional_id"},
        {"Coordinator", "coordinator"},
        {"ProducerId", "producer_id"},
        {"TransactionState", "state"},
        {0},
    };
    ListTransactionsRequest filter = {.duration_filter = -1};
    if (!options_get_number(inquiry->options, "duration-filter", INT64_MIN, INT64_MAX, &filter.duration_filter, error))
        return false;
    const GArray *known = inquire_transactions(inquiry, &filter, error);
    if (!known)
        return false;

    json_t *rows = json_array();
    for (guint i = 0; i < known->len; i++) {
        const KnownTransaction *each = &g_array_index(known, KnownTransaction, i);
        json_array_append_new(rows, json_pack("[oioo]", json_of_text(each->listed.transactional_id), each->coordinator,
                                              json_integer(each->listed.producer_id),
                                              json_of_text(each->listed.transaction_state)));
    }
    inquiry_report(inquiry, fields, rows);
    return true;
}

static json_t *partition_names(const DescribedTransaction *described, Arena *arena)
{
    json_t *names = json_array();
    FOR_EACH (topic, described->topics)
        FOR_EACH (index, topic->partitions)
            json_array_append_new(names, json_of_text(arena_printf(arena, "%.*s-%d", STR_ARGS(topic->topic), *index)));
    return names;
}

bool transactions_describe(const Inquiry *inquiry, GError **error)
{
    static const Field fields[] = {
        {"CoordinatorId", "coordinator"},
        {"TransactionalId", "transactional_id"},
        {"ProducerId", "producer_id"},
        {"ProducerEpoch", "producer_epoch"},
        {"TransactionState", "state"},
        {"TransactionTimeoutMs", "timeout_ms"},
        {"CurrentTransactionStartTimeMs", "start_time_ms", "None"},
        {"TransactionDurationMs", "duration_ms", "None"},
        {"TopicPartitions", "partitions"},
        {0},
    };
    if (!options_require(inquiry->options, "transactional-id", error))
        return false;
    const char *id = options_get(inquiry->options, "transactional-id");
    const DescribedTransaction *described = inquire_transaction(inquiry, str_of(id), error);
    if (!described)
        return false;
    if (described->error_code)
        return fail(error, ERROR_CONFIG, CAUSE("The transactional-id `%s` is not known", id),
                    REMEDY("kafka-transactions.sh list shows those that are."));

    int64_t start_ms = described->transaction_start_time_ms;
    inquiry_report(inquiry, fields,
                   json_pack("[[iooioiooo]]", admin_client_last_coordinator(inquiry->admin)->node_id,
                             json_of_text(str_of(id)), json_integer(described->producer_id), described->producer_epoch,
                             json_of_text(described->transaction_state), described->transaction_timeout_ms,
                             json_of_count(start_ms), start_ms < 0 ? json_null() : json_integer(wall_ms() - start_ms),
                             partition_names(described, inquiry->arena)));
    return true;
}

bool transactions_describe_producers(const Inquiry *inquiry, GError **error)
{
    static const Field fields[] = {
        {"ProducerId", "producer_id"},
        {"ProducerEpoch", "producer_epoch"},
        {"LatestCoordinatorEpoch", "coordinator_epoch", "-1"},
        {"LastSequence", "last_sequence", "-1"},
        {"LastTimestamp", "last_timestamp", "-1"},
        {"CurrentTransactionStartOffset", "start_offset", "None"},
        {0},
    };
    Position partition;
    int64_t broker_id = ITS_LEADER;
    g_autoptr(GArray) producers = g_array_new(false, false, sizeof(ProducerInPartition));
    if (!inquire_partition(inquiry, &partition.name, error) ||
        !options_get_number(inquiry->options, "broker-id", 0, INT32_MAX, &broker_id, error) ||
        !inquire_producers(inquiry, (PositionArray){&partition, 1}, (int32_t)broker_id, producers, error))
        return false;

    json_t *rows = json_array();
    for (guint i = 0; i < producers->len; i++) {
        const ActiveProducer *state = &g_array_index(producers, ProducerInPartition, i).state;
        json_array_append_new(rows, json_pack("[oioooo]", json_integer(state->producer_id), state->producer_epoch,
                                              json_of_count(state->coordinator_epoch),
                                              json_of_count(state->last_sequence), json_of_count(state->last_timestamp),
                                              json_of_count(state->current_txn_start_offset)));
    }
    inquiry_report(inquiry, fields, rows);
    return true;
}
