/* assignment.h - finds the topics that the console consumer wants, and takes their records.
 *
 * A member of a group subscribes to them, and reads the partitions that the group gives it. Any other consumer reads
 * them all, and what appears after the first look from its beginning, since all of that is new.
 */
#pragma once

#include "tools/console/membership.h"

enum { ALL_PARTITIONS = -1 };

typedef struct {
    /* Given. */
    const char *topic_name; /* or NULL, with a pattern */
    GRegex *pattern;        /* owned */
    bool is_excluding;      /* the pattern says what to leave out */
    int32_t partition;
    int64_t start_offset;   /* a number, RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END */
    Membership *membership; /* or NULL */

    Client *client;
    rd_kafka_queue_t *records;
    GHashTable *topics;
    char **subscription;
    bool has_found_any;
    int look_count;
} Assignment;

bool assignment_open(Assignment *assignment, Client *client, GError **error);
void assignment_close(Assignment *assignment);

/* Asks a broker what there is, and starts on anything new. ERROR_NETWORK if none answers by the deadline. */
bool assignment_refresh(Assignment *assignment, int64_t deadline_ms, GError **error);

/* The next record or error, for rd_kafka_message_destroy(); or NULL. */
rd_kafka_message_t *assignment_poll(Assignment *assignment, int timeout_ms);
