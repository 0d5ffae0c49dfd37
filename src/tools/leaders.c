#include "tools/leaders.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"
#include "base/sort.h"

enum { AS_A_CONSUMER = -1, FIRST_METADATA_THAT_NEED_NOT_CREATE = 4 };

struct Leaders {
    AdminClient *admin;
    Arena *arena;
    const MetadataResponse *cluster;
    GHashTable *topics;         /* from a name to its MetadataTopicResult, whose partitions are in order */
    GHashTable *silent_brokers; /* the ids that have been warned of */
};

static int compare_partitions(const void *a, const void *b)
{
    return compare_numbers(((const MetadataPartitionResult *)a)->partition_index,
                           ((const MetadataPartitionResult *)b)->partition_index);
}

bool leaders_refresh(Leaders *leaders, GError **error)
{
    leaders->cluster = admin_client_describe_cluster(leaders->admin, true, error);
    if (!leaders->cluster)
        return false;
    g_hash_table_remove_all(leaders->topics);
    FOR_EACH (topic, leaders->cluster->topics) {
        if (!topic->partitions.count)
            continue;
        qsort(topic->partitions.items, topic->partitions.count, sizeof *topic->partitions.items, compare_partitions);
        g_hash_table_insert(leaders->topics, &topic->name, topic);
    }
    return true;
}

Leaders *leaders_new(AdminClient *admin, Arena *arena, GError **error)
{
    Leaders *leaders = ARENA_NEW(arena, Leaders);
    *leaders = (Leaders){admin, arena, .topics = g_hash_table_new(str_key_hash, str_key_equal),
                         .silent_brokers = g_hash_table_new(NULL, NULL)};
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, leaders->silent_brokers);
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, leaders->topics);
    return leaders_refresh(leaders, error) ? leaders : NULL;
}

const MetadataResponse *leaders_cluster(const Leaders *leaders)
{
    return leaders->cluster;
}

bool leaders_is_topic_hidden(const Leaders *leaders, Str topic)
{
    if (g_hash_table_contains(leaders->topics, &topic) ||
        admin_client_version(leaders->admin, API_METADATA, NULL) < FIRST_METADATA_THAT_NEED_NOT_CREATE)
        return false;
    MetadataRequest request = {.topics = {&(MetadataTopic){.name = topic}, 1}, .allow_auto_topic_creation = false};
    const MetadataResponse *response = admin_client_call(leaders->admin, API_METADATA, &request, NULL);
    return response && response->topics.count > 0 &&
           response->topics.items[0].error_code == KAFKA_TOPIC_AUTHORIZATION_FAILED;
}

const MetadataBroker *leaders_find_broker(const Leaders *leaders, int32_t id)
{
    FOR_EACH (broker, leaders->cluster->brokers)
        if (broker->node_id == id)
            return broker;
    return NULL;
}

const void *leaders_call(Leaders *leaders, const MetadataBroker *broker, int16_t api_key, const void *request)
{
    g_autoptr(GError) error = NULL;
    const void *response = admin_client_call_broker(leaders->admin, broker, api_key, request, &error);
    if (!response && g_hash_table_add(leaders->silent_brokers, GINT_TO_POINTER(broker->node_id)))
        LOG_WARN("Broker %d gives no answer: %s", broker->node_id, error->message);
    return response;
}

size_t leaders_count_partitions(const Leaders *leaders, Str topic)
{
    const MetadataTopicResult *found = g_hash_table_lookup(leaders->topics, &topic);
    return found ? found->partitions.count : 0;
}

const MetadataPartitionResult *leaders_find_partition(const Leaders *leaders, TopicPartition name)
{
    const MetadataTopicResult *topic = g_hash_table_lookup(leaders->topics, &name.topic);
    return topic && (size_t)name.partition < topic->partitions.count ? &topic->partitions.items[name.partition] : NULL;
}

static ListOffsetsRequest request_for(Arena *arena, PositionArray positions, int64_t time)
{
    ListOffsetsRequest request = {.replica_id = AS_A_CONSUMER};
    PositionsByTopic topics = positions_by_topic(arena, positions);
    ARENA_ARRAY_RESERVE(arena, &request.topics, topics.count);
    FOR_EACH (slice, topics) {
        ListOffsetsTopic *topic = ARRAY_PUSH(&request.topics, (ListOffsetsTopic){slice->items->name.topic});
        ARENA_ARRAY_RESERVE(arena, &topic->partitions, slice->count);
        FOR_EACH (position, *slice)
            ARRAY_PUSH(
                &topic->partitions,
                WITH_DEFAULTS(ListOffsetsPartition, .partition_index = position->name.partition, .timestamp = time));
    }
    return request;
}

static void ask_leader(Leaders *leaders, const MetadataBroker *broker, int64_t time, PositionArray positions)
{
    g_auto(Arena) scratch = {0};
    PositionArray its_own = {0};
    FOR_EACH (position, positions) {
        const MetadataPartitionResult *partition = leaders_find_partition(leaders, position->name);
        if (position->offset == UNANSWERED && partition && partition->leader_id == broker->node_id)
            positions_add(&scratch, &its_own, position->name, NO_OFFSET);
    }
    if (!its_own.count)
        return;
    ListOffsetsRequest request = request_for(&scratch, its_own, time);
    const ListOffsetsResponse *response = leaders_call(leaders, broker, API_LIST_OFFSETS, &request);
    if (!response)
        return;
    FOR_EACH (topic, response->topics) {
        FOR_EACH (partition, topic->partitions) {
            Position *position = positions_find(positions, (TopicPartition){topic->name, partition->partition_index});
            if (position && !partition->error_code)
                position->offset = partition->offset;
        }
    }
}

/* True once all are answered. */
static bool ask_leaders(Leaders *leaders, int64_t time, PositionArray positions)
{
    FOR_EACH (broker, leaders->cluster->brokers)
        ask_leader(leaders, broker, time, positions);
    FOR_EACH (position, positions)
        if (position->offset == UNANSWERED)
            return false;
    return true;
}

bool leaders_look_up_within(Leaders *leaders, int64_t time, PositionArray positions, int64_t patience_ms,
                            GError **error)
{
    FOR_EACH (position, positions)
        position->offset = UNANSWERED;
    int64_t deadline_ms = deadline_after(patience_ms);
    while (!ask_leaders(leaders, time, positions) && admin_client_pause(leaders->admin, deadline_ms))
        if (!leaders_refresh(leaders, error))
            return false;
    return true;
}

bool leaders_look_up(Leaders *leaders, int64_t time, PositionArray positions, GError **error)
{
    FOR_EACH (position, positions)
        if (!leaders_find_partition(leaders, position->name))
            return fail(error, ERROR_CONFIG,
                        CAUSE("The partition %.*s-%d does not exist", TOPIC_PARTITION_ARGS(position->name)),
                        REMEDY("kafka-topics.sh --describe shows those that do."));
    if (!leaders_look_up_within(leaders, time, positions, admin_client_timeout_ms(leaders->admin), error))
        return false;
    FOR_EACH (position, positions)
        if (position->offset == UNANSWERED)
            return fail(error, ERROR_NETWORK,
                        CAUSE("No leader answers for the partition %.*s-%d", TOPIC_PARTITION_ARGS(position->name)),
                        REMEDY("Start a broker that holds it."));
    return true;
}

void leaders_try_looking_up(Leaders *leaders, int64_t time, PositionArray positions)
{
    leaders_look_up_within(leaders, time, positions, 0, NULL);
    FOR_EACH (position, positions)
        position->offset = MAX(position->offset, NO_OFFSET);
}
