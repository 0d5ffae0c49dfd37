/* describe.h - settings as DescribeConfigs and CreateTopics report them, in Kafka's spelling.
 *
 * Ownership  Results live in the arena.
 * Threads    Any that holds no LOCK_LEAF.
 */
#pragma once

#include "config/dynamic_config.h"
#include "config/setting.h"

/* The values are those of the protocol. */
typedef enum {
    SOURCE_TOPIC = 1,
    SOURCE_THIS_BROKER,
    SOURCE_ALL_BROKERS,
    SOURCE_FILE,
    SOURCE_DEFAULT,
    SOURCE_LOGGER,
} ConfigSource;

typedef struct {
    const char *name;
    const char *value; /* or NULL */
    ConfigSource source;
} ConfigSynonym;

typedef struct {
    const char *name;
    const char *value; /* NULL if it is unset or sensitive */
    ConfigSource source;
    ConfigType type;
    bool read_only, is_sensitive;
    const char *documentation;        /* or NULL */
    ARRAY_OF(ConfigSynonym) synonyms; /* every place that gives it a value, the strongest first */
} ConfigEntry;

typedef ARRAY_OF(ConfigEntry) ConfigEntryArray;

/* Every setting of a topic that has these overrides (NULL: none). */
ConfigEntryArray config_describe_topic(Arena *arena, DynamicConfig *dynamic, const Properties *overrides);
/* Every setting of this broker. */
ConfigEntryArray config_describe_broker(Arena *arena, DynamicConfig *dynamic);
/* Only what is set for all brokers in ZooKeeper. */
ConfigEntryArray config_describe_broker_defaults(Arena *arena, DynamicConfig *dynamic);
/* The level of each logger. */
ConfigEntryArray config_describe_loggers(Arena *arena);
