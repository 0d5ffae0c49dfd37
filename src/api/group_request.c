#include "api/group_request.h"

#include "base/logging.h"

#define MAX_ANSWER_BYTES (512 * MIB)

GroupCaller request_group_caller(Request *req)
{
    return (GroupCaller){req->services->groups, req->arena, request_metadata(req), request_sleeper(req)};
}

bool request_cannot_be_static(const Request *req, Str instance_id)
{
    return instance_id.data && !ibp_has_static_members(req->services->config->ibp);
}

bool request_answer_fits(Request *req, size_t *total_bytes, size_t more_bytes)
{
    *total_bytes += more_bytes;
    if (*total_bytes > MAX_ANSWER_BYTES)
        req->closes_because = "the answer would be over 512 MiB. Ask about fewer groups at a time";
    return !req->closes_because;
}

Zk request_zookeeper(const Request *req)
{
    return zk_within(zk_of(req->services->zookeeper), req->services->config->request_timeout_ms);
}

KafkaError zookeeper_offset_error(Str group_id, ZkStatus status)
{
    if (status == ZK_OK)
        return KAFKA_NONE;
    LOG_LIMITED(LEVEL_WARN, "Cannot use the offsets of group \"%.*s\" under /consumers in ZooKeeper: %s",
                STR_ARGS(group_id),
                status == ZK_MALFORMED ? "its id is not fit for a node's name, or a node holds no number"
                                       : zk_status_text(status));
    return zk_is_interruption(status) ? KAFKA_REQUEST_TIMED_OUT : KAFKA_UNKNOWN_SERVER_ERROR;
}
