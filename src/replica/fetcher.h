/* fetcher.h - a thread that copies partitions from one leader.
 *
 * Threads  Any one at a time may call these.
 */
#pragma once

#include "replica/replicas.h"

typedef struct Fetcher Fetcher;

/* Borrows the options. */
Fetcher *fetcher_new(const ReplicasOptions *options, int32_t leader_id);
void fetcher_free(Fetcher *fetcher);

/* Notes a partition that may have begun or ceased to follow this leader. The thread finds out which for itself. */
void fetcher_note(Fetcher *fetcher, Partition *partition);
/* Hands the notes to the thread. If there are any, its long poll is cut short. */
void fetcher_commit(Fetcher *fetcher);
