#include "broker/stall.h"

#include "base/logging.h"
#include "broker/broker.h"
#include "broker/handover.h"
#include "broker/registration.h"
#include "replica/replicas.h"

enum { RETRY_PAUSE_MS = 1000 };

/* A controller counts a broker as stopping until its registration has gone. */
static void rejoin(void *context)
{
    Broker *broker = context;
    if (broker->has_stall || *lifecycle_stop_flag(broker->lifecycle))
        return;
    if (atomic_exchange(&broker->has_asked_for_relief, false) && !registration_renew(broker)) {
        broker->has_asked_for_relief = true;
        scheduler_after(broker->errands, RETRY_PAUSE_MS, rejoin, broker);
        return;
    }
    replicas_resume(broker->services.replicas);
}

void stall_react(void *context, bool has_stall)
{
    Broker *broker = context;
    bool had_stall = atomic_exchange(&broker->has_stall, has_stall);
    if (!has_stall) {
        scheduler_after(broker->errands, 0, rejoin, broker);
        return;
    }
    if (!broker->has_asked_for_relief)
        replicas_withdraw(broker->services.replicas, WITHDRAWN_FROM_STALLED);
    if (!had_stall)
        LOG_WARN("Handing over every partition that has another replica in sync, until the disk answers again");
    /* Each time, since a new controller knows nothing of earlier requests. */
    if (!*lifecycle_stop_flag(broker->lifecycle) && ask_for_relief(&broker->services, &broker->epoch))
        broker->has_asked_for_relief = true;
}
