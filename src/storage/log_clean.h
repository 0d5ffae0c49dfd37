/* log_clean.h - whether a log is due for compaction, and all that goes with one.
 *
 * Threads  Any, with no lock held.
 */
#pragma once

#include "storage/log_store.h"
#include "storage/throttle.h"

/* The share of the log that is dirty, from 0 to 1, or less than 0 if it is not due. Seals an active segment that has
 * waited for max.compaction.lag.ms. */
double log_need_of_cleaning(Log *log);

/* May block. */
bool log_replicas_are_in_sync(const Log *log);

/* Compacts the log if it is due, and returns whether that was done. A failure is logged, and pauses only this log. */
bool log_clean(Log *log, const CleanerOptions *options, Throttle *throttle);
