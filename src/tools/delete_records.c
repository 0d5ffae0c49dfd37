/* delete_records.c - kafka-delete-records. */
#include "api/partition_map.h"
#include "base/clock.h"
#include "base/error.h"
#include "tools/command.h"
#include "tools/connect.h"
#include "tools/java_errors.h"
#include "tools/java_order.h"
#include "tools/leaders.h"
#include "tools/partition_file.h"

static const Option option_table[] = {
    BOOTSTRAP_SERVER_OPTION,
    COMMAND_CONFIG_OPTION,
    {"offset-json-file", "file",
     "The offset below which to delete, or -1 for all: "
     "{\"partitions\": [{\"topic\": \"orders\", \"partition\": 0, \"offset\": 100}]}"},
    {0},
};

typedef struct {
    TopicPartition name;
    int64_t offset;
    KafkaError error;
    int64_t low_watermark;
} Deletion;

typedef ARRAY_OF(Deletion) Deletions;

static bool read_deletions(Arena *arena, const char *path, Deletions *deletions, GError **error)
{
    PartitionFile file;
    if (!partition_file_read(arena, path, &file, error))
        return false;
    ARENA_ARRAY_RESERVE(arena, deletions, file.partitions.count);
    FOR_EACH (listed, file.partitions) {
        json_t *offset = json_object_get(listed->fields, "offset");
        if (!json_is_integer(offset))
            return json_file_refuse(file.source, listed->fields, error,
                                    CAUSE("\"offset\" is missing, or is not a whole number"),
                                    REMEDY("Write it without quotes. -1 deletes every record."));
        ARRAY_PUSH(deletions, (Deletion){listed->name, json_integer_value(offset), KAFKA_LEADER_NOT_AVAILABLE});
    }
    return true;
}

static bool awaits_leader(const Deletion *deletion)
{
    return deletion->error == KAFKA_LEADER_NOT_AVAILABLE;
}

static DeleteRecordsRequest request_for(Arena *arena, PartitionMap *deletions, int32_t timeout_ms)
{
    DeleteRecordsRequest request = {.timeout_ms = timeout_ms};
    PartitionGroups topics = partition_map_by_topic(deletions);
    ARENA_ARRAY_RESERVE(arena, &request.topics, topics.count);
    FOR_EACH (topic, topics) {
        DeleteRecordsTopic *asked = ARRAY_PUSH(&request.topics, (DeleteRecordsTopic){topic->name});
        ARENA_ARRAY_RESERVE(arena, &asked->partitions, topic->members.count);
        FOR_EACH (member, topic->members)
            ARRAY_PUSH(&asked->partitions,
                       (DeleteRecordsPartition){member->name.partition, ((const Deletion *)member->value)->offset});
    }
    return request;
}

static void ask_leader(AdminClient *admin, Leaders *leaders, const MetadataBroker *broker, Deletions deletions)
{
    g_auto(Arena) arena = {0};
    PartitionMap *its_own = partition_map_new(&arena);
    FOR_EACH (deletion, deletions) {
        const MetadataPartitionResult *partition = leaders_find_partition(leaders, deletion->name);
        if (awaits_leader(deletion) && !partition)
            deletion->error = leaders_is_topic_hidden(leaders, deletion->name.topic) ? KAFKA_TOPIC_AUTHORIZATION_FAILED
                                                                                     : KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
        else if (awaits_leader(deletion) && partition->leader_id == broker->node_id)
            partition_map_put(its_own, deletion->name, deletion);
    }
    DeleteRecordsRequest request = request_for(&arena, its_own, admin_client_timeout_ms(admin));
    const DeleteRecordsResponse *response =
        request.topics.count ? leaders_call(leaders, broker, API_DELETE_RECORDS, &request) : NULL;
    if (!response)
        return;
    FOR_EACH (topic, response->topics) {
        FOR_EACH (result, topic->partitions) {
            Deletion *deletion = partition_map_get(its_own, (TopicPartition){topic->name, result->partition_index});
            KafkaError code = result->error_code;
            if (deletion && code != KAFKA_NOT_LEADER_OR_FOLLOWER && code != KAFKA_UNKNOWN_TOPIC_OR_PARTITION)
                *deletion = (Deletion){deletion->name, deletion->offset, code, result->low_watermark};
        }
    }
}

static bool delete_all(AdminClient *admin, Leaders *leaders, Deletions deletions, GError **error)
{
    for (int64_t deadline_ms = deadline_after(MIN(LEADER_PATIENCE_MS, admin_client_timeout_ms(admin)));;) {
        FOR_EACH (broker, leaders_cluster(leaders)->brokers)
            ask_leader(admin, leaders, broker, deletions);
        bool is_waiting = false;
        FOR_EACH (deletion, deletions)
            is_waiting |= awaits_leader(deletion);
        if (!is_waiting || !admin_client_pause(admin, deadline_ms))
            return true;
        if (!leaders_refresh(leaders, error))
            return false;
    }
}

static bool check_leaders_answered(const Leaders *leaders, Deletions deletions, GError **error)
{
    FOR_EACH (deletion, deletions) {
        const MetadataPartitionResult *partition = leaders_find_partition(leaders, deletion->name);
        const MetadataBroker *leader = partition ? leaders_find_broker(leaders, partition->leader_id) : NULL;
        if (leader && awaits_leader(deletion))
            return fail(error, ERROR_NETWORK,
                        CAUSE("Broker %d at %.*s:%d did not answer for %.*s-%d", leader->node_id,
                              STR_ARGS(leader->host), leader->port, TOPIC_PARTITION_ARGS(deletion->name)),
                        REMEDY("Check that it is running, and its advertised.listeners."));
    }
    return true;
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    Deletions deletions = {0};
    if (!options_require(options, "bootstrap-server", error) || !options_require(options, "offset-json-file", error) ||
        !read_deletions(&arena, options_get(options, "offset-json-file"), &deletions, error))
        return false;
    g_autoptr(AdminClient) admin = connect_to_brokers(options, error);
    Leaders *leaders = admin ? leaders_new(admin, &arena, error) : NULL;
    if (!leaders)
        return false;

    puts("Executing records delete operation");
    if (!delete_all(admin, leaders, deletions, error))
        return false;
    /* As with Kafka's command, a partition's error leaves the exit status at 0. */
    puts("Records delete operation completed:");
    JAVA_SORT(deletions, java_hash_of_partition);
    FOR_EACH (deletion, deletions) {
        printf("partition: %.*s-%d\t", TOPIC_PARTITION_ARGS(deletion->name));
        if (deletion->error)
            printf("error: %s\n", java_error_text(&arena, deletion->error, (Str){0}));
        else
            printf("low_watermark: %" G_GINT64_FORMAT "\n", deletion->low_watermark);
    }
    return check_leaders_answered(leaders, deletions, error);
}

const Command delete_records_command = {
    "delete-records",
    "Delete the oldest records of partitions, up to given offsets.",
    option_table,
    run,
    .examples = "--bootstrap-server localhost:9092 --offset-json-file offsets.json",
};
