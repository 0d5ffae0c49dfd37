/* reconcile.h - brings followers' logs into agreement with the leader's, so that fetching can start or go on.
 *
 * Threads  The fetcher's.
 */
#pragma once

#include "client/client.h"
#include "replica/fetch_plan.h"

/* One round, for the partitions that are due and need truncation or the leader's range. False if a call failed. */
G_GNUC_WARN_UNUSED_RESULT
bool reconcile(FetchPlan *plan, Client *leader, int32_t broker_id, GError **error);

/* Applies what the leader said of a partition's latest epoch, and sets what it needs next. */
void reconcile_epoch(FetchPlan *plan, Followed *followed, EpochEnd leaders);

/* Acts on OFFSET_OUT_OF_RANGE, which is also what a leader without epochs says to a fetch that names one. */
void reconcile_range(FetchPlan *plan, Followed *followed);
