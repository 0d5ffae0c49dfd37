/* with_broker.c - kafka-reassign-partitions --bootstrap-server. */
#include "tools/java_errors.h"
#include "tools/reassign/reassign.h"

const MetadataBroker *require_broker(const Cluster *cluster, int32_t id, GError **error)
{
    const MetadataBroker *broker = leaders_find_broker(cluster->leaders, id);
    if (!broker)
        fail(error, ERROR_NETWORK, CAUSE("Broker %d is not live", id), REMEDY("Start it, and run this again."));
    return broker;
}

static bool check_answer(int16_t code, Str message, GError **error)
{
    Str explanation = java_error_message(code, message);
    return code == KAFKA_NONE || REFUSE_WITH(error, "Error: %.*s", STR_ARGS(explanation));
}

static bool take_list(Int32Array ids, ReplicaList *list, GError **error)
{
    return replica_list_from_array(ids, list) ||
           fail(error, ERROR_MALFORMED, CAUSE("A partition has more than %d replicas", MAX_REPLICAS), NO_REMEDY);
}

static KafkaError listing_error(const void *response)
{
    return ((const ListPartitionReassignmentsResponse *)response)->error_code;
}

static bool list_ongoing(Cluster *cluster, GError **error)
{
    ListPartitionReassignmentsRequest request = {admin_client_timeout_ms(cluster->admin), .topics.is_null = true};
    const ListPartitionReassignmentsResponse *response =
        admin_client_call_controller(cluster->admin, API_LIST_PARTITION_REASSIGNMENTS, &request, listing_error, error);
    if (!response || !check_answer(response->error_code, response->error_message, error))
        return false;
    cluster->ongoing = partition_map_new(&cluster->arena);
    FOR_EACH (topic, response->topics) {
        FOR_EACH (partition, topic->partitions) {
            Assignment *ongoing = ARENA_NEW(&cluster->arena, Assignment);
            if (!take_list(partition->replicas, &ongoing->replicas, error) ||
                !take_list(partition->adding_replicas, &ongoing->adding, error) ||
                !take_list(partition->removing_replicas, &ongoing->removing, error))
                return false;
            partition_map_put(cluster->ongoing, (TopicPartition){topic->name, partition->partition_index}, ongoing);
        }
    }
    return true;
}

static bool read_metadata(Cluster *cluster, GError **error)
{
    Arena *arena = &cluster->arena;
    if (!(cluster->leaders = leaders_new(cluster->admin, arena, error)))
        return false;
    const MetadataResponse *metadata = leaders_cluster(cluster->leaders);
    ARENA_ARRAY_RESERVE(arena, &cluster->brokers, metadata->brokers.count);
    FOR_EACH (broker, metadata->brokers)
        ARRAY_PUSH(&cluster->brokers, (BrokerInfo){broker->node_id, .rack = arena_cstr(arena, broker->rack)});

    cluster->replicas = partition_map_new(arena);
    FOR_EACH (topic, metadata->topics) {
        FOR_EACH (partition, topic->partitions) {
            ReplicaList *replicas = ARENA_NEW(arena, ReplicaList);
            if (!take_list(partition->replica_nodes, replicas, error))
                return false;
            partition_map_put(cluster->replicas, (TopicPartition){topic->name, partition->partition_index}, replicas);
        }
    }
    return true;
}

/* With a new client each time, since a client keeps all its answers, and a watch may go on for days. */
static bool survey(Cluster *cluster, GError **error)
{
    arena_reset(&cluster->arena);
    if (!(cluster->admin = connect_to_brokers(cluster->options, error)))
        return false;
    arena_defer(&cluster->arena, (GDestroyNotify)admin_client_free, cluster->admin);
    return list_ongoing(cluster, error) && read_metadata(cluster, error);
}

static KafkaError altering_error(const void *response)
{
    return ((const AlterPartitionReassignmentsResponse *)response)->error_code;
}

