#include "base/lock.h"
#include "base/sort.h"
#include "cluster/metadata_internal.h"

struct MetadataCache {
    Mutex lock;
    Metadata *current;
    ListLink watches;
};

Metadata *metadata_new(void)
{
    Metadata *metadata = g_new0(Metadata, 1);
    refcount_init(&metadata->refs);
    metadata->controller_id = NO_CONTROLLER;
    return metadata;
}

static Metadata *metadata_ref(Metadata *metadata)
{
    refcount_take(&metadata->refs);
    return metadata;
}

void metadata_unref(Metadata *metadata)
{
    if (!refcount_drop(&metadata->refs))
        return;
    FOR_EACH (topic, metadata->by_name)
        if (refcount_drop(&(*topic)->refs))
            g_free(*topic);
    arena_release(&metadata->arena);
    g_free(metadata);
}

#define SEARCH(key, array, compare) \
    ((array).count ? bsearch(key, (array).items, (array).count, sizeof *(array).items, compare) : NULL)

static int name_against_topic(const void *name, const void *topic)
{
    return str_compare(*(const Str *)name, (*(SharedTopic *const *)topic)->topic.name);
}

static int id_against_topic(const void *id, const void *topic)
{
    return memcmp(id, &(*(SharedTopic *const *)topic)->topic.id, sizeof(Uuid));
}

static int index_against_partition(const void *index, const void *partition)
{
    return compare_numbers(*(const int32_t *)index, ((const PartitionMetadata *)partition)->index);
}

static int id_against_broker(const void *id, const void *broker)
{
    return compare_numbers(*(const int32_t *)id, ((const BrokerInfo *)broker)->id);
}

const TopicMetadata *metadata_topic(const Metadata *metadata, Str name)
{
    SharedTopic *const *found = SEARCH(&name, metadata->by_name, name_against_topic);
    return found ? &(*found)->topic : NULL;
}

const TopicMetadata *metadata_topic_by_id(const Metadata *metadata, Uuid id)
{
    SharedTopic *const *found = SEARCH(&id, metadata->by_id, id_against_topic);
    return found ? &(*found)->topic : NULL;
}

const PartitionMetadata *topic_metadata_partition(const TopicMetadata *topic, int32_t index)
{
    if ((size_t)index < topic->partitions.count && topic->partitions.items[index].index == index)
        return &topic->partitions.items[index];
    return SEARCH(&index, topic->partitions, index_against_partition);
}

const PartitionMetadata *metadata_partition(const Metadata *metadata, TopicPartition name)
{
    const TopicMetadata *topic = metadata_topic(metadata, name.topic);
    return topic ? topic_metadata_partition(topic, name.partition) : NULL;
}

const BrokerInfo *metadata_broker(const Metadata *metadata, int32_t id)
{
    return SEARCH(&id, metadata->brokers, id_against_broker);
}

const Endpoint *metadata_endpoint(const Metadata *metadata, int32_t broker_id, const char *listener)
{
    const BrokerInfo *broker = metadata_broker(metadata, broker_id);
    return broker ? endpoints_find(broker->endpoints, listener) : NULL;
}

TopicMetadataArray metadata_topics(const Metadata *metadata)
{
    return (TopicMetadataArray){(const TopicMetadata *const *)metadata->by_name.items, metadata->by_name.count};
}

BrokerInfoArray metadata_brokers(const Metadata *metadata)
{
    return metadata->brokers;
}

int32_t metadata_controller_id(const Metadata *metadata)
{
    return metadata->controller_id;
}

MetadataCache *metadata_cache_new(void)
{
    MetadataCache *cache = g_new(MetadataCache, 1);
    *cache = (MetadataCache){.lock = MUTEX_INIT(LOCK_LEAF), .current = metadata_new()};
    list_init(&cache->watches);
    return cache;
}

void metadata_cache_free(MetadataCache *cache)
{
    metadata_unref(cache->current);
    g_free(cache);
}

Metadata *metadata_cache_get(MetadataCache *cache)
{
    LOCK_SCOPE(&cache->lock);
    return metadata_ref(cache->current);
}

const Metadata *metadata_cache_borrow(MetadataCache *cache, Arena *arena)
{
    Metadata *metadata = metadata_cache_get(cache);
    arena_defer(arena, (GDestroyNotify)metadata_unref, metadata);
    return metadata;
}

KafkaError metadata_cache_apply(MetadataCache *cache, const UpdateMetadataRequest *update)
{
    /* This reference outlasts the lock, so the old snapshot is never freed under it. */
    g_autoptr(Metadata) previous = metadata_cache_get(cache);
    KafkaError refusal = KAFKA_NONE;
    Metadata *next = metadata_updated(previous, update, &refusal);

    LOCK_SCOPE(&cache->lock);
    metadata_unref(cache->current);
    cache->current = next;
    LIST_FOR_EACH (MetadataWatch, watch, &cache->watches, link)
        wakeup_signal(watch->wakeup);
    return refusal;
}

void metadata_cache_watch(MetadataCache *cache, MetadataWatch *watch, Wakeup *wakeup)
{
    LOCK_SCOPE(&cache->lock);
    watch->wakeup = wakeup;
    list_append(&cache->watches, &watch->link);
}

void metadata_cache_unwatch(MetadataCache *cache, MetadataWatch *watch)
{
    LOCK_SCOPE(&cache->lock);
    list_unlink(&watch->link);
}
