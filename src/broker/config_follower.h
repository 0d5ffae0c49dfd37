/* config_follower.h - applies the changes to broker and topic settings that are announced under /config/changes.
 *
 * Ownership  Borrows everything. Stop the scheduler before freeing it.
 * Threads    The main thread, until the start; from then on, the scheduler's.
 */
#pragma once

#include "base/scheduler.h"
#include "replica/replicas.h"

typedef struct ConfigFollower ConfigFollower;

ConfigFollower *config_follower_new(ZkSession *session, int32_t broker_id, DynamicConfig *dynamic);
void config_follower_free(ConfigFollower *follower);

/* Reads the broker's own settings. Call it before reading any topic's: no change after this is missed. */
G_GNUC_WARN_UNUSED_RESULT
bool config_follower_load(ConfigFollower *follower, GError **error);

void config_follower_start(ConfigFollower *follower, Scheduler *scheduler, Replicas *replicas);
