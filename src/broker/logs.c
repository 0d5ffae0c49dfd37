#include "broker/logs.h"

#include "base/logging.h"
#include "broker/stall.h"
#include "config/scoped.h"
#include "config/topic_config.h"
#include "replica/replicas.h"
#include "replica/whole_isr.h"
#include "storage/tuning.h"
#include "zk/cluster.h"
#include "zk/configs.h"
#include "zk/paths.h"

enum { REPORT_RETRY_MS = 1000, MAX_CLEANER_THREADS = 256 };

#define MAX_RESERVE_BYTES (64 * MIB)

static LogStoreOptions store_options(const BrokerConfig *config)
{
    return (LogStoreOptions){
        .recovery_threads_per_directory = config->num_recovery_threads_per_data_dir,
        .keeps_topic_ids = config->ibp->topic_ids == TOPIC_IDS_ON_DISK,
        .retention_first_check_ms = config->log_initial_task_delay_ms,
        .retention_check_interval_ms = config->log_retention_check_interval_ms,
        .recovery_point_checkpoint_interval_ms = config->log_flush_offset_checkpoint_interval_ms,
        .start_offset_checkpoint_interval_ms = config->log_flush_start_offset_checkpoint_interval_ms,
        .high_watermark_checkpoint_interval_ms = config->replica_high_watermark_checkpoint_interval_ms,
        .producer_id_expiration_ms = config->producer_id_expiration_ms,
        .producer_id_expiration_check_interval_ms = config->producer_id_expiration_check_interval_ms,
        .cleaner = {.threads = config->log_cleaner_enable ? MIN(config->log_cleaner_threads, MAX_CLEANER_THREADS) : 0,
                    .map_bytes = (size_t)config->log_cleaner_dedupe_buffer_size,
                    .map_load_factor = config->log_cleaner_io_buffer_load_factor,
                    .max_bytes_per_second = config->log_cleaner_io_max_bytes_per_second,
                    .backoff_ms = config->log_cleaner_backoff_ms},
    };
}

static bool replicas_are_in_sync(void *context, TopicPartition name)
{
    const Services *services = &((Broker *)context)->services;
    return isr_is_whole(services->zookeeper, services->metadata, name);
}

bool logs_open(Broker *broker, GError **error)
{
    const BrokerConfig *config = broker->config;
    const char **directories = ARENA_NEW_ARRAY(&broker->arena, const char *, config->log_dirs.count + 1);
    memcpy(directories, config->log_dirs.items, config->log_dirs.count * sizeof *directories);
    LogStoreOptions options = store_options(config);
    options.directories = directories;
    options.max_reserve_bytes = MAX_RESERVE_BYTES;
    ScopedSettings file = scoped_to_file(config->written);
    options.stall_timeout_ms = scoped_number(&file, "odradek.disk.stall.timeout.ms");
    options.replicas_are_in_sync = replicas_are_in_sync;
    options.on_stall = stall_react;
    options.context = broker;
    broker->logs = log_store_open(&options, error);
    return broker->logs != NULL;
}

void logs_retune(Broker *broker)
{
    g_auto(Arena) arena = {0};
    LogStoreOptions options = store_options(dynamic_config_current(broker->services.dynamic_config, &arena));
    log_store_retune(broker->logs, &options);
}

typedef struct {
    DynamicConfig *dynamic;
    GHashTable *overrides; /* topic -> its Properties, or NULL if its znode is malformed */
} TopicSettings;

static LogConfig config_of(void *context, const char *topic)
{
    const TopicSettings *settings = context;
    return topic_config_resolve_stored(settings->dynamic, topic, g_hash_table_lookup(settings->overrides, topic));
}

bool logs_load(Broker *broker, GError **error)
{
    monitor_enter(broker->monitor, PHASE_RECOVERING);
    logs_retune(broker);
    g_auto(Arena) arena = {0};
    g_auto(GStrv) topics = log_store_topics(broker->logs);
    StrArray names;
    ARENA_ARRAY_RESERVE(&arena, &names, g_strv_length(topics));
    for (char **topic = topics; *topic; topic++)
        ARRAY_PUSH(&names, str_of(*topic));

    ZkEntityConfigs configs;
    ZkStatus status = zk_read_configs(zk_of(broker->services.zookeeper), &arena, ZK_ENTITY_TOPICS, names, &configs);
    if (!zk_check(status, "read", ZK_CONFIG "/" ZK_ENTITY_TOPICS, error))
        return false;
    g_autoptr(GHashTable) overrides = g_hash_table_new(text_key_hash, g_str_equal);
    FOR_EACH (topic, configs)
        g_hash_table_insert(overrides, (char *)topic->name.data, topic->config);

    TopicSettings settings = {broker->services.dynamic_config, overrides};
    return log_store_load(broker->logs, config_of, &settings, lifecycle_stop_flag(broker->lifecycle), error);
}

static void report_failure(void *context)
{
    Broker *broker = context;
    replicas_retire_offline(broker->services.replicas);
    ZkStatus status = zk_report_log_dir_failure(zk_of(broker->services.zookeeper), broker->services.broker_id);
    if (status == ZK_OK || status == ZK_CANCELLED)
        return;
    LOG_LIMITED(LEVEL_WARN, "Cannot tell the controller of a failed log directory yet: %s", zk_status_text(status));
    scheduler_after(broker->errands, REPORT_RETRY_MS, report_failure, broker);
}

static void on_directory_failed(void *context, const char *path, size_t directories_left)
{
    Broker *broker = context;
    if (directories_left > 0 && ibp_survives_log_dir_failure(broker->config->ibp)) {
        scheduler_after(broker->errands, 0, report_failure, broker);
        return;
    }
    LOG_ERROR("Stopping, because the log directory %s has failed and %s. Repair the disk, and start "
              "the broker again",
              path,
              directories_left == 0 ? "no other is left"
                                    : "an inter.broker.protocol.version below 1.0 cannot tell the controller");
    lifecycle_fail(broker->lifecycle);
}

void logs_start(Broker *broker)
{
    log_store_start(broker->logs, on_directory_failed, broker);
}
