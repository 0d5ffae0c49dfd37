/* stored_settings.h - the settings that ZooKeeper holds for a broker, which may include its listeners and key stores.
 */
#pragma once

#include "config/dynamic_config.h"
#include "zk/session.h"

/* With the passwords decrypted. Leaves out what cannot be read. The layers live in the arena, and borrow the file. */
G_GNUC_WARN_UNUSED_RESULT
bool stored_settings_read(Zk zk, Arena *arena, const BrokerConfig *file, int32_t broker_id, BrokerLayers *layers,
                          GError **error);
