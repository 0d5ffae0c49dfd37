/* describe_log_dirs.c - DescribeLogDirs (key 35), v0-v4. v4 adds each file system's size and free space. */
#include "api/handlers.h"

#include "api/partition_map.h"
#include "replica/replicas.h"

/* Tools take KAFKA_STORAGE_ERROR to mean that the directory's replicas and moves are gone. A stall may pass. */
static KafkaError error_of(const DirectoryReport *directory)
{
    if (directory->is_offline)
        return KAFKA_STORAGE_ERROR;
    return directory->is_stalled ? KAFKA_REQUEST_TIMED_OUT : KAFKA_NONE;
}

/* `wanted` is NULL for all. */
static DescribeLogDirsResult describe(Arena *arena, const DirectoryReport *directory, const PartitionMap *wanted)
{
    DescribeLogDirsResult result = {.error_code = error_of(directory),
                                    .log_dir = str_of(directory->path),
                                    .total_bytes = directory->total_bytes,
                                    .usable_bytes = directory->usable_bytes};
    PartitionMap *listed = partition_map_new(arena);
    FOR_EACH (log, directory->logs)
        if (!wanted || partition_map_contains(wanted, log->name))
            partition_map_put(listed, log->name, log);

    PartitionGroups topics = partition_map_by_topic(listed);
    ARENA_ARRAY_RESERVE(arena, &result.topics, topics.count);
    FOR_EACH (topic, topics) {
        DescribeLogDirsTopic *described = ARRAY_PUSH(&result.topics, (DescribeLogDirsTopic){topic->name});
        ARENA_ARRAY_RESERVE(arena, &described->partitions, topic->members.count);
        FOR_EACH (member, topic->members) {
            const LogReport *log = member->value;
            ARRAY_PUSH(&described->partitions,
                       (DescribeLogDirsPartition){log->name.partition, log->bytes, log->offset_lag, log->is_future});
        }
    }
    return result;
}

void handle_describe_log_dirs(Request *req, const DescribeLogDirsRequest *in, DescribeLogDirsResponse *out)
{
    PartitionMap *wanted = in->topics.is_null ? NULL : partition_map_new(req->arena);
    FOR_EACH (topic, in->topics)
        FOR_EACH (index, topic->partitions)
            partition_map_put(wanted, (TopicPartition){topic->topic, *index}, NULL);

    DirectoryReports directories = log_store_report(replicas_log_store(req->services->replicas), req->arena);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, directories.count);
    FOR_EACH (directory, directories)
        ARRAY_PUSH(&out->results, describe(req->arena, directory, wanted));
}
