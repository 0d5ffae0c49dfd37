/* set_aside.h - keeps a copy of the records that a truncation is about to destroy.
 *
 * The copy is a segment file at the top of the log's directory, "<offset>.<topic>-<partition>.<time>.set-aside.log".
 * Kafka passes over files there, and either broker's kafka-dump-log reads it. Only an operator removes it.
 *
 * Threads  Any, with no lock held: it syncs.
 */
#pragma once

#include "storage/log.h"

/* Copies the batch that holds `offset` and those after it, for as long as all such files in the directory stay within
 * `max_bytes`. Logs the outcome. A failure here is no failure of the directory. */
void log_set_aside(Log *log, int64_t offset, int64_t max_bytes);
