/* scram_store.h - this broker's copy of the users' SCRAM credentials.
 *
 * Threads  Any. Its lock is a LOCK_LEAF.
 */
#pragma once

#include "sasl/mechanism.h"

typedef struct ScramStore ScramStore;

ScramStore *scram_store_new(void);
void scram_store_free(ScramStore *store);

/* Replaces the user's credentials with those among the settings of its znode. A malformed one is logged, and lets
 * nobody in. */
void scram_store_set(ScramStore *store, Str user, const Properties *settings);

/* Borrows the store. */
ScramDirectory scram_store_directory(ScramStore *store);
