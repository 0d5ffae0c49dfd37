/* replicas.c - the table of partitions, and what is done to all of them. The controller's orders are in orders.c. */
#include "replica/replicas_private.h"

#include "base/logging.h"
#include "config/topic_config.h"
#include "replica/isr_sender.h"
#include "zk/configs.h"
#include "zk/paths.h"

GPtrArray *replicas_list(Replicas *replicas)
{
    LOCK_SCOPE(&replicas->table_lock);
    GPtrArray *partitions = g_ptr_array_new_full(g_hash_table_size(replicas->table), (GDestroyNotify)partition_unref);
    GHashTableIter each;
    g_hash_table_iter_init(&each, replicas->table);
    for (void *partition; g_hash_table_iter_next(&each, NULL, &partition);)
        g_ptr_array_add(partitions, partition_ref(partition));
    return partitions;
}

static void tick(void *replicas)
{
    g_autoptr(GPtrArray) partitions = replicas_list(replicas);
    for (guint i = 0; i < partitions->len; i++)
        partition_tick(partitions->pdata[i]);
}

static void report_silence(void *context, int64_t silent_ms)
{
    Replicas *replicas = context;
    g_autoptr(GPtrArray) partitions = replicas_list(replicas);
    size_t count = 0;
    for (guint i = 0; i < partitions->len; i++)
        count += partition_tell_of_silence(partitions->pdata[i], silent_ms,
                                           replicas->options.config->zookeeper_session_timeout_ms);
    if (count > 0)
        LOG_WARN("Refusing writes to %zu partitions: neither ZooKeeper nor any of their followers has been heard for "
                 "zookeeper.session.timeout.ms, so they may have other leaders by now. Check this broker's network.",
                 count);
}

Replicas *replicas_new(const ReplicasOptions *options, GError **error)
{
    g_autofree Replicas *replicas = g_new(Replicas, 1);
    *replicas = (Replicas){
        .options = *options,
        .host = {.broker_id = options->broker_id,
                 .max_lag_ms = options->config->replica_lag_time_max_ms,
                 .max_set_aside_bytes = options->config->odradek_set_aside_max_bytes,
                 .leader_throttle = &replicas->leader_throttle,
                 .follower_throttle = &replicas->follower_throttle},
        .leader_throttle = throttle_new(0),
        .follower_throttle = throttle_new(0),
        .control = MUTEX_INIT(LOCK_CONTROL),
        .first_broker_epoch = NO_BROKER_EPOCH,
        .table_lock = MUTEX_INIT(LOCK_REPLICA_TABLE),
    };
    replicas->host.isr_sender = isr_sender_new(&replicas->options, error);
    if (!replicas->host.isr_sender)
        return NULL;
    replicas->host.traffic = traffic_new();
    replicas->fetchers = fetchers_new(&replicas->options);
    replicas->table = g_hash_table_new_full(topic_partition_key_hash, topic_partition_key_equal, NULL,
                                            (GDestroyNotify)partition_unref);
    replicas->ticker = scheduler_new("isr-ticker");
    scheduler_every(replicas->ticker, replicas->host.max_lag_ms / 2, replicas->host.max_lag_ms / 2, tick, replicas);
    replicas->silence = silence_new(options->zookeeper, options->config->zookeeper_session_timeout_ms, replicas->ticker,
                                    report_silence, replicas);
    return g_steal_pointer(&replicas);
}

void replicas_begin_leaving(Replicas *replicas)
{
    replicas->is_leaving = true;
}

void replicas_stop(Replicas *replicas)
{
    LOCK_SCOPE(&replicas->control);
    if (!replicas->fetchers)
        return;
    g_clear_pointer(&replicas->fetchers, fetchers_free);
    silence_stop(replicas->silence);
    scheduler_stop(replicas->ticker);
    isr_sender_stop(replicas->host.isr_sender);
}

void replicas_free(Replicas *replicas)
{
    replicas_stop(replicas);
    scheduler_free(replicas->ticker);
    silence_free(replicas->silence);
    isr_sender_free(replicas->host.isr_sender);
    g_hash_table_unref(replicas->table);
    traffic_free(replicas->host.traffic);
    g_free(replicas);
}

LogStore *replicas_log_store(const Replicas *replicas)
{
    return replicas->options.logs;
}

static Partition *find_hosted(Replicas *replicas, TopicPartition name)
{
    LOCK_SCOPE(&replicas->table_lock);
    Partition *partition = g_hash_table_lookup(replicas->table, &name);
    return partition ? partition_ref(partition) : NULL;
}

static bool is_given_up(const Replicas *replicas, const Partition *partition, const Metadata *metadata)
{
    const PartitionMetadata *known = metadata_partition(metadata, partition->name);
    return log_is_stalled(partition->log) ||
           (replicas->withdrawal == WITHDRAWN_FROM_STALLED_AND_SHARED && known && known->isr_count > 1);
}

KafkaError replicas_find(Replicas *replicas, const Metadata *metadata, TopicPartition name, Arena *arena,
                         Partition **partition)
{
    *partition = find_hosted(replicas, name);
    if (!*partition)
        return metadata_partition(metadata, name) ? KAFKA_NOT_LEADER_OR_FOLLOWER : KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    arena_defer(arena, (GDestroyNotify)partition_unref, *partition);
    if (G_UNLIKELY(replicas->withdrawal != WITHDRAWN_FROM_NONE) && is_given_up(replicas, *partition, metadata)) {
        *partition = NULL;
        return KAFKA_NOT_LEADER_OR_FOLLOWER;
    }
    return KAFKA_NONE;
}

void replicas_withdraw(Replicas *replicas, Withdrawal withdrawal)
{
    replicas->withdrawal = withdrawal;
}

