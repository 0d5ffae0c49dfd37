/* monitor.h - the routes of odradek.http.address: /, /metrics, /healthz and /readyz.
 *
 * It listens from early in the start until late in the stop, so that a long recovery does not look like a dead process.
 *
 * Ownership  Borrows what it is shown. Free it before any of that, once ZooKeeper's calls have been cancelled.
 * Threads    The main thread.
 */
#pragma once

#include "http/observed.h"

typedef struct Monitor Monitor;

/* The values are those of Kafka's BrokerState. */
typedef enum {
    PHASE_STARTING = 1,
    PHASE_RECOVERING = 2,
    PHASE_RUNNING = 3,
    PHASE_HANDING_OVER = 6,
    PHASE_STOPPING = 7,
} BrokerPhase;

/* Listens only if the config has an address. NULL on error. */
Monitor *monitor_new(const BrokerConfig *config, GError **error);
void monitor_free(Monitor *monitor);

/* Enters PHASE_RUNNING. */
void monitor_observe(Monitor *monitor, const Services *services, Server *server);
/* Any other. */
void monitor_enter(Monitor *monitor, BrokerPhase phase);
