/* precedence.h - which layer gives a topic its value: its own override, this broker's znode, the znode for all
 * brokers, the file, or the default. */
#pragma once

#include "config/dynamic_config.h"

/* Always a valid value, which lives in the arena. */
SettingValue topic_value(Arena *arena, const BrokerLayers *layers, const Properties *overrides, const Setting *setting);
