/* alter_client_quotas.c - AlterClientQuotas (key 49), v0-v1, on any broker. The versions differ only in encoding. */
#include <inttypes.h>
#include <math.h>

#include "api/handlers.h"
#include "base/clock.h"
#include "base/logging.h"
#include "cluster/config_changes.h"
#include "net/hosts.h"
#include "quota/keys.h"

enum { APPLY_WAIT_MS = 5000 };

static Refusal read_entity(Arena *arena, QuotaEntityPartArray parts, QuotaEntity *entity)
{
    if (parts.count == 0)
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Invalid empty client quota entity")};
    FOR_EACH (part, parts) {
        EntityName *name = quota_entity_part(entity, part->entity_type);
        if (!name)
            return REFUSE(arena, KAFKA_INVALID_REQUEST, "Unhandled client quota entity type: %.*s",
                          STR_ARGS(part->entity_type));
        if (part->entity_name.data && part->entity_name.size == 0)
            return REFUSE(arena, KAFKA_INVALID_REQUEST, "Empty %.*s not supported", STR_ARGS(part->entity_type));
        *name = entity_name_of(part->entity_name);
    }
    if (entity->address.kind && (entity->user.kind || entity->client.kind))
        return (Refusal){KAFKA_INVALID_REQUEST, STR("Invalid quota entity combination, IP entity should not be used "
                                                    "with user/client ID entity.")};
    if (entity->address.kind != NAME_GIVEN)
        return ACCEPTED;
    const char *host = quota_entity_znode(arena, entity).name;
    g_auto(GStrv) addresses = host_addresses(host);
    return addresses ? ACCEPTED
                     : REFUSE(arena, KAFKA_INVALID_REQUEST, "%s is not a valid IP or resolvable host.", host);
}

static Refusal spell_value(Arena *arena, const Setting *key, double value, Str *text)
{
    if (key->type == CONFIG_DOUBLE && isfinite(value)) {
        *text = str_of(setting_spell_double(arena, value));
        return ACCEPTED;
    }
    /* The largest long, which people give for "no limit", arrives rounded up to 2^63. */
    int64_t whole = value < 0 ? 0 : value < 0x1p63 ? (int64_t)(value + 0.5) : INT64_MAX;
    if (!(fabs(value - (double)whole) <= 1e-6) || (key->type == CONFIG_INT && whole != (int32_t)whole))
        return REFUSE(arena, KAFKA_INVALID_REQUEST, "Configuration %s must be a %s value", key->name,
                      key->type == CONFIG_DOUBLE ? "DOUBLE"
                      : key->type == CONFIG_INT  ? "INT"
                                                 : "LONG");
    *text = arena_printf(arena, "%" PRId64, whole);
    return ACCEPTED;
}

static Refusal read_edit(Arena *arena, const QuotaEntity *entity, const QuotaOperation *operation, ConfigEdit *edit)
{
    *edit = (ConfigEdit){.name = operation->key, .config_operation = operation->remove ? CONFIG_DELETE : CONFIG_SET};
    const Setting *key = quota_key_find(entity, operation->key);
    /* Kafka removes whatever is named, but the right to change quotas is not the right to delete credentials. */
    if (!key && (!operation->remove || g_str_has_prefix(arena_cstr(arena, operation->key), "SCRAM-")))
        return REFUSE(arena, KAFKA_INVALID_REQUEST, "Invalid configuration key %.*s", STR_ARGS(operation->key));
    return operation->remove ? ACCEPTED : spell_value(arena, key, operation->value, &edit->value);
}

static Refusal accept_any(void *context G_GNUC_UNUSED, const Properties *before G_GNUC_UNUSED,
                          const Properties *after G_GNUC_UNUSED)
{
    return ACCEPTED;
}

static Refusal alter_one(Request *req, Zk zk, const QuotaAlteration *asked, bool validate_only)
{
    QuotaEntity entity = {0};
    RETURN_IF_REFUSED(read_entity(req->arena, asked->entity, &entity));
    ConfigChange change = {quota_entity_znode(req->arena, &entity), .validate_only = validate_only,
                           .check = accept_any};
    ARENA_ARRAY_INIT(req->arena, &change.edits, asked->ops.count);
    for (size_t i = 0; i < asked->ops.count; i++)
        RETURN_IF_REFUSED(read_edit(req->arena, &entity, &asked->ops.items[i], &change.edits.items[i]));
    RETURN_IF_REFUSED(config_change(zk, req->arena, &change));
    if (!validate_only)
        LOG_INFO("Changed the quotas of %s/%s for %s", change.entity.type, change.entity.name,
                 connection_peer(req->connection));
    return ACCEPTED;
}

void handle_alter_client_quotas(Request *req, const AlterClientQuotasRequest *in, AlterClientQuotasResponse *out)
{
    const Services *services = req->services;
    Zk zk = zk_within(zk_of(services->zookeeper), services->config->request_timeout_ms);
    bool has_written = false;
    ARENA_ARRAY_RESERVE(req->arena, &out->entries, in->entries.count);
    FOR_EACH (asked, in->entries) {
        Refusal refusal = alter_one(req, zk, asked, in->validate_only);
        ARRAY_PUSH(&out->entries, (QuotaAlterationResult){refusal.code, refusal.message, asked->entity});
        has_written |= refusal.code == KAFKA_NONE && !in->validate_only;
    }
    if (has_written)
        services->await_settings(services->config_follower, deadline_after(APPLY_WAIT_MS));
}

void refuse_alter_client_quotas(Request *req, const AlterClientQuotasRequest *in, KafkaError error,
                                AlterClientQuotasResponse *out)
{
    ARENA_ARRAY_RESERVE(req->arena, &out->entries, in->entries.count);
    FOR_EACH (asked, in->entries)
        ARRAY_PUSH(&out->entries, (QuotaAlterationResult){error, denial_message(error), asked->entity});
}
