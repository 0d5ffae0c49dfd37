/* coordinator.c - the table of shards, and what happens to all of them. */
#include "base/clock.h"
#include "group/partitioning.h"
#include "group/shard.h"

enum { MINUTE_MS = 60 * 1000 };

Shard *coordinator_next_shard(Coordinator *coordinator, guint *next)
{
    LOCK_SCOPE(&coordinator->lock);
    Shard *shard = NULL;
    while (!shard && *next < coordinator->shards->len)
        shard = coordinator->shards->pdata[(*next)++];
    return shard;
}

static Shard *find_shard(Coordinator *coordinator, guint index)
{
    LOCK_SCOPE(&coordinator->lock);
    return index < coordinator->shards->len ? coordinator->shards->pdata[index] : NULL;
}

static Shard *add_shard(Coordinator *coordinator, guint index)
{
    Shard *shard = g_new(Shard, 1);
    *shard = (Shard){coordinator, g_strdup_printf(OFFSETS_TOPIC "-%u", index), .wake_ms = NO_DEADLINE,
                     .lock = MUTEX_INIT(LOCK_GROUPS)};
    list_init(&shard->timed_groups);

    LOCK_SCOPE(&coordinator->lock);
    if (index >= coordinator->shards->len)
        g_ptr_array_set_size(coordinator->shards, (int)index + 1);
    return coordinator->shards->pdata[index] = shard;
}

static int64_t tick(void *coordinator)
{
    int64_t next_ms = NO_DEADLINE;
    guint next = 0;
    for (Shard *shard; (shard = coordinator_next_shard(coordinator, &next));) {
        if (shard->wake_ms <= monotonic_ms()) {
            g_auto(Arena) arena = {0};
            g_auto(Visit) visit = visit_begin(shard, &arena);
            visit_tick(&visit);
        }
        int64_t wake_ms = shard->wake_ms;
        next_ms = MIN(next_ms, wake_ms);
    }
    return next_ms;
}

static void expire_offsets(void *coordinator)
{
    guint next = 0;
    for (Shard *shard; (shard = coordinator_next_shard(coordinator, &next));) {
        g_auto(Visit) visit = visit_begin(shard, NULL);
        if (shard->state == SHARD_LOADED)
            visit_step_all(&visit, (GroupEvent){GROUP_EXPIRE_OFFSETS});
    }
}

Coordinator *coordinator_new(const BrokerConfig *config)
{
    Coordinator *coordinator = g_new(Coordinator, 1);
    *coordinator = (Coordinator){
        .config = config,
        .rules = {.initial_delay_ms = config->group_initial_rebalance_delay_ms,
                  .max_size = config->group_max_size,
                  .retention_ms = (int64_t)config->offsets_retention_minutes * MINUTE_MS},
        .format = {.offset_value_version = ibp_offset_value_version(config->ibp),
                   .group_value_version = ibp_group_value_version(config->ibp),
                   .codec = config->offsets_topic_compression_codec},
        .chores = scheduler_new("group-chores"),
        .lock = MUTEX_INIT(LOCK_LEAF),
        .shards = g_ptr_array_new(),
    };
    coordinator->alarm = alarm_new("group-timeouts", tick, coordinator);
    int64_t interval_ms = config->offsets_retention_check_interval_ms;
    scheduler_every(coordinator->chores, interval_ms, interval_ms, expire_offsets, coordinator);
    return coordinator;
}

void coordinator_stop(Coordinator *coordinator)
{
    coordinator->is_stopping = true;
    scheduler_stop(coordinator->chores);
    alarm_stop(coordinator->alarm);
}

void coordinator_free(Coordinator *coordinator)
{
    coordinator_stop(coordinator);
    guint next = 0;
    for (Shard *shard; (shard = coordinator_next_shard(coordinator, &next));) {
        shard_unload(shard);
        g_free(shard->label);
        g_free(shard);
    }
    g_ptr_array_unref(coordinator->shards);
    scheduler_free(coordinator->chores);
    alarm_free(coordinator->alarm);
    g_free(coordinator);
}

void coordinator_note_role(Coordinator *coordinator, Partition *partition, bool leads)
{
    TopicPartition name = partition_name(partition);
    if (!str_equal(name.topic, STR(OFFSETS_TOPIC)))
        return;
    Shard *shard = find_shard(coordinator, name.partition);
    if (leads)
        shard_load(shard ?: add_shard(coordinator, name.partition), partition);
    else if (shard)
        shard_unload(shard);
}

void coordinator_note_metadata(Coordinator *coordinator, const UpdateMetadataRequest *update)
{
    g_autoptr(GHashTable) deleted = g_hash_table_new(str_key_hash, str_key_equal);
    FOR_EACH (partition, update->ungrouped_partition_states)
        if (partition->leader == LEADER_DURING_DELETE)
            g_hash_table_add(deleted, &partition->topic_name);
    FOR_EACH (topic, update->topic_states)
        FOR_EACH (partition, topic->partition_states)
            if (partition->leader == LEADER_DURING_DELETE)
                g_hash_table_add(deleted, &topic->topic_name);
    if (g_hash_table_size(deleted) == 0)
        return;

    guint next = 0;
    for (Shard *shard; (shard = coordinator_next_shard(coordinator, &next));)
        shard_forget_topics(shard, deleted);
}

KafkaError visit_group(const GroupCaller *caller, Str group_id, Visit *visit)
{
    const TopicMetadata *topic = metadata_topic(caller->metadata, STR(OFFSETS_TOPIC));
    Shard *shard = topic ? find_shard(caller->coordinator, coordinator_partition_of(topic, group_id)) : NULL;
    if (!shard)
        return KAFKA_NOT_COORDINATOR;
    *visit = visit_begin(shard, caller->arena);
    ShardState state = shard->state;
    if (state == SHARD_LOADED)
        return KAFKA_NONE;
    visit_end(visit);
    return state == SHARD_LOADING ? KAFKA_COORDINATOR_LOAD_IN_PROGRESS : KAFKA_NOT_COORDINATOR;
}
