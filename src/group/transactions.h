/* transactions.h - the groups of one shard that have offsets in open transactions, so that a marker need not look at
 * the others.
 *
 * Threads  One at a time.
 */
#pragma once

#include "group/group.h"

/* Adds the group to the list, unless it is there or has no such offsets. Freeing a group takes it out. */
void transacting_groups_add(ListLink *groups, Group *group);
void transacting_groups_end(ListLink *groups, int64_t producer_id, bool commits);
