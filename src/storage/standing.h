/* standing.h - the evidence of whether a log has lost records. The replica decides what follows from it.
 *
 * A standing that a later start could not work out again is kept in a checkpoint, until it is set back to intact.
 *
 * Threads  As for log.h.
 */
#pragma once

#include "protocol/standing.h"
#include "storage/log_store.h"

Standing log_standing(Log *log);
/* After making it worse, call log_store_checkpoint_truncations() with no lock held. */
void log_set_standing(Log *log, Standing standing);

/* All but the leader epoch. */
Testimony log_testify(Log *log, Arena *arena);

/* For a log that has become the only one in sync: checkpoints its high watermark and flushes it, in the background. */
void log_secure_soon(Log *log);

/* Whether this start found a directory new, or without a log that its checkpoints name. */
bool log_store_may_lack_logs(const LogStore *store);
