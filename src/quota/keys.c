#include "quota/keys.h"

#include "base/logging.h"

static const Setting keys[QUOTA_KIND_LIMIT] = {
    [QUOTA_REQUEST_TIME] = {"request_percentage", CONFIG_DOUBLE},
    [QUOTA_PRODUCE] = {"producer_byte_rate", CONFIG_LONG},
    [QUOTA_FETCH] = {"consumer_byte_rate", CONFIG_LONG},
    [QUOTA_MUTATIONS] = {"controller_mutation_rate", CONFIG_DOUBLE},
    [QUOTA_CONNECTIONS] = {"connection_creation_rate", CONFIG_INT, .is_bounded = true, .max = INT32_MAX},
};

const Setting *quota_key(QuotaKind kind)
{
    return &keys[kind];
}

static bool can_have(const QuotaEntity *entity, QuotaKind kind)
{
    return (kind == QUOTA_CONNECTIONS) == (entity->address.kind != NAME_ABSENT);
}

const Setting *quota_key_find(const QuotaEntity *entity, Str name)
{
    for (QuotaKind kind = 0; kind < QUOTA_KIND_LIMIT; kind++)
        if (str_equal(name, str_of(keys[kind].name)) && can_have(entity, kind))
            return &keys[kind];
    return NULL;
}

bool quota_read(const StoredEntity *stored, QuotaKind kind, double *value)
{
    const char *text = properties_get(stored->config, keys[kind].name);
    if (!text || !can_have(&stored->entity, kind))
        return false;
    g_auto(Arena) arena = {0};
    SettingValue parsed;
    const char *complaint = setting_parse(&arena, &keys[kind], SCOPE_BROKER, text, &parsed);
    if (complaint)
        LOG_LIMITED(LEVEL_WARN, "%s, set in ZooKeeper for %s/%s, is not applied: \"%.100s\" is invalid: %s",
                    keys[kind].name, stored->znode.type, stored->znode.name, text, complaint);
    *value = keys[kind].type == CONFIG_DOUBLE ? parsed.real : (double)parsed.number;
    return !complaint;
}

const char *quota_check_text(Arena *arena, const Setting *key, const char *text)
{
    SettingValue value;
    const char *complaint = setting_parse(arena, key, SCOPE_BROKER, text, &value);
    return complaint
               ? arena_printf(arena, "Invalid value %.1000s for configuration %s: %s", value.text, key->name, complaint)
                     .data
               : NULL;
}
