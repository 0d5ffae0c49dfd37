#include "cluster/config_changes.h"

#include "cluster/topic_changes.h"
#include "config/setting_reach.h"
#include "config/stored_passwords.h"
#include "zk/paths.h"

/* Each takes milliseconds, by design. */
enum { MAX_PASSWORDS_PER_CHANGE = 200 };

/* A NUL would cut the text short, and JSON takes only UTF-8. */
static char *storable(Str text)
{
    return g_utf8_make_valid(text.data ?: "", (gssize)text.size);
}

/* Adds each item that is not in `seen`, to both. */
static void append_unseen(GString *list, GHashTable *seen, const char *items)
{
    g_auto(GStrv) split = setting_split_list(items);
    for (char **item = split; *item; item++)
        if (**item && g_hash_table_add(seen, g_strdup(*item)))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", *item);
}

static Refusal edit_list(Arena *arena, SettingScope scope, Properties *config, const char *name, bool appends,
                         const char *items)
{
    const Setting *setting = setting_find(scope, name);
    if (!setting)
        return REFUSE(arena, KAFKA_INVALID_CONFIG, "Unknown config name: %.255s", name);
    if (setting->type != CONFIG_LIST)
        return REFUSE(arena, KAFKA_INVALID_CONFIG, "Config value %s is not allowed for config key: %s",
                      appends ? "append" : "subtract", name);

    g_autoptr(GHashTable) seen = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    if (!appends) {
        append_unseen(list, seen, items);
        g_string_truncate(list, 0);
    }
    append_unseen(list, seen, properties_get(config, name) ?: setting->default_text ?: "");
    if (appends)
        append_unseen(list, seen, items);
    properties_set(config, name, list->str);
    return ACCEPTED;
}

static Refusal apply_edit(Arena *arena, SettingScope scope, Properties *config, const ConfigEdit *edit)
{
    g_autofree char *name = storable(edit->name), *value = storable(edit->value);
    switch (edit->config_operation) {
    case CONFIG_SET:
        properties_set(config, name, value);
        return ACCEPTED;
    case CONFIG_DELETE:
        properties_remove(config, name);
        return ACCEPTED;
    case CONFIG_APPEND:
    case CONFIG_SUBTRACT:
        return edit_list(arena, scope, config, name, edit->config_operation == CONFIG_APPEND, value);
    default:
        return REFUSE(arena, KAFKA_INVALID_REQUEST, "Unknown operations type %d", edit->config_operation);
    }
}

Refusal config_edits_encode_passwords(Arena *arena, const Properties *encoder, ConfigEditArray *edits)
{
    size_t count = 0;
    edits->items = arena_copy(arena, edits->items, edits->count * sizeof *edits->items);
    FOR_EACH (edit, *edits) {
        g_autofree char *name = storable(edit->name);
        if (edit->config_operation != CONFIG_SET || !is_stored_as_password(name))
            continue;
        if (++count > MAX_PASSWORDS_PER_CHANGE)
            return REFUSE(arena, KAFKA_INVALID_REQUEST, "One change may set at most %d passwords.",
                          MAX_PASSWORDS_PER_CHANGE);
        g_autoptr(GError) error = NULL;
        g_autofree char *password = storable(edit->value);
        edit->value = str_of(stored_password_encode(arena, encoder, password, &error));
        if (error && setting_lacks_listener(name))
            return REFUSE(arena, KAFKA_INVALID_REQUEST, LISTENER_IS_LACKING ": Set(%s)", name);
        if (error)
            return REFUSE(arena, KAFKA_INVALID_CONFIG, "Cannot store %.255s: %s", name, error->message);
    }
    return ACCEPTED;
}

static Refusal try_change(Zk zk, Arena *arena, const ConfigChange *change, bool *was_overtaken)
{
    g_auto(Arena) scratch = {0};
    Properties *before;
    int32_t version;
    RETURN_IF_REFUSED(refusal_from_zk(arena, zk_read_config(zk, &scratch, change->entity, &before, &version)));
    if (!before && !change->starts_empty)
        return REFUSE(arena, KAFKA_UNKNOWN_SERVER_ERROR,
                      "The znode " ZK_CONFIG
                      "/%s/%s is malformed. Replace it, or set all its configs with AlterConfigs.",
                      change->entity.type, change->entity.name);

    SettingScope scope = g_str_equal(change->entity.type, ZK_ENTITY_TOPICS) ? SCOPE_TOPIC : SCOPE_BROKER;
    g_autoptr(Properties) after = properties_copy(change->starts_empty ? NULL : before);
    FOR_EACH (edit, change->edits)
        RETURN_IF_REFUSED(apply_edit(arena, scope, after, edit));
    RETURN_IF_REFUSED(change->check(change->context, before, after));
    if (change->validate_only)
        return ACCEPTED;

    ZkStatus status = zk_change_config_at(zk, change->entity, after, version);
    *was_overtaken = status == ZK_BAD_VERSION;
    if (status == ZK_TOO_LARGE)
        return REFUSE(arena, KAFKA_INVALID_CONFIG, "The configs are too large for a ZooKeeper node.");
    return *was_overtaken ? ACCEPTED : refusal_from_zk(arena, status);
}

Refusal config_change(Zk zk, Arena *arena, const ConfigChange *change)
{
    for (;;) {
        bool was_overtaken = false;
        Refusal refusal = try_change(zk, arena, change, &was_overtaken);
        if (!was_overtaken)
            return refusal;
    }
}
