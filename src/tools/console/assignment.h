/* assignment.h - finds the partitions that the console consumer wants, and feeds their records into one queue.
 *
 * What appears after the first look is read from its beginning, since all of that is new.
 */
#pragma once

#include "tools/console/client.h"

enum { ALL_PARTITIONS = -1 };

typedef struct {
    /* Given. */
    const char *topic_name; /* or NULL, with a pattern */
    GRegex *pattern;        /* owned */
    int32_t partition;
    int64_t start_offset; /* a number, RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END */

    Client *client;
    rd_kafka_queue_t *records;
    GHashTable *topics;
    int partition_count;
    int look_count;
} Assignment;

bool assignment_open(Assignment *assignment, Client *client, GError **error);
void assignment_close(Assignment *assignment);

/* Asks a broker what there is, and starts on any new partition. ERROR_NETWORK if none answers by the deadline. */
bool assignment_refresh(Assignment *assignment, int64_t deadline_ms, GError **error);
