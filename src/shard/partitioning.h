/* partitioning.h - which partition of an internal topic holds a group or a transactional id, as in Kafka. */
#pragma once

#include "cluster/metadata.h"

/* By the partitions that the topic really has, whatever the settings say. */
int32_t coordinator_partition_of(const TopicMetadata *topic, Str key);
/* For a topic that does not exist yet. */
int32_t coordinator_partition_among(int32_t partition_count, Str key);

/* The length that Java gives the UTF-8 text, which is how Kafka measures offset metadata. */
size_t java_string_length(Str text);
