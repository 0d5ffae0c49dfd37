/* listeners.h - the addresses that the broker binds, and those that it tells others.
 *
 * Threads  The main thread, until the broker has registered; from then on, that of the errands.
 */
#pragma once

#include "broker/broker.h"

/* Creates the server, binds every listener of the file, and fills in the advertised endpoints. Nobody is served yet. */
bool listeners_bind(Broker *broker, GError **error);

/* Opens, moves and closes listeners to match the current settings. If one cannot be bound, that is logged and all stay
 * as they were. True if the advertised endpoints may have changed. */
bool listeners_follow(Broker *broker);