/* Sets `failures` to a line for each partition that was refused, each after a line break. */
static bool alter(Cluster *cluster, Targets targets, bool cancels, GString *failures, size_t *failure_count,
                  GError **error)
{
    Arena *arena = &cluster->arena;
    AlterPartitionReassignmentsRequest request = {admin_client_timeout_ms(cluster->admin)};
    ARENA_ARRAY_RESERVE(arena, &request.topics, targets.count);
    ReassignablePartition *slot = ARENA_NEW_ARRAY(arena, ReassignablePartition, targets.count);
    ReassignableTopic *asked = NULL;
    FOR_EACH (target, targets) {
        if (!asked || !str_equal(asked->name, target->name.topic))
            asked = ARRAY_PUSH(&request.topics, (ReassignableTopic){target->name.topic, {slot}});
        Int32Array replicas = cancels ? (Int32Array){.is_null = true} : replica_list_to_array(arena, &target->replicas);
        slot = ARRAY_PUSH(&asked->partitions, (ReassignablePartition){target->name.partition, replicas}) + 1;
    }
    const AlterPartitionReassignmentsResponse *response = admin_client_call_controller(
        cluster->admin, API_ALTER_PARTITION_REASSIGNMENTS, &request, altering_error, error);
    if (!response || !check_answer(response->error_code, response->error_message, error))
        return false;

    PartitionMap *refused = partition_map_new(arena);
    FOR_EACH (topic, response->responses)
        FOR_EACH (result, topic->partitions)
            if (result->error_code)
                partition_map_put(refused, (TopicPartition){topic->name, result->partition_index}, result);
    FOR_EACH (target, targets) {
        const ReassignedPartition *result = partition_map_get(refused, target->name);
        if (!result)
            continue;
        Str explanation = java_error_message(result->error_code, result->error_message);
        g_string_append_printf(failures, "\n%.*s-%d: %.*s", TOPIC_PARTITION_ARGS(target->name), STR_ARGS(explanation));
        ++*failure_count;
    }
    return true;
}

static bool reassign(Cluster *cluster, Targets targets, GError **error)
{
    g_autoptr(GString) failures = g_string_new(NULL);
    size_t count = 0;
    return alter(cluster, targets, false, failures, &count, error) &&
           (count == 0 || REFUSE_WITH(error, "Error reassigning partition(s):%s", failures->str));
}

bool cancel_reassignments(Cluster *cluster, Targets targets, GError **error)
{
    g_autoptr(GString) failures = g_string_new(NULL);
    size_t count = 0;
    return alter(cluster, targets, true, failures, &count, error) &&
           (count == 0 ||
            REFUSE_WITH(error, "Error cancelling partition reassignment%s for:%s", plural(count), failures->str));
}

/* A broker's own settings must be sent to that broker. */
static bool change_one(Cluster *cluster, const SettingsChange *change, GError **error)
{
    EditedResource resource = {(int8_t)change->type, change->name, change->edits};
    IncrementalAlterConfigsRequest request = {{&resource, 1}};
    const IncrementalAlterConfigsResponse *response = NULL;
    int32_t id;
    if (change->type == CONFIG_RESOURCE_BROKER && config_resource_broker_id(change->name, &id)) {
        const MetadataBroker *broker = require_broker(cluster, id, error);
        response =
            broker ? admin_client_call_broker(cluster->admin, broker, API_INCREMENTAL_ALTER_CONFIGS, &request, error)
                   : NULL;
    } else {
        response = admin_client_call(cluster->admin, API_INCREMENTAL_ALTER_CONFIGS, &request, error);
    }
    if (!response)
        return false;
    FOR_EACH (result, response->responses)
        if (result->error_code)
            return REFUSE_WITH(error, "Error: %s",
                               java_error_text(&cluster->arena, result->error_code, result->error_message));
    return true;
}

/* One that fails does not stop the others, or a dead broker would keep the live ones throttled. */
static bool change_settings(Cluster *cluster, SettingsChanges changes, GError **error)
{
    bool has_succeeded = true;
    FOR_EACH (change, changes)
        has_succeeded &= change_one(cluster, change, has_succeeded ? error : NULL);
    return has_succeeded;
}

const Access through_brokers = {survey, reassign, change_settings};
