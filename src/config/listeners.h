/* listeners.h - works out a broker's endpoints from the ten settings that bear on them. */
#pragma once

#include "config/broker_config.h"

/* Fills in both arrays of endpoints, and the names of the listeners for brokers and for the controller. */
bool listeners_resolve(BrokerConfig *config, GError **error);

/* Such a line is often the one that was to keep strangers out. */
void listeners_warn_of_stray_settings(const BrokerConfig *config);
