/* txn_offset_commit.c - TxnOffsetCommit (key 28), v0-v4.
 *
 * Before v2 a client takes a loading coordinator for a fatal error. v3 names the member, and v4 knows
 * TRANSACTION_ABORTABLE. */
#include "api/group_request.h"
#include "api/handlers.h"
#include "api/verification.h"
#include "shard/partitioning.h"
#include "shard/visit.h"

static OffsetCommitTopicArray as_plain_commits(TxnOffsetCommitTopicArray asked, Arena *arena)
{
    OffsetCommitTopicArray topics;
    ARENA_ARRAY_RESERVE(arena, &topics, asked.count);
    FOR_EACH (topic, asked) {
        OffsetCommitTopic *plain = ARRAY_PUSH(&topics, (OffsetCommitTopic){topic->name});
        ARENA_ARRAY_RESERVE(arena, &plain->partitions, topic->partitions.count);
        FOR_EACH (each, topic->partitions)
            ARRAY_PUSH(&plain->partitions, (OffsetCommitPartition){each->partition_index, each->committed_offset,
                                                                   each->committed_leader_epoch, .commit_timestamp = -1,
                                                                   .committed_metadata = each->committed_metadata});
    }
    return topics;
}

static KafkaError verify(Request *req, const Metadata *metadata, const TxnOffsetCommitRequest *in,
                         const TransactionPermit **permit)
{
    const TopicMetadata *offsets = metadata_topic(metadata, STR(OFFSETS_TOPIC));
    if (!offsets)
        return KAFKA_NOT_COORDINATOR;
    TransactionalWrite write = {{offsets->name, coordinator_partition_of(offsets, in->group_id)}};
    request_verify(req, metadata,
                   &(Verification){in->transactional_id, in->producer_id, in->producer_epoch,
                                   .knows_abortable = req->header.version >= 4, .writes = {&write, 1}});
    *permit = write.permit;
    /* This makes the client try again, and without looking for another coordinator. */
    if (write.error == KAFKA_NETWORK_EXCEPTION)
        return KAFKA_COORDINATOR_LOAD_IN_PROGRESS;
    return write_error_for_client(write.error, write.error);
}

/* Before 2.1, a Kafka that takes over an open transaction counts its offsets as expired unless they say when. */
static int64_t retention_ms_of(const Services *services)
{
    const Ibp *kafka = services->oldest_kafka;
    bool needs_expiry = kafka && ibp_offset_value_version(MAX(kafka, services->config->ibp)) == 1;
    return needs_expiry ? (int64_t)services->config->offsets_retention_minutes * 60 * 1000 : -1;
}

void handle_txn_offset_commit(Request *req, const TxnOffsetCommitRequest *in, TxnOffsetCommitResponse *out)
{
    GroupCaller caller = request_group_caller(req);
    CommitArray commits = request_commits(req, &caller, as_plain_commits(in->topics, req->arena),
                                          retention_ms_of(req->services), &out->topics);
    if (commits.count == 0)
        return;

    CommitTransaction transaction = {in->producer_id, in->producer_epoch};
    KafkaError error =
        in->group_id.size == 0 ? KAFKA_INVALID_GROUP_ID : verify(req, caller.metadata, in, &transaction.permit);
    if (error == KAFKA_NONE)
        coordinator_commit(&caller, in->group_id,
                           (MemberClaim){in->member_id, in->group_instance_id, in->generation_id}, &transaction,
                           commits);
    FOR_EACH (commit, commits) {
        *commit->error_code = error ?: *commit->error_code;
        if (req->header.version < 2 && *commit->error_code == KAFKA_COORDINATOR_LOAD_IN_PROGRESS)
            *commit->error_code = KAFKA_COORDINATOR_NOT_AVAILABLE;
    }
}

void refuse_txn_offset_commit(Request *req, const TxnOffsetCommitRequest *in, KafkaError error,
                              TxnOffsetCommitResponse *out)
{
    out->topics = refuse_commits(req->arena, as_plain_commits(in->topics, req->arena), error);
}
