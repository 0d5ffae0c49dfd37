/* log_config.h - the settings of one topic, with every layer already applied. A plain value: copy it freely. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "record/validate.h"

#define LEADER_THROTTLED_REPLICAS "leader.replication.throttled.replicas"
#define FOLLOWER_THROTTLED_REPLICAS "follower.replication.throttled.replicas"

typedef struct {
    int32_t segment_bytes;
    int64_t segment_ms, segment_jitter_ms;
    int32_t segment_index_bytes, index_interval_bytes;
    int64_t flush_messages, flush_ms;      /* INT64_MAX: never */
    int64_t retention_bytes, retention_ms; /* negative: no limit */
    int64_t file_delete_delay_ms;
    bool deletes, compacts; /* cleanup.policy */
    double min_cleanable_dirty_ratio;
    int64_t delete_retention_ms, min_compaction_lag_ms, max_compaction_lag_ms;
    bool preallocate;
    int32_t min_insync_replicas;
    bool unclean_leader_election_enable;
    bool message_downconversion_enable;
    bool lists_throttled_replicas; /* replica/ reads which, from the topic's overrides */
    RecordRules record_rules;      /* all but now_ms */
} LogConfig;
