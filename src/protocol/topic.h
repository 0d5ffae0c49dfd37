/* topic.h - topic names, and the name of a partition. */
#pragma once

#include "base/arena.h"

enum {
    MAX_TOPIC_NAME_LENGTH = 249,
    /* Kafka has no limit, but its directory names leave room for five digits, and its topic znode for about as many
     * partitions. */
    MAX_PARTITIONS_PER_TOPIC = 100000,
};

#define OFFSETS_TOPIC "__consumer_offsets"
#define TRANSACTION_STATE_TOPIC "__transaction_state"

/* A legal name is safe in a file name, a znode path and a log line. Check every name that comes from outside. */
bool topic_name_is_legal(Str name);
bool topic_is_internal(Str name);

/* Borrows the name. */
typedef struct {
    Str topic;
    int32_t partition;
} TopicPartition;
typedef ARRAY_OF(TopicPartition) TopicPartitionArray;

/* For printf: printf("%.*s-%d", TOPIC_PARTITION_ARGS(name)). */
#define TOPIC_PARTITION_ARGS(name) STR_ARGS((name).topic), (name).partition

/* By topic and then partition, for qsort(). It also takes structs that start with a TopicPartition. */
int topic_partition_compare(const void *a, const void *b);
/* Sorts in place, and drops repetitions. */
void topic_partitions_normalize(TopicPartitionArray *list);

/* For a GHashTable whose keys are `const TopicPartition *`. */
guint topic_partition_key_hash(gconstpointer key);
gboolean topic_partition_key_equal(gconstpointer a, gconstpointer b);
