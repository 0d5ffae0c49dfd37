/* list_offsets.c - ListOffsets (key 2), v0-v9.
 *
 * v0 has a meaning of its own: it lists the starts of segments. v4 adds leader epochs and v5 OFFSET_NOT_AVAILABLE.
 * Each of v7, v8 and v9 adds one more special timestamp. */
#include "api/handlers.h"

#include "protocol/isolation.h"
#include "replica/partition.h"
#include "replica/replicas.h"

/* v0 may name a partition again and again, and each time ask for all of its segments. */
enum { MAX_LISTED_OFFSETS = 1000000 };

static bool version_knows(int version, int64_t timestamp)
{
    int64_t lowest = version >= 9   ? TIMESTAMP_LATEST_TIERED
                     : version == 8 ? TIMESTAMP_EARLIEST_LOCAL
                     : version == 7 ? TIMESTAMP_GREATEST
                                    : TIMESTAMP_EARLIEST;
    return timestamp >= lowest;
}

/* Maps each partition that the request names to whether it names it more than once. */
static GHashTable *find_repeats(Arena *arena, const ListOffsetsRequest *in)
{
    GHashTable *repeats = g_hash_table_new(topic_partition_key_hash, topic_partition_key_equal);
    FOR_EACH (topic, in->topics) {
        FOR_EACH (asked, topic->partitions) {
            TopicPartition *name =
                arena_copy(arena, &(TopicPartition){topic->name, asked->partition_index}, sizeof *name);
            g_hash_table_insert(repeats, name, g_hash_table_contains(repeats, name) ? name : NULL);
        }
    }
    return repeats;
}

static KafkaError look_up(Request *req, const Metadata *metadata, const ListOffsetsRequest *in, TopicPartition name,
                          const ListOffsetsPartition *asked, ListOffsetsPartitionResult *result)
{
    int version = req->header.version;
    if (!version_knows(version, asked->timestamp))
        return KAFKA_UNSUPPORTED_VERSION;
    if (asked->max_num_offsets < 0 || !isolation_level_is_known(in->isolation_level))
        return KAFKA_UNKNOWN_SERVER_ERROR;
    if (request_is_out_of_time(req))
        return KAFKA_REQUEST_TIMED_OUT;
    Partition *partition;
    KafkaError error = replicas_find(req->services->replicas, metadata, name, req->arena, &partition);
    if (error != KAFKA_NONE)
        return error;
    if (version == 0)
        return partition_segment_offsets(partition, in->replica_id, asked->timestamp, asked->max_num_offsets,
                                         req->arena, &result->old_style_offsets);

    TimestampedOffset found;
    error = partition_find_offset(partition, in->replica_id, asked->current_leader_epoch,
                                  in->isolation_level == READ_COMMITTED, asked->timestamp, &found);
    if (error != KAFKA_NONE)
        return error == KAFKA_OFFSET_NOT_AVAILABLE && version < 5 ? KAFKA_LEADER_NOT_AVAILABLE : error;
    result->offset = found.offset;
    result->timestamp = found.timestamp;
    result->leader_epoch = found.leader_epoch;
    return KAFKA_NONE;
}

void handle_list_offsets(Request *req, const ListOffsetsRequest *in, ListOffsetsResponse *out)
{
    const Metadata *metadata = request_metadata(req);
    g_autoptr(GHashTable) repeats = find_repeats(req->arena, in);
    size_t listed = 0;

    ARENA_ARRAY_RESERVE(req->arena, &out->topics, in->topics.count);
    FOR_EACH (topic, in->topics) {
        ListOffsetsTopicResult *results = ARRAY_PUSH(&out->topics, (ListOffsetsTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(req->arena, &results->partitions, topic->partitions.count);
        KafkaError denial = request_check_topic(req, ACL_DESCRIBE, topic->name);
        FOR_EACH (asked, topic->partitions) {
            TopicPartition name = {topic->name, asked->partition_index};
            ListOffsetsPartitionResult *result = ARRAY_PUSH(
                &results->partitions, WITH_DEFAULTS(ListOffsetsPartitionResult, .partition_index = name.partition));
            bool is_refused =
                req->header.version > 0 ? g_hash_table_lookup(repeats, &name) != NULL : listed >= MAX_LISTED_OFFSETS;
            result->error_code = denial
                                     ?: is_refused ? KAFKA_INVALID_REQUEST
                                                   : look_up(req, metadata, in, name, asked, result);
            listed += result->old_style_offsets.count;
        }
    }
}
