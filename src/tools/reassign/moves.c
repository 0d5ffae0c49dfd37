#include <stdio.h>

#include "base/clock.h"
#include "tools/java_errors.h"
#include "tools/reassign/reassign.h"

#define REPLICA_ARGS(move) TOPIC_PARTITION_ARGS((move)->name), (move)->broker_id

static const DescribeLogDirsResponse *describe(Cluster *cluster, int32_t broker_id, Targets targets, GError **error)
{
    PartitionMap *wanted = partition_map_new(&cluster->arena);
    FOR_EACH (target, targets)
        partition_map_put(wanted, target->name, NULL);
    PartitionGroups topics = partition_map_by_topic(wanted);
    DescribeLogDirsRequest request;
    ARENA_ARRAY_RESERVE(&cluster->arena, &request.topics, topics.count);
    FOR_EACH (topic, topics)
        ARRAY_PUSH(&request.topics,
                   (DescribableLogDirTopic){topic->name, partition_group_indexes(&cluster->arena, topic)});
    const MetadataBroker *broker = require_broker(cluster, broker_id, error);
    return broker ? admin_client_call_broker(cluster->admin, broker, API_DESCRIBE_LOG_DIRS, &request, error) : NULL;
}

static void note_copy(Arena *arena, PartitionMap *found, Str directory, Str topic, const DescribeLogDirsPartition *copy)
{
    TopicPartition name = {topic, copy->partition_index};
    Whereabouts *place = partition_map_get(found, name) ?: ARENA_NEW(arena, Whereabouts);
    *(copy->is_future_key ? &place->future : &place->current) = directory;
    *(copy->is_future_key ? &place->future_bytes : &place->bytes) = copy->partition_size;
    partition_map_put(found, name, place);
}

/* A failed directory has lost its moves, but one that does not answer may be hiding some. */
static bool check_answered(const DescribeLogDirsResponse *response, int32_t broker_id, GError **error)
{
    FOR_EACH (directory, response->results)
        if (directory->error_code == KAFKA_REQUEST_TIMED_OUT)
            return REFUSE_WITH(error, "Error: Log directory %.*s of broker %d has stalled. Try again once it answers.",
                               STR_ARGS(directory->log_dir), broker_id);
    return true;
}

PartitionMap *moves_locate(Cluster *cluster, int32_t broker_id, Targets targets, GError **error)
{
    const DescribeLogDirsResponse *response = describe(cluster, broker_id, targets, error);
    if (!response || !check_answered(response, broker_id, error))
        return NULL;
    PartitionMap *found = partition_map_new(&cluster->arena);
    FOR_EACH (directory, response->results)
        FOR_EACH (topic, directory->topics)
            FOR_EACH (copy, topic->partitions)
                note_copy(&cluster->arena, found, directory->log_dir, topic->name, copy);
    return found;
}

const Whereabouts *moves_locate_all(Cluster *cluster, const Plan *plan, GError **error)
{
    Whereabouts *places = ARENA_NEW_ARRAY(&cluster->arena, Whereabouts, plan->moves.count);
    PartitionMap *found = NULL;
    FOR_EACH (move, plan->moves) {
        bool is_first_of_broker = !found || move[-1].broker_id != move->broker_id;
        if (is_first_of_broker && !(found = moves_locate(cluster, move->broker_id, plan->targets, error)))
            return NULL;
        const Whereabouts *place = partition_map_get(found, move->name);
        if (place)
            places[move - plan->moves.items] = *place;
    }
    return places;
}

static bool ask_to_move(Cluster *cluster, const Move *move, KafkaError *answer, GError **error)
{
    int32_t index = move->name.partition;
    AlterReplicaLogDir directory = {move->directory, {&(AlterReplicaLogDirTopic){move->name.topic, {&index, 1}}, 1}};
    const MetadataBroker *broker = require_broker(cluster, move->broker_id, error);
    const AlterReplicaLogDirsResponse *response =
        broker ? admin_client_call_broker(cluster->admin, broker, API_ALTER_REPLICA_LOG_DIRS,
                                          &(AlterReplicaLogDirsRequest){{&directory, 1}}, error)
               : NULL;
    if (!response)
        return false;
    *answer = KAFKA_UNKNOWN_SERVER_ERROR;
    FOR_EACH (topic, response->results)
        FOR_EACH (result, topic->partitions)
            *answer = result->error_code;
    return *answer == KAFKA_NONE || *answer == KAFKA_REPLICA_NOT_AVAILABLE ||
           REFUSE_WITH(error, "Error: Failed to alter dir for %.*s-%d-%d\n%s", REPLICA_ARGS(move),
                       java_error_text(&cluster->arena, *answer, (Str){0}));
}

