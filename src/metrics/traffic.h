/* traffic.h - what has gone in and out of each topic on this broker.
 *
 * Ownership  A topic's counts last while one of its partitions holds them, and then go on in the broker's total.
 * Threads    Any. The table's lock is a leaf, and counting takes none.
 */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"

typedef enum {
    TRAFFIC_PRODUCES, /* each partition of a request counts, as in Kafka */
    TRAFFIC_FAILED_PRODUCES,
    TRAFFIC_RECORDS_IN,
    TRAFFIC_BYTES_IN,
    TRAFFIC_FETCHES,
    TRAFFIC_FAILED_FETCHES,
    TRAFFIC_BYTES_OUT,
    TRAFFIC_REPLICATION_BYTES_IN,
    TRAFFIC_REPLICATION_BYTES_OUT,
    TRAFFIC_KINDS,
} TrafficKind;

typedef struct Traffic Traffic;
typedef struct TopicTraffic TopicTraffic;

Traffic *traffic_new(void);
void traffic_free(Traffic *traffic);

TopicTraffic *traffic_hold_topic(Traffic *traffic, Str topic);
void traffic_release_topic(Traffic *traffic, TopicTraffic *topic);

void traffic_count(TopicTraffic *topic, TrafficKind kind, uint64_t amount);

typedef struct {
    Str topic;
    uint64_t counts[TRAFFIC_KINDS];
} TrafficCounts;

typedef struct {
    TrafficCounts total;            /* with no name */
    ARRAY_OF(TrafficCounts) topics; /* by name */
} TrafficReport;

TrafficCounts traffic_total(Traffic *traffic);
TrafficReport traffic_report(Traffic *traffic, Arena *arena);
