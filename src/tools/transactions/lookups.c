/* lookups.c - asks partitions about their producers, and coordinators about their transactions. */
#include "base/error.h"
#include "base/sort.h"
#include "tools/transactions/transactions.h"

bool inquire_partition(const Inquiry *inquiry, TopicPartition *name, GError **error)
{
    const Options *options = inquiry->options;
    int64_t index = 0;
    if (!options_require(options, "topic", error) || !options_require(options, "partition", error) ||
        !options_get_number(options, "partition", 0, INT32_MAX, &index, error))
        return false;
    *name = (TopicPartition){str_of(options_get(options, "topic")), (int32_t)index};
    if (leaders_is_topic_hidden(inquiry->leaders, name->topic))
        return fail(error, ERROR_CONFIG, CAUSE("Not authorized to access the topic '%.*s'", STR_ARGS(name->topic)),
                    REMEDY("This user needs an ACL that allows Read on it."));
    return leaders_find_partition(inquiry->leaders, *name) ||
           fail(error, ERROR_CONFIG, CAUSE("The partition %.*s-%d does not exist", TOPIC_PARTITION_ARGS(*name)),
                REMEDY("kafka-topics.sh --describe shows those that do."));
}

const MetadataBroker *inquire_broker(const Inquiry *inquiry, TopicPartition name, int32_t broker_id, GError **error)
{
    bool wants_leader = broker_id == ITS_LEADER;
    const MetadataBroker *broker = leaders_find_broker(
        inquiry->leaders, wants_leader ? leaders_find_partition(inquiry->leaders, name)->leader_id : broker_id);
    if (!broker && wants_leader)
        fail(error, ERROR_NETWORK, CAUSE("The partition %.*s-%d has no leader", TOPIC_PARTITION_ARGS(name)),
             REMEDY("Start a broker that holds it."));
    else if (!broker)
        fail(error, ERROR_CONFIG, CAUSE("Broker %d is not running", broker_id), NO_REMEDY);
    return broker;
}

static int compare_producers(const void *left, const void *right)
{
    const ProducerInPartition *a = left, *b = right;
    return topic_partition_compare(&a->name, &b->name) ?: compare_numbers(a->state.producer_id, b->state.producer_id);
}

static DescribeProducersRequest request_for(PositionArray partitions, Arena *arena)
{
    DescribeProducersRequest request;
    PositionsByTopic topics = positions_by_topic(arena, partitions);
    ARENA_ARRAY_RESERVE(arena, &request.topics, topics.count);
    FOR_EACH (slice, topics) {
        DescribeProducersTopic *topic = ARRAY_PUSH(&request.topics, (DescribeProducersTopic){slice->items->name.topic});
        ARENA_ARRAY_RESERVE(arena, &topic->partition_indexes, slice->count);
        FOR_EACH (position, *slice)
            ARRAY_PUSH(&topic->partition_indexes, position->name.partition);
    }
    return request;
}

static bool ask_broker(const Inquiry *inquiry, const MetadataBroker *broker, PositionArray partitions,
                       GArray *producers, GError **error)
{
    DescribeProducersRequest request = request_for(partitions, inquiry->arena);
    const DescribeProducersResponse *response =
        admin_client_call_broker(inquiry->admin, broker, API_DESCRIBE_PRODUCERS, &request, error);
    if (!response)
        return false;
    FOR_EACH (topic, response->topics) {
        FOR_EACH (result, topic->partitions) {
            TopicPartition name = {topic->name, result->partition_index};
            if (result->error_code)
                return fail(error, ERROR_NETWORK,
                            CAUSE("Failed to describe producers for partition %.*s-%d on broker %d: %s",
                                  TOPIC_PARTITION_ARGS(name), broker->node_id, kafka_error_name(result->error_code)),
                            NO_REMEDY);
            FOR_EACH (state, result->active_producers)
                g_array_append_vals(producers, &(ProducerInPartition){name, *state}, 1);
        }
    }
    return true;
}

bool inquire_producers(const Inquiry *inquiry, PositionArray partitions, int32_t broker_id, GArray *producers,
                       GError **error)
{
    FOR_EACH (broker, leaders_cluster(inquiry->leaders)->brokers) {
        PositionArray its_own = {0};
        FOR_EACH (partition, partitions) {
            const MetadataBroker *asked = inquire_broker(inquiry, partition->name, broker_id, error);
            if (!asked)
                return false;
            if (asked == broker)
                positions_add(inquiry->arena, &its_own, partition->name, NO_OFFSET);
        }
        if (its_own.count > 0 && !ask_broker(inquiry, broker, its_own, producers, error))
            return false;
    }
    g_array_sort(producers, compare_producers);
    return true;
}

static KafkaError listing_error(const void *response)
{
    return ((const ListTransactionsResponse *)response)->error_code;
}

static int compare_transactions(const void *left, const void *right)
{
    const KnownTransaction *a = left, *b = right;
    return compare_numbers(a->coordinator, b->coordinator)
               ?: str_compare(a->listed.transactional_id, b->listed.transactional_id);
}

GArray *inquire_transactions(const Inquiry *inquiry, const ListTransactionsRequest *filter, GError **error)
{
    GArray *known = g_array_new(false, false, sizeof(KnownTransaction));
    arena_defer(inquiry->arena, (GDestroyNotify)g_array_unref, known);
    FOR_EACH (broker, leaders_cluster(inquiry->leaders)->brokers) {
        const ListTransactionsResponse *response =
            admin_client_call_once_loaded(inquiry->admin, broker, API_LIST_TRANSACTIONS, filter, listing_error, error);
        if (response && response->error_code)
            fail(error, ERROR_NETWORK,
                 CAUSE("Failed to list transactions on broker %d: %s", broker->node_id,
                       kafka_error_name(response->error_code)),
                 NO_REMEDY);
        if (!response || response->error_code)
            return NULL;
        FOR_EACH (listed, response->transaction_states)
            g_array_append_vals(known, &(KnownTransaction){broker->node_id, *listed}, 1);
    }
    g_array_sort(known, compare_transactions);
    return known;
}

static KafkaError description_error(const void *response)
{
    DescribedTransactionArray states = ((const DescribeTransactionsResponse *)response)->transaction_states;
    return states.count == 1 ? states.items->error_code : KAFKA_UNKNOWN_SERVER_ERROR;
}

const DescribedTransaction *inquire_transaction(const Inquiry *inquiry, Str transactional_id, GError **error)
{
    const DescribeTransactionsResponse *response = admin_client_call_transaction_coordinator(
        inquiry->admin, transactional_id, API_DESCRIBE_TRANSACTIONS,
        &(DescribeTransactionsRequest){{&transactional_id, 1}}, description_error, error);
    if (!response)
        return NULL;
    KafkaError code = description_error(response);
    if (code == KAFKA_NONE || code == KAFKA_TRANSACTIONAL_ID_NOT_FOUND)
        return response->transaction_states.items;
    fail(error, ERROR_NETWORK,
         CAUSE("Failed to describe transaction state of transactional-id `%.*s`: %s", STR_ARGS(transactional_id),
               kafka_error_name(code)),
         NO_REMEDY);
    return NULL;
}
