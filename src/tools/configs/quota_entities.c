/* quota_entities.c - what users, clients and ips may be given, and how they are shown. */
#include "base/nearest_name.h"
#include "tools/configs/quotas.h"

static bool refuse_name(const ConfigsJob *job, const ConfigEdit *edit, const char *way, GError **error)
{
    const QuotaEntity *entity = &job->entity;
    NearestName nearest = {.typed = edit->name.data};
    for (QuotaKind kind = 0; kind < QUOTA_KIND_LIMIT; kind++)
        if (quota_key_find(entity, str_of(quota_key(kind)->name)))
            nearest_name_consider(&nearest, quota_key(kind)->name);
    bool is_user = entity->user.kind && !entity->client.kind;
    for (ScramHash hash = SCRAM_SHA_256; is_user && hash < SCRAM_HASH_LIMIT; hash++)
        nearest_name_consider(&nearest, scram_name(hash));

    const char *allowed = entity->address.kind ? "connection quota" : is_user ? "quota and SCRAM credential" : "quota";
    return fail(error, ERROR_CONFIG,
                CAUSE("Only %s configs can be %s for '%s' using %s. Unexpected config names: %s", allowed,
                      edit->config_operation == CONFIG_SET ? "added" : "deleted",
                      entity->client.kind ? "clients" : job->type->plural, way, edit->name.data),
                nearest.best ? REMEDY("Did you mean %s?", nearest.best) : NO_REMEDY);
}

bool quotas_check_names(const ConfigsJob *job, const char *way, GError **error)
{
    FOR_EACH (edit, job->edits) {
        bool is_credential = scram_hash_named(edit->name.data) != SCRAM_UNKNOWN;
        if (is_credential && job->entity.user.kind == NAME_DEFAULT && !job->entity.client.kind)
            return FAIL_WITH(error,
                             "The use of --entity-default or --user-defaults is not allowed with User SCRAM "
                             "Credentials using %s.",
                             way);
        if (is_credential ? !quota_entity_has_credentials(&job->entity) : !quota_key_find(&job->entity, edit->name))
            return refuse_name(job, edit, way, error);
    }
    return true;
}

static void append_part(GString *label, const char *type, EntityName name, const char *default_words)
{
    if (name.kind && label->len > 0)
        g_string_append(label, ", ");
    if (name.kind == NAME_GIVEN)
        g_string_append_printf(label, "%s '%.*s'", type, STR_ARGS(name.text));
    else if (name.kind)
        g_string_append_printf(label, "%s %s", default_words, type);
}

const char *quota_entity_label(Arena *arena, const QuotaEntity *entity, const char *default_words)
{
    g_autoptr(GString) label = g_string_new(NULL);
    append_part(label, "user-principal", entity->user, default_words);
    append_part(label, "client-id", entity->client, default_words);
    append_part(label, "ip", entity->address, default_words);
    return arena_cstr(arena, str_of(label->str));
}

void quotas_add_json(const ConfigsJob *job, const QuotaEntity *entity, const Properties *values)
{
    json_t *names = json_object(), *configs = json_object();
    QuotaEntityPartArray parts = quota_entity_parts(job->arena, entity);
    FOR_EACH (part, parts)
        json_object_set_new(names, part->entity_type.data, json_of_text(part->entity_name));
    FOR_EACH_PROPERTY (value, values)
        json_object_set_new(configs, value->name, json_of_text(str_of(value->value)));

    /* A user's quotas and credentials come in two answers. */
    size_t index;
    json_t *earlier;
    json_array_foreach(job->described, index, earlier)
    {
        if (json_equal(json_object_get(earlier, "entity"), names)) {
            json_object_update_new(json_object_get(earlier, "configs"), configs);
            json_decref(names);
            return;
        }
    }
    json_array_append_new(job->described, json_pack("{s:o, s:o}", "entity", names, "configs", configs));
}
