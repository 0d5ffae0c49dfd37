/* outage.h - finds out whether a ZooKeeper that stays away is down, or is back with less than it had.
 *
 * Such a server drops every client that has seen more than it has, without a word, and the library tries for ever.
 * So each time a session timeout passes without a connection, a second session is tried. If that gets through, the
 * broker starts a new session if its cluster is there, and otherwise says so and serves on. It writes nothing to an
 * empty ZooKeeper, which `odradek rescue` must find empty.
 */
#pragma once

#include "broker/broker.h"

/* Works on the broker's `timers`, until its `outage.watcher` is stopped. */
void outage_watch(Broker *broker);
