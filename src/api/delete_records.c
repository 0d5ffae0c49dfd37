/* delete_records.c - DeleteRecords (key 21), v0-v2. The versions differ only in encoding.
 *
 * The answer waits until every live replica has moved the start of its log, whether it is in sync or not. */
#include "api/handlers.h"

#include "api/partition_map.h"
#include "base/clock.h"
#include "replica/partition.h"
#include "replica/replicas.h"

typedef struct {
    Partition *partition;
    int64_t offset;
    DeleteRecordsPartitionResult *result; /* says KAFKA_REQUEST_TIMED_OUT while the followers are awaited */
    Watch watch;
    bool has_news;
} Deletion;

typedef ARRAY_OF(Deletion) Deletions;

static KafkaError begin(Request *req, const Metadata *metadata, TopicPartition name, Deletion *deletion)
{
    if (!metadata_partition(metadata, name))
        return KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    if (topic_is_internal(name.topic))
        return KAFKA_INVALID_TOPIC_EXCEPTION;
    return replicas_find(req->services->replicas, metadata, name, req->arena, &deletion->partition)
               ?: partition_delete_records(deletion->partition, &deletion->offset);
}

static void note_news(Watch *watch)
{
    CONTAINER_OF(watch, Deletion, watch)->has_news = true;
}

static void look_at(Request *req, Deletion *deletion)
{
    DeleteRecordsPartitionResult *result = deletion->result;
    deletion->has_news = false;
    result->low_watermark = -1;
    KafkaError error =
        partition_low_watermark(deletion->partition, req->services->metadata, &deletion->watch, &result->low_watermark);
    if (error != KAFKA_NONE || result->low_watermark >= deletion->offset)
        result->error_code = error;
}

static bool are_all_settled(Request *req, WatchSet *watches, Deletions deletions)
{
    watch_set_begin_pass(watches, 1, note_news);
    bool are_settled = true;
    FOR_EACH (deletion, deletions) {
        if (deletion->has_news && deletion->result->error_code == KAFKA_REQUEST_TIMED_OUT)
            look_at(req, deletion);
        are_settled &= deletion->result->error_code != KAFKA_REQUEST_TIMED_OUT;
    }
    return are_settled;
}

static void await_followers(Request *req, Deletions deletions, int64_t deadline_ms)
{
    WatchSet watches;
    watch_set_init(&watches);
    FOR_EACH (deletion, deletions)
        deletion->watch.set = &watches;
    for (bool has_time = true; !are_all_settled(req, &watches, deletions) && has_time;) {
        has_time = monotonic_ms() < deadline_ms &&
                   (!watch_set_await(&watches, 1, request_wakeup(req)) || request_sleep(req, deadline_ms));
        watch_set_stop_awaiting(&watches);
    }
    FOR_EACH (deletion, deletions)
        partition_unwatch(deletion->partition, &deletion->watch);
}

void handle_delete_records(Request *req, const DeleteRecordsRequest *in, DeleteRecordsResponse *out)
{
    int64_t deadline_ms = deadline_after(in->timeout_ms);
    PartitionMap *asked = partition_map_new(req->arena);
    FOR_EACH (topic, in->topics)
        FOR_EACH (entry, topic->partitions)
            partition_map_put(asked, (TopicPartition){topic->name, entry->partition_index}, entry);

    const Metadata *metadata = request_metadata(req);
    Deletions deletions;
    ARENA_ARRAY_RESERVE(req->arena, &deletions, partition_map_count(asked));
    PartitionGroups topics = partition_map_by_topic(asked);
    ARENA_ARRAY_RESERVE(req->arena, &out->topics, topics.count);
    FOR_EACH (topic, topics) {
        DeleteRecordsTopicResult *results = ARRAY_PUSH(&out->topics, (DeleteRecordsTopicResult){topic->name});
        ARENA_ARRAY_RESERVE(req->arena, &results->partitions, topic->members.count);
        KafkaError denial = request_check_topic(req, ACL_DELETE, topic->name);
        FOR_EACH (member, topic->members) {
            const DeleteRecordsPartition *entry = member->value;
            Deletion deletion = {.offset = entry->offset, .has_news = true};
            KafkaError error = denial ?: begin(req, metadata, member->name, &deletion);
            deletion.result =
                ARRAY_PUSH(&results->partitions, (DeleteRecordsPartitionResult){entry->partition_index, -1,
                                                                                error ?: KAFKA_REQUEST_TIMED_OUT});
            if (error == KAFKA_NONE)
                ARRAY_PUSH(&deletions, deletion);
        }
    }
    if (deletions.count == 0)
        return;
    /* So that a crash does not bring the records back. */
    log_store_checkpoint_starts(replicas_log_store(req->services->replicas));
    await_followers(req, deletions, deadline_ms);
}
