#include "broker/entity_follower.h"

#include "base/logging.h"

struct EntityFollower {
    Zk zk;
    EntityReader *reader;
    void *context;
    GHashTable *present; /* "<type>/<name>" of each that has something, to notice one that goes unannounced */
};

static GHashTable *paths_new(void)
{
    return g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL);
}

EntityFollower *entity_follower_new(ZkSession *session, EntityReader *reader, void *context)
{
    return g_memdup2(&(EntityFollower){zk_of(session), reader, context, paths_new()}, sizeof(EntityFollower));
}

void entity_follower_free(EntityFollower *follower)
{
    g_hash_table_unref(follower->present);
    g_free(follower);
}

static char *path_of(ZkEntity znode)
{
    return g_strconcat(znode.type, "/", znode.name, NULL);
}

static void hand_over(EntityFollower *follower, const StoredEntity *stored)
{
    g_autofree char *path = path_of(stored->znode);
    if (properties_count(stored->config) > 0)
        g_hash_table_add(follower->present, g_steal_pointer(&path));
    else
        g_hash_table_remove(follower->present, path);
    follower->reader(follower->context, stored);
}

static void hand_over_absence(EntityFollower *follower, Arena *arena, const char *path)
{
    g_auto(GStrv) halves = g_strsplit(path, "/", 2);
    StoredEntity gone = {.znode = {halves[0], halves[1]}};
    if (quota_entity_of_znode(arena, gone.znode, &gone.entity))
        hand_over(follower, &gone);
}

ZkStatus entity_follower_load_all(EntityFollower *follower)
{
    g_auto(Arena) arena = {0};
    StoredEntities found = {0};
    ZkStatus status = quota_entities_find_containing(follower->zk, &arena, (QuotaEntity){0}, &found);
    if (status != ZK_OK)
        return status;

    g_autoptr(GHashTable) gone = follower->present;
    follower->present = paths_new();
    FOR_EACH (stored, found) {
        g_autofree char *path = path_of(stored->znode);
        g_hash_table_remove(gone, path);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, gone);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        hand_over_absence(follower, &arena, path);
    FOR_EACH (stored, found)
        hand_over(follower, stored);
    return ZK_OK;
}

ZkStatus entity_follower_load(EntityFollower *follower, ZkEntity znode)
{
    g_auto(Arena) arena = {0};
    StoredEntity stored = {.znode = znode};
    if (!quota_entity_of_znode(&arena, znode, &stored.entity)) {
        LOG_LIMITED(LEVEL_WARN, "Skipping a notice about %s/%.255s, which is no user, client id or address", znode.type,
                    znode.name);
        return ZK_OK;
    }
    Str name = str_of(znode.name);
    ZkEntityConfigs configs;
    ZkStatus status = zk_read_configs(follower->zk, &arena, znode.type, (StrArray){&name, 1}, &configs);
    if (status != ZK_OK)
        return status;
    stored.config = configs.items[0].config;
    hand_over(follower, &stored);
    return ZK_OK;
}
