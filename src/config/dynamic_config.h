/* dynamic_config.h - the broker settings that ZooKeeper holds, layered over the file.
 *
 * One that cannot take effect is named in the log as not applied.
 * Ownership  Borrows the BrokerConfig, which must outlive it.
 * Threads    Any, but one at a time sets layers. Its lock is a LOCK_LEAF.
 */
#pragma once

#include "config/broker_config.h"
#include "config/setting.h"

typedef struct DynamicConfig DynamicConfig;

typedef enum {
    DYNAMIC_THIS_BROKER, /* /config/brokers/<id> */
    DYNAMIC_ALL_BROKERS, /* /config/brokers/<default> */
} DynamicLayer;

/* Both layers start empty. */
DynamicConfig *dynamic_config_new(const BrokerConfig *config);
void dynamic_config_free(DynamicConfig *dynamic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DynamicConfig, dynamic_config_free)

/* Replaces a layer with a copy of `values` (NULL: none). Every topic's LogConfig must then be resolved again. */
void dynamic_config_set(DynamicConfig *dynamic, DynamicLayer which, const Properties *values);

/* For a layer whose znode cannot be read: it keeps its values, except that those which can lose records become safe. */
void dynamic_config_make_safe(DynamicConfig *dynamic, DynamicLayer which);

/* The file with both layers applied, valid until `arena` is reset. Only the fields of dynamic settings differ. */
const BrokerConfig *dynamic_config_current(DynamicConfig *dynamic, Arena *arena);

/* All that lies under a topic's overrides. */
typedef struct {
    const BrokerConfig *file;
    const Properties *this_broker, *all_brokers;
} BrokerLayers;

/* The maps stay valid until `arena` is reset. */
BrokerLayers dynamic_config_layers(DynamicConfig *dynamic, Arena *arena);

/* Logs that a topic uses a setting that has no effect, unless that was said of this setting before. */
void dynamic_config_note_unused(DynamicConfig *dynamic, const Setting *setting, const char *topic);