static bool check_directory(const DescribeLogDirsResponse *described, const Move *move, GError **error)
{
    g_autoptr(GString) usable = g_string_new(NULL);
    FOR_EACH (directory, described->results) {
        if (directory->error_code)
            continue;
        if (str_equal(directory->log_dir, move->directory))
            return true;
        g_string_append_printf(usable, "%s%.*s", usable->len ? ", " : "", STR_ARGS(directory->log_dir));
    }
    return REFUSE_WITH(
        error, "Error: Failed to alter dir for %.*s-%d-%d\nBroker %d has no live log directory %.*s. It has %s.",
        REPLICA_ARGS(move), move->broker_id, STR_ARGS(move->directory), usable->str);
}

bool moves_prepare(Cluster *cluster, const Plan *plan, GError **error)
{
    const DescribeLogDirsResponse *described = NULL;
    FOR_EACH (move, plan->moves) {
        if (!described || move[-1].broker_id != move->broker_id)
            described = describe(cluster, move->broker_id, (Targets){0}, error);
        if (!described || !check_directory(described, move, error))
            return false;
    }
    KafkaError answer;
    FOR_EACH (move, plan->moves)
        if (!replica_list_contains(partition_map_get(cluster->replicas, move->name), move->broker_id) &&
            !ask_to_move(cluster, move, &answer, error))
            return false;
    return true;
}

bool moves_start(Cluster *cluster, Moves moves, int64_t timeout_ms, GError **error)
{
    int64_t deadline_ms = deadline_after(timeout_ms);
    Moves pending = {arena_copy(&cluster->arena, moves.items, moves.count * sizeof(Move)), moves.count};
    do {
        Moves tried = pending;
        pending.count = 0;
        FOR_EACH (move, tried) {
            KafkaError answer;
            if (!ask_to_move(cluster, move, &answer, error))
                return false;
            if (answer == KAFKA_NONE)
                printf("Successfully started moving log directory to %.*s for replica %.*s-%d with broker %d \n",
                       STR_ARGS(move->directory), REPLICA_ARGS(move));
            else
                ARRAY_PUSH(&pending, *move);
        }
    } while (pending.count > 0 && admin_client_pause(cluster->admin, deadline_ms));

    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (move, pending)
        g_string_append_printf(names, "%s%.*s-%d-%d", names->len ? "," : "", REPLICA_ARGS(move));
    return pending.count == 0 || REFUSE_WITH(error, "Timed out before log directory move%s could be started for: %s",
                                             plural(pending.count), names->str);
}

static void print_state(const Move *move, const Whereabouts *place)
{
    if (!place->current.data)
        printf("Partition %.*s-%d is not found in any live log dir on broker %d. There is likely an offline log "
               "directory on the broker.\n",
               REPLICA_ARGS(move));
    else if (str_equal(place->future, move->directory))
        printf("Reassignment of replica %.*s-%d-%d is still in progress.\n", REPLICA_ARGS(move));
    else if (place->future.data)
        printf("Partition %.*s-%d on broker %d is being moved to log dir %.*s instead of %.*s.\n", REPLICA_ARGS(move),
               STR_ARGS(place->future), STR_ARGS(move->directory));
    else if (str_equal(place->current, move->directory))
        printf("Reassignment of replica %.*s-%d-%d completed successfully.\n", REPLICA_ARGS(move));
    else
        printf("Partition %.*s-%d on broker %d is not being moved from log dir %.*s to %.*s.\n", REPLICA_ARGS(move),
               STR_ARGS(place->current), STR_ARGS(move->directory));
}

bool moves_verify(Cluster *cluster, const Plan *plan, bool *are_done, GError **error)
{
    const Whereabouts *places = moves_locate_all(cluster, plan, error);
    if (!places)
        return false;
    *are_done = true;
    for (size_t i = 0; i < plan->moves.count; i++) {
        print_state(&plan->moves.items[i], &places[i]);
        *are_done &= places[i].current.data && !places[i].future.data;
    }
    if (plan->moves.count == 0)
        putchar('\n');
    return true;
}

/* A move is cancelled by one to where the replica is. */
bool moves_cancel(Cluster *cluster, const Plan *plan, int64_t timeout_ms, GError **error)
{
    const Whereabouts *places = moves_locate_all(cluster, plan, error);
    if (!places)
        return false;
    Moves back;
    ARENA_ARRAY_RESERVE(&cluster->arena, &back, plan->moves.count);
    for (size_t i = 0; i < plan->moves.count; i++)
        if (places[i].current.data && places[i].future.data)
            ARRAY_PUSH(&back, (Move){plan->moves.items[i].name, plan->moves.items[i].broker_id, places[i].current});
    if (back.count > 0)
        return moves_start(cluster, back, timeout_ms, error);
    fputs("None of the specified partition moves are active.", stdout); /* Kafka ends no line here */
    return true;
}