void replicas_resume(Replicas *replicas)
{
    LOCK_SCOPE(&replicas->control);
    replicas->withdrawal = WITHDRAWN_FROM_NONE;
    if (!replicas->fetchers || replicas->is_leaving)
        return;
    /* No order will come for one that was outside the ISR, as its leader epoch has not changed. */
    g_autoptr(GPtrArray) partitions = replicas_list(replicas);
    for (guint i = 0; i < partitions->len; i++) {
        Partition *partition = partitions->pdata[i];
        if (partition->role == ROLE_STANDBY && partition->leader >= 0 && partition->leader != replicas->host.broker_id)
            replicas_step_down(replicas, partition, ROLE_FOLLOWER, partition->leader, partition->leader_epoch);
    }
    fetchers_commit(replicas->fetchers);
}

void replicas_set_throttles(Replicas *replicas, int64_t leader_rate, int64_t follower_rate)
{
    throttle_set_rate(&replicas->leader_throttle, leader_rate);
    throttle_set_rate(&replicas->follower_throttle, follower_rate);
}

void partition_apply_throttles(Partition *partition, const TopicSettings *settings)
{
    int32_t index = partition->name.partition;
    partition->is_throttled_as_leader = throttled_partitions_contain(settings->as_leader, index);
    partition->is_throttled_as_follower = throttled_partitions_contain(settings->as_follower, index);
}

static TopicSettings resolve(const Replicas *replicas, Arena *arena, Str topic, const Properties *stored)
{
    int32_t broker_id = replicas->host.broker_id;
    return (TopicSettings){
        topic_config_resolve_stored(replicas->options.dynamic_config, arena_cstr(arena, topic), stored),
        throttled_partitions_parse(arena, properties_get(stored, LEADER_THROTTLED_REPLICAS), broker_id),
        throttled_partitions_parse(arena, properties_get(stored, FOLLOWER_THROTTLED_REPLICAS), broker_id)};
}

ZkStatus replicas_read_configs(Replicas *replicas, StrArray topics, Arena *arena, TopicSettings **configs)
{
    ZkEntityConfigs stored;
    ZkStatus status = zk_read_configs(zk_of(replicas->options.zookeeper), arena, ZK_ENTITY_TOPICS, topics, &stored);
    if (status != ZK_OK)
        return status;
    *configs = ARENA_NEW_ARRAY(arena, TopicSettings, topics.count);
    for (size_t i = 0; i < topics.count; i++)
        (*configs)[i] = resolve(replicas, arena, topics.items[i], stored.items[i].config);
    return ZK_OK;
}

/* Under the same lock as orders, so that a log which is being created cannot miss a change. */
static ZkStatus reload_configs(Replicas *replicas, StrArray topics)
{
    g_auto(Arena) arena = {0};
    TopicSettings *configs;
    ZkStatus status = replicas_read_configs(replicas, topics, &arena, &configs);
    if (status != ZK_OK)
        return status;

    g_autoptr(GHashTable) by_topic = g_hash_table_new(str_key_hash, str_key_equal);
    for (size_t i = 0; i < topics.count; i++) {
        log_store_set_topic_config(replicas->options.logs, topics.items[i], &configs[i].log);
        g_hash_table_insert(by_topic, &topics.items[i], &configs[i]);
    }
    g_autoptr(GPtrArray) partitions = replicas_list(replicas);
    for (guint i = 0; i < partitions->len; i++) {
        Partition *partition = partitions->pdata[i];
        const TopicSettings *config = g_hash_table_lookup(by_topic, &partition->name.topic);
        if (!config)
            continue;
        partition_apply_throttles(partition, config);
        partition_tell_isr(partition,
                           (IsrEvent){ISR_RECONFIGURED, .min_insync_replicas = config->log.min_insync_replicas});
    }
    return ZK_OK;
}

ZkStatus replicas_reload_configs(Replicas *replicas, StrArray topics)
{
    LOCK_SCOPE(&replicas->control);
    return reload_configs(replicas, topics);
}

ZkStatus replicas_reload_all_configs(Replicas *replicas)
{
    LOCK_SCOPE(&replicas->control);
    g_auto(GStrv) names = log_store_topics(replicas->options.logs);
    g_auto(Arena) arena = {0};
    StrArray topics;
    ARENA_ARRAY_RESERVE(&arena, &topics, g_strv_length(names));
    for (char **name = names; *name; name++)
        ARRAY_PUSH(&topics, str_of(*name));
    return reload_configs(replicas, topics);
}

void replicas_retire_offline(Replicas *replicas)
{
    LOCK_SCOPE(&replicas->control);
    if (!replicas->fetchers)
        return;
    g_autoptr(GPtrArray) partitions = replicas_list(replicas);
    for (guint i = 0; i < partitions->len; i++) {
        Partition *partition = partitions->pdata[i];
        if (partition->role != ROLE_OFFLINE && log_is_offline(partition->log))
            replicas_step_down(replicas, partition, ROLE_OFFLINE, NO_LEADER, partition->leader_epoch);
    }
    fetchers_commit(replicas->fetchers);
}

void replicas_set_fetcher_count(Replicas *replicas, int32_t per_leader)
{
    LOCK_SCOPE(&replicas->control);
    if (!replicas->fetchers || replicas->is_leaving || !fetchers_resize(replicas->fetchers, per_leader))
        return;
    g_autoptr(GPtrArray) partitions = replicas_list(replicas);
    for (guint i = 0; i < partitions->len; i++) {
        Partition *partition = partitions->pdata[i];
        if (partition->role == ROLE_FOLLOWER)
            fetchers_note(replicas->fetchers, partition->leader, partition);
    }
    fetchers_commit(replicas->fetchers);
}
