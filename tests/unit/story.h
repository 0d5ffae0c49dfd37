/* story.h - the steps of a story about one log. Each does what a broker would, and notes what that has promised.
 *
 * Any step may meet a failing disk. Those that follow then do nothing, or are refused.
 */
#pragma once

#include "tests/unit/ledger.h"

typedef struct {
    Ledger now;
    Ledger before;         /* what a crash may still bring back of a truncation or a deletion; no topic id if nothing */
    int32_t may_have_twin; /* it was served while a copy may have lain in a failed directory: the operator chooses */
} Promises;

typedef struct {
    Fixture fixture;
    Promises promises;
    int32_t epoch, last_value;
} Run;

typedef struct {
    void (*prepare)(Run *run); /* on a sound disk */
    void (*act)(Run *run);     /* this is swept */
    bool compacts, moves, preallocates;
} Story;

/* With no store open yet. Clear the fixture. */
Run run_new(const Story *story);

void step_start(Run *run); /* creates the log if it is not there */
void step_stop(Run *run);
void step_kill(Run *run);
/* After a kill. Some of the bytes that were not synced stay. */
void step_cut_power(Run *run);

/* A batch for each letter: p plain, i idempotent, t transactional, x a tombstone, c and a the markers of a commit and
 * an abort. At each '/' a new leader epoch begins. Four records fill a segment. */
void step_append(Run *run, const char *batches);
void step_flush(Run *run);
void step_background(Run *run); /* the flushes that follow a roll, and the removals */
void step_checkpoint(Run *run);

void step_truncate(Run *run, int32_t offset);
void step_restart_at(Run *run, int32_t offset);
void step_delete_records(Run *run, int32_t offset);
void step_apply_retention(Run *run);
void step_compact(Run *run);
void step_delete_and_create(Run *run);

void step_begin_move(Run *run, int directory_number);
void step_advance_move(Run *run, int pieces);
