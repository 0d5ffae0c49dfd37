/* elect_leaders.c - ElectLeaders (key 43), v0-v2. v1 adds unclean elections and the top-level error. */
#include "api/handlers.h"
#include "controller/controller.h"

static void refuse_each(Request *req, const ElectLeadersRequest *in, ElectLeadersResponse *out, KafkaError error)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->replica_election_results, in->topic_partitions.count);
    FOR_EACH (topic, in->topic_partitions) {
        ElectLeadersTopicResult *results =
            ARRAY_PUSH(&out->replica_election_results, (ElectLeadersTopicResult){topic->topic});
        ARENA_ARRAY_RESERVE(req->arena, &results->partition_result, topic->partitions.count);
        FOR_EACH (index, topic->partitions)
            ARRAY_PUSH(&results->partition_result, (ElectLeadersPartitionResult){*index, error});
    }
}

static const ElectLeadersRequest *name_all_partitions(Request *req)
{
    TopicMetadataArray topics = metadata_topics(request_metadata(req));
    ElectLeadersRequest *all = ARENA_NEW(req->arena, ElectLeadersRequest);
    ARENA_ARRAY_RESERVE(req->arena, &all->topic_partitions, topics.count);
    FOR_EACH (topic, topics) {
        ElectLeadersTopic *named = ARRAY_PUSH(&all->topic_partitions, (ElectLeadersTopic){(*topic)->name});
        ARENA_ARRAY_RESERVE(req->arena, &named->partitions, (*topic)->partitions.count);
        FOR_EACH (partition, (*topic)->partitions)
            ARRAY_PUSH(&named->partitions, partition->index);
    }
    return all;
}

void refuse_elect_leaders(Request *req, const ElectLeadersRequest *in, KafkaError error, ElectLeadersResponse *out)
{
    out->error_code = error;
    refuse_each(req, in, out, error);
}

void handle_elect_leaders(Request *req, const ElectLeadersRequest *in, ElectLeadersResponse *out)
{
    if (in->election_type != ELECTION_PREFERRED && in->election_type != ELECTION_UNCLEAN) {
        refuse_elect_leaders(req, in, KAFKA_UNKNOWN_SERVER_ERROR, out);
        return;
    }
    KafkaError error =
        controller_call(req->services->controller, API_ELECT_LEADERS, req->header.version, in, out, req->arena);
    if (error == KAFKA_NONE)
        return;
    /* Kafka reports this for each partition and not at the top, so a request for all of them needs a list. */
    refuse_each(req, in->topic_partitions.is_null ? name_all_partitions(req) : in, out, error);
}
