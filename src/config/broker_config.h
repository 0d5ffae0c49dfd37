/* broker_config.h - what server.properties says, checked and typed. Each field is named for its setting.
 *
 * The log.* settings that are defaults for topics are not here: see topic_config.h.
 * A setting that ZooKeeper may change is read from dynamic_config_current().
 * Threads  Immutable once loaded, so any.
 */
#pragma once

#include "base/properties.h"
#include "protocol/endpoint.h"
#include "protocol/ibp.h"

typedef struct {
    int32_t broker_id; /* -1: take it from meta.properties, or generate one */
    bool broker_id_generation_enable;
    int32_t reserved_broker_max_id;
    const char *broker_rack; /* or NULL */
    const Ibp *ibp;
    bool odradek_controller_eligible;
    int64_t odradek_set_aside_max_bytes;
    Endpoint odradek_http_address; /* its host is NULL if there is none */

    const char *zookeeper_connect;
    int32_t zookeeper_session_timeout_ms, zookeeper_connection_timeout_ms;

    EndpointArray listeners;            /* an empty host is every interface, and port 0 any free port */
    EndpointArray advertised_listeners; /* an empty host is this machine's name, and port 0 the port that was bound */
    const char *inter_broker_listener_name;
    const char *control_plane_listener_name;                       /* or NULL */
    int32_t socket_send_buffer_bytes, socket_receive_buffer_bytes; /* -1: the system's choice */
    int32_t socket_request_max_bytes, socket_listen_backlog_size;
    int64_t queued_max_request_bytes; /* 0 or less: not set */
    int64_t connections_max_idle_ms;  /* negative: no limit */
    int32_t max_connections, max_connection_creation_rate, max_connections_per_ip;
    const char *max_connections_per_ip_overrides;

    int32_t quota_window_num, quota_window_size_seconds;
    int32_t controller_quota_window_num, controller_quota_window_size_seconds;
    int64_t quota_producer_default, quota_consumer_default; /* INT64_MAX is no limit */

    ARRAY_OF(const char *) log_dirs; /* absolute and distinct; at least one */
    int32_t num_recovery_threads_per_data_dir;
    int64_t log_initial_task_delay_ms, log_retention_check_interval_ms;
    int32_t log_flush_offset_checkpoint_interval_ms, log_flush_start_offset_checkpoint_interval_ms;
    int32_t producer_id_expiration_ms, producer_id_expiration_check_interval_ms;
    bool transaction_partition_verification_enable;

    bool log_cleaner_enable;
    int32_t log_cleaner_threads;
    int64_t log_cleaner_backoff_ms, log_cleaner_dedupe_buffer_size;
    double log_cleaner_io_buffer_load_factor, log_cleaner_io_max_bytes_per_second;

    bool auto_create_topics_enable, delete_topic_enable;
    int32_t num_partitions, default_replication_factor;
    int32_t offsets_topic_num_partitions, offsets_topic_replication_factor, offsets_topic_segment_bytes;
    int32_t transaction_state_log_num_partitions, transaction_state_log_replication_factor;
    int32_t transaction_state_log_segment_bytes, transaction_state_log_min_isr;

    int32_t group_initial_rebalance_delay_ms, group_min_session_timeout_ms, group_max_session_timeout_ms;
    int32_t group_max_size, offset_metadata_max_bytes;
    int32_t offsets_commit_required_acks, offsets_commit_timeout_ms, offsets_load_buffer_size;
    int32_t offsets_retention_minutes, offsets_topic_compression_codec;
    int64_t offsets_retention_check_interval_ms;

    int32_t transaction_max_timeout_ms, transactional_id_expiration_ms, transaction_state_log_load_buffer_size;
    int32_t transaction_abort_timed_out_transaction_cleanup_interval_ms;
    int32_t transaction_remove_expired_transaction_cleanup_interval_ms;

    int32_t fetch_max_bytes, max_incremental_fetch_session_cache_slots;

    int64_t replica_lag_time_max_ms;
    int32_t replica_socket_timeout_ms, num_replica_fetchers;
    int32_t replica_fetch_max_bytes, replica_fetch_response_max_bytes, replica_fetch_min_bytes;
    int32_t replica_fetch_wait_max_ms, replica_fetch_backoff_ms;
    int64_t replica_high_watermark_checkpoint_interval_ms;
    bool reads_from_nearest_replica; /* replica.selector.class */
    /* In bytes a second; INT64_MAX is no limit. */
    int64_t leader_replication_throttled_rate, follower_replication_throttled_rate;
    int64_t replica_alter_log_dirs_io_max_bytes_per_second;

    int32_t controller_socket_timeout_ms, request_timeout_ms;
    bool controlled_shutdown_enable;
    int32_t controlled_shutdown_max_retries;
    int64_t controlled_shutdown_retry_backoff_ms;
    bool auto_leader_rebalance_enable;
    int64_t leader_imbalance_check_interval_seconds;
    int32_t leader_imbalance_per_broker_percentage;

    char *path;          /* NULL once settings from ZooKeeper are mixed in */
    Properties *written; /* the file, with --override applied */
    Arena arena;
} BrokerConfig;

/* `overrides` (or NULL) beat the file. Logs each setting that is unknown or has no effect. NULL on error. */
BrokerConfig *broker_config_load(const char *path, const Properties *overrides, GError **error);
/* The first half of that. */
Properties *broker_config_read_file(const char *path, const Properties *overrides, GError **error);
/* The same for settings in memory, which are copied. `path` names them in messages. */
BrokerConfig *broker_config_new(const char *path, const Properties *written, GError **error);

/* Adds lines that the file lacks, as if it had them. For what only the cluster can tell, before the config is shared.
 */
bool broker_config_complete(BrokerConfig *config, const Properties *lines, GError **error);

void broker_config_free(BrokerConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BrokerConfig, broker_config_free)
