/* metadata_internal.h - the layout of a snapshot, for the files that read it and that build the next one. */
#pragma once

#include "base/refcount.h"
#include "cluster/metadata.h"

/* One allocation: the partitions follow, then their broker ids, then the name. */
typedef struct {
    TopicMetadata topic; /* first, so that pointers to either convert */
    RefCount refs;       /* one for each snapshot that lists it */
    bool is_superseded;  /* only the thread that builds snapshots looks */
    PartitionMetadata partitions[];
} SharedTopic;

typedef ARRAY_OF(SharedTopic *) SharedTopicArray;

/* Sorted arrays, not hash tables, because the next snapshot is then one pass over this one. */
struct Metadata {
    RefCount refs;
    Arena arena;
    int32_t controller_id;
    BrokerInfoArray brokers;
    SharedTopicArray by_name;
    SharedTopicArray by_id; /* without the topics that have no id */
};

Metadata *metadata_new(void);

/* The snapshot that follows the newest one. See metadata_cache_apply() for `refusal`. */
Metadata *metadata_updated(const Metadata *newest, const UpdateMetadataRequest *update, KafkaError *refusal);
