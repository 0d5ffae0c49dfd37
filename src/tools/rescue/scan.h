/* scan.h - what one broker's log directories tell of its cluster, and the file that carries it to the restore.
 *
 * Ownership  A Scan lives in the arena that it was read into.
 */
#pragma once

#include "base/uuid.h"
#include "config/broker_config.h"
#include "protocol/topic.h"

typedef struct {
    TopicPartition name;
    int32_t broker_id;
    Uuid topic_id;          /* or zero */
    int64_t end_offset;     /* as recovery will leave it */
    int32_t last_epoch;     /* of the leader that wrote the last record, or NO_EPOCH */
    int64_t high_watermark; /* as last checkpointed, so perhaps too low */
    int64_t created_ms;     /* when it got its topic id, or 0 */
    int64_t modified_ms;    /* when it got its last record, or 0 if it has none */
    bool was_compacted;
} ScannedReplica;

typedef ARRAY_OF(ScannedReplica) ScannedReplicas;

typedef struct {
    const char *path; /* of the file that it came from, if any */
    int32_t broker_id;
    const char *cluster_id; /* NULL before Kafka 2.4 */
    bool names_protocol;    /* its settings have inter.broker.protocol.version */
    int32_t highest_epoch;
    int64_t highest_producer_id;
    ScannedReplicas replicas;
} Scan;

typedef ARRAY_OF(Scan) Scans;

/* Changes nothing. Refuses a directory that is in use, missing or unreadable. */
bool scan_directories(Arena *arena, const BrokerConfig *config, Scan *scan, GError **error);

bool scan_save(const Scan *scan, const char *path, GError **error);
bool scan_load(Arena *arena, const char *path, Scan *scan, GError **error);
