/* hanging.c - kafka-transactions find-hanging and abort. A transaction hangs if it is open in a partition that its
 * coordinator does not count as part of it: no marker will come. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "tools/transactions/transactions.h"

enum { MINUTE_MS = 60 * 1000, DEFAULT_MAX_TIMEOUT_MINUTES = 15 };

static bool is_on_broker(const MetadataPartitionResult *partition, int64_t broker_id)
{
    FOR_EACH (replica, partition->replica_nodes)
        if (*replica == broker_id)
            return true;
    return broker_id == ITS_LEADER;
}

static bool choose_partitions(const Inquiry *inquiry, int64_t broker_id, PositionArray *partitions, GError **error)
{
    const char *only = options_get(inquiry->options, "topic");
    if (!only && broker_id == ITS_LEADER)
        return fail(
            error, ERROR_CONFIG,
            CAUSE("The `find-hanging` command requires either --topic or --broker-id to limit the scope of the search"),
            NO_REMEDY);
    if (options_has(inquiry->options, "partition")) {
        TopicPartition name;
        if (!inquire_partition(inquiry, &name, error))
            return false;
        positions_add(inquiry->arena, partitions, name, NO_OFFSET);
        return true;
    }
    if (only && leaders_count_partitions(inquiry->leaders, str_of(only)) == 0)
        return fail(error, ERROR_CONFIG, CAUSE("The topic %s does not exist", only), NO_REMEDY);
    FOR_EACH (topic, leaders_cluster(inquiry->leaders)->topics)
        FOR_EACH (partition, topic->partitions)
            if ((!only || str_equal(topic->name, str_of(only))) && is_on_broker(partition, broker_id))
                positions_add(inquiry->arena, partitions, (TopicPartition){topic->name, partition->partition_index},
                              NO_OFFSET);
    positions_sort(partitions);
    return true;
}

static bool includes(const DescribedTransaction *described, TopicPartition name)
{
    FOR_EACH (topic, described->topics)
        FOR_EACH (index, topic->partitions)
            if (*index == name.partition && str_equal(topic->topic, name.topic))
                return true;
    return false;
}

static bool judge(const Inquiry *inquiry, ProducerInPartition *open, bool *hangs, GError **error)
{
    ListTransactionsRequest filter = {.producer_id_filters = {&open->state.producer_id, 1}, .duration_filter = -1};
    const GArray *known = inquire_transactions(inquiry, &filter, error);
    *hangs = true;
    if (!known || known->len == 0)
        return known != NULL;
    const DescribedTransaction *described =
        inquire_transaction(inquiry, g_array_index(known, KnownTransaction, 0).listed.transactional_id, error);
    *hangs = described && !includes(described, open->name);
    return described != NULL;
}

static int64_t idle_ms(const ActiveProducer *state)
{
    return wall_ms() - MAX(state->last_timestamp, 0);
}

bool inquire_hanging(const Inquiry *inquiry, PositionArray partitions, int32_t broker_id, int64_t least_idle_ms,
                     GArray *hanging, GError **error)
{
    g_autoptr(GArray) producers = g_array_new(false, false, sizeof(ProducerInPartition));
    if (!inquire_producers(inquiry, partitions, broker_id, producers, error))
        return false;
    for (guint i = 0; i < producers->len; i++) {
        ProducerInPartition *each = &g_array_index(producers, ProducerInPartition, i);
        bool hangs = each->state.current_txn_start_offset >= 0 && idle_ms(&each->state) > least_idle_ms;
        if (hangs && !judge(inquiry, each, &hangs, error))
            return false;
        if (hangs)
            g_array_append_vals(hanging, each, 1);
    }
    return true;
}

bool transactions_find_hanging(const Inquiry *inquiry, GError **error)
{
    static const Field fields[] = {
        {"Topic", "topic"},
        {"Partition", "partition"},
        {"ProducerId", "producer_id"},
        {"ProducerEpoch", "producer_epoch"},
        {"CoordinatorEpoch", "coordinator_epoch", "-1"},
        {"StartOffset", "start_offset"},
        {"LastTimestamp", "last_timestamp", "-1"},
        {"Duration(min)", "duration_minutes"},
        {0},
    };
    int64_t broker_id = ITS_LEADER;
    int64_t max_minutes = DEFAULT_MAX_TIMEOUT_MINUTES;
    PositionArray partitions = {0};
    g_autoptr(GArray) producers = g_array_new(false, false, sizeof(ProducerInPartition));
    if (!options_get_number(inquiry->options, "broker-id", 0, INT32_MAX, &broker_id, error) ||
        !options_get_number(inquiry->options, "max-transaction-timeout", 0, INT32_MAX, &max_minutes, error) ||
        !choose_partitions(inquiry, broker_id, &partitions, error) ||
        !inquire_hanging(inquiry, partitions, (int32_t)broker_id, max_minutes * MINUTE_MS, producers, error))
        return false;

    json_auto_t *rows = json_array();
    for (guint i = 0; i < producers->len; i++) {
        ProducerInPartition *each = &g_array_index(producers, ProducerInPartition, i);
        const ActiveProducer *state = &each->state;
        json_array_append_new(
            rows, json_pack("[oioioooo]", json_of_text(each->name.topic), each->name.partition,
                            json_integer(state->producer_id), state->producer_epoch,
                            json_of_count(state->coordinator_epoch), json_integer(state->current_txn_start_offset),
                            json_of_count(state->last_timestamp), json_integer(idle_ms(state) / MINUTE_MS)));
    }
    inquiry_report(inquiry, fields, json_incref(rows));
    return true;
}

static bool identify_by_offset(const Inquiry *inquiry, TopicPartition name, TxnMarker *marker, GError **error)
{
    int64_t offset = 0;
    g_autoptr(GArray) producers = g_array_new(false, false, sizeof(ProducerInPartition));
    if (!options_get_number(inquiry->options, "start-offset", 0, INT64_MAX, &offset, error) ||
        !inquire_producers(inquiry, (PositionArray){&(Position){name}, 1}, ITS_LEADER, producers, error))
        return false;
    for (guint i = 0; i < producers->len; i++) {
        const ActiveProducer *state = &g_array_index(producers, ProducerInPartition, i).state;
        if (state->current_txn_start_offset == offset) {
            *marker = (TxnMarker){state->producer_id, (int16_t)state->producer_epoch,
                                  .coordinator_epoch = state->coordinator_epoch};
            return true;
        }
    }
    return fail(error, ERROR_CONFIG,
                CAUSE("Could not find any open transactions starting at offset %" PRId64 " on partition %.*s-%d",
                      offset, TOPIC_PARTITION_ARGS(name)),
                NO_REMEDY);
}

static bool identify_by_producer(const Options *options, TxnMarker *marker, GError **error)
{
    if (!options_has(options, "producer-id"))
        return fail(error, ERROR_CONFIG, CAUSE("The transaction to abort is not named"),
                    REMEDY("Give --start-offset, or else --producer-id, --producer-epoch and --coordinator-epoch."));
    int64_t producer_id = 0, producer_epoch = 0, coordinator_epoch = 0;
    bool is_complete = options_require(options, "producer-epoch", error) &&
                       options_require(options, "coordinator-epoch", error) &&
                       options_get_number(options, "producer-id", 0, INT64_MAX, &producer_id, error) &&
                       options_get_number(options, "producer-epoch", 0, INT16_MAX, &producer_epoch, error) &&
                       options_get_number(options, "coordinator-epoch", -1, INT32_MAX, &coordinator_epoch, error);
    *marker = (TxnMarker){producer_id, (int16_t)producer_epoch, .coordinator_epoch = (int32_t)coordinator_epoch};
    return is_complete;
}

static KafkaError only_result(const WriteTxnMarkersResponse *response)
{
    FOR_EACH (marker, response->markers)
        FOR_EACH (topic, marker->topics)
            if (topic->partitions.count > 0)
                return topic->partitions.items->error_code;
    return KAFKA_UNKNOWN_SERVER_ERROR;
}

bool transactions_abort(const Inquiry *inquiry, GError **error)
{
    TopicPartition name;
    TxnMarker marker = {0};
    if (!inquire_partition(inquiry, &name, error) ||
        !(options_has(inquiry->options, "start-offset") ? identify_by_offset(inquiry, name, &marker, error)
                                                        : identify_by_producer(inquiry->options, &marker, error)))
        return false;
    /* A producer that has had no marker in the partition shows -1. */
    marker.coordinator_epoch = MAX(marker.coordinator_epoch, 0);
    TxnMarkerTopic topic = {name.topic, {&name.partition, 1}};
    marker.topics = (TxnMarkerTopicArray){&topic, 1};

    const MetadataBroker *leader = inquire_broker(inquiry, name, ITS_LEADER, error);
    const WriteTxnMarkersResponse *response =
        leader ? admin_client_call_broker(inquiry->admin, leader, API_WRITE_TXN_MARKERS,
                                          &(WriteTxnMarkersRequest){{&marker, 1}}, error)
               : NULL;
    if (!response)
        return false;
    return only_result(response) == KAFKA_NONE ||
           fail(error, ERROR_NETWORK,
                CAUSE("Failed to abort the transaction of producer %" PRId64 " in %.*s-%d: %s", marker.producer_id,
                      TOPIC_PARTITION_ARGS(name), kafka_error_name(only_result(response))),
                NO_REMEDY);
}
