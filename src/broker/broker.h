/* broker.h - every part of a running broker. Only this folder sees the whole; each part is handed what it uses.
 *
 * Ownership  Borrows the config and the lifecycle, and owns the rest. A part is NULL until the start has reached it.
 * Threads    The main thread starts and stops it.
 */
#pragma once

#include "api/request.h"
#include "base/scheduler.h"
#include "broker/config_follower.h"
#include "broker/lifecycle.h"
#include "cluster/controller_link.h"
#include "http/monitor.h"
#include "net/server.h"
#include "sasl/scram_store.h"
#include "storage/log_store.h"
#include "zk/broker_notes.h"

typedef struct Listeners Listeners;

typedef struct {
    BrokerConfig *config; /* the first step of the start completes it */
    Lifecycle *lifecycle;

    Arena arena;
    Services services;
    BrokerInfo advertised;
    BrokerNote note;
    _Atomic int64_t epoch;
    LogStore *logs;
    atomic_bool has_stall, has_asked_for_relief; /* see stall.h */
    Server *server;
    Monitor *monitor;
    Listeners *listeners;
    const struct ClientSecurity *controller_security; /* for the listener that the controller's orders go to */
    ScramStore *scram_store;
    ControllerLink *producer_id_link;
    ConfigFollower *config_follower;
    EntityFollower *entity_follower;
    ZkWatcher *session_watcher;
    ZkWatcher *feature_watcher;
    _Atomic int64_t features_epoch;
    struct {
        ZkWatcher *watcher;
        atomic_bool is_timed, scout_got_through;
        atomic_int times_found_empty;
    } outage;
    Scheduler *timers;
    Scheduler *errands; /* for tasks that wait for ZooKeeper, perhaps for as long as it is down */
} Broker;

/* Fails with ERROR_CANCELLED if a stop is requested meanwhile. Whatever the result, broker_stop() must follow. */
G_GNUC_WARN_UNUSED_RESULT
bool broker_start(Broker *broker, GError **error);

/* Stops and frees whatever exists. A broker that `has_started` first asks to be relieved of its partitions. */
void broker_stop(Broker *broker, bool has_started);
