/* log_move.h - moving a log to another directory while it is in use.
 *
 * The copy is a log of its own, Kafka's "future" one, and takes the batches as a follower would. Once it has them all,
 * the log takes over its files, and stays the same Log to everyone who holds it.
 *
 * Threads  One at a time for all the moves of a store, with no lock held, except where a function says otherwise.
 */
#pragma once

#include "storage/log_private.h"
#include "storage/throttle.h"

#define FUTURE_SUFFIX "-future"
/* An empty file in a log's directory. If the partition is found in two places, it marks the older copy. */
#define SUPERSEDED_FILE "superseded"

typedef enum {
    MOVE_GOES_ON,
    MOVE_CAUGHT_UP, /* the copy had all the batches a moment ago */
    MOVE_WAITS,     /* for a cleaning to end, or for a descriptor */
    MOVE_FAILED,    /* the copy is of no more use */
} MoveState;

/* Touches no file. `entry` is the name of the copy's directory, or NULL to draw one. Any thread. */
Log *future_new(LogDirectory *directory, TopicPartition name, const char *entry);
/* The settings of a copy: it rolls, flushes and drops records only as the move tells it to. */
LogConfig future_config(const LogConfig *original);

/* A log that is moving is not compacted, or the copy could get a record and miss its tombstone. Any thread. */
void log_set_moving(Log *log, bool is_moving);

/* After both are loaded, and before any append: empties a copy that cannot be shown to agree with the log. */
void log_move_resume(Log *log, Log *future);

/* Follows the log's truncations, start and settings, and copies one piece. */
MoveState log_move_step(Log *log, Log *future, Throttle *throttle);
void log_move_follow_offsets(Log *future, LogOffsets original);
/* Copies until nothing is left, unless that is more than a few pieces. The second is for the holder of the log's lock.
 */
bool log_move_catch_up(Log *log, Log *future, Throttle *throttle);
bool log_move_catch_up_locked(Log *log, Log *future, Throttle *throttle);

/* log_handover.c. False if the log stays where it is for now. */
bool log_hand_over(Log *log, Log *future, Throttle *throttle);
/* Deletes the files that a handover has left, once the new ones are safe. False if it is worth trying again. */
bool log_leave_behind(Log *log);
