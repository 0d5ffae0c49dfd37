/* broker_rules.h - what may be stored in a broker's znode, or in the one for all brokers.
 *
 * Only what differs from `before` is judged, so that a value which a Java broker left there blocks no other change.
 * A message keeps Kafka's wording wherever Kafka refuses the same.
 */
#pragma once

#include "config/dynamic_config.h"

/* What can be told with no broker at hand. */
bool broker_settings_check(DynamicLayer which, const Properties *before, const Properties *after, GError **error);

/* Also refuses what would have no effect on this broker, or does not fit its other settings. Returns the settings as
 * they would then be, in the arena, or NULL. */
const BrokerConfig *broker_settings_try(Arena *arena, DynamicConfig *dynamic, DynamicLayer which,
                                        const Properties *before, const Properties *after, GError **error);
