/* term.h - one term of office: a machine, with the ZooKeeper calls, channels and timers that serve it.
 *
 * Any status but ZK_OK means that the term cannot go on, and must be ended.
 *
 * Threads  The controller's own.
 */
#pragma once

#include "controller/channels.h"
#include "controller/controller.h"
#include "controller/observer.h"
#include "zk/election.h"

typedef struct Term Term;

/* Does no I/O. Borrows the options and the count. The first thing to do with it is to observe CHANGED_EVERYTHING. */
Term *term_new(const ControllerOptions *options, Zk watching, const ZkElection *election,
               const ChannelSettings *channel_settings, _Atomic int64_t *unclean_elections);
void term_free(Term *term);

ZkStatus term_observe(Term *term, const Changes *changes);
ZkStatus term_take_answer(Term *term, const Answer *answer);
/* Gives the orders that the call caused, for the caller to release. */
ZkStatus term_serve(Term *term, const ControllerCall *call, Delivery **delivery);

/* When term_run_timers() next has something to do, on the monotonic clock. */
int64_t term_deadline(const Term *term);
ZkStatus term_run_timers(Term *term);
