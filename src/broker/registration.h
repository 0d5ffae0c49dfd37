/* registration.h - keeps this broker listed under /brokers/ids, in each new ZooKeeper session too.
 *
 * Ownership  Borrows everything. Stop the scheduler before freeing it.
 */
#pragma once

#include "base/scheduler.h"
#include "zk/brokers.h"

typedef struct Registration Registration;

/* Each registration stores its broker epoch in `epoch`. */
Registration *registration_new(ZkSession *session, Scheduler *scheduler, const BrokerInfo *broker, const Ibp *ibp,
                               _Atomic int64_t *epoch);
void registration_free(Registration *registration);

/* Registers for the first time, which may mean outwaiting the session of a process that was killed. */
G_GNUC_WARN_UNUSED_RESULT
bool registration_begin(Registration *registration, int32_t session_timeout_ms, GError **error);
