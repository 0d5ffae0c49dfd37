/* leaders.h - who leads each partition, and the offsets that the leaders know.
 *
 * Ownership  A Leaders lives as long as its arena, and borrows the admin client.
 */
#pragma once

#include "tools/admin_client.h"
#include "tools/positions.h"

/* What to look up, besides a time in milliseconds since 1970. */
enum { LOG_END = -1, LOG_START = -2, LOG_MAX_TIMESTAMP = -3 };

/* Long enough for an election. */
enum { LEADER_PATIENCE_MS = 10000 };

typedef struct Leaders Leaders;

/* Learns the cluster's topics. NULL on error. */
Leaders *leaders_new(AdminClient *admin, Arena *arena, GError **error);

/* The brokers and topics as last learnt. The brokers, and each topic's partitions, are in order. */
const MetadataResponse *leaders_cluster(const Leaders *leaders);
bool leaders_refresh(Leaders *leaders, GError **error);

/* NULL if there is no such partition. */
const MetadataPartitionResult *leaders_find_partition(const Leaders *leaders, TopicPartition name);
/* Asks whether a topic that is not among them is missing only because this user may not describe it. */
bool leaders_is_topic_hidden(const Leaders *leaders, Str topic);
/* NULL if that broker is not live. */
const MetadataBroker *leaders_find_broker(const Leaders *leaders, int32_t id);

/* NULL if the broker does not answer. The first time, a warning gives its address and the cause. */
const void *leaders_call(Leaders *leaders, const MetadataBroker *broker, int16_t api_key, const void *request);

/* 0 if there is no such topic. */
size_t leaders_count_partitions(const Leaders *leaders, Str topic);

/* Sets each position's offset, to NO_OFFSET if every record is older than `time`. Waits out elections. */
bool leaders_look_up(Leaders *leaders, int64_t time, PositionArray positions, GError **error);

/* The same, but a partition whose leader has not answered in that time gets UNANSWERED. */
enum { UNANSWERED = -2 };
bool leaders_look_up_within(Leaders *leaders, int64_t time, PositionArray positions, int64_t patience_ms,
                            GError **error);

/* Waits for nothing, and gives NO_OFFSET to a partition whose leader does not answer. */
void leaders_try_looking_up(Leaders *leaders, int64_t time, PositionArray positions);
