/* listeners.h - the addresses that the broker binds, and those that it tells others. */
#pragma once

#include "broker/broker.h"

/* Creates the server, binds every listener, and fills in the advertised endpoints. Nobody is served yet. */
bool listeners_bind(Broker *broker, GError **error);
