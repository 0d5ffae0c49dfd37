/* offset_commit.c - OffsetCommit (key 8), v0-v9.
 *
 * v0 writes to ZooKeeper, and any broker takes it. v1 may give the time of the commit, v2 to v4 a retention time, v6 a
 * leader epoch, and v7 knows static members. */
#include "api/group_request.h"
#include "api/handlers.h"
#include "zk/consumer_offsets.h"

static void commit_to_zookeeper(Request *req, Str group_id, CommitArray commits)
{
    Zk zk = request_zookeeper(req);
    FOR_EACH (commit, commits)
        *commit->error_code =
            coordinator_accepts_metadata(req->services->groups, commit->value.metadata)
                ? zookeeper_offset_error(group_id,
                                         zk_write_consumer_offset(zk, group_id, commit->name, commit->value.offset))
                : KAFKA_OFFSET_METADATA_TOO_LARGE;
}

void refuse_offset_commit(Request *req, const OffsetCommitRequest *in, KafkaError error, OffsetCommitResponse *out)
{
    out->topics = refuse_commits(req->arena, in->topics, error);
}

void handle_offset_commit(Request *req, const OffsetCommitRequest *in, OffsetCommitResponse *out)
{
    if (request_cannot_be_static(req, in->group_instance_id)) {
        refuse_offset_commit(req, in, KAFKA_UNSUPPORTED_VERSION, out);
        return;
    }
    GroupCaller caller = request_group_caller(req);
    CommitArray commits = request_commits(req, &caller, in->topics, in->retention_time_ms, &out->topics);
    if (req->header.version == 0)
        commit_to_zookeeper(req, in->group_id, commits);
    else if (commits.count > 0)
        coordinator_commit(&caller, in->group_id,
                           (MemberClaim){in->member_id, in->group_instance_id, in->generation_id_or_member_epoch}, NULL,
                           commits);
}
