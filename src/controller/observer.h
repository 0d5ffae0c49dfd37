/* observer.h - reads the znodes whose watches have fired, and watches them again.
 *
 * Threads  One at a time.
 */
#pragma once

#include "controller/machine.h"
#include "zk/reads.h"
#include "zk/writes.h"

typedef enum {
    CHANGED_CONTROLLER = 1 << 0,
    CHANGED_BROKERS = 1 << 1,
    CHANGED_TOPIC_LIST = 1 << 2,
    CHANGED_DELETIONS = 1 << 3,
    CHANGED_REASSIGNMENTS = 1 << 4,
    CHANGED_PREFERRED_ELECTION = 1 << 5,
    CHANGED_ISRS = 1 << 6,
    CHANGED_LOG_DIRS = 1 << 7,
    CHANGED_CONFIGS = 1 << 8,
    CHANGED_EVERYTHING = (1 << 9) - 1,
} ChangedZnode;

/* Zeroed, it is empty. */
typedef struct {
    unsigned znodes;    /* of ChangedZnode */
    GHashTable *topics; /* the names of those whose own znode changed, or NULL */
} Changes;

void changes_add(Changes *changes, const char *path);
void changes_clear(Changes *changes);

typedef struct {
    Observation seen;
    ZkWriteArray receipts; /* delete the notices that were read, once the machine has acted on them */
} Reading;

/* `watched_topics` is a set of names that it keeps from one call to the next. What is malformed is logged and left out.
 * Returns ZK_OK, an interruption, or why the brokers cannot be read. */
ZkStatus observer_read(Zk watching, Arena *arena, GHashTable *watched_topics, const Changes *changes, Reading *reading);

/* Decodes a topic's node. For a malformed one, sets `failure` to "<path>: <cause>". */
TopicFact observer_decode_topic(Arena *arena, Str name, const ZkNode *node, const char **failure);
