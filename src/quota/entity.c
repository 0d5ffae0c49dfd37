#include "quota/entity.h"

#include "base/url_encoding.h"
#include "zk/paths.h"
#include "zk/reads.h"

#define USER_TYPE STR("user")
#define CLIENT_TYPE STR("client-id")
#define ADDRESS_TYPE STR("ip")

EntityName *quota_entity_part(QuotaEntity *entity, Str type)
{
    return str_equal(type, USER_TYPE)      ? &entity->user
           : str_equal(type, CLIENT_TYPE)  ? &entity->client
           : str_equal(type, ADDRESS_TYPE) ? &entity->address
                                           : NULL;
}

QuotaEntityPartArray quota_entity_parts(Arena *arena, const QuotaEntity *entity)
{
    QuotaEntityPartArray parts;
    ARENA_ARRAY_RESERVE(arena, &parts, 3);
    if (entity->client.kind)
        ARRAY_PUSH(&parts, (QuotaEntityPart){CLIENT_TYPE, entity->client.text});
    if (entity->user.kind)
        ARRAY_PUSH(&parts, (QuotaEntityPart){USER_TYPE, entity->user.text});
    if (entity->address.kind)
        ARRAY_PUSH(&parts, (QuotaEntityPart){ADDRESS_TYPE, entity->address.text});
    return parts;
}

static Str node_name(Arena *arena, EntityName name)
{
    return name.kind == NAME_DEFAULT ? STR(ZK_DEFAULT_ENTITY) : url_encode(arena, name.text);
}

/* Kafka resolves the node's name as it stands, so it could not start with the colons of an IPv6 address escaped. */
static Str address_node_name(Arena *arena, EntityName name)
{
    g_autoptr(GString) node = g_string_new(node_name(arena, name).data);
    g_string_replace(node, "%3A", ":", 0);
    return arena_text(arena, node->str);
}

static Str client_of_user(Arena *arena, Str user_node, Str client_node)
{
    return arena_printf(arena, "%s/" ZK_ENTITY_CLIENTS "/%s", user_node.data, client_node.data);
}

ZkEntity quota_entity_znode(Arena *arena, const QuotaEntity *entity)
{
    if (entity->address.kind)
        return (ZkEntity){ZK_ENTITY_IPS, address_node_name(arena, entity->address).data};
    if (!entity->user.kind)
        return (ZkEntity){ZK_ENTITY_CLIENTS, node_name(arena, entity->client).data};
    Str user = node_name(arena, entity->user);
    return (ZkEntity){ZK_ENTITY_USERS, entity->client.kind
                                           ? client_of_user(arena, user, node_name(arena, entity->client)).data
                                           : user.data};
}

static bool read_name(Arena *arena, const char *node, EntityName *name)
{
    *name = (EntityName){g_str_equal(node, ZK_DEFAULT_ENTITY) ? NAME_DEFAULT : NAME_GIVEN};
    return name->kind == NAME_DEFAULT || (*node && url_decode(arena, str_of(node), &name->text));
}

bool quota_entity_of_znode(Arena *arena, ZkEntity znode, QuotaEntity *entity)
{
    *entity = (QuotaEntity){0};
    g_auto(GStrv) steps = g_strsplit(znode.name, "/", 4);
    guint depth = g_strv_length(steps);
    if (g_str_equal(znode.type, ZK_ENTITY_CLIENTS))
        return depth == 1 && read_name(arena, steps[0], &entity->client);
    if (g_str_equal(znode.type, ZK_ENTITY_IPS))
        return depth == 1 && read_name(arena, steps[0], &entity->address);
    if (!g_str_equal(znode.type, ZK_ENTITY_USERS) || depth == 0 || !read_name(arena, steps[0], &entity->user))
        return false;
    return depth == 1 ||
           (depth == 3 && g_str_equal(steps[1], ZK_ENTITY_CLIENTS) && read_name(arena, steps[2], &entity->client));
}

static ZkStatus list_nodes(Zk zk, Arena *arena, const char *type, StrArray *nodes)
{
    *nodes = (StrArray){0};
    ZkStatus status = zk_list(zk, arena, zk_child_path(arena, ZK_CONFIG, str_of(type)), nodes);
    return status == ZK_NO_NODE ? ZK_OK : status;
}

