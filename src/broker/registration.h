/* registration.h - keeps this broker listed under /brokers/ids, in each new ZooKeeper session too. */
#pragma once

#include "broker/broker.h"

/* Registers for the first time, which may mean outwaiting the session of a process that was killed. Each registration
 * sets the broker's epoch. Later ones run as errands, until the broker's `session_watcher` is stopped. */
G_GNUC_WARN_UNUSED_RESULT
bool registration_begin(Broker *broker, GError **error);

/* In an errand: ends the registration and makes a new one, so that the controller sees a restart. False if the old one
 * may still be there. */
bool registration_renew(Broker *broker);

/* An errand that takes the Broker: writes its advertised endpoints into the registration, if there is one yet. */
void registration_update(void *context);
