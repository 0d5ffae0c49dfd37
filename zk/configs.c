#include "zk/configs.h"

#include "zk/json.h"
#include "zk/paths.h"
#include "zk/reads.h"
#include "zk/writes.h"

Str znode_encode_config(Arena *arena, const Properties *config)
{
    json_t *entries = json_object();
    FOR_EACH_PROPERTY (property, config)
        json_object_set_new(entries, property->name, znode_text(property->value));
    return znode_format(arena, json_pack("{s:i, s:o}", "version", 1, "config", entries));
}

bool znode_decode_config(Arena *arena, Str data, Properties **config, GError **error)
{
    g_autoptr(Properties) decoded = properties_new();
    if (data.size > 0) {
        g_autoptr(json_t) root = znode_parse(data, error);
        if (!root)
            return false;
        json_t *entries = znode_optional(root, "config"), *value;
        if (entries && !json_is_object(entries))
            return MALFORMED(error, "\"config\" is not a map");
        const char *name;
        json_object_foreach (entries, name, value) {
            if (!json_is_string(value))
                return MALFORMED(error, "the value of \"%s\" is not a string", name);
            properties_set(decoded, name, json_string_value(value));
        }
    }
    *config = g_steal_pointer(&decoded);
    arena_defer(arena, (GDestroyNotify)properties_free, *config);
    return true;
}

bool zk_entity_has_quotas(ZkEntity entity)
{
    return g_strv_contains((const char *const[]){ZK_ENTITY_USERS, ZK_ENTITY_CLIENTS, ZK_ENTITY_IPS, NULL}, entity.type);
}

Str znode_encode_config_change(Arena *arena, ZkEntity entity)
{
    const char *path = arena_printf(arena, "%s/%s", entity.type, entity.name).data;
    return znode_format(arena, json_pack("{s:i, s:o}", "version", 2, "entity_path", znode_text(path)));
}

static bool decode_entity_path(Arena *arena, const char *path, ZkEntity *entity, GError **error)
{
    const char *slash = strchr(path, '/');
    if (!slash || !slash[1])
        return MALFORMED(error, "its entity is not of the form type/name");
    *entity = (ZkEntity){arena_cstr(arena, (Str){path, (size_t)(slash - path)}), arena_cstr(arena, str_of(slash + 1))};
    return true;
}

bool znode_decode_config_change(Arena *arena, Str data, ZkEntity *entity, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    int32_t version;
    if (!root || !znode_int32(root, "version", &version, error))
        return false;
    const char *path, *type, *name;
    if (version == 2)
        return znode_string(root, "entity_path", &path, error) && decode_entity_path(arena, path, entity, error);
    if (version != 1)
        return MALFORMED(error, "version %d is not known", version);
    return znode_string(root, "entity_type", &type, error) && znode_string(root, "entity_name", &name, error) &&
           decode_entity_path(arena, arena_printf(arena, "%s/%s", type, name).data, entity, error);
}

static Properties *config_in(Arena *arena, const ZkNode *node)
{
    g_autoptr(GError) error = NULL;
    Properties *config = NULL;
    if (node->status != ZK_OK && node->status != ZK_NO_NODE)
        LOG_LIMITED(LEVEL_WARN, "Cannot read the znode %s: %s", node->path, zk_status_text(node->status));
    else if (!znode_decode_config(arena, node->data, &config, &error))
        LOG_MALFORMED(node->path, error);
    return config;
}

ZkStatus zk_read_configs(Zk zk, Arena *arena, const char *entity_type, StrArray names, ZkEntityConfigs *configs)
{
    g_auto(Arena) scratch = {0};
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(&scratch, &nodes, names.count);
    FOR_EACH (name, names)
        ARRAY_PUSH(&nodes, (ZkNode){.path = zk_config_path(&scratch, entity_type, *name)});
    ZkStatus status = zk_get_many(zk_watching(zk, NULL), &scratch, nodes);

    ARENA_ARRAY_RESERVE(arena, configs, names.count);
    for (size_t i = 0; i < names.count && status == ZK_OK; i++)
        ARRAY_PUSH(configs, (ZkEntityConfig){names.items[i], config_in(arena, &nodes.items[i])});
    return status;
}

ZkStatus zk_read_config(Zk zk, Arena *arena, ZkEntity entity, Properties **config, int32_t *version)
{
    ZkNode node;
    ZkStatus status =
        zk_get(zk_watching(zk, NULL), arena, zk_config_path(arena, entity.type, str_of(entity.name)), &node);
    if (status != ZK_OK && status != ZK_NO_NODE)
        return status;
    *config = config_in(arena, &node);
    *version = status == ZK_OK ? node.stat.version : ZK_CONFIG_ABSENT;
    return ZK_OK;
}

static ZkStatus write_config(Zk zk, const char *path, Str data, int32_t version)
{
    if (version == ZK_ANY_VERSION)
        return zk_create_or_set(zk, path, data);
    bool creates = version == ZK_CONFIG_ABSENT;
    ZkStatus status = creates ? zk_create(zk, path, data) : zk_set(zk, path, data, version, NULL);
    /* A parent that was empty may have been deleted between two steps of the creation. */
    return status == ZK_NODE_EXISTS || status == ZK_NO_NODE ? ZK_BAD_VERSION : status;
}

/* After the last client of a user has gone. ZooKeeper refuses whichever step would lose something. */
static void delete_empty_parents(Zk zk, Arena *arena, ZkEntity client)
{
    const char *first_slash = strchr(client.name, '/');
    if (!first_slash)
        return;
    Str user = arena_str(arena, (Str){client.name, (size_t)(first_slash - client.name)});
    const char *path = zk_config_path(arena, client.type, user);
    Properties *config;
    int32_t version;
    if (zk_delete(zk, zk_child_path(arena, path, STR(ZK_ENTITY_CLIENTS)), ZK_ANY_VERSION) == ZK_OK &&
        zk_read_config(zk, arena, (ZkEntity){client.type, user.data}, &config, &version) == ZK_OK && config &&
        properties_count(config) == 0 && version != ZK_CONFIG_ABSENT)
        zk_delete(zk, path, version);
}

/* ZK_NOT_EMPTY for a user that has clients. */
static ZkStatus delete_config(Zk zk, Arena *arena, ZkEntity entity, const char *path, int32_t version)
{
    ZkStatus status = version == ZK_CONFIG_ABSENT ? ZK_OK : zk_delete(zk, path, version);
    if (status == ZK_OK)
        delete_empty_parents(zk, arena, entity);
    return status == ZK_NO_NODE ? ZK_OK : status;
}

ZkStatus zk_change_config_at(Zk zk, ZkEntity entity, const Properties *config, int32_t version)
{
    g_auto(Arena) arena = {0};
    const char *path = zk_config_path(&arena, entity.type, str_of(entity.name));
    bool deletes = zk_entity_has_quotas(entity) && properties_count(config) == 0;
    ZkStatus status = deletes ? delete_config(zk, &arena, entity, path, version) : ZK_OK;
    if (!deletes || status == ZK_NOT_EMPTY)
        status = write_config(zk, path, znode_encode_config(&arena, config), version);
    if (status != ZK_OK)
        return status;
    return zk_create_sequential(zk, ZK_CONFIG_CHANGE_PREFIX, znode_encode_config_change(&arena, entity));
}
