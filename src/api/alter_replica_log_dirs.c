/* alter_replica_log_dirs.c - AlterReplicaLogDirs (key 34), v0-v2. The versions differ only in encoding.
 *
 * The answer comes once a move has begun. A replica that is not here gets an error, yet its directory is remembered:
 * that is how a reassignment chooses one. */
#include "api/handlers.h"

#include "api/partition_map.h"
#include "replica/replicas.h"

static KafkaError move_one(Request *req, const Metadata *metadata, TopicPartition name, const AlterReplicaLogDir *to)
{
    KafkaError error = log_store_move(replicas_log_store(req->services->replicas), name, to->path);
    return error == KAFKA_REPLICA_NOT_AVAILABLE && !metadata_partition(metadata, name)
               ? KAFKA_UNKNOWN_TOPIC_OR_PARTITION
               : error;
}

static void move_all(Request *req, const AlterReplicaLogDirsRequest *in, KafkaError refusal,
                     AlterReplicaLogDirsResponse *out)
{
    PartitionMap *asked = partition_map_new(req->arena);
    FOR_EACH (directory, in->dirs)
        FOR_EACH (topic, directory->topics)
            FOR_EACH (index, topic->partitions)
                partition_map_put(asked, (TopicPartition){topic->name, *index}, directory);

    const Metadata *metadata = request_metadata(req);
    PartitionGroups topics = partition_map_by_topic(asked);
    ARENA_ARRAY_RESERVE(req->arena, &out->results, topics.count);
    FOR_EACH (topic, topics) {
        AlterReplicaLogDirTopicResult *results =
            ARRAY_PUSH(&out->results, (AlterReplicaLogDirTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(req->arena, &results->partitions, topic->members.count);
        FOR_EACH (member, topic->members)
            ARRAY_PUSH(&results->partitions,
                       (AlterReplicaLogDirPartitionResult){
                           member->name.partition, refusal ?: move_one(req, metadata, member->name, member->value)});
    }
}

void handle_alter_replica_log_dirs(Request *req, const AlterReplicaLogDirsRequest *in, AlterReplicaLogDirsResponse *out)
{
    move_all(req, in, KAFKA_NONE, out);
}

void refuse_alter_replica_log_dirs(Request *req, const AlterReplicaLogDirsRequest *in, KafkaError error,
                                   AlterReplicaLogDirsResponse *out)
{
    move_all(req, in, error, out);
}
