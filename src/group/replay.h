/* replay.h - rebuilds the groups of one partition of the offsets topic from its batches.
 *
 * What cannot be read is logged with its offset and passed over, so that it costs no more than itself.
 *
 * Ownership  Borrows the rules, as do the groups, and the label.
 * Threads    One at a time, with no lock held.
 */
#pragma once

#include "group/group.h"

typedef struct Replay Replay;

Replay *replay_new(const GroupRules *rules, const char *label);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* `batch` is exactly one entry whose header reads. */
void replay_batch(Replay *replay, Bytes batch);

/* A group table for the caller. Offsets of transactions that are still open stay staged. */
GHashTable *replay_finish(Replay *replay);
