/* coordinator.c - what happens to whole shards. */
#include "group/driver.h"
#include "group/replay.h"
#include "group/transactions.h"
#include "shard/loading.h"

enum { MINUTE_MS = 60 * 1000 };

static GHashTable *read_groups(const Shard *shard, Load *load)
{
    g_autoptr(Replay) replay = replay_new(&coordinator_of(shard)->rules, shard->label);
    return load_batches(load, (BatchTaker *)replay_batch, replay) ? replay_finish(replay) : NULL;
}

static void resume_groups(Visit *visit)
{
    GroupShard *shard = group_shard(visit->shard);
    list_init(&shard->transacting);
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, visit->shard->entries);
    for (Group *group; g_hash_table_iter_next(&groups, NULL, (void **)&group);)
        transacting_groups_add(&shard->transacting, group);

    visit_step_all(visit, (GroupEvent){GROUP_LOADED});
    if (shard->deleted_topics)
        visit_step_all(visit, (GroupEvent){GROUP_FORGET_TOPICS, .deleted_topics = shard->deleted_topics});
    g_clear_pointer(&shard->deleted_topics, g_hash_table_unref);
}

static void dismiss_groups(Visit *visit)
{
    if (visit->shard->state == SHARD_LOADED)
        visit_step_all(visit, (GroupEvent){GROUP_UNLOADED});
    g_clear_pointer(&group_shard(visit->shard)->deleted_topics, g_hash_table_unref);
}

static const ShardKind GROUP_SHARDS = {
    .topic = OFFSETS_TOPIC,
    .entries_name = "groups",
    .chores_thread = "group-chores",
    .alarm_thread = "group-timeouts",
    .shard_size = sizeof(GroupShard),
    .read = read_groups,
    .on_loaded = resume_groups,
    .on_unloading = dismiss_groups,
    .on_tick = visit_tick,
};

static void expire_offsets(void *shards)
{
    guint next = 0;
    for (Shard *shard; (shard = shards_next(shards, &next));) {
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
        .shards = shards_new(&GROUP_SHARDS, config->offsets_load_buffer_size, coordinator),
    };
    int64_t interval_ms = config->offsets_retention_check_interval_ms;
    scheduler_every(coordinator->shards->chores, interval_ms, interval_ms, expire_offsets, coordinator->shards);
    return coordinator;
}

void coordinator_stop(Coordinator *coordinator)
{
    shards_stop(coordinator->shards);
}

void coordinator_free(Coordinator *coordinator)
{
    shards_free(coordinator->shards);
    g_free(coordinator);
}

void coordinator_note_role(Coordinator *coordinator, Partition *partition, bool leads)
{
    shards_note_role(coordinator->shards, partition, leads);
}

static void free_name(void *name)
{
    str_free(name);
    g_free(name);
}

static void forget_topics(Shard *shard, GHashTable *topics)
{
    g_auto(Visit) visit = visit_begin(shard, NULL);
    if (shard->state == SHARD_LOADED)
        visit_step_all(&visit, (GroupEvent){GROUP_FORGET_TOPICS, .deleted_topics = topics});
    if (shard->state != SHARD_LOADING)
        return;

    GHashTable **backlog = &group_shard(shard)->deleted_topics;
    if (!*backlog)
        *backlog = g_hash_table_new_full(str_key_hash, str_key_equal, free_name, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, topics);
    for (const Str *topic; g_hash_table_iter_next(&each, (void **)&topic, NULL);) {
        Str name = str_copy(*topic);
        g_hash_table_add(*backlog, g_memdup2(&name, sizeof name));
    }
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
    for (Shard *shard; (shard = shards_next(coordinator->shards, &next));)
        forget_topics(shard, deleted);
}
