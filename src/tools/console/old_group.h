/* old_group.h - the offsets of a console consumer that was given --zookeeper and a group. They are where the consumers
 * of Kafka 0.8 to 1.1 kept them, so it goes on from where those stopped.
 */
#pragma once

#include <librdkafka/rdkafka.h>

#include "tools/options.h"

typedef struct OldGroup OldGroup;

/* Acts on --zookeeper, --delete-consumer-offsets and --from-beginning. NULL on error. */
OldGroup *old_group_open(const Options *options, const char *id, GError **error);
void old_group_close(OldGroup *group);

/* Sets each partition's offset, to RD_KAFKA_OFFSET_INVALID if the group has none. */
bool old_group_read(OldGroup *group, rd_kafka_topic_partition_list_t *partitions, GError **error);
bool old_group_commit(OldGroup *group, const rd_kafka_topic_partition_list_t *partitions, GError **error);
