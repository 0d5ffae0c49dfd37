/* setting_reach.h - which settings may differ by listener or by broker, and which must. */
#pragma once

#include "config/setting.h"

/* Whether "listener.name.<listener>." before its name has an effect, and whether a SASL mechanism may follow. */
bool setting_varies_by_listener(const Setting *setting);
bool setting_varies_by_mechanism(const Setting *setting);

/* These take a whole name, with any prefix. The first finds the setting that it gives a value to, or NULL. */
const Setting *setting_named_by(const char *name);
/* Whether it starts with that listener's prefix. */
bool setting_is_for_listener(const char *name, const char *listener);
/* In ZooKeeper, Kafka takes a key store or a trust store only with a listener's prefix. */
bool setting_lacks_listener(const char *name);
#define LISTENER_IS_LACKING \
    "These security configs can be dynamically updated only per-listener using the listener prefix"
/* Whether the znode for all brokers may not hold it. */
bool setting_is_for_one_broker(const char *name);
