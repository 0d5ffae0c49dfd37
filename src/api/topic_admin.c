#include "api/topic_admin.h"

#include "api/throttling.h"

TopicEditor request_topic_editor(Request *req, int64_t timeout_ms)
{
    const Services *services = req->services;
    return (TopicEditor){.zk = zk_within(zk_of(services->zookeeper), timeout_ms),
                         .arena = req->arena,
                         .brokers = metadata_brokers(request_metadata(req)),
                         .defaults = services->dynamic_config,
                         .gives_ids = services->config->ibp->topic_ids != TOPIC_IDS_NONE,
                         .admit = throttle_mutation,
                         .context = req};
}

NameTally name_tally_new(Request *req)
{
    NameTally tally = {g_hash_table_new(str_key_hash, str_key_equal)};
    arena_defer(req->arena, (GDestroyNotify)g_hash_table_unref, tally.counts);
    return tally;
}

size_t name_tally_count(NameTally tally, const Str *name)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(tally.counts, name));
}

size_t name_tally_add(NameTally tally, const Str *name)
{
    size_t count = name_tally_count(tally, name) + 1;
    g_hash_table_insert(tally.counts, (Str *)name, GSIZE_TO_POINTER(count));
    return count;
}

static bool shows(const Metadata *metadata, const PendingChange *change)
{
    const TopicMetadata *topic = metadata_topic(metadata, change->topic);
    if (!topic || !change->partition_count)
        return !topic && !change->partition_count;
    for (int32_t index = change->partition_count - 1; index >= 0; index--) {
        const PartitionMetadata *partition = topic_metadata_partition(topic, index);
        if (!partition || partition->leader == NO_LEADER)
            return false;
    }
    return true;
}

static PendingChanges still_pending(MetadataCache *cache, PendingChanges changes)
{
    g_autoptr(Metadata) metadata = metadata_cache_get(cache);
    PendingChanges pending = {changes.items};
    FOR_EACH (change, changes)
        if (!shows(metadata, change))
            ARRAY_PUSH(&pending, *change);
    return pending;
}

void request_await_changes(Request *req, PendingChanges changes, int32_t timeout_ms)
{
    MetadataCache *cache = req->services->metadata;
    if (changes.count && timeout_ms > 0) {
        int64_t deadline_ms = deadline_after(timeout_ms);
        MetadataWatch watch;
        metadata_cache_watch(cache, &watch, request_wakeup(req));
        do
            changes = still_pending(cache, changes);
        while (changes.count && request_sleep(req, deadline_ms));
        metadata_cache_unwatch(cache, &watch);
    }
    FOR_EACH (change, changes)
        *change->error_code = KAFKA_REQUEST_TIMED_OUT;
}
