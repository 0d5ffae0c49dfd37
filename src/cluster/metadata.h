/* metadata.h - the cluster as the controller last described it to this broker.
 *
 * Ownership  A Metadata is an immutable, reference-counted snapshot, and what a lookup returns lives as long as it.
 *            Each snapshot shares its unchanged topics with the one before.
 * Threads    Any. The cache's lock is a leaf. Only one thread at a time may call metadata_cache_apply().
 */
#pragma once

#include "base/list.h"
#include "base/wakeup.h"
#include "protocol/endpoint.h"
#include "protocol/errors.h"
#include "protocol/messages.h"
#include "protocol/partition_state.h"
#include "protocol/topic.h"

enum { NO_CONTROLLER = -1 };

typedef struct {
    int32_t index;
    int32_t leader; /* or NO_LEADER; it may name a broker that is not alive */
    int32_t leader_epoch;
    uint8_t replica_count, isr_count, offline_count;
    int32_t *broker_ids; /* the replicas, then the ISR, then the offline replicas */
} PartitionMetadata;

static inline Int32Array partition_metadata_replicas(const PartitionMetadata *partition)
{
    return (Int32Array){partition->broker_ids, partition->replica_count};
}

static inline Int32Array partition_metadata_isr(const PartitionMetadata *partition)
{
    return (Int32Array){partition->broker_ids + partition->replica_count, partition->isr_count};
}

static inline Int32Array partition_metadata_offline(const PartitionMetadata *partition)
{
    return (Int32Array){partition->broker_ids + partition->replica_count + partition->isr_count,
                        partition->offline_count};
}

typedef struct {
    Str name;                                     /* legal, and NUL-terminated */
    Uuid id;                                      /* zero if the controller sends none */
    ARRAY_OF(const PartitionMetadata) partitions; /* by index; never empty, but there may be gaps */
} TopicMetadata;

typedef ARRAY_OF(const TopicMetadata *const) TopicMetadataArray;

typedef struct Metadata Metadata;

void metadata_unref(Metadata *metadata);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metadata, metadata_unref)

/* These return NULL for what is not known. */
const TopicMetadata *metadata_topic(const Metadata *metadata, Str name);
const TopicMetadata *metadata_topic_by_id(const Metadata *metadata, Uuid id);
const PartitionMetadata *metadata_partition(const Metadata *metadata, TopicPartition name);
const PartitionMetadata *topic_metadata_partition(const TopicMetadata *topic, int32_t index);
/* Only live brokers are known. Their epochs are not. */
const BrokerInfo *metadata_broker(const Metadata *metadata, int32_t id);
const Endpoint *metadata_endpoint(const Metadata *metadata, int32_t broker_id, const char *listener);

TopicMetadataArray metadata_topics(const Metadata *metadata); /* by name */
BrokerInfoArray metadata_brokers(const Metadata *metadata);   /* by id */
int32_t metadata_controller_id(const Metadata *metadata);     /* or NO_CONTROLLER */

/* Holds the current snapshot, which at first is empty. */
typedef struct MetadataCache MetadataCache;

MetadataCache *metadata_cache_new(void);
void metadata_cache_free(MetadataCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetadataCache, metadata_cache_free)

/* A new reference. */
Metadata *metadata_cache_get(MetadataCache *cache);
/* The same, but the arena holds the reference, so an answer may point into the snapshot. */
const Metadata *metadata_cache_borrow(MetadataCache *cache, Arena *arena);

/* Publishes the snapshot that follows from an UpdateMetadata of any version, whose epochs the caller has checked.
 * A partition with an illegal topic name, an absurd number or too many replicas is logged and left out, so that it
 * cannot hold up the rest. The result is then the error for the controller; otherwise it is KAFKA_NONE. */
KafkaError metadata_cache_apply(MetadataCache *cache, const UpdateMetadataRequest *update);

/* Lives with the waiter, usually on its stack. */
typedef struct {
    ListLink link;
    Wakeup *wakeup;
} MetadataWatch;

/* Signals the borrowed `wakeup` after each new snapshot, until unwatched. Watch, then check, then sleep. */
void metadata_cache_watch(MetadataCache *cache, MetadataWatch *watch, Wakeup *wakeup);
void metadata_cache_unwatch(MetadataCache *cache, MetadataWatch *watch);
