/* config_follower.h - applies the changes to settings, quotas and credentials that are announced under /config/changes.
 *
 * Ownership  Borrows everything. Stop the scheduler before freeing it.
 * Threads    The main thread, until the start; from then on, the scheduler's.
 */
#pragma once

#include "base/scheduler.h"
#include "broker/entity_follower.h"
#include "replica/replicas.h"

typedef struct ConfigFollower ConfigFollower;

ConfigFollower *config_follower_new(ZkSession *session, int32_t broker_id, DynamicConfig *dynamic);
void config_follower_free(ConfigFollower *follower);

/* Reads the broker's own settings. Call it before reading any topic's: no change after this is missed. */
G_GNUC_WARN_UNUSED_RESULT
bool config_follower_load(ConfigFollower *follower, GError **error);

typedef struct {
    Replicas *replicas; /* for the settings of topics */
    EntityFollower *entities;
    Task *reconfigure; /* runs whenever those of the broker may have changed */
    void *context;
} ConfigReaders;

void config_follower_start(ConfigFollower *follower, Scheduler *scheduler, ConfigReaders readers);

/* Takes the follower, on any thread. Returns once what was announced before the call is applied, or at the deadline. */
void config_follower_await(void *context, int64_t deadline_ms);
