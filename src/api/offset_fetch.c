/* offset_fetch.c - OffsetFetch (key 9), v0-v9.
 *
 * v0 reads from ZooKeeper, and any broker takes it. v2 can ask for all offsets and has an error code of its own, v7
 * can insist on stable offsets, and v8 asks about several groups. */
#include "api/group_request.h"
#include "api/handlers.h"
#include "zk/consumer_offsets.h"

static FetchedOffsetTopicArray nothing_for(Request *req, OffsetFetchTopicArray topics, KafkaError error)
{
    FetchedOffsetTopicArray results;
    ARENA_ARRAY_RESERVE(req->arena, &results, topics.count);
    FOR_EACH (topic, topics) {
        if (topic->partition_indexes.count == 0)
            continue;
        FetchedOffsetTopic *result = ARRAY_PUSH(&results, (FetchedOffsetTopic){topic->name});
        ARENA_ARRAY_RESERVE(req->arena, &result->partitions, topic->partition_indexes.count);
        FOR_EACH (index, topic->partition_indexes)
            ARRAY_PUSH(&result->partitions, (FetchedOffset){*index, -1, -1, STR(""), error});
    }
    return results;
}

static bool deny_topic(const Request *req, FetchedOffsetTopic *topic)
{
    if (request_allows(req, ACL_DESCRIBE, RESOURCE_TOPIC, topic->name))
        return false;
    FOR_EACH (fetched, topic->partitions)
        *fetched = (FetchedOffset){fetched->partition_index, -1, -1, STR(""), KAFKA_TOPIC_AUTHORIZATION_FAILED};
    return true;
}

static FetchedOffsetGroup fetch_group(const Request *req, const GroupCaller *caller, const OffsetFetchGroup *asked,
                                      bool requires_stable)
{
    if (!request_allows(req, ACL_DESCRIBE, RESOURCE_GROUP, asked->group_id))
        return (FetchedOffsetGroup){asked->group_id, .error_code = KAFKA_GROUP_AUTHORIZATION_FAILED};
    FetchedOffsetGroup group = coordinator_fetch_offsets(caller, asked->group_id, asked->topics, requires_stable);
    FetchedOffsetTopicArray all = group.topics;
    group.topics.count = 0;
    /* A topic that the client did not name must not even be mentioned. */
    FOR_EACH (topic, all)
        if (!deny_topic(req, topic) || !asked->topics.is_null)
            ARRAY_PUSH(&group.topics, *topic);
    return group;
}

static void fetch_from_zookeeper(Request *req, const OffsetFetchRequest *in, OffsetFetchResponse *out)
{
    const Metadata *metadata = request_metadata(req);
    Zk zk = request_zookeeper(req);
    KafkaError denial = request_check_group(req, ACL_DESCRIBE, in->group_id);
    out->topics = nothing_for(req, in->topics, denial ?: KAFKA_UNKNOWN_TOPIC_OR_PARTITION);
    if (denial)
        return;
    FOR_EACH (topic, out->topics) {
        if (deny_topic(req, topic))
            continue;
        FOR_EACH (fetched, topic->partitions) {
            TopicPartition name = {topic->name, fetched->partition_index};
            int64_t offset;
            ZkStatus status = metadata_partition(metadata, name)
                                  ? zk_read_consumer_offset(zk, in->group_id, name, &offset)
                                  : ZK_NO_NODE;
            if (status == ZK_OK)
                fetched->committed_offset = offset;
            if (status != ZK_NO_NODE)
                fetched->error_code = zookeeper_offset_error(in->group_id, status);
        }
    }
}

static size_t size_of(const FetchedOffsetGroup *group)
{
    size_t bytes = 0;
    FOR_EACH (topic, group->topics) {
        bytes += sizeof *topic + topic->name.size;
        FOR_EACH (fetched, topic->partitions)
            bytes += sizeof *fetched + fetched->metadata.size;
    }
    return bytes;
}

void handle_offset_fetch(Request *req, const OffsetFetchRequest *in, OffsetFetchResponse *out)
{
    if (req->header.version == 0) {
        fetch_from_zookeeper(req, in, out);
        return;
    }
    OffsetFetchGroup only = {in->group_id, .topics = in->topics};
    OffsetFetchGroupArray groups = req->header.version >= 8 ? in->groups : (OffsetFetchGroupArray){&only, 1};
    GroupCaller caller = request_group_caller(req);
    size_t bytes = 0;
    ARENA_ARRAY_RESERVE(req->arena, &out->groups, groups.count);
    FOR_EACH (asked, groups) {
        FetchedOffsetGroup *fetched = ARRAY_PUSH(&out->groups, fetch_group(req, &caller, asked, in->require_stable));
        if (!request_answer_fits(req, &bytes, size_of(fetched)))
            return;
        /* The older versions have the one answer at the top. */
        out->topics = fetched->topics;
        out->error_code = fetched->error_code;
    }
    /* Kafka 3.9 answers with no partitions here, which such a client takes to mean that nothing was ever committed. */
    if (req->header.version == 1 && out->error_code != KAFKA_NONE)
        out->topics = nothing_for(req, in->topics, out->error_code);
}