static StrArray only(Arena *arena, Str node)
{
    return (StrArray){arena_copy(arena, &node, sizeof node), 1};
}

/* Replaces the nodes of users with those of their clients. */
static ZkStatus descend_to_clients(Zk zk, Arena *arena, EntityName client, StrArray *nodes)
{
    StrArray users = *nodes;
    ZkNodeArray parents;
    ARENA_ARRAY_RESERVE(arena, &parents, users.count);
    FOR_EACH (user, users)
        ARRAY_PUSH(
            &parents,
            (ZkNode){arena_printf(arena, "%s/" ZK_ENTITY_CLIENTS, zk_config_path(arena, ZK_ENTITY_USERS, *user)).data});
    ZkStatus status = zk_list_many(zk, arena, parents);
    size_t total = 0;
    FOR_EACH (parent, parents)
        total += parent->children.count;

    Str wanted = node_name(arena, client);
    ARENA_ARRAY_RESERVE(arena, nodes, total);
    for (size_t i = 0; i < users.count; i++)
        FOR_EACH (child, parents.items[i].children)
            if (client.kind == NAME_ANY || str_equal(*child, wanted))
                ARRAY_PUSH(nodes, client_of_user(arena, users.items[i], *child));
    return status;
}

static ZkStatus find_nodes(Zk zk, Arena *arena, const QuotaEntity *pattern, const char *type, StrArray *nodes)
{
    if (pattern->user.kind != NAME_ANY && pattern->client.kind != NAME_ANY && pattern->address.kind != NAME_ANY) {
        *nodes = only(arena, str_of(quota_entity_znode(arena, pattern).name));
        return ZK_OK;
    }
    ZkStatus status = ZK_OK;
    if (pattern->user.kind && pattern->user.kind != NAME_ANY)
        *nodes = only(arena, node_name(arena, pattern->user));
    else
        status = list_nodes(zk, arena, type, nodes);
    bool descends = status == ZK_OK && pattern->user.kind && pattern->client.kind;
    return descends ? descend_to_clients(zk, arena, pattern->client, nodes) : status;
}

ZkStatus quota_entities_find(Zk zk, Arena *arena, QuotaEntity pattern, StoredEntities *found)
{
    zk = zk_watching(zk, NULL);
    const char *type = quota_entity_znode(arena, &pattern).type;
    StrArray nodes;
    ZkEntityConfigs configs;
    ZkStatus status = find_nodes(zk, arena, &pattern, type, &nodes);
    if (status != ZK_OK || (status = zk_read_configs(zk, arena, type, nodes, &configs)) != ZK_OK)
        return status;

    StoredEntities earlier = *found;
    ARENA_ARRAY_RESERVE(arena, found, earlier.count + configs.count);
    FOR_EACH (stored, earlier)
        ARRAY_PUSH(found, *stored);
    FOR_EACH (node, configs) {
        StoredEntity stored = {.znode = {type, node->name.data}, .config = node->config};
        if (quota_entity_of_znode(arena, stored.znode, &stored.entity))
            ARRAY_PUSH(found, stored);
    }
    return ZK_OK;
}

ZkStatus quota_entities_find_containing(Zk zk, Arena *arena, QuotaEntity pattern, StoredEntities *found)
{
    EntityName user = pattern.user.kind ? pattern.user : ANY_NAME;
    EntityName client = pattern.client.kind ? pattern.client : ANY_NAME;
    EntityName address = pattern.address.kind ? pattern.address : ANY_NAME;
    const QuotaEntity shapes[] = {{.user = user}, {.client = client}, {user, client}, {.address = address}};
    ZkStatus status = ZK_OK;
    for (const QuotaEntity *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes) && status == ZK_OK; shape++)
        if ((shape->user.kind || !pattern.user.kind) && (shape->client.kind || !pattern.client.kind) &&
            (shape->address.kind || !pattern.address.kind))
            status = quota_entities_find(zk, arena, *shape, found);
    return status;
}
