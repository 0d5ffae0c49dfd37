#include "migration/stored_settings.h"

#include "config/stored_passwords.h"
#include "zk/configs.h"
#include "zk/paths.h"

static const Properties *decrypt(Arena *arena, const BrokerConfig *file, const Properties *stored)
{
    Properties *decoded = stored_passwords_decode(file->written, stored, NULL, NULL);
    arena_defer(arena, (GDestroyNotify)properties_free, decoded);
    return decoded;
}

bool stored_settings_read(Zk zk, Arena *arena, const BrokerConfig *file, int32_t broker_id, BrokerLayers *layers,
                          GError **error)
{
    Str names[] = {arena_printf(arena, "%d", broker_id), STR(ZK_DEFAULT_ENTITY)};
    ZkEntityConfigs stored;
    if (!zk_check(zk_read_configs(zk, arena, ZK_ENTITY_BROKERS, (StrArray){names, G_N_ELEMENTS(names)}, &stored),
                  "read", ZK_CONFIG "/" ZK_ENTITY_BROKERS, error))
        return false;
    *layers = (BrokerLayers){file, decrypt(arena, file, stored.items[0].config),
                             decrypt(arena, file, stored.items[1].config)};
    return true;
}
