/* topic_config.h - a topic's overrides: checking them before they are stored, and applying them afterwards.
 *
 * Threads  Any that holds no LOCK_LEAF. Wherever overrides are passed, NULL means none.
 */
#pragma once

#include "config/dynamic_config.h"
#include "config/log_config.h"

/* Never fails. A bad value is logged under the topic's name and passed over, but never in favour of a default that
 * could lose records: a bad retention.ms, for one, means no limit. */
LogConfig topic_config_resolve(DynamicConfig *dynamic, const char *name, const Properties *overrides);

/* The same for what a znode held, where NULL means that it was malformed: the topic then keeps all its records. */
LogConfig topic_config_resolve_stored(DynamicConfig *dynamic, const char *name, const Properties *stored);

/* On failure, the error's message is the one that Kafka sends with INVALID_CONFIG, and its kind is ERROR_MALFORMED
 * if one value is at fault by itself.
 * `dynamic` is NULL in a command that writes to ZooKeeper with no broker at hand. */
bool topic_config_validate(DynamicConfig *dynamic, const Properties *overrides, GError **error);
