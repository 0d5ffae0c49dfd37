/* sweep.h - plays a story with the power cut at each call to the disk, and again with each call failing.
 *
 * Whatever files that leaves must open, agree with the story's ledger, take an append, and suit Kafka. Without
 * ODRADEK_FULL, only a sample of the calls is tried.
 */
#pragma once

#include "tests/unit/story.h"

/* Fails the test at the first fault. */
void sweep(const Story *story);

/* Cuts the power at every call, on a disk that ignores the syncs of paths with that ending. Returns the first fault
 * or NULL. Free it. */
char *sweep_without_syncs_of(const Story *story, const char *ending);
