/* group_request.h - what the handlers of the group requests share. */
#pragma once

#include "api/request.h"
#include "group/coordinator.h"
#include "zk/session.h"

GroupCaller request_group_caller(Request *req);

/* True for a static member while the inter-broker version has no way to store one. */
bool request_cannot_be_static(const Request *req, Str instance_id);

/* Shapes `results` like `topics`, and returns the commits to partitions that exist and that the client may read.
 * `retention_ms` may be -1. */
CommitArray request_commits(const Request *req, const GroupCaller *caller, OffsetCommitTopicArray topics,
                            int64_t retention_ms, OffsetTopicResultArray *results);

OffsetTopicResultArray refuse_commits(Arena *arena, OffsetCommitTopicArray topics, KafkaError error);

/* For version 0 of OffsetCommit and OffsetFetch. */
Zk request_zookeeper(const Request *req);
KafkaError zookeeper_offset_error(Str group_id, ZkStatus status);
