/* configs.h - the settings of topics, brokers and other entities under /config, and the notices of their changes. */
#pragma once

#include "base/arena.h"
#include "base/properties.h"
#include "zk/session.h"

/* `config` may be NULL. */
Str znode_encode_config(Arena *arena, const Properties *config);
/* The result lives in the arena. Null data is an empty config. */
bool znode_decode_config(Arena *arena, Str data, Properties **config, GError **error);

typedef struct {
    const char *type; /* "topics" */
    const char *name; /* for a user's client, "<user>/clients/<client>" */
} ZkEntity;

/* Whether it is a user, a client id or an address. */
bool zk_entity_has_quotas(ZkEntity entity);

Str znode_encode_config_change(Arena *arena, ZkEntity entity);
/* Takes versions 1 and 2. */
bool znode_decode_config_change(Arena *arena, Str data, ZkEntity *entity, GError **error);

typedef struct {
    Str name;
    /* In the arena. Empty if there is no node; NULL, and logged, if the node is malformed or cannot be read. */
    Properties *config;
} ZkEntityConfig;

typedef ARRAY_OF(ZkEntityConfig) ZkEntityConfigs;

/* Pipelined. `configs` follows the order of `names`. One bad node does not fail the call. */
ZkStatus zk_read_configs(Zk zk, Arena *arena, const char *entity_type, StrArray names, ZkEntityConfigs *configs);

enum { ZK_CONFIG_ABSENT = -2 };

/* The same for one entity, with the node's version, or ZK_CONFIG_ABSENT. */
ZkStatus zk_read_config(Zk zk, Arena *arena, ZkEntity entity, Properties **config, int32_t *version);

/* Replaces the entity's config, and posts the notice that makes brokers read it. ZK_BAD_VERSION if the node has
 * changed since that read. The node of a user, a client id or an address is deleted with its last setting. */
ZkStatus zk_change_config_at(Zk zk, ZkEntity entity, const Properties *config, int32_t version);
