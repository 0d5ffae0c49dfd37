/* logins.h - sets up how clients log in to the SASL listeners. */
#pragma once

#include "broker/broker.h"

/* After the settings in ZooKeeper are read, and before the users are. */
G_GNUC_WARN_UNUSED_RESULT
bool logins_prepare(Broker *broker, GError **error);
