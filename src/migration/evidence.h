/* evidence.h - all that is known of where a broker comes from. Plain data, which a survey gathers. */
#pragma once

#include "migration/peers.h"

/* What Kafka leaves behind. lineage.c says what each proves. */
typedef enum {
    /* In the log directories. */
    TRACE_FORMAT_2 = 1 << 0,
    TRACE_ZSTD = 1 << 1,
    TRACE_OFFSET_WITH_EPOCH = 1 << 2,
    TRACE_GROUP_WITH_INSTANCE_IDS = 1 << 3,
    TRACE_TOPIC_IDS = 1 << 4,
    TRACE_START_OFFSET_CHECKPOINT = 1 << 5,
    TRACE_STORED_CLUSTER_ID = 1 << 6,
    TRACE_NO_STORED_CLUSTER_ID = 1 << 7,
    TRACE_CLEAN_MARKER_WITH_EPOCH = 1 << 8,
    /* In the ZooKeeper of a cluster that has run. */
    TRACE_NO_CLUSTER_ID = 1 << 9,
    TRACE_PRODUCER_ID_BLOCK = 1 << 10,
    TRACE_NO_PRODUCER_ID_BLOCK = 1 << 11,
    TRACE_LOG_DIR_EVENTS = 1 << 12,
    TRACE_NO_LOG_DIR_EVENTS = 1 << 13,
    TRACE_NO_FEATURES = 1 << 14,
    TRACE_FEATURES_DISABLED = 1 << 15,
    TRACE_FEATURES_1 = 1 << 16,
    TRACE_FEATURES_2 = 1 << 17,
    TRACE_TOPIC_ZNODE_WITH_ID = 1 << 18,
} Trace;

/* Of meta.properties. Java starts such a file with a comment, and Odradek does not. */
typedef enum { AUTHOR_NOBODY, AUTHOR_ODRADEK, AUTHOR_KAFKA } Author;

typedef struct {
    int32_t broker_id;              /* or NO_BROKER_ID */
    const Ibp *configured_protocol; /* or NULL */
    Author author;
    bool has_cluster_run; /* it has an id, and has elected a controller */
    unsigned traces;
    Peers peers;
    BrokerNotes notes;
} Evidence;
